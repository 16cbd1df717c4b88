"""Picks that need no results: spread over the candidates, going on from those that are taken."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import best_of

type Distances = Callable[[int], NDArray]  # from one candidate's index to its (candidates,) distances to all
# From the distances, the taken indices, (candidates,) weights that are zero for what may not be picked, and a count,
# to the indices of up to that many picks.
type Sampler = Callable[[Distances, Sequence[int], NDArray, int, np.random.Generator], list[int]]

LANDMARKS = 100  # candidates whose distances are the coordinates for k-means; more are truer, and slower


def _spread(
    combine: np.ufunc,
    start: float,
    distances: Distances,
    taken: Sequence[int],
    weights: NDArray,
    count: int,
    random: np.random.Generator,
) -> list[int]:
    """Picks in turn the largest weight times separation, which is the distances to the taken, folded by `combine`."""
    available = weights > 0
    separation = np.full(len(weights), start)
    picks = [] if len(taken) else at_random(distances, taken, weights, min(count, 1), random)
    available[picks] = False
    for index in [*taken, *picks]:
        separation = combine(separation, distances(index))
    while len(picks) < count and available.any():
        pick = best_of(separation * weights, available, random)
        picks.append(pick)
        available[pick] = False
        separation = combine(separation, distances(pick))
    return picks


# Farthest from the nearest that is taken: Gonzalez, Theor. Comput. Sci. 38, 293 (1985),
# doi:10.1016/0304-3975(85)90224-5.
farthest_points: Sampler = partial(_spread, np.minimum, np.inf)
# Farthest from all that are taken, summed.
most_dissimilar: Sampler = partial(_spread, np.add, 0.0)


def at_random(
    distances: Distances, taken: Sequence[int], weights: NDArray, count: int, random: np.random.Generator
) -> list[int]:
    """By chance, in proportion to the weights."""
    count = min(count, int(np.count_nonzero(weights)))
    if not count:
        return []
    return random.choice(len(weights), count, replace=False, p=weights / weights.sum()).tolist()


def cluster_centres(
    distances: Distances, taken: Sequence[int], weights: NDArray, count: int, random: np.random.Generator
) -> list[int]:
    """The candidates nearest the centres of k-means, largest cluster first. Those that hold a taken one come last."""
    from sklearn.cluster import KMeans

    coordinates = np.transpose([distances(landmark) for landmark in random.permutation(len(weights))[:LANDMARKS]])
    clusters = min(count + min(len(taken), 10 * count), len(np.unique(coordinates, axis=0)))
    k_means = KMeans(clusters, n_init=1, random_state=random.integers(2**31)).fit(coordinates)
    sizes = np.bincount(k_means.labels_)
    taken_in = np.bincount(k_means.labels_[list(taken)], minlength=clusters)
    available = weights > 0
    visited = np.resize(np.lexsort([-sizes, taken_in]), min(count, int(available.sum())))  # round again if too few
    picks = []
    for centre in k_means.cluster_centers_[visited]:
        pick = best_of(-((coordinates - centre) ** 2).sum(1), available, random)
        picks.append(pick)
        available[pick] = False
    return picks


# The names that `[loop] sampler` takes.
SAMPLERS: dict[str, Sampler] = {
    "farthest-point": farthest_points,
    "most-dissimilar": most_dissimilar,
    "cluster": cluster_centres,
    "random": at_random,
}
