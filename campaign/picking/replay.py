"""Replaying known results with a strategy, in memory, to see how fast it would have found the best."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from acquisition.criteria import miss
from campaign.picking.strategy import Strategy
from campaign.results import ranking
from campaign.space.pool import Pool
from campaign.store.records import Evaluation
from campaign.surrogates import in_chunks
from oracles.errors import SetupError
from oracles.task import Task

log = logging.getLogger(__name__)

FEWEST_KNOWN = 12  # results; with fewer, the initial picks would leave a model nothing to choose
ROUNDS = 20  # of a replay, unless the campaign has a batch; more give finer curves, and a fit for each
TESTED = 1000  # unpicked results that a model's error is measured on; more lower its noise, and take longer
TOP_ONE_IN, FEWEST_TOP = 100, 5  # what a search should find: the best hundredth, but at least five


@dataclass
class Replay:
    """A campaign's `strategy`, and the `known` results among which replays pick."""

    strategy: Strategy
    known: Sequence[Evaluation]

    @classmethod
    def of(cls, strategy: Strategy, picks: Sequence[Evaluation]) -> Replay:
        """On all that the oracle knows, if it looks its results up in a table, and else on the finished picks."""
        pool = strategy.pool
        if strategy.oracle.instant and pool.only is not None:
            with TemporaryDirectory() as folder:
                tasks = (Task(pool.candidate(row), Path(folder)) for row in pool.rows)
                known = [Evaluation.imagined(dict(task.candidate), strategy.oracle(task)) for task in tasks]
        else:
            known = [pick for pick in picks if pick.status and not pick.blameless]
        allowed = pool.space.allows(strategy.index.rows_of(known))
        known = [pick for pick, is_allowed in zip(known, allowed, strict=True) if is_allowed]
        count = sum(pick.properties.keys() >= set(strategy.objective.names) for pick in known)
        if count < FEWEST_KNOWN:
            raise SetupError(f"a replay needs a table oracle or {FEWEST_KNOWN} results, and there are {count}")
        return cls(strategy, known)

    @cached_property
    def top(self) -> set[int]:
        """Indices into `known` of what a search should find: all in the windows, or else the best few."""
        objective = self.strategy.objective
        order = ranking.order(objective, self.known, self.strategy.oracle.quantities)
        inside = [index for index in order if not miss(objective.objectives, self.known[index].properties)]
        if all(criterion.kind == "window" for criterion in objective.objectives):
            return set(inside)
        if objective.learn:
            return set()
        return set(inside[: max(math.ceil(len(order) / TOP_ONE_IN), FEWEST_TOP)])

    def curves(self, strategies: Mapping[str, Strategy], seeds: int, evaluations: int) -> pd.DataFrame:
        """A row for each strategy and number of evaluations, averaged over `seeds` replays.

        `top_found` is the share of `top` that has been picked, and `mae` the model's mean absolute error on unpicked
        results, in the unit of the objective's first property. Their standard errors end in `_se`.
        """
        molecules = [self.strategy.index.candidate_of(pick).complex for pick in self.known]
        pool = Pool(self.strategy.pool.space, molecules)
        points = []
        for title, strategy in strategies.items():
            log.info("replaying %s", title)
            for seed in range(seeds):
                seeded = replace(strategy, pool=pool, seed=seed)
                points += [(title, *point) for point in self._replayed(seeded, evaluations)]
        table = pd.DataFrame(points, columns=["strategy", "evaluations", "core_hours", "top_found", "mae"])
        groups = table.groupby(["strategy", "evaluations"], sort=False)
        return groups.mean().join(groups.sem()[["top_found", "mae"]].add_suffix("_se")).reset_index()

    def _replayed(self, strategy: Strategy, evaluations: int) -> Iterator[tuple[int, float, float, float]]:
        """After each round: the evaluations, the core-hours, the share of `top` found, and the model's error."""
        space = strategy.pool.space
        rows = strategy.index.rows_of(self.known)
        index_of_code = {code: index for index, code in enumerate(space.codes(rows).tolist())}
        evaluations = min(evaluations, len(rows))
        batch = strategy.loop.batch or math.ceil(evaluations / ROUNDS)
        taken: list[int] = []
        picks: list[Evaluation] = []
        while len(taken) < evaluations:
            count = min(batch if taken else strategy.loop.initial, evaluations - len(taken))
            choice = strategy.choose(picks, count, len(taken))
            taken += [index_of_code[code] for code in space.codes(choice.rows).tolist()]
            picks = [self.known[index] for index in taken]
            core_hours = sum(pick.core_seconds for pick in picks) / 3600
            found = len(self.top.intersection(taken)) / len(self.top) if self.top else np.nan
            yield len(taken), core_hours, found, self._error(strategy, rows, taken)

    @cached_property
    def _values(self) -> NDArray:
        """Of the objective's first property, NaN where a result has none."""
        return np.array([pick.properties.get(self.strategy.objective.names[0], np.nan) for pick in self.known])

    def _error(self, strategy: Strategy, rows: NDArray, taken: Sequence[int]) -> float:
        """The mean absolute error, on other results, of the model of those taken. NaN if there is none."""
        others = np.setdiff1d(np.flatnonzero(~np.isnan(self._values)), taken)
        tested = np.random.default_rng(0).permutation(others)[:TESTED]
        if not len(tested):
            return np.nan
        try:
            model = strategy.surrogates.model(strategy.objective.names[0], [self.known[index] for index in taken])
            if model:
                return abs(in_chunks(model, rows[tested]).mean - self._values[tested]).mean()
        except (RuntimeError, ValueError) as fault:
            log.warning("no error at %d results, as the model failed: %s", len(taken), fault)
        return np.nan
