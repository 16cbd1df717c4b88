"""Several picks at once: each is made as if the ones before it, and those still running, had been measured."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.posterior import Posterior

# A score for each candidate: the logarithm of what evaluating it is worth, so a point makes up for e times the cost.
type AcquisitionFunction = Callable[[Sequence[Posterior], np.random.Generator], NDArray]


def best_of(scores: NDArray, open_: NDArray[np.bool_], random: np.random.Generator) -> int:
    """Chance breaks ties."""
    best = scores[open_].max()
    if np.isnan(best):
        raise ValueError("the scores are not numbers")
    return int(random.choice(np.flatnonzero(open_ & np.isclose(scores, best, rtol=1e-9, atol=0))))


def pick_batch(
    rule: AcquisitionFunction,
    posteriors: Sequence[Posterior],
    pending: Sequence[int],
    open_: NDArray[np.bool_],
    count: int,
    random: np.random.Generator,
    log_weights: NDArray | float = 0.0,
) -> list[int]:
    picks: list[int] = []
    open_ = open_.copy()
    for _ in range(min(count, int(open_.sum()))):
        if len(expected := picks[-1:] or pending):
            for posterior in posteriors:
                posterior.expect(np.array(expected))
        picks.append(best_of(rule(posteriors, random) + log_weights, open_, random))
        open_[picks[-1]] = False
    return picks
