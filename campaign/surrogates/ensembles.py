"""Ensembles, whose spread is their uncertainty, and the baselines made of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import RidgeCV

from acquisition.posterior import Prediction
from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.vectors import Inputs

type Fit = Callable[[NDArray, NDArray, NDArray], Any]  # inputs, targets and weights to something with `predict`


class Ensemble:
    """Each member leaves out one fold of the results. The error on those, beyond the spread, is the noise."""

    def __init__(self, inputs: Callable[[NDArray], NDArray], data: Data, fit: Fit, members: int) -> None:
        self._inputs, self._data = inputs, data
        table, targets, weights = inputs(data.rows), data.standardised, trust(data)
        folds = np.arange(len(targets)) % (members := min(members, len(targets)))
        self._members = [fit(table[rest], targets[rest], weights[rest]) for rest in folds != np.c_[:members]]
        guesses = self._guesses(table)
        errors = guesses[folds, np.arange(len(targets))] - targets
        error, spread = np.average(errors**2, weights=weights), guesses.var(0).mean()
        # Members that share most of their data agree too well: widen as the jackknife does, up to half the error.
        self._widen = min(members - 1, error / 2 / (spread + 1e-12))
        self._noise = max(error - self._widen * spread, 1e-4)

    def predict(self, rows: NDArray) -> Prediction:
        guesses = self._guesses(self._inputs(rows)) * self._data.scale + self._data.values.mean()
        apart = (guesses - guesses.mean(0)) * np.sqrt(self._widen / len(guesses))
        noise = np.full(len(rows), self._noise * self._data.scale**2)
        return Prediction(
            guesses.mean(0), (apart**2).sum(0), noise, lambda these, those: apart[:, these].T @ apart[:, those]
        )

    def _guesses(self, table: NDArray) -> NDArray:
        return np.array([member.predict(table) for member in self._members])


def trust(data: Data) -> NDArray:
    """Weights that halve where a value's own variance is a twentieth of the results'."""
    return 1 / (1 + 20 * data.variances / data.scale**2)


def boosted(table: NDArray, targets: NDArray, weights: NDArray) -> GradientBoostingRegressor:
    share = min(1.0, 200 / table.shape[1])  # of the columns, tried at each split
    return GradientBoostingRegressor(n_estimators=300, max_features=share, random_state=0).fit(table, targets, weights)


def _ridge(table: NDArray, targets: NDArray, weights: NDArray) -> Any:
    twice = slice(None) if len(targets) > 1 else [0, 0]  # its cross-validation needs two
    return RidgeCV(np.logspace(-3, 3, 13)).fit(table[twice], targets[twice], weights[twice])


def boosting(features: Features, data: Data) -> Ensemble:
    return Ensemble(Inputs(features, data), data, boosted, 5)


def linear(features: Features, data: Data) -> Ensemble:
    return Ensemble(Inputs(features, data), data, _ridge, 10)
