"""The candidates that a round weighs: all of a small space, and of a huge one what a local search turns up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from campaign.space.protocol import LISTED, SearchSpace
from oracles.molecules.molecule import Molecule
from oracles.task import Candidate

WEIGHED = 3000  # candidates whose covariances a round works with; memory goes with the square
SCREENED = 60_000  # candidates up to which every one is scored, which misses none but takes time in proportion
# The hill climb in a larger space. More climbers find more separate optima, and more steps climb each further; the
# number of predictions grows with both.
CLIMBERS = 8
CLIMBS = 6
FINAL_SCORINGS = 10  # calls of a random score among which the final choice is shared, so that it spans a Pareto front

type Predict = Callable[[NDArray], NDArray]  # rows to (numbers, candidates); costly, so asked once for each row
type Score = Callable[[NDArray], NDArray]  # those numbers to scores; with several objectives it differs at each call


@dataclass
class Pool:
    """The candidates of a space that can be picked: all, or `only` those that the oracle knows, as a table does."""

    space: SearchSpace
    only: Sequence[Molecule] | None = None

    @cached_property
    def size(self) -> int:
        """The number of candidates."""
        return self.space.size if self.only is None else len(self.rows)

    @cached_property
    def listed(self) -> bool:
        """Whether it is small enough for `rows` to be used."""
        return self.only is not None or self.space.arrangements <= LISTED or self.size <= WEIGHED

    @cached_property
    def rows(self) -> NDArray:
        """Every candidate, as (candidates, columns) indices into the space's parts."""
        if self.only is None:
            return self.space.rows
        return self.space.distinct(np.array([self.space.row_of(molecule) for molecule in self.only]))

    def candidate(self, row: Sequence[int]) -> Candidate:
        """The candidate of a row. A table's candidates are turned as the table has them."""
        if self.only is None:
            return self.space.at(row)
        return self.space.candidate([self.space.parts[index] for index in row])

    def names(self, rows: NDArray) -> NDArray:
        """The (candidates, columns) names of the parts, turned as `candidate` has them."""
        turned = self.space.turned(rows) if self.only is None else rows
        return np.array([part.name for part in self.space.parts], object)[turned]

    def sample(self, count: int, taken: NDArray, random: np.random.Generator) -> NDArray:
        """Up to `count` candidates that are not among the rows `taken`: all of them, if they are no more."""
        rows = self.without(self.rows if self.listed else self.space.sample(count + len(taken), random), taken)
        if len(rows) <= count:
            return rows
        return rows[np.sort(random.permutation(len(rows))[:count])]

    def search(
        self,
        predict: Predict,
        score: Score,
        starts: NDArray,
        taken: NDArray,
        random: np.random.Generator,
        step: int,
        count: int = WEIGHED,
    ) -> NDArray:
        """The rows of the `count` best-scoring candidates that are found, and are not `taken`.

        A small pool is screened whole. In a large one, hill climbs set out from the rows `starts` and from the best of
        a random sample, and predict `step` neighbours at a time.
        """
        screened = self.listed and (self.only is not None or self.size <= min(SCREENED, CLIMBS * step))
        rows = self.sample(self.size if screened else max(step // 2, count), taken, random)
        if screened and len(rows) <= count:
            return rows
        predicted = predict(rows)
        nothing = np.empty(0, int)
        if not screened:
            climbed = nothing  # indices into `rows`, whose neighbours have been tried
            starts = starts[self.space.allows(starts)][: CLIMBERS // 2]
            for _ in range(CLIMBS):
                leaders = _leaders(score, predicted, climbed, CLIMBERS - len(starts), CLIMBERS)
                around = np.vstack([rows[:0], *map(self.space.neighbours, [*starts, *rows[leaders]])])
                around = random.permutation(self.without(self.space.distinct(around), np.vstack([rows, taken])))[:step]
                starts = starts[:0]
                climbed = np.r_[climbed, leaders]
                if len(around):
                    rows = np.vstack([rows, around])
                    predicted = np.hstack([predicted, predict(around)])
        return rows[_leaders(score, predicted, nothing, count, FINAL_SCORINGS)]

    def without(self, rows: NDArray, taken: NDArray) -> NDArray:
        """The rows whose candidates are not among `taken`, in any rotation."""
        return rows[~np.isin(self.space.codes(rows), self.space.codes(taken))]


def _leaders(score: Score, predicted: NDArray, passed: NDArray, count: int, scorings: int) -> NDArray:
    """The indices of the `count` best that are not `passed`, an equal share from each of several calls of the score."""
    found = passed
    for share in np.array_split(np.arange(count), scorings):
        order = np.argsort(-score(predicted), kind="stable")[: len(found) + len(share)]
        found = np.r_[found, order[~np.isin(order, found)][: len(share)]]
    return found[len(passed) :]
