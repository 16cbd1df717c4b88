"""The posterior that all the Gaussian processes share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, cholesky, lapack

from acquisition.posterior import Prediction
from campaign.surrogates import Data

CHUNK = 1000  # results at a time
JITTER = 1e-5  # as a share of the prior's variance


class GaussianProcess:
    """On standardised results. A subclass tunes its prior, and then calls `_condition`."""

    EXACT_UP_TO = 2000  # results; past it the process is sparse, on this many of them

    def predict(self, rows: NDArray) -> Prediction:
        inputs, scale = self._inputs(rows), self._data.scale
        cross = self._prior(inputs, self._basis)
        mean, seen = cross @ self._weights, self._whitened(cross)

        def covariance(these: NDArray, those: NDArray) -> NDArray:
            return (self._prior(inputs[these], inputs[those]) - (seen @ seen[those].T)[these]) * scale**2

        variance = np.maximum(self._own(inputs) - np.vecdot(seen, seen), 0)
        return Prediction(
            mean * scale + self._data.values.mean(), variance * scale**2, self._noise(inputs) * scale**2, covariance
        )

    def _inputs(self, rows: NDArray) -> NDArray:
        """What the three methods below take, with a first axis over complexes."""
        return rows

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        raise NotImplementedError

    def _own(self, inputs: NDArray) -> NDArray:
        """The prior's diagonal."""
        raise NotImplementedError

    def _noise(self, inputs: NDArray) -> NDArray:
        raise NotImplementedError

    def _condition(self, data: Data) -> None:
        self._data, inputs, targets = data, self._inputs(data.rows), data.standardised
        noise = self._noise(inputs) + data.variances / data.scale**2
        if len(targets) > self.EXACT_UP_TO:
            self._go_sparse(inputs, targets, noise)
            return
        self._basis, whole = inputs, self._prior(inputs, inputs)
        whole[np.diag_indices_from(whole)] += noise
        self._whiten = _inverse_root(whole)
        self._weights = self._whiten @ targets @ self._whiten

    def _go_sparse(self, inputs: NDArray, targets: NDArray, noise: NDArray) -> None:
        """FITC, on the two tails of the results, where searches go on, and a sample of the rest."""
        count, identity = self.EXACT_UP_TO, np.eye(self.EXACT_UP_TO)
        tails = abs(targets) >= np.sort(abs(targets))[-count // 2]
        self._basis = basis = inputs[np.argsort(~tails, kind="stable")[:count]]
        self._whiten = _inverse_root(self._prior(basis, basis) + JITTER * self._own(basis).mean() * identity)
        seen, pull = identity.copy(), np.zeros(count)
        for part in (slice(start, start + CHUNK) for start in range(0, len(inputs), CHUNK)):
            cross = self._whitened(self._prior(inputs[part], basis))
            sd = np.sqrt(noise[part] + np.maximum(self._own(inputs[part]) - np.vecdot(cross, cross), 0))
            cross /= sd[:, None]
            seen += cross.T @ cross
            pull += targets[part] / sd @ cross
        unseen = inverse(seen)[0]
        self._weights = unseen @ pull @ self._whiten
        # Factored from the last row up, so that the product stays lower triangular.
        explained = cholesky((identity * (1 + 1e-9) - unseen)[::-1, ::-1])[::-1, ::-1]
        self._whiten = np.asfortranarray(explained @ self._whiten)

    def _whitened(self, cross: NDArray) -> Any:
        """In place, and at half the cost of a full product."""
        return blas.dtrmm(1.0, self._whiten, cross.T, lower=True, overwrite_b=True).T


def _inverse_root(matrix: NDArray) -> NDArray:
    return lapack.dtrtri(cholesky(matrix, lower=True, overwrite_a=True), lower=True, overwrite_c=True)[0]


def inverse(matrix: NDArray) -> tuple[NDArray, float]:
    """Of a positive definite matrix, with the logarithm of its determinant."""
    lower = lapack.dpotri(factor := cholesky(matrix, lower=True), lower=True)[0]
    return lower + np.tril(lower, -1).T, 2 * np.log(factor.diagonal()).sum()
