"""Choosing a round. It reads no store, so it can work beside the driver."""

import logging
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import AcquisitionFunction, pick_batch
from acquisition.functions import RULES, default_acquisition
from acquisition.sampling import SAMPLERS
from acquisition.stopping import chance_of_better
from campaign.features import Features, check
from campaign.picking import seeding
from campaign.picking.index import LigandIndex
from campaign.picking.model_list import ModelList
from campaign.picking.surrogates import Picks, Surrogates
from campaign.settings import Loop, Objective
from campaign.space.pool import WEIGHED, Pool
from oracles.errors import CalculationError, SetupError, one_of
from oracles.task import Oracle

log = logging.getLogger(__name__)

REMEMBERED = 500  # of the latest picks without a number, which later ones keep away from
BLIND = 500  # candidates by chance, beside those that a search finds
FEWEST_TO_STOP = 20  # results; a model of fewer is too sure of itself


@dataclass(frozen=True)
class Choice:
    rows: NDArray
    method: str
    note: str = ""
    predictions: dict[str, NDArray] = field(default_factory=dict)  # (rows, mean and sd)
    chance: float | None = None  # that anything left beats the best


@dataclass
class Strategy:
    """What it chooses depends only on the seed, the round's number and the picks that it is shown."""

    surrogates: Surrogates
    pool: Pool
    oracle: Oracle
    objective: Objective
    loop: Loop
    seed: int
    costs_count: bool  # the budget is in hours

    def __post_init__(self) -> None:
        loop, usual = self.loop, default_acquisition(self.objective.goals)
        chosen = loop.acquisition or usual
        self._method = chosen if isinstance(chosen, str) else "own rule"
        self._rule: AcquisitionFunction = (
            one_of(RULES, chosen, "[loop] acquisition") if isinstance(chosen, str) else chosen
        )
        self._sampler = one_of(SAMPLERS, loop.sampler, "[loop] sampler")
        one_of(seeding.METRICS, loop.metric, "[loop] metric")
        check(loop.sample_in, self.pool.space)
        if loop.metric != "euclidean" and not loop.sample_in and self.pool.space.of_ligands:
            raise SetupError("[loop] metric needs sample_in, the features to measure in")
        if chosen == "window" != usual:
            raise SetupError("[loop] acquisition 'window' needs an objective of windows alone")
        if loop.stop_chance and not self.objective.single:
            raise SetupError("[loop] stop_chance needs one property, to minimize or to maximize")
        self._weighs_cost = self.costs_count and "cost" in loop.weigh

    @property
    def index(self) -> LigandIndex:
        """What turns stored picks into rows and candidates."""
        return self.surrogates.index

    @property
    def features(self) -> Features:
        """What the models and samplers know of a candidate. It also has the `[model]` settings."""
        return self.surrogates.features

    def choose(self, picks: Picks, count: int, number: int) -> Choice:
        """Fewer than `count` once the space is used up, and none once going on is unlikely to pay."""
        taken, note = self.surrogates.rows_of(picks), ""
        if len(picks) >= self.loop.initial:
            random = np.random.default_rng([self.seed, number, 1])
            if self._method == "random":
                return Choice(random.permutation(self.pool.sample(count, taken, random)), self._method)
            try:
                if choice := self._acquire(picks, taken, count, random):
                    return choice
            except (RuntimeError, ValueError) as error:
                note = f"the model failed: {error}"
                log.warning("%s; this round is picked by %s sampling", note, self.loop.sampler)
        rows = self._spread(picks, taken, count, np.random.default_rng([self.seed, number, 0]))
        return Choice(rows, self.loop.sampler.replace("-", " "), note)

    def outlook(self, picks: Picks) -> float | None:
        """The chance that anything else beats the best of these, if a model can tell."""
        try:
            choice = self._acquire(picks, self.surrogates.rows_of(picks), 0, np.random.default_rng(self.seed))
        except RuntimeError, ValueError:
            return None
        return choice.chance if choice else None

    def _spread(self, picks: Picks, taken: NDArray, count: int, random: np.random.Generator) -> NDArray:
        open_ = self._usable(self.pool.sample(max(WEIGHED, 2 * count), taken, random), picks)
        if not len(open_):
            return open_
        name, seen = self.objective.names[0], taken[-REMEMBERED:]
        labels = [each.properties.get(name, np.nan) for each in picks[-REMEMBERED:]]
        weights = np.exp(-self.surrogates.log_cost(picks)(open_) / 2) if self._weighs_cost else np.ones(len(open_))
        rows = np.vstack([seen, open_])
        distances = seeding.distances(self.surrogates.features, self.loop, rows, labels)
        return rows[self._sampler(distances, range(len(seen)), np.r_[np.zeros(len(seen)), weights], count, random)]

    def _acquire(self, picks: Picks, taken: NDArray, count: int, random: np.random.Generator) -> Choice | None:
        forecast = ModelList.of(self.surrogates, self.objective, picks, focused=count > 0)
        if forecast is None:
            return None
        ones, zeros = (lambda rows: np.ones(len(rows))), (lambda rows: np.zeros(len(rows)))
        success = self.surrogates.success(picks) if "failure" in self.loop.weigh else ones
        cost = self.surrogates.log_cost(picks) if self._weighs_cost else zeros

        def log_weights(rows: NDArray) -> NDArray:
            return np.log(success(rows)) - cost(rows)

        found = blind = self.pool.sample(max(WEIGHED, 2 * count), taken, random)
        if not self.objective.learn and len(blind) < self.pool.size - len(taken):
            blind = blind[:: len(blind) // BLIND + 1]
            screen = RULES[default_acquisition(self.objective.goals)]
            found = forecast.search(self.pool, screen, log_weights, taken, random, max(WEIGHED - BLIND, 2 * count))
            found = self.pool.space.distinct(np.vstack([found, blind]))
        if not len(open_ := self._usable(found, picks)):
            return Choice(open_, self._method)
        # A failure also counts as explored, or its neighbours' uncertainty would draw picks for ever.
        explored = (None, "failed") if "failure" in self.loop.weigh else (None,)
        unmeasured = taken[[each.status in explored for each in picks]][-REMEMBERED:]
        rows = np.vstack([open_, unmeasured])
        predictions = forecast.predict(rows)
        posteriors, within = forecast.posteriors(predictions), forecast.log_feasible(predictions)
        is_open, chance = np.arange(len(rows)) < len(open_), None
        if self.objective.single and len(posteriors[0].measured):
            unseen = max(self.pool.size - len(taken) - len(found), 0) / max(len(blind), 1)
            stands_for = is_open * (1 + unseen * np.isin(self.pool.space.codes(rows), self.pool.space.codes(blind)))
            chance = chance_of_better(posteriors[0], success(rows) * np.exp(within), stands_for, random)
            if len(posteriors[0].measured) >= FEWEST_TO_STOP and chance < (self.loop.stop_chance or 0):
                count = 0
        pending = np.flatnonzero(~is_open).tolist()
        chosen = pick_batch(self._rule, posteriors, pending, is_open, count, random, within + log_weights(rows))
        said = {name: np.c_[each.mean, each.result_sd][chosen] for name, each in predictions.items()}
        return Choice(rows[chosen], self._method, "", said, chance)

    def _usable(self, rows: NDArray, picks: Picks) -> NDArray:
        """Without the ligands that have failed and always will, while there is anything else."""
        unusable = []
        for index in np.unique(self.surrogates.rows_of([each for each in picks if each.status == "failed"])):
            try:
                self.oracle.check_ligand(self.surrogates.ligands[index], self.pool.space.metal)
            except CalculationError:
                unusable.append(index)
        usable = ~np.isin(rows, unusable).any(1)
        return rows[usable] if usable.any() else rows
