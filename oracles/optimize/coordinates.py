"""Curvilinear coordinates around one structure, in which a group turns without its bonds stretching."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from oracles.engines import Engine
from oracles.optimize.internals import Internals, internal_basis, weighted
from oracles.units import Array

# With these weights, the metric is roughly the force constant of each direction, in Hartree/bohr^2.
PAIR_WEIGHT, ANGLE_WEIGHT = 0.75, 0.35
CARTESIAN_WEIGHT = 2e-3  # covers the motions that distances and angles miss; more would straighten every step
NEWTON_ITERATIONS = 8  # after which a step is halved


class Move(NamedTuple):
    """The result of a step in curvilinear coordinates s."""

    step: Array  # (3 * atoms,): the one taken, which may be shorter than the one asked for
    positions: Array  # (atoms, 3): where it leads
    tangent: Array  # (3 * atoms, 3 * atoms): ds/dx there


class CurvilinearCoordinates:
    """Cartesian displacements to first order, bent so that the internal coordinates change linearly:

        s(x) = G⁻¹ [B₀ᵀ (q(x) - q(x₀)) + ε (x - x₀)],    G = B₀ᵀ B₀ + ε I

    x are the positions and x₀ the `origin`. q are the weighted internals: PAIR_WEIGHT times each closeness squared,
    and ANGLE_WEIGHT times each cosine. B₀ is dq/dx at the origin, G the metric, and ε the CARTESIAN_WEIGHT.

    The form is our own. It stands for the iterative back-transformation from redundant internal coordinates of
    Bakken and Helgaker, J. Chem. Phys. 117, 9160 (2002), doi:10.1063/1.1515483, and stays regular at straight angles.
    """

    def __init__(self, internals: Internals, origin: Array) -> None:
        self._internals = internals
        self.origin = origin
        self._values, jacobian = self._weighted(origin)
        self._transposed_jacobian = jacobian.T.tocsr()
        self._metric = self._overlap(jacobian)
        self._inverse_metric = np.linalg.inv(self._metric)

    def move(self, step: Array) -> Move:
        """Solves s(x) = `step` by Newton's method. If that does not converge, half the step is taken."""
        shift = step.copy()
        for _ in range(NEWTON_ITERATIONS):
            positions = self.origin + shift.reshape(-1, 3)
            values, jacobian = self._weighted(positions)
            overlap = self._overlap(jacobian)
            projected = self._transposed_jacobian @ (values - self._values) + CARTESIAN_WEIGHT * shift
            residual = step - self._inverse_metric @ projected
            if abs(residual).max() <= 1e-5 * abs(step).max() + 1e-12:
                return Move(step, positions, self._inverse_metric @ overlap)
            shift += np.linalg.solve(overlap, self._metric @ residual)
        return self.move(step / 2)

    def tangent(self, positions: Array) -> Array:
        """ds/dx at these positions, (3 * atoms, 3 * atoms)."""
        return self._inverse_metric @ self._overlap(self._weighted(positions)[1])

    def hessian(self, surface: Engine, central: bool = False) -> Array:
        """d²E/ds² at the origin, in Hartree/bohr^2, by differences of gradients along the metric's eigenvectors.

        It takes one short forward step for each mode or, for a noisier surface, two long `central` ones.
        """
        basis = internal_basis(self.origin)
        force_constants, vectors = np.linalg.eigh(basis.T @ self._metric @ basis)
        modes = basis @ vectors
        # Soft modes get longer steps, to lift their gradients above the noise.
        lengths = np.clip(0.01 / np.sqrt(force_constants), 0.02, 0.1) * (1 if central else 0.25)

        def gradient_after(step: Array) -> Array:
            move = self.move(step)
            return np.linalg.solve(move.tangent.T, surface(move.positions)[1].ravel()).astype(float)

        steps = (modes * lengths).T
        if central:
            changes = [(gradient_after(step) - gradient_after(-step)) / 2 for step in steps]
        else:
            at_origin = surface(self.origin)[1].ravel()
            changes = [gradient_after(step) - at_origin for step in steps]
        # Each coupling comes from its softer mode's step: a stiff mode's anharmonicity would swamp it.
        lower = np.tril(modes.T @ np.transpose(changes) / lengths)
        return modes @ (lower + np.tril(lower, -1).T) @ modes.T

    def _overlap(self, jacobian: csr_array) -> Array:
        """B₀ᵀ B + ε I."""
        return (self._transposed_jacobian @ jacobian).toarray() + CARTESIAN_WEIGHT * np.eye(self.origin.size)

    def _weighted(self, positions: Array) -> tuple[Array, csr_array]:
        """q and B = dq/dx."""
        values, jacobian = self._internals(positions)
        closeness, cosines = np.split(values, [len(self._internals.pairs)])
        slopes = np.concatenate([2 * PAIR_WEIGHT * closeness, np.full(len(cosines), ANGLE_WEIGHT)])
        return np.concatenate([PAIR_WEIGHT * closeness * closeness, ANGLE_WEIGHT * cosines]), weighted(jacobian, slopes)
