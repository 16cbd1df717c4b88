"""A kernel with one width for what lies within molecules and another for what lies between them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from acquisition.sampling import farthest_points
from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.gaussian import GaussianProcess, inverse
from oracles.errors import SetupError

TUNED_ON = 500  # results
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


def spread_out(parts: Sequence[NDArray]) -> NDArray:
    """The rows to tune on. Near-equal frames of a trajectory would pass for a function with fine detail."""
    if len(parts[0]) <= TUNED_ON:
        return np.arange(len(parts[0]))
    table = np.hstack([(it - it.mean(0)) / np.sqrt(it.var(0).sum()) for it in parts])
    lengths, random = np.vecdot(table, table), np.random.default_rng(0)

    def distances(at: int) -> NDArray:
        return lengths + lengths[at] - 2 * (table @ table[at])

    return np.array(farthest_points(distances, [], np.ones(len(table)), TUNED_ON, random))


def relative_distances(parts: Sequence[NDArray], kernel: str) -> tuple[NDArray, NDArray]:
    """(parts, rows, rows) in units of each part's mean distance, and those means."""
    distances = np.array([apart(centred := it - it.mean(0), centred, kernel) for it in parts])
    typical = distances.mean((1, 2))
    return distances / typical[:, None, None], typical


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


class SplitGp(GaussianProcess):
    """exp(-sum of gamma times distance over the parts), fitted by the marginal likelihood.

    Columns are not standardised: in these representations the ones that vary most matter most.
    """

    EXACT_UP_TO = 6000

    def __init__(self, features: Features, data: Data) -> None:
        self._features, self._data, self._kernel = features, data, features.settings.kernel
        whole = self._parts(data.rows)
        self._centres = {name: it.mean(0) for name, it in whole.items() if varies(it)}
        if not self._centres:
            raise ValueError("the features do not tell the results apart")
        few = spread_out([whole[name] for name in self._centres])
        distances, typical = relative_distances([whole[name][few] for name in self._centres], self._kernel)
        logs = self._tune(distances, few)
        self._stretches = (np.exp(logs[2:]) / typical) ** (1 if self._kernel == "laplacian" else 0.5)
        self._variance, self._scatter = _levels(logs)
        self._condition(data)

    def _parts(self, rows: NDArray) -> dict[str, NDArray]:
        return self._features.parts(rows) | {"evidence": self._data.trends(rows)}

    def _inputs(self, rows: NDArray) -> NDArray:
        whole, own = self._parts(rows), zip(self._centres.items(), self._stretches, strict=True)
        return np.hstack([(whole[name] - centre) * stretch for (name, centre), stretch in own])

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        return self._variance * np.exp(-apart(these, those, self._kernel))

    def _own(self, inputs: NDArray) -> NDArray:
        return np.full(len(inputs), self._variance)

    def _noise(self, inputs: NDArray) -> NDArray:
        return np.full(len(inputs), self._scatter)

    def _tune(self, distances: NDArray, few: NDArray) -> NDArray:
        return most_likely(distances, self._data.standardised[few], self._data.variances[few] / self._data.scale**2)


class KernelRidge(SplitGp):
    """The same kernel, with widths and ridge chosen by the error on whole groups of results that are left out."""

    def _tune(self, distances: NDArray, few: NDArray) -> NDArray:
        groups, targets = self._groups()[few], self._data.standardised[few]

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
        if len(set(names)) < 2:
            return np.arange(len(parts)) % FOLDS
        return np.unique(np.array(names), return_inverse=True)[1]


def _levels(logs: NDArray) -> tuple[float, float]:
    variance, noise = np.exp(logs[:2].clip(-30, 15))
    return variance, noise + LEAST_NOISE * variance
