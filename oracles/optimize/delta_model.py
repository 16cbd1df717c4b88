"""The Δ-model: the target level's energy minus the baseline's, learned from energies and gradients.

References:
    [1] Ramakrishnan, Dral, Rupp and von Lilienfeld, J. Chem. Theory Comput. 11, 2087 (2015),
        doi:10.1021/acs.jctc.5b00099: learning the difference between two levels.
    [2] Koistinen, Ásgeirsson, Vehtari and Jónsson, J. Chem. Theory Comput. 15, 6738 (2019),
        doi:10.1021/acs.jctc.9b00692: Gaussian processes on inverse distances.
    [3] Rasmussen and Williams, Gaussian Processes for Machine Learning, MIT Press (2006),
        doi:10.7551/mitpress/3206.001.0001.
"""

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
LENGTH_SCALE = 1.2  # in the internals, which have no unit; a longer one trusts each point further away
AMPLITUDE = 0.02  # Hartree; a larger one leaves more to the process, and less to the terms that transfer
ANGLE_SCALE = 0.2  # what a change of cosine counts for, beside one of closeness
# In Hartree and Hartree/bohr. They disagree by this much, as the integration grid moves with the atoms and the
# gradient leaves that out.
ENERGY_NOISE, GRADIENT_NOISE = 7e-5, 5e-5
OFFSET = 1.0  # Hartree: the prior sd of a constant, wide enough to leave it free


@dataclass(frozen=True)
class TransferredPrior:
    """What one search found out about the weights w of the force-field terms, as a prior for another search.

    It is the likelihood exp(-½ wᵀ Λ w + ηᵀ w), without the standard normal prior of w, so that several add up.
    The fields' names are the keys of the stored files.
    """

    names: NDArray[np.str_]  # (terms,)
    precision: Array  # Λ, (terms, terms)
    shift: Array  # η, (terms,)

    def marginal(self, names: NDArray[np.str_]) -> tuple[NDArray[np.intp], Array, Array]:
        """The indices in `names` of the terms that it shares with them, and Λ and η of those terms.

        With k the shared terms and r the rest, which are integrated out under their standard normal prior:

            Λ' = Λ_kk - Λ_kr (Λ_rr + I)⁻¹ Λ_rk,    η' = η_k - Λ_kr (Λ_rr + I)⁻¹ η_r
        """
        _, indices, shared = np.intersect1d(names, self.names, assume_unique=True, return_indices=True)
        rest = np.setdiff1d(np.arange(len(self.names)), shared)
        coupling = self.precision[np.ix_(rest, shared)]
        absorbed = np.linalg.solve(self.precision[np.ix_(rest, rest)] + np.eye(len(rest)), coupling)
        precision = self.precision[np.ix_(shared, shared)] - coupling.T @ absorbed
        return indices, precision, self.shift[shared] - self.shift[rest] @ absorbed


class DeltaModel:
    """Named force-field terms, plus a Gaussian process on the internals for what they miss nearby:

        Δ(x) = E₀ + wᵀ φ(x) + f(x)

    φ are the `terms`, w their weights, f the process, and E₀ a constant that the first point sets. This is a process
    with explicit basis functions (section 2.7 of [3]) and derivative observations (section 9.4). With y the observed
    energies and gradients, Φ those of the terms, and K the covariance of f and the noise, the posterior mean is

        w = (I + Λ₀ + Φᵀ K⁻¹ Φ)⁻¹ (η₀ + Φᵀ K⁻¹ y),    f(x) = k(x)ᵀ K⁻¹ (y - Φ w)

    where Λ₀ and η₀ are summed over the transferred `priors`, and k(x) is the covariance of f(x) with the observations.
    """

    def __init__(self, internals: Internals, terms: ForceField, priors: Iterable[TransferredPrior] = ()) -> None:
        self.internals = internals
        self._terms = terms
        size = len(terms.names)
        self._prior_precision = np.eye(size)
        self._prior_shift = np.zeros(size)
        for prior in priors:
            indices, precision, shift = prior.marginal(terms.names)
            self._prior_precision[np.ix_(indices, indices)] += precision
            self._prior_shift[indices] += shift
        relative_scale = np.repeat([1, ANGLE_SCALE], [len(internals.pairs), len(internals.angles)])
        self._scale = relative_scale * 5**0.5 / LENGTH_SCALE
        self._centres = np.zeros((0, len(internals)))  # the scaled internals of each point
        self._jacobians: list[csr_array] = []  # and their derivatives
        self._cholesky = np.zeros((0, 0))  # L, with K = L Lᵀ
        self._whitened = np.zeros((0, size + 1))  # L⁻¹ [Φ y]
        self._reference = 0.0  # E₀
        self._fit()

    def add(self, positions: Array, energy: float, gradient: Array) -> None:
        """Refits with one more point, where the target level exceeds the baseline by this energy and gradient."""
        values, jacobian = self.internals(positions)
        if not self._jacobians:
            self._reference = energy - self(positions)[0]
        rows = np.column_stack([self._terms.design(values, jacobian), [energy - self._reference, *gradient.flat]])
        self._centres = np.vstack([self._centres, values * self._scale])
        self._jacobians.append(weighted(jacobian, self._scale))

        # L grows by one row of blocks, so the earlier ones are not factored again.
        *with_earlier, with_itself = (self._covariance(index) for index in range(len(self._jacobians)))
        with_itself += np.diag([ENERGY_NOISE**2, *[GRADIENT_NOISE**2] * positions.size])
        cross = np.vstack(with_earlier) if with_earlier else np.zeros((0, len(with_itself)))
        left = solve_triangular(self._cholesky, cross, lower=True).T
        corner = cholesky(with_itself - left @ left.T, lower=True)
        self._cholesky = np.block([[self._cholesky, np.zeros(left.T.shape)], [left, corner]])
        self._whitened = np.vstack([self._whitened, solve_triangular(corner, rows - left @ self._whitened, lower=True)])
        self._fit()

    def prior(self) -> TransferredPrior:
        """What its own points say about the terms: Λ = Φᵀ K⁻¹ Φ and η = Φᵀ K⁻¹ y."""
        design, observed = self._whitened[:, :-1], self._whitened[:, -1]
        return TransferredPrior(self._terms.names, design.T @ design, observed @ design)

    def without_points(self) -> DeltaModel:
        """A model with no points, whose prior is this one's posterior of the terms."""
        inherited_precision = self._prior_precision - np.eye(len(self._prior_shift))
        inherited = TransferredPrior(self._terms.names, inherited_precision, self._prior_shift)
        return DeltaModel(self.internals, self._terms, [inherited, self.prior()])

    def difference_sd(self, one: Array, other: Array) -> float:
        """The posterior sd, in Hartree, of the terms' share of the energy difference between two structures."""
        difference = self._terms.design(*self.internals(one))[0] - self._terms.design(*self.internals(other))[0]
        return float(np.sqrt(difference @ cho_solve(self._posterior_factor, difference)))

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """The posterior mean of Δ in Hartree, and its gradient (atoms, 3) in Hartree/bohr."""
        values, jacobian = self.internals(positions)
        energy, slopes = self._terms.evaluate(self._weights, values)
        apart = values * self._scale - self._centres
        kernel, first, second = _matern(np.linalg.norm(apart, axis=1))
        along = np.vecdot(apart, self._gradient_duals)
        energy += self._reference + kernel @ self._energy_duals + first @ along
        slopes += self._scale * (first @ self._gradient_duals - (first * self._energy_duals + second * along) @ apart)
        return float(energy), (slopes @ jacobian).reshape(-1, 3)

    def _fit(self) -> None:
        """Solves for w, and for the dual coefficients K⁻¹ (y - Φ w) of each point's energy and gradient."""
        likelihood = self.prior()
        self._posterior_factor = cho_factor(self._prior_precision + likelihood.precision)
        self._weights = cho_solve(self._posterior_factor, self._prior_shift + likelihood.shift)
        residual = self._whitened @ np.append(-self._weights, 1)
        duals = solve_triangular(self._cholesky, residual, lower=True, trans="T")
        duals = duals.reshape(len(self._jacobians), 1 + 3 * len(self.internals.numbers))
        self._energy_duals = duals[:, 0]
        in_internals = [jacobian @ row[1:] for jacobian, row in zip(self._jacobians, duals, strict=True)]
        self._gradient_duals = np.reshape(in_internals, self._centres.shape)

    def _covariance(self, index: int) -> Array:
        """Of one point's energy and gradient with the newest point's: (1 + 3 * atoms, 1 + 3 * atoms)."""
        apart = self._centres[index] - self._centres[-1]
        kernel, first, second = _matern(np.sqrt(apart @ apart))
        old, new = self._jacobians[index], self._jacobians[-1]
        along_old, along_new = apart @ old, apart @ new
        of_gradients = first * (old.T @ new).toarray() - second * np.outer(along_old, along_new)
        return np.block([[kernel, first * along_new], [-first * along_old[:, None], of_gradients]])


def _matern(distance: Array) -> tuple[Array, Array, Array]:
    """The Matérn 5/2 kernel (eq. 4.17 of [3]) plus a constant, and the factors k₁ and k₂ of its derivatives.

    With z and z' the scaled internals of two structures, d = z - z', r = |d| and a the AMPLITUDE:

        k = a² (1 + r + r²/3) exp(-r) + OFFSET²,    ∂k/∂z' = k₁ d,    ∂²k/∂z∂z' = k₁ I - k₂ d dᵀ
    """
    decay = AMPLITUDE**2 * np.exp(-distance)
    return (1 + distance + distance**2 / 3) * decay + OFFSET**2, (1 + distance) * decay / 3, decay / 3
