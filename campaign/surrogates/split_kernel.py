"""A kernel with one width for what lies within molecules and another for what lies between them."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from acquisition.belief import Prediction
from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.site_gp import inverse
from oracles.errors import SetupError

TUNED_ON, TRAINED_ON = 1000, 6000  # results, past which a sample is used
LEAST_NOISE = 1e-6  # as a share of the kernel's variance
FOLDS = 5


def apart(these: NDArray, those: NDArray, kernel: str) -> NDArray:
    """What the kernel is the exponential of."""
    if kernel == "laplacian":
        return cdist(these, those, "cityblock")
    return np.maximum((these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T, 0)


def varies(table: NDArray) -> bool:
    """By more than rounding, which must not be blown up."""
    return table.std(0).sum() > 1e-4 * abs(table).mean(0).sum()


def most_likely(distances: NDArray, targets: NDArray, extra: NDArray) -> NDArray:
    """Logarithms of the variance, the noise, and each gamma times its part's mean distance."""
    centre = np.r_[1.0, -5.0, np.full(len(distances), -2.0)]

    def loss(logs: NDArray) -> tuple[float, NDArray]:
        (variance, noise), gammas = _levels(logs), np.exp(logs[2:].clip(max=10))
        gram = variance * np.exp(-np.tensordot(gammas, distances, 1))
        precision, log_determinant = inverse(gram + np.diag(extra + noise))
        weights = precision @ targets
        by = (precision - np.outer(weights, weights)) / 2
        of_floor, scores = by.trace() * LEAST_NOISE * variance, (logs - centre) / 2.5
        slopes = np.r_[
            (by * gram).sum() + of_floor, by.trace() * noise - of_floor, -gammas * np.tensordot(distances, by * gram)
        ]
        return (targets @ weights + log_determinant + scores @ scores) / 2, slopes + scores / 2.5

    return minimize(loss, centre, jac=True, method="L-BFGS-B", options={"maxiter": 30, "ftol": 1e-5}).x


class SplitGp:
    """exp(-sum of gamma times distance over the parts), fitted by the marginal likelihood.

    Columns are not standardised: in these representations the ones that vary most matter most.
    """

    def __init__(self, features: Features, data: Data) -> None:
        self._features, self._data, self._kernel = features, data, features.settings.kernel
        rows, targets = data.rows[:TRAINED_ON], data.standardised[:TRAINED_ON]
        extra, whole = data.variances[:TRAINED_ON] / data.scale**2, self._parts(rows)
        self._centres = {name: it.mean(0) for name, it in whole.items() if varies(it)}
        if not self._centres:
            raise ValueError("the features do not tell the results apart")
        self._tables = [whole[name] - centre for name, centre in self._centres.items()]
        distances = np.array([apart(it[:TUNED_ON], it[:TUNED_ON], self._kernel) for it in self._tables])
        typical = distances.mean((1, 2))
        logs = self._tune(distances / typical[:, None, None], targets[:TUNED_ON], extra[:TUNED_ON])
        self.gammas, (self._variance, self._noise) = np.exp(logs[2:]) / typical, _levels(logs)
        self._factor = cho_factor(self._between(self._tables, self._tables) + np.diag(extra + self._noise), lower=True)
        self._weights = cho_solve(self._factor, targets)

    def predict(self, rows: NDArray) -> Prediction:
        whole, scale = self._parts(rows), self._data.scale
        tables = [whole[name] - centre for name, centre in self._centres.items()]
        cross = self._between(self._tables, tables)
        seen = solve_triangular(self._factor[0], cross, lower=True, check_finite=False)

        def covariance(these: NDArray, those: NDArray) -> NDArray:
            prior = self._between([it[these] for it in tables], [it[those] for it in tables])
            return (prior - (seen.T @ seen[:, those])[these]) * scale**2

        variance = np.maximum(self._variance - (seen**2).sum(0), 0) * scale**2
        mean = self._weights @ cross * scale + self._data.values.mean()
        return Prediction(mean, variance, np.full(len(rows), self._noise * scale**2), covariance)

    def _parts(self, rows: NDArray) -> dict[str, NDArray]:
        return self._features.parts(rows) | {"evidence": self._data.trends(rows)}

    def _between(self, these: list[NDArray], those: list[NDArray]) -> NDArray:
        pairs = zip(self.gammas, these, those, strict=True)
        return self._variance * np.exp(-sum(gamma * apart(one, other, self._kernel) for gamma, one, other in pairs))

    def _tune(self, distances: NDArray, targets: NDArray, extra: NDArray) -> NDArray:
        return most_likely(distances, targets, extra)


class KernelRidge(SplitGp):
    """The same kernel, with widths and ridge chosen by the error on whole groups of results that are left out."""

    def _tune(self, distances: NDArray, targets: NDArray, extra: NDArray) -> NDArray:
        groups = self._groups()[: len(targets)]

        def errors(logs: NDArray) -> tuple[NDArray, float]:
            gram = np.exp(-np.tensordot(np.exp(logs[1:]), distances, 1))
            precision = inverse(gram + (np.exp(logs[0]) + LEAST_NOISE) * np.eye(len(gram)))[0]
            weights, held = precision @ targets, [np.flatnonzero(groups == each) for each in np.unique(groups)]
            left_out = np.concatenate([np.linalg.solve(precision[np.ix_(it, it)], weights[it]) for it in held])
            return left_out, max(targets @ weights / len(targets), 1e-9)

        start = np.r_[-6.0, np.full(len(distances), -2.0)]
        options = {"initial_simplex": np.vstack([start, start - 2 * np.eye(len(start))]), "maxfev": 25 * len(start)}
        best = minimize(lambda logs: abs(errors(logs)[0]).mean(), start, method="Nelder-Mead", options=options).x
        variance = errors(best)[1]
        return np.r_[np.log(variance), best[0] + np.log(variance), best[1:]]

    def _groups(self) -> NDArray:
        """By the key that `[model] groups` names; or else, or while there is only one, by chance."""
        key, parts = self._features.settings.groups, [self._features.ligands[at] for at in self._data.rows[:, 0]]
        names = [getattr(each, "info", {}).get(key.lower()) for each in parts] if key else []
        if None in names:
            raise SetupError(f"[model] groups: {parts[names.index(None)].name} has no {key}= in its comment line")
        return (
            np.unique(np.array(names), return_inverse=True)[1] if len(set(names)) > 1 else np.arange(len(parts)) % FOLDS
        )


def _levels(logs: NDArray) -> tuple[float, float]:
    variance, noise = np.exp(logs[:2].clip(-30, 15))
    return variance, noise + LEAST_NOISE * variance
