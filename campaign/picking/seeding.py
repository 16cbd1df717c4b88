"""Picks without a model, spread out in a feature space."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.sampling import Distances
from campaign.features import SPLIT, Features, varying
from campaign.settings import Loop

METRICS = {
    "euclidean": "euclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "tanimoto": "jaccard",
}
RELEVANT = 20  # columns of the regression space
FEWEST_LABELS = 5


def distances(features: Features, loop: Loop, rows: NDArray, labels: Sequence[float]) -> Distances:
    """Among `rows`, of which the first have `labels` (NaN where there is no result)."""
    if not loop.sample_in and features.space.of_ligands:
        return lambda at: features.sites.distances(rows, rows[at])
    from scipy.spatial.distance import cdist

    names = loop.sample_in or features.names
    blocks = [each[:, varying(each)].toarray() for each in features.vectors(rows, names)]
    table = np.hstack([np.zeros((len(rows), 1)), *blocks])
    if loop.metric == "tanimoto":
        table = table != 0
    elif not set(names) <= SPLIT:  # whose columns share a unit. Standardising would also blow up rare bits
        table = np.where(np.isin(table, (0, 1)).all(0), table, (table - table.mean(0)) / (table.std(0) + 1e-30))
    known = np.flatnonzero(np.isfinite(labels))
    if "regression" in loop.sample_in and len(known) >= FEWEST_LABELS:
        from sklearn.feature_selection import r_regression

        following = abs(r_regression(table[known], np.array(labels)[known]))
        table = table[:, np.argsort(-following, kind="stable")[:RELEVANT]]
    return lambda at: np.nan_to_num(cdist(table[at : at + 1], table, METRICS[loop.metric])[0])
