"""The distances by which picks without a model are spread out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.sampling import Distances
from campaign.features import SPLIT, Features, check, varying
from campaign.settings import Loop
from campaign.space.protocol import SearchSpace
from campaign.space.space import Space
from oracles.errors import SetupError, one_of

# The names that `[loop] metric` takes, and SciPy's for them.
METRICS = {
    "euclidean": "euclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "tanimoto": "jaccard",
}
RELEVANT = 20  # columns that the `regression` space keeps; with more, those unrelated to the property blur distances
FEWEST_LABELS = 5  # results before it does so; with fewer, the correlations are chance


def check_settings(loop: Loop, space: SearchSpace) -> None:
    """Raises `SetupError` unless `sample_in` and `metric` suit each other and the space."""
    one_of(METRICS, loop.metric, "[loop] metric")
    check(loop.sample_in, space)
    if loop.metric != "euclidean" and _by_sites(loop, space):
        raise SetupError("[loop] metric needs sample_in, the features to measure in")


def distances(features: Features, loop: Loop, rows: NDArray, labels: Sequence[float]) -> Distances:
    """Among (candidates, sites) `rows`, of which the first have results, `labels`, or NaN where they have none."""
    if _by_sites(loop, features.space):
        return lambda index: features.sites.distances(rows, rows[index])
    from scipy.spatial.distance import cdist

    names = loop.sample_in or features.names
    blocks = [matrix[:, varying(matrix)].toarray() for matrix in features.vectors(rows, names)]
    table = np.hstack([np.zeros((len(rows), 1)), *blocks])  # so that there is a column even if none varies
    if loop.metric == "tanimoto":
        table = table != 0
    elif not set(names) <= SPLIT:  # whose columns share a unit
        binary = np.isin(table, (0, 1)).all(0)  # standardising would blow up the rare bits
        table = np.where(binary, table, (table - table.mean(0)) / (table.std(0) + 1e-30))
    labelled = np.flatnonzero(np.isfinite(labels))
    if "regression" in loop.sample_in and len(labelled) >= FEWEST_LABELS:
        from sklearn.feature_selection import r_regression

        correlations = abs(r_regression(table[labelled], np.array(labels)[labelled]))
        table = table[:, np.argsort(-correlations, kind="stable")[:RELEVANT]]
    return lambda index: np.nan_to_num(cdist(table[index : index + 1], table, METRICS[loop.metric])[0])


def _by_sites(loop: Loop, space: SearchSpace) -> bool:
    """Whether the distance adds up how unlike the ligands on each site are."""
    return not loop.sample_in and isinstance(space, Space)
