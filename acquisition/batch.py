"""Several picks at once: each is made as if the ones before it, and those still running, had been measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from acquisition.goal import Goal


@dataclass
class Belief:
    """A normal posterior over one property of all candidates."""

    goal: Goal
    mean: NDArray
    variance: NDArray  # without the noise
    noise: float
    covariance: Callable[[NDArray | slice, NDArray], NDArray]  # of these candidates with those
    measured: NDArray
    _explained: list[NDArray] = field(default_factory=list)

    @property
    def sd(self) -> NDArray:
        return np.sqrt(np.maximum(self.variance, 1e-18))

    def among(self, indices: NDArray) -> NDArray:
        """The covariance matrix of a few candidates."""
        return self.covariance(indices, indices) - sum(
            np.outer(each[indices], each[indices]) for each in self._explained
        )

    def expect(self, index: int) -> None:
        """Shrinks the variances as a measurement of this candidate would."""
        column = self.covariance(slice(None), np.array([index]))[:, 0] - sum(
            each * each[index] for each in self._explained
        )
        self._explained.append(column / np.sqrt(max(column[index], 0) + self.noise))
        self.variance = self.variance - self._explained[-1] ** 2


Rule = Callable[[Sequence[Belief], np.random.Generator], NDArray]  # a score for each candidate; the highest wins


def pick_batch(
    rule: Rule,
    beliefs: Sequence[Belief],
    pending: Sequence[int],
    open_: NDArray[np.bool_],
    count: int,
    random: np.random.Generator,
) -> list[int]:
    picks: list[int] = []
    open_ = open_.copy()
    for _ in range(min(count, int(open_.sum()))):
        for index in picks[-1:] or pending:
            for belief in beliefs:
                belief.expect(index)
        scores = np.where(open_, rule(beliefs, random), -np.inf)
        best = scores.max()
        picks.append(int(random.choice(np.flatnonzero(open_ & (scores >= best - 1e-9 * abs(best))))))
        open_[picks[-1]] = False
    return picks
