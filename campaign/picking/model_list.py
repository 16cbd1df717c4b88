"""The models of every property that the objective names, and the search of a space by them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import AcquisitionFunction
from acquisition.criteria import Criterion, constraints, eligible, miss, ranking, sought
from acquisition.posterior import Posterior, Prediction, log_chance_within
from campaign.picking.surrogates import Picks, Surrogates
from campaign.settings import Objective
from campaign.space.pool import CLIMBERS, Pool
from campaign.surrogates import Model, in_chunks

BASELINE = 500  # the best results, which BoTorch is shown. Each pick factorises their covariance, at a cubic cost

type Predictions = Mapping[str, Prediction]  # by property, for the same candidates


@dataclass
class ModelList:
    """An independent model for each objective and constraint, fitted to the results among `picks`."""

    surrogates: Surrogates
    objective: Objective
    picks: Picks
    models: Mapping[str, Model]

    @classmethod
    def of(cls, surrogates: Surrogates, objective: Objective, picks: Picks, focused: bool = False) -> ModelList | None:
        """None while a property has too few results. If `focused`, a lone objective is fitted best at its good end."""
        focus = objective.single if focused and not objective.constraints else None
        models = {}
        for name in objective.names:
            model = surrogates.model(name, picks, focus)
            if model is None:
                return None
            models[name] = model
        return cls(surrogates, objective, picks, models)

    def predict(self, rows: NDArray) -> dict[str, Prediction]:
        """For (candidates, sites) rows. Raises `ValueError` if a model gives what is not a number."""
        predictions = {name: in_chunks(model, rows) for name, model in self.models.items()}
        for prediction in predictions.values():
            if not np.isfinite([prediction.mean, prediction.result_sd]).all():
                raise ValueError("its predictions are not finite")
        return predictions

    def posteriors(self, rows: NDArray, predictions: Predictions, failed: NDArray) -> list[Posterior]:
        """One for each objective, from the `predictions` of `rows`. Those at the indices `failed` give no result."""
        return [
            Posterior(
                criterion,
                predictions[criterion.name],
                _values(criterion.name, self._feasible),
                cache(partial(self._with_baseline, criterion, rows, failed)),
            )
            for criterion in sought(self.objective.objectives)
        ]

    def log_feasible(self, predictions: Predictions) -> NDArray:
        """(candidates,) log chances of keeping the constraints, and the windows that stand beside another objective."""
        return log_within(constraints(self.objective.criteria), predictions)

    def search(
        self,
        pool: Pool,
        acquisition: AcquisitionFunction,
        log_weights: Callable[[NDArray], NDArray],
        taken: NDArray,
        random: np.random.Generator,
        count: int,
    ) -> NDArray:
        """The rows of the `count` most promising candidates, by an acquisition function that needs no covariances."""

        def predict(rows: NDArray) -> NDArray:
            """The mean, variance and noise of each model, and then the log weight: (3 models + 1, rows)."""
            predictions = self.predict(rows)
            table = []
            for prediction in predictions.values():
                table += [prediction.mean, prediction.variance, prediction.noise]
            return np.array([*table, self.log_feasible(predictions) + log_weights(rows)])

        def score(table: NDArray) -> NDArray:
            by_model = zip(self.models, np.split(table[:-1], len(self.models)), strict=True)
            marginals = {name: _independent(mean, variance, noise) for name, (mean, variance, noise) in by_model}
            posteriors = [
                Posterior(criterion, marginals[criterion.name], _values(criterion.name, self._feasible))
                for criterion in sought(self.objective.objectives)
            ]
            return acquisition(posteriors, random) + table[-1]

        starts = self.surrogates.index.rows_of(self._leaders)
        return pool.search(predict, score, starts, taken, random, self._search_step, count)

    @property
    def _search_step(self) -> int:
        """The candidates that one step of a search predicts, which trades thoroughness for the time of a round."""
        if self.surrogates.features.names:
            return 2000  # fingerprints are made complex by complex
        return int(8e9 / np.clip(len(self.picks), 500, 1500) ** 2)  # a GP's variance costs the square of its results

    def _with_baseline(self, criterion: Criterion, rows: NDArray, failed: NDArray) -> Posterior:
        baseline = self._baseline
        both = np.vstack([rows, self.surrogates.index.rows_of(baseline)])
        posterior = Posterior(
            criterion, in_chunks(self.models[criterion.name], both), _values(criterion.name, baseline)
        )
        if len(failed):
            posterior.fantasize(failed)
        return posterior

    @cached_property
    def _baseline(self) -> Picks:
        order = ranking(self.objective.criteria, [pick.properties for pick in self._feasible])
        return [self._feasible[index] for index in order[:BASELINE]]

    @cached_property
    def _feasible(self) -> Picks:
        """The results that hold every property, and keep every constraint."""
        criteria = self.objective.criteria
        bounds = constraints(criteria)
        rows = [pick.properties for pick in self.picks]
        return [self.picks[index] for index in eligible(criteria, rows) if not miss(bounds, rows[index])]

    @property
    def _leaders(self) -> Picks:
        """The best results in each objective, in turn."""
        rankings = [
            sorted(self._feasible, key=lambda pick: criterion.loss(pick.properties[criterion.name]))[:CLIMBERS]
            for criterion in sought(self.objective.objectives)
        ]
        return [pick for equal_rank in zip(*rankings, strict=True) for pick in equal_rank]


def log_within(bounds: Sequence[Criterion], predictions: Predictions) -> NDArray:
    """(candidates,) logarithms of the chance that a result lies within all these bounds.

    Added to a log acquisition value, it gives the constrained form of Gelbart, Snoek and Adams, arXiv:1403.5607.
    """
    total = np.zeros(len(next(iter(predictions.values())).mean))
    for bound in bounds:
        prediction = predictions[bound.name]
        total += log_chance_within(prediction.mean, prediction.result_sd, bound.low, bound.high)
    return total


def _values(name: str, picks: Picks) -> NDArray:
    return np.array([pick.properties[name] for pick in picks])


def _independent(mean: NDArray, variance: NDArray, noise: NDArray) -> Prediction:
    """The prediction that has these marginals, and no correlations."""
    return Prediction(mean, variance, noise, lambda these, those: (these[:, None] == those) * variance[those])
