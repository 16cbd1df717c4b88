"""Picks that need no results: spread over the candidates, going on from those that are taken."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import best_of

type Distances = Callable[[int], NDArray]  # from one candidate to all
# Given distances, the taken candidates, each one's weight (zero if it may not be picked) and a count.
type Sampler = Callable[[Distances, Sequence[int], NDArray, int, np.random.Generator], list[int]]

LANDMARKS = 100


def _spreading(combine: np.ufunc, start: float) -> Sampler:
    def sample(
        distances: Distances, taken: Sequence[int], weights: NDArray, count: int, random: np.random.Generator
    ) -> list[int]:
        open_, apart = weights > 0, np.full(len(weights), start)
        picks = [] if len(taken) else at_random(distances, taken, weights, min(count, 1), random)
        open_[picks] = False
        for index in [*taken, *picks]:
            apart = combine(apart, distances(index))
        while len(picks) < count and open_.any():
            picks.append(best_of(apart * weights, open_, random))
            apart, open_[picks[-1]] = combine(apart, distances(picks[-1])), False
        return picks

    return sample


farthest_points = _spreading(np.minimum, np.inf)  # from the nearest that is taken
most_dissimilar = _spreading(np.add, 0.0)  # from all that are taken, summed


def at_random(
    distances: Distances, taken: Sequence[int], weights: NDArray, count: int, random: np.random.Generator
) -> list[int]:
    count = min(count, int(np.count_nonzero(weights)))
    return random.choice(len(weights), count, replace=False, p=weights / weights.sum()).tolist() if count else []


def cluster_centres(
    distances: Distances, taken: Sequence[int], weights: NDArray, count: int, random: np.random.Generator
) -> list[int]:
    """k-means on the distances to some landmarks. Clusters that hold a taken candidate come last."""
    from sklearn.cluster import KMeans

    places = np.transpose([distances(at) for at in random.permutation(len(weights))[:LANDMARKS]])
    clusters = min(count + min(len(taken), 10 * count), len(np.unique(places, axis=0)))
    means = KMeans(clusters, n_init=1, random_state=random.integers(2**31)).fit(places)
    order = np.lexsort([-np.bincount(means.labels_), np.bincount(means.labels_[list(taken)], minlength=clusters)])
    open_, picks = weights > 0, []
    for centre in means.cluster_centers_[np.resize(order, min(count, int(open_.sum())))]:
        picks.append(best_of(-((places - centre) ** 2).sum(1), open_, random))
        open_[picks[-1]] = False
    return picks


SAMPLERS: dict[str, Sampler] = {
    "farthest-point": farthest_points,
    "most-dissimilar": most_dissimilar,
    "cluster": cluster_centres,
    "random": at_random,
}
