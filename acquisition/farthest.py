"""Farthest point sampling."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray


def farthest_points(
    distances_from: Callable[[int], NDArray],
    taken: Iterable[int],
    open_: NDArray[np.bool_],
    count: int,
    random: np.random.Generator,
) -> list[int]:
    """Each pick is the open candidate farthest from all that are taken. Chance breaks ties, and starts it."""
    nearest = np.where(open_, np.inf, -np.inf)
    for index in taken:
        nearest = np.minimum(nearest, distances_from(index))
    picks = []
    for _ in range(min(count, int(open_.sum()))):
        picks.append(int(random.choice(np.flatnonzero(nearest >= nearest.max() * (1 - 1e-9)))))
        nearest = np.minimum(nearest, distances_from(picks[-1]))
        nearest[picks[-1]] = -np.inf
    return picks
