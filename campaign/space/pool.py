"""The candidates that a round weighs: all of a small space, and of a huge one what a search turns up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from campaign.space.space import LISTED, Space
from oracles.molecules.complex import Complex
from oracles.task import Candidate

WEIGHED = 3000  # candidates whose covariances a round works with
SCREENED = 60_000  # candidates of which every one is scored
CLIMBERS, CLIMBS = 8, 6

Numbers = Callable[[NDArray], NDArray]  # rows to (numbers, candidates); costly, so asked once for each
Score = Callable[[NDArray], NDArray]  # those numbers to scores; with several goals it differs from call to call


@dataclass
class Pool:
    space: Space
    only: Sequence[Complex] | None = None  # the oracle's own candidates

    @cached_property
    def size(self) -> int:
        return self.space.size if self.only is None else len(self.rows)

    @cached_property
    def listed(self) -> bool:
        return self.only is not None or self.space.arrangements <= LISTED or self.size <= WEIGHED

    @cached_property
    def rows(self) -> NDArray:
        if self.only is None:
            return self.space.rows
        return self.space.distinct(np.array([self.space.row_of(each) for each in self.only]))

    def candidate(self, row: Sequence[int]) -> Candidate:
        """A table's candidates are turned as the table has them."""
        turned = self.space.turned(np.array([row]))[0] if self.only is None else row
        return self.space.candidate([self.space.ligands[at] for at in turned])

    def names(self, rows: NDArray) -> NDArray:
        """Of the ligands, turned as `candidate` has them."""
        turned = self.space.turned(rows) if self.only is None else rows
        return np.array([each.name for each in self.space.ligands], object)[turned]

    def sample(self, count: int, taken: NDArray, random: np.random.Generator) -> NDArray:
        """Up to `count` candidates that are not taken: all of them, if they are no more."""
        rows = self.without(self.rows if self.listed else self.space.sample(count + len(taken), random), taken)
        return rows if len(rows) <= count else rows[np.sort(random.permutation(len(rows))[:count])]

    def search(
        self,
        numbers: Numbers,
        score: Score,
        starts: NDArray,
        taken: NDArray,
        random: np.random.Generator,
        step: int,
        count: int = WEIGHED,
    ) -> NDArray:
        """The `count` best that are found by climbing from `starts` and from a sample, `step` candidates at a time."""
        whole = self.listed and (self.only is not None or self.size <= min(SCREENED, CLIMBS * step))
        rows = self.sample(self.size if whole else max(step // 2, count), taken, random)
        if whole and len(rows) <= count:
            return rows
        known, climbed = numbers(rows), np.empty(0, int)
        climbers = starts[self.space.allows(starts)][: CLIMBERS // 2]
        for _ in range(0 if whole else CLIMBS):
            leaders = _leaders(score, known, climbed, CLIMBERS - len(climbers), CLIMBERS)
            around = np.vstack([rows[:0], *map(self.space.neighbours, [*climbers, *rows[leaders]])])
            around = random.permutation(self.without(self.space.distinct(around), np.vstack([rows, taken])))[:step]
            climbers, climbed = climbers[:0], np.r_[climbed, leaders]
            if len(around):
                rows, known = np.vstack([rows, around]), np.hstack([known, numbers(around)])
        return rows[_leaders(score, known, climbed[:0], count, 10)]

    def without(self, rows: NDArray, taken: NDArray) -> NDArray:
        return rows[~np.isin(self.space.codes(rows), self.space.codes(taken))]


def _leaders(score: Score, known: NDArray, passed: NDArray, count: int, turns: int) -> NDArray:
    """The best that are not `passed`, a share of them by each of several calls of the score."""
    found = passed
    for share in np.array_split(np.arange(count), turns):
        order = np.argsort(-score(known), kind="stable")[: len(found) + len(share)]
        found = np.r_[found, order[~np.isin(order, found)][: len(share)]]
    return found[len(passed) :]
