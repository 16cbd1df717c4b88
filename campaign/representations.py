"""Comparing representations, as `describe` gives them: a row for each structure."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from campaign.features import split
from campaign.surrogates.split_kernel import relative_distances, spread_out, varies


def shares(table: pd.DataFrame, targets: ArrayLike, kernel: str = "rbf") -> dict[str, float]:
    """How much of the split kernel's fitted decay is intramolecular, and how much intermolecular.

    These are the MODA paper's gamma_intra / (gamma_intra + gamma_inter) and its complement, with each gamma in units
    of its part's mean distance. `table` is (structures, features), and `targets` (structures,).
    """
    from campaign.surrogates.split_gp import SplitKernel, most_probable  # loads torch

    parts = _parts(table)
    sample = spread_out(list(parts.values()))
    distances, _ = relative_distances([part[sample] for part in parts.values()], kernel)
    values = np.asarray(targets, float)[sample]
    split_kernel = SplitKernel([part.shape[1] for part in parts.values()], kernel)
    fit = most_probable(split_kernel, distances, (values - values.mean()) / (values.std() or 1), np.zeros(len(values)))
    return dict(zip(parts, (fit.gammas / fit.gammas.sum()).tolist(), strict=True))


def clusters(
    table: pd.DataFrame, count: int, weights: Mapping[str, float] | None = None, kernel: str = "rbf"
) -> NDArray:
    """(structures,) labels of `count` agglomerative clusters, by the distance sqrt(2 - 2k) of the split kernel k.

    `weights` are its gammas by part, as `shares` gives them; by default they are equal.
    """
    from sklearn.cluster import AgglomerativeClustering

    parts = _parts(table)
    gammas = [weights[name] if weights else 1 / len(parts) for name in parts]
    similarities = np.exp(-np.tensordot(gammas, relative_distances([*parts.values()], kernel)[0], 1))
    joining = AgglomerativeClustering(count, metric="precomputed", linkage="average")
    return joining.fit_predict(np.sqrt(2 - 2 * similarities))


def reconstruction_error(source: pd.DataFrame, aim: pd.DataFrame) -> tuple[float, NDArray]:
    """How badly ridge regression rebuilds the features `aim` from `source`: 0 is perfect, and about 1 is not at all.

    It gives the global error, which is the root mean square of the others, and (structures,) errors, each when its half
    of the structures is left out. This is the feature-space reconstruction error of Goscinski, Fraux, Imbalzano and
    Ceriotti, Mach. Learn.: Sci. Technol. 2, 025028 (2021), doi:10.1088/2632-2153/abdaf7.
    """
    from sklearn.linear_model import RidgeCV

    errors = np.empty(len(source))
    halves = np.array_split(np.random.default_rng(0).permutation(len(source)), 2)
    for train, test in (halves, halves[::-1]):
        inputs, outputs = _standardised(source.to_numpy(), train), _standardised(aim.to_numpy(), train)
        ridge = RidgeCV(alphas=len(train) * np.geomspace(1e-12, 1e3, 31)).fit(inputs[train], outputs[train])
        errors[test] = np.linalg.norm(outputs[test] - ridge.predict(inputs[test]).reshape(len(test), -1), axis=1)
    return float(np.sqrt((errors**2).mean())), errors


def variance_and_covariance(table: pd.DataFrame, targets: ArrayLike) -> pd.DataFrame:
    """A row for each feature: its variance, and its covariance with the (structures,) targets; most varying first."""
    values = np.asarray(targets, float)
    found = pd.DataFrame({"variance": table.var(ddof=0), "covariance": (values - values.mean()) @ table / len(table)})
    return found.sort_values("variance", ascending=False)


def _parts(table: pd.DataFrame) -> dict[str, NDArray]:
    return {name: part for name, part in split(table.to_numpy(), table.columns).items() if varies(part)}


def _standardised(table: NDArray, rows: NDArray) -> NDArray:
    """So that these rows have a mean of zero, and a variance of one over all columns together."""
    return (table - table[rows].mean(0)) / (np.sqrt(table[rows].var(0).sum()) or 1)
