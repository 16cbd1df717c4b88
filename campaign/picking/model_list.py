"""The models of all that the objective names, and the search of a space by them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import AcquisitionFunction
from acquisition.criteria import Criterion, constraints, eligible, miss, sought
from acquisition.posterior import Posterior, Prediction, log_chance_within
from campaign.picking.surrogates import Picks, Surrogates
from campaign.settings import Objective
from campaign.space.pool import CLIMBERS, Pool
from campaign.surrogates import Model, in_chunks

Predictions = Mapping[str, Prediction]


@dataclass
class ModelList:
    surrogates: Surrogates
    objective: Objective
    picks: Picks
    models: Mapping[str, Model]

    @classmethod
    def of(cls, surrogates: Surrogates, objective: Objective, picks: Picks, focused: bool = False) -> ModelList | None:
        """None while a property has too few results."""
        focus = {goal.name: goal for goal in objective.goals if focused and objective.single and not objective.limits}
        models = {name: each for name in objective.names if (each := surrogates.model(name, picks, focus.get(name)))}
        return cls(surrogates, objective, picks, models) if len(models) == len(objective.names) else None

    def predict(self, rows: NDArray) -> dict[str, Prediction]:
        predictions = {name: in_chunks(model, rows) for name, model in self.models.items()}
        if not all(np.isfinite([each.mean, each.result_sd]).all() for each in predictions.values()):
            raise ValueError("its predictions are not finite")
        return predictions

    def posteriors(self, predictions: Predictions) -> list[Posterior]:
        return [
            Posterior(goal, predictions[goal.name], np.array([each.properties[goal.name] for each in self._feasible]))
            for goal in sought(self.objective.goals)
        ]

    def log_feasible(self, predictions: Predictions) -> NDArray:
        """Of the chance of keeping the limits, and the windows that stand beside another goal."""
        return log_within(constraints(self.objective.criteria), predictions)

    def search(
        self,
        pool: Pool,
        rule: AcquisitionFunction,
        log_weights: Callable[[NDArray], NDArray],
        taken: NDArray,
        random: np.random.Generator,
        count: int,
    ) -> NDArray:
        """The most promising candidates, by a rule that needs no covariances."""

        def numbers(rows: NDArray) -> NDArray:
            predictions = self.predict(rows)
            parts = [part for each in predictions.values() for part in (each.mean, each.variance, each.noise)]
            return np.array([*parts, self.log_feasible(predictions) + log_weights(rows)])

        def score(known: NDArray) -> NDArray:
            parts = zip(self.models, np.split(known[:-1], len(self.models)), strict=True)
            said = {name: Prediction(mean, variance, noise, _unknown) for name, (mean, variance, noise) in parts}
            return rule(self.posteriors(said), random) + known[-1]

        # Fingerprints are made complex by complex, and a GP's variance costs the square of its results.
        step = 2000 if self.surrogates.features.names else int(8e9 / np.clip(len(self.picks), 500, 1500) ** 2)
        return pool.search(numbers, score, self.surrogates.rows_of(self._leaders), taken, random, step, count)

    @cached_property
    def _feasible(self) -> Picks:
        criteria, rows = self.objective.criteria, [each.properties for each in self.picks]
        bounds = constraints(criteria)
        return [self.picks[at] for at in eligible(criteria, rows) if not miss(bounds, rows[at])]

    @property
    def _leaders(self) -> Picks:
        """The best results in each goal, in turn."""
        orders = [
            sorted(self._feasible, key=lambda each: goal.loss(each.properties[goal.name]))[:CLIMBERS]
            for goal in sought(self.objective.goals)
        ]
        return [each for rank in zip(*orders, strict=True) for each in rank]


def log_within(bounds: Sequence[Criterion], predictions: Predictions) -> NDArray:
    """For each candidate, the logarithm of the chance that a result lies within all these bounds."""
    total = np.zeros(len(next(iter(predictions.values())).mean))
    for bound in bounds:
        prediction = predictions[bound.name]
        total += log_chance_within(prediction.mean, prediction.result_sd, bound.low, bound.high)
    return total


def _unknown(these: NDArray, those: NDArray) -> NDArray:
    raise ValueError("a search has no covariances")
