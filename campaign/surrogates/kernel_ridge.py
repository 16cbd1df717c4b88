"""Kernel ridge regression with the split kernel, as in the MODA paper."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from campaign.surrogates.gaussian import inverse
from campaign.surrogates.split_kernel import LEAST_NOISE, LOG_GAMMA, POWERS, Fit, SplitModel, distances_between
from oracles.errors import SetupError
from oracles.molecules.structure import Structure

FOLDS = 5  # where there are no groups. With more, less is left out at a time, and near-equal frames flatter the fit
LOG_RIDGE = -6.0  # where the search starts
TRIALS = 25  # of Nelder-Mead, for each hyperparameter; they trade convergence for a quick round


class KernelRidge(SplitModel):
    """Its widths and ridge give the least mean absolute error on whole groups of results that are left out.

    With P = (K + ridge I)⁻¹ and a = P y, the errors of a group g that is left out are P[g, g]⁻¹ a[g]. That is the block
    form of eq 5.12 of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006),
    doi:10.7551/mitpress/3206.001.0001. The variance is the most likely one, yᵀa / n, and gives the error bars.
    """

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        stretch = np.repeat(self._fit.gammas ** (1 / POWERS[self._norm]), self._widths)
        return self._fit.variance * np.exp(-distances_between(these * stretch, those * stretch, self._norm))

    def _tune(self, distances: NDArray, sample: NDArray) -> Fit:
        labels = self._groups()[sample]
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        targets = self._data.standardised[sample]

        def precision_at(logs: NDArray) -> NDArray:
            """`logs` are those of the ridge, and then of the gammas."""
            gram = np.exp(-np.tensordot(np.exp(logs[1:]), distances, 1))
            return inverse(gram + (np.exp(logs[0]) + LEAST_NOISE) * np.eye(len(gram)))

        def left_out_error(logs: NDArray) -> float:
            precision = precision_at(logs)
            weights = precision @ targets
            errors = [np.linalg.solve(precision[np.ix_(group, group)], weights[group]) for group in groups]
            return abs(np.concatenate(errors)).mean()

        start = np.r_[LOG_RIDGE, np.full(len(distances), LOG_GAMMA)]
        options = {"initial_simplex": np.vstack([start, start - 2 * np.eye(len(start))]), "maxfev": TRIALS * len(start)}
        best = minimize(left_out_error, start, method="Nelder-Mead", options=options).x
        variance = max(targets @ (precision_at(best) @ targets) / len(targets), 1e-9)
        return Fit(variance, variance * np.exp(best[0]), np.exp(best[1:]))

    def _groups(self) -> NDArray:
        """(results,) labels: by the key that `[model] groups` names; or else, or while there is only one, by chance."""
        names = []
        if key := self._features.settings.groups:
            for index in self._data.rows[:, 0]:
                part = self._features.ligands[index]
                if not isinstance(part, Structure) or key.lower() not in part.info:
                    raise SetupError(f"[model] groups: {part.name} has no {key}= in its comment line")
                names.append(part.info[key.lower()])
        if len(set(names)) < 2:
            return np.arange(len(self._data.rows)) % FOLDS  # the results come shuffled
        return np.unique(np.array(names), return_inverse=True)[1]
