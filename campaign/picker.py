"""From the results so far to models, predictions and the next picks."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import Belief, Rule, pick_batch
from acquisition.farthest import farthest_points
from acquisition.goal import Goal
from acquisition.rules import RULES, default_rule
from campaign.budget import Budget
from campaign.features.ligands import SiteFeatures
from campaign.settings import Loop, Objective
from campaign.space.space import Space
from campaign.store.records import Evaluation, Owner
from campaign.store.store import Store
from campaign.surrogates import Model, Surrogate
from oracles.errors import CalculationError, SetupError
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.task import Candidate, Oracle

log = logging.getLogger(__name__)

FEWEST_RESULTS = 2  # that a model is fitted to
BLUR = 0.12  # a result's extra sd in the model that picks, as a share of how far it falls short of the best
SEEDING = "farthest point"


def _site_gp() -> Surrogate:
    from campaign.surrogates.site_gp import SiteGp  # torch takes seconds to load, and seeding needs none

    return SiteGp


@dataclass
class Picker:
    """What it picks depends only on the seed, the round's number and what the store holds."""

    store: Store
    space: Space
    oracle: Oracle
    objective: Objective
    loop: Loop
    seed: int
    surrogate: Surrogate | None = None
    only: Sequence[Complex] | None = None  # the oracle's own candidates
    _models: dict[tuple[str, Goal | None], tuple[list, Model]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        chosen = self.loop.acquisition or default_rule(self.objective.goals)
        if isinstance(chosen, str) and chosen not in RULES:
            raise SetupError(f"[loop] acquisition {chosen!r} is unknown; choose one of {', '.join(RULES)}")
        if chosen == "window" and default_rule(self.objective.goals) != "window":
            raise SetupError("[loop] acquisition 'window' needs an objective of windows alone")
        self.method = chosen if isinstance(chosen, str) else "own rule"
        self._rule: Rule = RULES[chosen] if isinstance(chosen, str) else chosen
        # Results of withdrawn ligands still teach.
        self._smiles = self.store.ligands() | {name: ligand.smiles for name, ligand in self.space.named.items()}
        withdrawn = set(self._smiles.values()) - {ligand.smiles for ligand in self.space.ligands}
        self._ligands = [*self.space.ligands, *(Ligand(smiles, smiles) for smiles in sorted(withdrawn))]
        self._index = {ligand.smiles: index for index, ligand in enumerate(self._ligands)}

    @cached_property
    def rows(self) -> NDArray:
        """The candidates, in the order of their codes."""
        if self.only is None:
            return self.space.rows
        rows = np.array([self.space.row_of(each) for each in self.only])
        return rows[np.argsort(self.space.codes(rows))]

    def candidate(self, row: Sequence[int]) -> Candidate:
        """A table's candidates are turned as the table has them."""
        return self.space.at(row) if self.only is None else self.space.candidate([self._ligands[at] for at in row])

    def candidate_of(self, pick: Evaluation) -> Candidate:
        return self.space.candidate(
            [
                Ligand(name, self._ligands[at].smiles)
                for name, at in zip(pick.ligands.values(), self.row_of(pick), strict=True)
            ]
        )

    def row_of(self, pick: Evaluation) -> list[int]:
        if not all(name in self._smiles for name in pick.ligands.values()):
            raise SetupError("another command has added ligands to this campaign; run this one again")
        return [self._index[self._smiles[name]] for name in pick.ligands.values()]

    def model(self, name: str, picks: Sequence[Evaluation], focus: Goal | None = None) -> Model | None:
        """None while there are too few results. With a `focus`, it fits results the less, the poorer they are."""
        data = [(self.row_of(each), each.properties[name], 0.0) for each in picks if name in each.properties]
        if len(data) < FEWEST_RESULTS:
            return None
        values = np.array([value for _, value, _ in data])
        data += [
            (self.row_of(each), each.estimates[name][0], each.estimates[name][1] ** 2)
            for each in picks
            if name in each.estimates
        ]
        if name == "barrier":  # no barrier at all counts as about the lowest seen
            low = min(values.min(), 0.0), values.var() / 4
            data += [(self.row_of(each), *low) for each in picks if each.status == "barrierless"]
        if (name, focus) not in self._models or self._models[name, focus][0] != data:
            rows, values, variances = map(np.array, zip(*data, strict=True))
            if focus and focus.kind in ("minimize", "maximize"):
                losses = focus.loss(values)
                variances = variances + (BLUR * np.maximum(losses - np.quantile(losses, 0.1), 0)) ** 2
            self._models[name, focus] = data, (self.surrogate or _site_gp())(self._features, rows, values, variances)
        return self._models[name, focus][1]

    def guesses(self, pick: Evaluation, picks: Sequence[Evaluation]) -> dict[str, float]:
        """A bounded prediction, or else the default, of each property that helps the oracle start."""
        guesses = {}
        for name, hint in self.oracle.hints.items():
            guesses[name] = hint.default
            try:
                if model := self.model(name, picks):
                    mean = model.predict(np.array([self.row_of(pick)]))[0][0]
                    guesses[name] = float(np.clip(np.nan_to_num(mean, nan=hint.default), hint.low, hint.high))
            except (RuntimeError, ValueError) as error:
                log.warning("the model of %s failed, so the default is used: %s", name, error)
        return guesses

    def pick(self, count: int, owner: Owner, budget: Budget) -> list[Evaluation]:
        """Commits a round of up to `count` picks: fewer, or none, once the budget or the space is used up."""
        while (picks := self._pick(count, owner, budget)) is None:
            pass
        return picks

    def _pick(self, count: int, owner: Owner, budget: Budget) -> list[Evaluation] | None:
        """None if another command added a round meanwhile."""
        began, number, picks = time.perf_counter(), self.store.next_round(), self.store.evaluations()
        places = self._places(picks)
        open_ = np.ones(len(self.rows), bool)
        open_[list(places.values())] = False
        if (usable := open_ & ~np.isin(self.rows, self._unusable(picks)).any(1)).any():
            open_ = usable
        count = int(min(count, budget.picks_left(len(picks)), open_.sum()))
        if count <= 0:
            return []
        method, note, chosen = self.method, "", None
        predictions: dict[str, tuple[NDArray, NDArray]] = {}
        if len(picks) >= self.loop.initial:
            try:
                chosen, predictions = self._acquire(
                    picks, places, open_, count, np.random.default_rng([self.seed, number, 1])
                )
            except (RuntimeError, ValueError) as error:
                note = f"the model failed: {error}"
                log.warning("%s; this round is picked by farthest point sampling", note)
        if chosen is None:
            method, random = SEEDING, np.random.default_rng([self.seed, number, 0])
            chosen = farthest_points(
                lambda at: self._features.distances(self.rows, self.rows[at]),
                places.values(),
                open_,
                count,
                random,
            )
        with self.store.transaction():
            if self.store.next_round() != number:
                return None
            self.store.add_round(method, time.perf_counter() - began, note)
            candidates = [self.candidate(self.rows[at]) for at in chosen]
            ids = [self.store.add_pick(number, each, each.complex.key, owner) for each in candidates]
            for name, (means, sds) in predictions.items():
                for pick, at in zip(ids, chosen, strict=True):
                    self.store.add_prediction(pick, name, means[at], sds[at])
        return self.store.evaluations("round = ?", number)

    def _acquire(
        self,
        picks: Sequence[Evaluation],
        places: dict[int, int],
        open_: NDArray,
        count: int,
        random: np.random.Generator,
    ) -> tuple[list[int] | None, dict[str, tuple[NDArray, NDArray]]]:
        beliefs = [belief for goal in self.objective.goals if (belief := self._belief(goal, picks))]
        if len(beliefs) < len(self.objective.goals):
            return None, {}
        predictions = {each.goal.name: (each.mean, np.sqrt(each.variance + each.noise)) for each in beliefs}
        # A failure also counts as explored, or its neighbours' uncertainty would draw picks for ever.
        unmeasured = [places[each.id] for each in picks if each.status in (None, "failed") and each.id in places]
        return pick_batch(self._rule, beliefs, unmeasured[-200:], open_, count, random), predictions

    def _belief(self, goal: Goal, picks: Sequence[Evaluation]) -> Belief | None:
        if (model := self.model(goal.name, picks, goal if len(self.objective.goals) == 1 else None)) is None:
            return None
        mean, variance = model.predict(self.rows)
        if not np.isfinite([mean, variance]).all():
            raise ValueError("its predictions are not finite")
        measured = np.array([each.properties[goal.name] for each in picks if goal.name in each.properties])
        return Belief(
            goal,
            mean,
            variance,
            model.noise,
            lambda these, those: model.covariance(self.rows[these], self.rows[those]),
            measured,
        )

    def _places(self, picks: Sequence[Evaluation]) -> dict[int, int]:
        """Where each pick that is still a candidate stands in `rows`."""
        inside = {each.id: row for each in picks if max(row := self.row_of(each)) < len(self.space.ligands)}
        codes = self.space.codes(np.array(list(inside.values()), int).reshape(-1, len(self.space.sites)))
        found = np.minimum(np.searchsorted(self._codes, codes), len(self._codes) - 1)
        return {pick: int(at) for pick, at, code in zip(inside, found, codes, strict=True) if self._codes[at] == code}

    def _unusable(self, picks: Sequence[Evaluation]) -> list[int]:
        """Ligands that have failed and always will. Their complexes are picked last."""
        unusable = []
        for index in {index for each in picks if each.status == "failed" for index in self.row_of(each)}:
            try:
                self.oracle.check_ligand(self._ligands[index], self.space.metal)
            except CalculationError:
                unusable.append(index)
        return unusable

    @cached_property
    def _codes(self) -> NDArray:
        return self.space.codes(self.rows)

    @cached_property
    def _features(self) -> SiteFeatures:
        return SiteFeatures(self._ligands, self.space.sites, self.space.members, self.space.symmetries)
