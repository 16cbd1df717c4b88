"""The posterior that all the Gaussian processes share.

Equations are those of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006),
doi:10.7551/mitpress/3206.001.0001.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, cholesky, lapack

from acquisition.posterior import Prediction
from campaign.surrogates.base import Data

CHUNK = 1000  # results that the sparse process takes in at a time, which bounds its memory
JITTER = 1e-5  # on the inducing points, as a share of the prior's variance. More is stabler, but blurs the kernel


class GaussianProcess:
    """A process with a zero mean, on standardised results.

    A subclass writes `_prior`, `_own` and `_noise`, fits its hyperparameters, and then calls `_condition`.
    """

    EXACT_UP_TO = 2000  # results. Past it the process is sparse, on this many of them; the time grows as its cube

    def predict(self, rows: NDArray) -> Prediction:
        """Eqs 2.25 and 2.26: the mean is kᵀ (K + N)⁻¹ y, and the variance k(x, x) - kᵀ (K + N)⁻¹ k.

        K is the prior covariance of the results y, N their noise, and k their covariance with the candidate x.
        """
        inputs, scale = self._inputs(rows), self._data.scale
        cross = self._prior(inputs, self._basis)
        mean = cross @ self._weights
        whitened = self._whiten_in_place(cross)

        def covariance(these: NDArray, those: NDArray) -> NDArray:
            return (self._prior(inputs[these], inputs[those]) - (whitened @ whitened[those].T)[these]) * scale**2

        variance = np.maximum(self._own(inputs) - np.vecdot(whitened, whitened), 0)
        return Prediction(
            mean * scale + self._data.values.mean(), variance * scale**2, self._noise(inputs) * scale**2, covariance
        )

    def _inputs(self, rows: NDArray) -> NDArray:
        """What the three methods below take, with a first axis over candidates."""
        return rows

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        """(these, those) prior covariances."""
        raise NotImplementedError

    def _own(self, inputs: NDArray) -> NDArray:
        """(inputs,) prior variances: the diagonal of `_prior`."""
        raise NotImplementedError

    def _noise(self, inputs: NDArray) -> NDArray:
        """(inputs,) variances of a result about the process."""
        raise NotImplementedError

    def _condition(self, data: Data) -> None:
        """Sets the `_basis` of inputs, the mean's `_weights` on them, and `_whitener`, W, with WᵀW = (K + N)⁻¹."""
        self._data = data
        inputs, targets = self._inputs(data.rows), data.standardised
        noise = self._noise(inputs) + data.standardised_variances
        if len(targets) > self.EXACT_UP_TO:
            self._condition_sparsely(inputs, targets, noise)
            return
        self._basis = inputs
        covariance = self._prior(inputs, inputs)
        covariance[np.diag_indices_from(covariance)] += noise
        self._whitener = _inverse_root(covariance)
        self._weights = self._whitener @ targets @ self._whitener

    def _condition_sparsely(self, inputs: NDArray, targets: NDArray, noise: NDArray) -> None:
        """FITC: Quiñonero-Candela and Rasmussen, J. Mach. Learn. Res. 6, 1939 (2005), section 6.

        The inducing points are the two tails of the results, where searches go on, and a sample of the rest. With their
        values whitened, V their covariance with the results, and Λ the noise plus the variance that they leave
        unexplained, their posterior has the precision A = I + Vᵀ Λ⁻¹ V and the mean A⁻¹ Vᵀ Λ⁻¹ y.
        """
        count = self.EXACT_UP_TO
        identity = np.eye(count)
        in_tails = abs(targets) >= np.sort(abs(targets))[-count // 2]
        self._basis = basis = inputs[np.argsort(~in_tails, kind="stable")[:count]]
        self._whitener = _inverse_root(self._prior(basis, basis) + JITTER * self._own(basis).mean() * identity)
        precision = identity.copy()
        projected_targets = np.zeros(count)
        for start in range(0, len(inputs), CHUNK):
            part = slice(start, start + CHUNK)
            cross = self._whiten_in_place(self._prior(inputs[part], basis))
            sd = np.sqrt(noise[part] + np.maximum(self._own(inputs[part]) - np.vecdot(cross, cross), 0))
            cross /= sd[:, None]
            precision += cross.T @ cross
            projected_targets += targets[part] / sd @ cross
        covariance = inverse(precision)
        self._weights = covariance @ projected_targets @ self._whitener
        # The root of I - A⁻¹, factored from the last row up, so that the product stays lower triangular.
        explained = cholesky((identity * (1 + 1e-9) - covariance)[::-1, ::-1])[::-1, ::-1]
        self._whitener = np.asfortranarray(explained @ self._whitener)

    def _whiten_in_place(self, cross: NDArray) -> NDArray:
        """`cross @ W.T`, at half the cost of a full product. It overwrites `cross`."""
        return blas.dtrmm(1.0, self._whitener, cross.T, lower=True, overwrite_b=True).T


def _inverse_root(matrix: NDArray) -> NDArray:
    """The inverse of the lower Cholesky factor. It may overwrite `matrix`."""
    return lapack.dtrtri(cholesky(matrix, lower=True, overwrite_a=True), lower=True, overwrite_c=True)[0]


def inverse(matrix: NDArray) -> NDArray:
    """Of a positive definite matrix."""
    lower = lapack.dpotri(cholesky(matrix, lower=True), lower=True)[0]
    return lower + np.tril(lower, -1).T
