"""Several picks at once: each is made as if the ones before it, and those still running, had been measured.

This is the "Kriging believer" of Ginsbourger, Le Riche and Carraro, in Computational Intelligence in Expensive
Optimization Problems, 131 (2010), doi:10.1007/978-3-642-10701-6_6.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.posterior import Posterior

# From a posterior for each objective to (candidates,) logarithms of the acquisition value; higher is better.
# On that scale a chance of success is added and a cost subtracted, so one unit makes up for e times the cost.
type AcquisitionFunction = Callable[[Sequence[Posterior], np.random.Generator], NDArray]


def best_of(scores: NDArray, available: NDArray[np.bool_], random: np.random.Generator) -> int:
    """The index of the highest of the (candidates,) scores that is available. Chance breaks ties."""
    best = scores[available].max()
    if np.isnan(best):
        raise ValueError("the scores are not numbers")
    return int(random.choice(np.flatnonzero(available & np.isclose(scores, best, rtol=1e-9, atol=0))))


def pick_batch(
    acquisition: AcquisitionFunction,
    posteriors: Sequence[Posterior],
    pending: Sequence[int],
    available: NDArray[np.bool_],
    count: int,
    random: np.random.Generator,
    log_weights: NDArray | float = 0.0,
) -> list[int]:
    """The indices of up to `count` candidates, in the order that they were picked.

    `available` is a (candidates,) mask, and `log_weights` is added to the acquisition function's values. The
    `posteriors` are changed in place: they are fantasized on the `pending` indices, and on each pick but the last.
    """
    picks: list[int] = []
    available = available.copy()
    for _ in range(min(count, int(available.sum()))):
        newly_pending = picks[-1:] if picks else pending
        if len(newly_pending):
            for posterior in posteriors:
                posterior.fantasize(np.array(newly_pending))
        pick = best_of(acquisition(posteriors, random) + log_weights, available, random)
        picks.append(pick)
        available[pick] = False
    return picks
