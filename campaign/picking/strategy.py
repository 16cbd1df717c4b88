"""Choosing a round. It reads no store, so it can work beside the driver."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import AcquisitionFunction, pick_batch
from acquisition.functions import RULES, default_acquisition
from acquisition.sampling import SAMPLERS
from acquisition.stopping import chance_of_better
from campaign.features import Features
from campaign.picking import seeding
from campaign.picking.index import LigandIndex
from campaign.picking.model_list import ModelList
from campaign.picking.surrogates import Picks, Surrogates, certain
from campaign.settings import Loop, Objective
from campaign.space.pool import WEIGHED, Pool
from campaign.space.space import Space
from oracles.errors import CalculationError, SetupError, one_of
from oracles.task import Oracle

log = logging.getLogger(__name__)

REMEMBERED = 500  # the latest picks that new ones keep away from; each costs a column of covariances or distances
UNSEARCHED = 500  # random candidates beside those that a search finds. They stand for the rest in the stopping chance
FEWEST_TO_STOP = 20  # results; a model of fewer is too sure of itself


@dataclass(frozen=True)
class Choice:
    """What a round picks.

    Attributes:
        rows: (picks, sites) ligand indices, in the order that they were picked.
        method: the name of the sampler or the acquisition function.
        note: why the model did not pick, if it should have.
        predictions: for each property, (picks, 2): the mean, and the sd of a result.
        chance: that anything left is better than the best result, if a model can tell.
    """

    rows: NDArray
    method: str
    note: str = ""
    predictions: dict[str, NDArray] = field(default_factory=dict)
    chance: float | None = None


@dataclass
class Strategy:
    """Seeds, fits and picks. What it chooses depends only on the seed, the round's number and the picks it is shown."""

    surrogates: Surrogates
    pool: Pool
    oracle: Oracle
    objective: Objective
    loop: Loop
    seed: int
    costs_count: bool  # the budget is in hours

    def __post_init__(self) -> None:
        default = default_acquisition(self.objective.objectives)
        chosen = self.loop.acquisition or default
        self._acquisition: AcquisitionFunction
        if isinstance(chosen, str):
            self._acquisition = one_of(RULES, chosen, "[loop] acquisition")
            self._method = chosen
        else:
            self._acquisition = chosen
            self._method = "own rule"  # as released databases have it
        self._sampler = one_of(SAMPLERS, self.loop.sampler, "[loop] sampler")
        seeding.check_settings(self.loop, self.pool.space)
        if chosen == "window" and default != "window":
            raise SetupError("[loop] acquisition 'window' needs an objective of windows alone")
        if self.loop.stop_chance and not self.objective.single:
            raise SetupError("[loop] stop_chance needs one property, to minimize or to maximize")
        self._weighs_cost = self.costs_count and "cost" in self.loop.weigh
        self._weighs_failure = "failure" in self.loop.weigh

    @property
    def index(self) -> LigandIndex:
        """What turns stored picks into rows and candidates."""
        return self.surrogates.index

    @property
    def features(self) -> Features:
        """What the models and samplers know of a candidate. It also has the `[model]` settings."""
        return self.surrogates.features

    def choose(self, picks: Picks, count: int, number: int) -> Choice:
        """Round `number`: fewer than `count` once the space is used up, and none once going on is unlikely to pay."""
        taken = self.index.rows_of(picks)
        note = ""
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
        """The chance that anything else is better than the best of these, if a model can tell."""
        try:
            choice = self._acquire(picks, self.index.rows_of(picks), 0, np.random.default_rng(self.seed))
        except RuntimeError, ValueError:
            return None
        return choice.chance if choice else None

    def _spread(self, picks: Picks, taken: NDArray, count: int, random: np.random.Generator) -> NDArray:
        """The rows that the sampler picks."""
        candidates = self._usable(self.pool.sample(max(WEIGHED, 2 * count), taken, random), picks)
        if not len(candidates):
            return candidates
        recent = taken[-REMEMBERED:]
        labels = [pick.properties.get(self.objective.names[0], np.nan) for pick in picks[-REMEMBERED:]]
        weights = np.ones(len(candidates))
        if self._weighs_cost:  # by its root, so that the seeds still cover the large complexes
            weights = np.exp(-self.surrogates.log_cost(picks)(candidates) / 2)
        rows = np.vstack([recent, candidates])
        distances = seeding.distances(self.features, self.loop, rows, labels)
        return rows[self._sampler(distances, range(len(recent)), np.r_[np.zeros(len(recent)), weights], count, random)]

    def _acquire(self, picks: Picks, taken: NDArray, count: int, random: np.random.Generator) -> Choice | None:
        """What the acquisition function picks; None while there are too few results for a model.

        Its value is multiplied by the chances of success and of keeping the constraints, and divided by the cost, as in
        the expected improvement per second of Snoek, Larochelle and Adams, arXiv:1206.2944.
        """
        model_list = ModelList.of(self.surrogates, self.objective, picks, focused=count > 0)
        if model_list is None:
            return None
        success = self.surrogates.success(picks) if self._weighs_failure else certain
        log_cost = self.surrogates.log_cost(picks) if self._weighs_cost else None

        def log_weights(rows: NDArray) -> NDArray:
            log_success = np.log(success(rows))
            return log_success - log_cost(rows) if log_cost else log_success

        shortlist, sample = self._shortlist(model_list, log_weights, taken, count, random)
        candidates = self._usable(shortlist, picks)
        if not len(candidates):
            return Choice(candidates, self._method)
        # A failure also counts as explored, or its neighbours' uncertainty would draw picks for ever.
        statuses = (None, "failed") if self._weighs_failure else (None,)
        unmeasured = [pick for pick in picks if pick.status in statuses][-REMEMBERED:]
        rows = np.vstack([candidates, self.index.rows_of(unmeasured)])
        available = np.arange(len(rows)) < len(candidates)
        failed = len(candidates) + np.flatnonzero([pick.status == "failed" for pick in unmeasured])
        predictions = model_list.predict(rows)
        posteriors = model_list.posteriors(rows, predictions, failed)
        log_feasible = model_list.log_feasible(predictions)

        chance = None
        if self.objective.single and len(posteriors[0].measured):
            unlisted = max(self.pool.size - len(taken) - len(shortlist), 0)
            in_sample = np.isin(self.pool.space.codes(rows), self.pool.space.codes(sample))
            stands_for = available * (1 + unlisted / max(len(sample), 1) * in_sample)
            chance = chance_of_better(posteriors[0], success(rows) * np.exp(log_feasible), stands_for, random)
            if len(posteriors[0].measured) >= FEWEST_TO_STOP and chance < (self.loop.stop_chance or 0):
                count = 0

        pending = np.flatnonzero(~available).tolist()
        weights = log_feasible + log_weights(rows)
        chosen = pick_batch(self._acquisition, posteriors, pending, available, count, random, weights)
        of_chosen = {
            name: np.c_[prediction.mean, prediction.result_sd][chosen] for name, prediction in predictions.items()
        }
        return Choice(rows[chosen], self._method, predictions=of_chosen, chance=chance)

    def _shortlist(
        self,
        model_list: ModelList,
        log_weights: Callable[[NDArray], NDArray],
        taken: NDArray,
        count: int,
        random: np.random.Generator,
    ) -> tuple[NDArray, NDArray]:
        """The rows that a round weighs, and those among them that are a random sample of the space."""
        sample = self.pool.sample(max(WEIGHED, 2 * count), taken, random)
        if self.objective.learn or len(sample) >= self.pool.size - len(taken):
            return sample, sample
        sample = sample[:: len(sample) // UNSEARCHED + 1]
        screen = RULES[default_acquisition(self.objective.objectives)]
        found = model_list.search(self.pool, screen, log_weights, taken, random, max(WEIGHED - UNSEARCHED, 2 * count))
        return self.pool.space.distinct(np.vstack([found, sample])), sample

    def _usable(self, rows: NDArray, picks: Picks) -> NDArray:
        """Without the ligands that have failed and always will, while there is anything else."""
        if not isinstance(self.pool.space, Space):
            return rows
        unusable = []
        for index in np.unique(self.index.rows_of([pick for pick in picks if pick.status == "failed"])):
            try:
                self.oracle.check_ligand(self.features.sites.ligands[index], self.pool.space.metal)
            except CalculationError:
                unusable.append(index)
        usable = ~np.isin(rows, unusable).any(1)
        return rows[usable] if usable.any() else rows
