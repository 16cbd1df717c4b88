"""Comparing representations, as `describe` gives them: a row for each structure."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from campaign.features import split
from campaign.surrogates.split_kernel import most_likely, relative_distances, spread_out, varies


def shares(table: pd.DataFrame, targets: ArrayLike, kernel: str = "rbf") -> dict[str, float]:
    """How much of the split kernel's fitted decay is intramolecular, and how much intermolecular."""
    parts = _parts(table)
    few = spread_out([*parts.values()])
    distances, _ = relative_distances([it[few] for it in parts.values()], kernel)
    values = np.asarray(targets, float)[few]
    logs = most_likely(distances, (values - values.mean()) / (values.std() or 1), 0 * values)
    return dict(zip(parts, (np.exp(logs[2:]) / np.exp(logs[2:]).sum()).tolist(), strict=True))


def clusters(
    table: pd.DataFrame, count: int, weights: Mapping[str, float] | None = None, kernel: str = "rbf"
) -> NDArray:
    """Agglomerative, on the distance that the split kernel induces. `weights` are by part, as `shares` gives them."""
    from sklearn.cluster import AgglomerativeClustering

    parts = _parts(table)
    own = [weights[name] if weights else 1 / len(parts) for name in parts]
    similarities = np.exp(-np.tensordot(own, relative_distances([*parts.values()], kernel)[0], 1))
    joining = AgglomerativeClustering(count, metric="precomputed", linkage="average")
    return joining.fit_predict(np.sqrt(2 - 2 * similarities))


def reconstruction_error(source: pd.DataFrame, aim: pd.DataFrame) -> tuple[float, NDArray]:
    """Of `aim` from `source` by ridge regression: the global one, and each structure's when its half is left out.

    The feature-space reconstruction error of Goscinski et al., Mach. Learn.: Sci. Technol. 2, 025028 (2021).
    """
    from sklearn.linear_model import RidgeCV

    errors, halves = np.empty(len(source)), np.array_split(np.random.default_rng(0).permutation(len(source)), 2)
    for train, test in (halves, halves[::-1]):
        inputs, outputs = _standardised(source.to_numpy(), train), _standardised(aim.to_numpy(), train)
        ridge = RidgeCV(alphas=len(train) * np.geomspace(1e-12, 1e3, 31)).fit(inputs[train], outputs[train])
        errors[test] = np.linalg.norm(outputs[test] - ridge.predict(inputs[test]).reshape(len(test), -1), axis=1)
    return float(np.sqrt((errors**2).mean())), errors


def variance_and_covariance(table: pd.DataFrame, targets: ArrayLike) -> pd.DataFrame:
    """Of each feature, and with the target; the most varying first."""
    values = np.asarray(targets, float)
    found = pd.DataFrame({"variance": table.var(ddof=0), "covariance": (values - values.mean()) @ table / len(table)})
    return found.sort_values("variance", ascending=False)


def _parts(table: pd.DataFrame) -> dict[str, NDArray]:
    return {name: it for name, it in split(table.to_numpy(), table.columns).items() if varies(it)}


def _standardised(table: NDArray, rows: NDArray) -> NDArray:
    """So that these rows have a mean of zero, and a variance of one over all columns together."""
    return (table - table[rows].mean(0)) / (np.sqrt(table[rows].var(0).sum()) or 1)
