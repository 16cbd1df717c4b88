"""Comparing representations, as `describe` gives them: a row for each structure."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from campaign.features import split
from campaign.surrogates.split_kernel import TUNED_ON, apart, most_likely, varies


def shares(table: pd.DataFrame, targets: ArrayLike, kernel: str = "rbf") -> dict[str, float]:
    """How much of the split kernel's fitted decay is intramolecular, and how much intermolecular."""
    step = len(table) // TUNED_ON + 1
    parts, values = _distances(table[::step], kernel), np.asarray(targets, float)[::step]
    logs = most_likely(np.array([*parts.values()]), (values - values.mean()) / (values.std() or 1), 0 * values)
    return dict(zip(parts, (np.exp(logs[2:]) / np.exp(logs[2:]).sum()).tolist(), strict=True))


def clusters(
    table: pd.DataFrame, count: int, weights: Mapping[str, float] | None = None, kernel: str = "rbf"
) -> NDArray:
    """Agglomerative, on the distance that the split kernel induces. `weights` are by part, as `shares` gives them."""
    from sklearn.cluster import AgglomerativeClustering

    parts = _distances(table, kernel)
    total = sum((weights[name] if weights else 1 / len(parts)) * each for name, each in parts.items())
    return AgglomerativeClustering(count, metric="precomputed", linkage="average").fit_predict(
        np.sqrt(2 - 2 * np.exp(-total))
    )


def reconstruction_error(source: pd.DataFrame, aim: pd.DataFrame) -> tuple[float, NDArray]:
    """Of `aim` from `source` by ridge regression: the global one, and each structure's when it is left out."""
    from skmatter.metrics import pointwise_global_reconstruction_error

    errors, halves = np.empty(len(source)), np.array_split(np.random.default_rng(0).permutation(len(source)), 2)
    for train, test in (halves, halves[::-1]):
        errors[test] = pointwise_global_reconstruction_error(
            source.to_numpy(), aim.to_numpy(), train_idx=train, test_idx=test
        )
    return float(np.sqrt((errors**2).mean())), errors


def variance_and_covariance(table: pd.DataFrame, targets: ArrayLike) -> pd.DataFrame:
    """Of each feature, and with the target; the most varying first."""
    values = np.asarray(targets, float)
    found = pd.DataFrame({"variance": table.var(ddof=0), "covariance": (values - values.mean()) @ table / len(table)})
    return found.sort_values("variance", ascending=False)


def _distances(table: pd.DataFrame, kernel: str) -> dict[str, NDArray]:
    """For each part that varies, in units of their mean."""
    parts = {name: it - it.mean(0) for name, it in split(table.to_numpy(), table.columns).items() if varies(it)}
    return {name: (own := apart(each, each, kernel)) / own.mean() for name, each in parts.items()}
