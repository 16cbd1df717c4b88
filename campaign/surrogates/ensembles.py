"""Ensembles, whose spread is their uncertainty, and the simple models that are made of them."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import RidgeCV

from acquisition.posterior import Prediction
from campaign.features import Features
from campaign.surrogates.base import Data
from campaign.surrogates.vectors import Inputs

TREES = 300  # of gradient boosting. More fit finer detail, and take time in proportion
SPLIT_COLUMNS = 200  # that a tree tries at each split. More find better splits, and take time in proportion
LEAST_NOISE = 1e-4  # as a share of the results' variance


class Regressor(Protocol):
    """A member of an ensemble."""

    def predict(self, inputs: NDArray, /) -> NDArray: ...


type Fit = Callable[[NDArray, NDArray, NDArray], Regressor]  # from inputs, standardised targets and their weights


class Ensemble:
    """Each member leaves out one fold of the results. The error on those, beyond the members' spread, is the noise.

    `inputs` turns rows into what the members take. The calibration is our own: members that share most of their data
    agree too well, so their variance is widened by members - 1, as the jackknife's is, but to at most half the error.
    """

    def __init__(self, inputs: Callable[[NDArray], NDArray], data: Data, fit: Fit, members: int) -> None:
        self._inputs = inputs
        self._data = data
        table, targets, weights = inputs(data.rows), data.standardised, sample_weights(data)
        members = min(members, len(targets))
        folds = np.arange(len(targets)) % members
        self._members = []
        for fold in range(members):
            rest = folds != fold
            self._members.append(fit(table[rest], targets[rest], weights[rest]))
        predicted = self._by_member(table)
        left_out_errors = predicted[folds, np.arange(len(targets))] - targets
        squared_error = np.average(left_out_errors**2, weights=weights)
        spread = predicted.var(0).mean()
        self._widening = min(members - 1, squared_error / 2 / (spread + 1e-12))
        self._noise = max(squared_error - self._widening * spread, LEAST_NOISE)

    def predict(self, rows: NDArray) -> Prediction:
        """The members' mean and widened covariance."""
        predicted = self._by_member(self._inputs(rows)) * self._data.scale + self._data.values.mean()
        mean = predicted.mean(0)
        deviations = (predicted - mean) * np.sqrt(self._widening / len(predicted))

        def covariance(these: NDArray, those: NDArray) -> NDArray:
            return deviations[:, these].T @ deviations[:, those]

        noise = np.full(len(rows), self._noise * self._data.scale**2)
        return Prediction(mean, (deviations**2).sum(0), noise, covariance)

    def _by_member(self, table: NDArray) -> NDArray:
        """(members, rows) standardised predictions."""
        return np.array([member.predict(table) for member in self._members])


def sample_weights(data: Data) -> NDArray:
    """(results,) weights that halve where a value's own variance is a twentieth of the results'."""
    return 1 / (1 + 20 * data.variances / data.scale**2)


def boosted(table: NDArray, targets: NDArray, weights: NDArray) -> GradientBoostingRegressor:
    """Gradient boosting, fitted to a (results, columns) table."""
    share = min(1.0, SPLIT_COLUMNS / table.shape[1])
    return GradientBoostingRegressor(n_estimators=TREES, max_features=share, random_state=0).fit(
        table, targets, weights
    )


def _ridge(table: NDArray, targets: NDArray, weights: NDArray) -> RidgeCV:
    rows = slice(None) if len(targets) > 1 else [0, 0]  # its cross-validation needs two
    return RidgeCV(np.logspace(-3, 3, 13)).fit(table[rows], targets[rows], weights[rows])


def boosting(features: Features, data: Data) -> Ensemble:
    """Five models by gradient boosting."""
    return Ensemble(Inputs(features, data), data, boosted, members=5)


def linear(features: Features, data: Data) -> Ensemble:
    """Ten models by ridge regression."""
    return Ensemble(Inputs(features, data), data, _ridge, members=10)
