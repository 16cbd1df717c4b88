"""The expensive surface minus the cheap one, learned from energies and gradients."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array

from oracles.optimize.force_field import ForceField
from oracles.optimize.internals import Internals, weighted
from oracles.units import Array

# These about maximise the likelihood of PBE-minus-xTB gradients on seven small complexes.
LENGTH = 1.2
AMPLITUDE = 0.02  # Hartree
ANGLE_SCALE = 0.2  # of a cosine, beside an inverse distance
ENERGY_NOISE, GRADIENT_NOISE = 7e-5, 5e-5  # the integration grid moves with the atoms; its gradient does not
OFFSET = 1.0  # Hartree


@dataclass(frozen=True)
class TransferredPrior:
    """What one search found out about the named terms: a normal likelihood in information form."""

    names: NDArray
    precision: Array
    shift: Array

    def about(self, names: NDArray) -> tuple[NDArray, Array, Array]:
        """Where in `names` it has something to say, and what, with its other terms integrated out."""
        _, there, kept = np.intersect1d(names, self.names, assume_unique=True, return_indices=True)
        rest = np.setdiff1d(np.arange(len(self.names)), kept)
        coupling = self.precision[np.ix_(rest, kept)]
        absorbed = np.linalg.solve(self.precision[np.ix_(rest, rest)] + np.eye(len(rest)), coupling)
        precision = self.precision[np.ix_(kept, kept)] - coupling.T @ absorbed
        return there, precision, self.shift[kept] - self.shift[rest] @ absorbed


class DeltaModel:
    """Named force-field terms, plus a Matérn 5/2 process on the internals for what they miss nearby."""

    def __init__(self, internals: Internals, terms: ForceField, priors: Iterable[TransferredPrior] = ()) -> None:
        self.internals, self._terms = internals, terms
        size = len(terms.names)
        self._prior_precision, self._prior_shift = np.eye(size), np.zeros(size)
        for prior in priors:
            there, precision, shift = prior.about(terms.names)
            self._prior_precision[np.ix_(there, there)] += precision
            self._prior_shift[there] += shift
        self._scale = np.repeat([1, ANGLE_SCALE], [len(internals.pairs), len(internals.angles)]) * 5**0.5 / LENGTH
        self._centres = np.zeros((0, len(internals)))
        self._jacobians: list[csr_array] = []
        self._factor = np.zeros((0, 0))  # of the process's covariance; `_whitened` is the data divided by it
        self._whitened = np.zeros((0, size + 1))
        self._reference = 0.0
        self._fit()

    def add(self, positions: Array, energy: float, gradient: Array) -> None:
        values, jacobian = self.internals(positions)
        if not self._jacobians:
            self._reference = energy - self(positions)[0]
        data = np.column_stack([self._terms.design(values, jacobian), [energy - self._reference, *gradient.flat]])
        self._centres = np.vstack([self._centres, values * self._scale])
        self._jacobians.append(weighted(jacobian, self._scale))
        *earlier, own = (self._covariance(index) for index in range(len(self._jacobians)))
        own += np.diag([ENERGY_NOISE**2, *[GRADIENT_NOISE**2] * positions.size])
        left = solve_triangular(self._factor, np.vstack([own[:0], *earlier]), lower=True).T
        corner = cholesky(own - left @ left.T, lower=True)
        self._factor = np.block([[self._factor, np.zeros(left.T.shape)], [left, corner]])
        self._whitened = np.vstack([self._whitened, solve_triangular(corner, data - left @ self._whitened, lower=True)])
        self._fit()

    def prior(self) -> TransferredPrior:
        design, observed = self._whitened[:, :-1], self._whitened[:, -1]
        return TransferredPrior(self._terms.names, design.T @ design, observed @ design)

    def primed(self) -> DeltaModel:
        """Without this one's points, but with all that they and its prior say about the named terms."""
        prior = TransferredPrior(
            self._terms.names, self._prior_precision - np.eye(len(self._prior_shift)), self._prior_shift
        )
        return DeltaModel(self.internals, self._terms, [prior, self.prior()])

    def doubt(self, one: Array, other: Array) -> float:
        """The standard deviation of the named terms' energy difference between two structures."""
        first, second = (self._terms.design(*self.internals(each))[0] for each in (one, other))
        return float(np.sqrt((first - second) @ cho_solve(self._posterior, first - second)))

    def __call__(self, positions: Array) -> tuple[float, Array]:
        values, jacobian = self.internals(positions)
        energy, slopes = self._terms.evaluate(self._weights, values)
        apart = values * self._scale - self._centres
        kernel, first, second = _matern(np.linalg.norm(apart, axis=1))
        along = np.vecdot(apart, self._on_slopes)
        energy += self._reference + kernel @ self._on_values + first @ along
        slopes += self._scale * (first @ self._on_slopes - (first * self._on_values + second * along) @ apart)
        return float(energy), (slopes @ jacobian).reshape(-1, 3)

    def _fit(self) -> None:
        prior = self.prior()
        self._posterior = cho_factor(self._prior_precision + prior.precision)
        self._weights = cho_solve(self._posterior, self._prior_shift + prior.shift)
        residual = self._whitened @ np.append(-self._weights, 1)
        dual = solve_triangular(self._factor, residual, lower=True, trans="T")
        dual = dual.reshape(len(self._jacobians), 1 + 3 * len(self.internals.numbers))
        self._on_values = dual[:, 0]
        on_slopes = [jacobian @ row[1:] for jacobian, row in zip(self._jacobians, dual, strict=True)]
        self._on_slopes = np.reshape(on_slopes, self._centres.shape)

    def _covariance(self, index: int) -> Array:
        """Of one point's energy and gradient with the newest point's."""
        apart = self._centres[index] - self._centres[-1]
        kernel, first, second = _matern(np.sqrt(apart @ apart))
        old, new = self._jacobians[index], self._jacobians[-1]
        on_old, on_new = apart @ old, apart @ new
        slopes = first * (old.T @ new).toarray() - second * np.outer(on_old, on_new)
        return np.block([[kernel, first * on_new], [-first * on_old[:, None], slopes]])


def _matern(distance: Array) -> tuple[Array, Array, Array]:
    """The kernel, and the factors of its first and second derivatives."""
    decay = AMPLITUDE**2 * np.exp(-distance)
    return (1 + distance + distance**2 / 3) * decay + OFFSET**2, (1 + distance) * decay / 3, decay / 3
