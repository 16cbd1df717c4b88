"""Replaying known results with several strategies, in memory."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from acquisition.criteria import miss
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks
from campaign.results import ranking
from campaign.settings import Loop, Model
from campaign.space.pool import Pool
from campaign.store.records import Evaluation
from campaign.surrogates import in_chunks
from oracles.errors import SetupError
from oracles.tables.oracle import Table

log = logging.getLogger(__name__)

FEWEST_KNOWN = 12
ROUNDS = 20  # of a replay, unless the campaign has a batch
TESTED = 1000


def variants(
    own: Strategy, models: Sequence[str], samplers: Sequence[str], rules: Sequence[str]
) -> dict[str, Strategy]:
    """The campaign's own, chance, and one for each name. Features follow a colon, joined by plus signs."""

    def looping(**changes: object) -> Strategy:
        return replace(own, loop=Loop.model_validate(dict(own.loop) | {"stop_chance": None} | changes))

    def split(text: str) -> tuple[str, list[str]]:
        name, _, features = text.partition(":")
        return name, features.split("+") if features else []

    found = {"as set": looping(), "chance": looping(sampler="random", acquisition="random")}
    for text, (name, features) in zip(models, map(split, models), strict=True):
        settings = Model.model_validate(dict(own.surrogates.settings) | {"surrogate": name, "features": features})
        found[f"model {text}"] = replace(looping(), surrogates=own.surrogates.under(settings))
    for text, (name, features) in zip(samplers, map(split, samplers), strict=True):
        found[f"sampler {text}"] = looping(sampler=name, **{"sample_in": features} if features else {})
    return found | {f"rule {name}": looping(acquisition=name) for name in rules}


@dataclass
class Replay:
    own: Strategy
    known: Picks

    @classmethod
    def of(cls, strategy: Strategy, picks: Picks) -> Replay:
        pool, known = strategy.pool, [each for each in picks if each.status and not each.blameless]
        if isinstance(table := strategy.oracle, Table):
            candidates = [*map(pool.candidate, pool.rows)]
            known = [Evaluation.imagined(dict(each), table.outcomes[each.complex.key]) for each in candidates]
        allowed = pool.space.allows(strategy.surrogates.rows_of(known))
        replay = cls(strategy, [each for each, kept in zip(known, allowed, strict=True) if kept])
        if (
            count := sum(each.properties.keys() >= set(strategy.objective.names) for each in replay.known)
        ) < FEWEST_KNOWN:
            raise SetupError(f"a replay needs a table oracle or {FEWEST_KNOWN} results, and there are {count}")
        return replay

    @cached_property
    def top(self) -> set[int]:
        """Indices of what a search should find: all in the windows, or the best hundredth but at least five."""
        objective = self.own.objective
        order = ranking.order(objective, self.known)
        inside = [at for at in order if not miss(objective.goals, self.known[at].properties)]
        if all(goal.kind == "window" for goal in objective.goals):
            return set(inside)
        return set() if objective.learn else set(inside[: max(math.ceil(len(order) / 100), 5)])

    def curves(self, strategies: Mapping[str, Strategy], seeds: int, evaluations: int) -> pd.DataFrame:
        """For each strategy and size, the mean and standard error of the share of the top found, and of the MAE."""
        surrogates, points = self.own.surrogates, []
        pool = Pool(self.own.pool.space, [surrogates.candidate_of(each).complex for each in self.known])
        for title, strategy in strategies.items():
            log.info("replaying %s", title)
            for seed in range(seeds):
                points += [(title, *each) for each in self._one(replace(strategy, pool=pool, seed=seed), evaluations)]
        columns = ["strategy", "evaluations", "core_hours", "top_found", "mae"]
        table = pd.DataFrame(points, columns=columns).groupby(columns[:2], sort=False)
        return table.mean().join(table.sem()[columns[3:]].add_suffix("_se")).reset_index()

    def _one(self, strategy: Strategy, evaluations: int) -> Iterator[tuple[int, float, float, float]]:
        surrogates, name, space = strategy.surrogates, strategy.objective.names[0], strategy.pool.space
        rows, values = surrogates.rows_of(self.known), np.array([it.properties.get(name, np.nan) for it in self.known])
        index = {code: at for at, code in enumerate(space.codes(rows).tolist())}
        evaluations, taken = min(evaluations, len(rows)), list[int]()
        batch = strategy.loop.batch or math.ceil(evaluations / ROUNDS)
        while count := min(batch if taken else strategy.loop.initial, evaluations - len(taken)):
            choice = strategy.choose([self.known[at] for at in taken], count, len(taken))
            taken += [index[code] for code in space.codes(choice.rows).tolist()]
            picks, error = [self.known[at] for at in taken], np.nan
            unseen = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(~np.isnan(values)), taken))[
                :TESTED
            ]
            try:
                if len(unseen) and (model := surrogates.model(name, picks)):
                    error = abs(in_chunks(model, rows[unseen]).mean - values[unseen]).mean()
            except (RuntimeError, ValueError) as fault:
                log.warning("no error at %d results, as the model failed: %s", len(picks), fault)
            found = len(self.top.intersection(taken)) / len(self.top) if self.top else np.nan
            yield len(taken), sum(each.core_seconds for each in picks) / 3600, found, error
