"""Curved coordinates around one structure, in which a group turns without its bonds stretching."""

import numpy as np
from scipy.sparse import csr_array

from oracles.engines import Engine
from oracles.optimize.internals import Internals, internal_basis, weighted
from oracles.units import Array

CARTESIAN = 2e-3  # the weight of plain displacement, which covers what distances and angles miss


class CurvilinearCoordinates:
    """A step is a Cartesian displacement to first order, bent so that the internals change linearly."""

    def __init__(self, internals: Internals, origin: Array) -> None:
        self._internals, self.origin = internals, origin
        self._values, jacobian = self._weighted(origin)
        self._pull = jacobian.T.tocsr()
        # The weights are such that this also says roughly how stiff each direction is, in Hartree/bohr^2.
        self._metric = self._overlap(jacobian)
        self._inverse = np.linalg.inv(self._metric)

    def move(self, step: Array) -> tuple[Array, Array]:
        """Where a step leads, and d(step)/d(positions) there. Too long a step is shortened."""
        shift = step.copy()
        for _ in range(8):
            positions = self.origin + shift.reshape(-1, 3)
            values, jacobian = self._weighted(positions)
            overlap = self._overlap(jacobian)
            miss = step - self._inverse @ (self._pull @ (values - self._values) + CARTESIAN * shift)
            if abs(miss).max() <= 1e-5 * abs(step).max() + 1e-12:
                return positions, self._inverse @ overlap
            shift += np.linalg.solve(overlap, self._metric @ miss)
        step /= 2
        return self.move(step)

    def tangent(self, positions: Array) -> Array:
        return self._inverse @ self._overlap(self._weighted(positions)[1])

    def hessian(self, surface: Engine, central: bool = False) -> Array:
        """By one short forward difference a mode or, for a noisier surface, by long central ones."""
        basis = internal_basis(self.origin)
        stiffnesses, vectors = np.linalg.eigh(basis.T @ self._metric @ basis)
        modes = basis @ vectors

        def slope(step: Array) -> Array:
            positions, tangent = self.move(step)
            return np.linalg.solve(tangent.T, surface(positions)[1].ravel()).astype(float)

        lengths = np.clip(0.01 / np.sqrt(stiffnesses), 0.02, 0.1) * (1 if central else 0.25)
        if central:
            changes = [(slope(step) - slope(-step)) / 2 for step in (modes * lengths).T]
        else:
            here = surface(self.origin)[1].ravel()
            changes = [slope(step) - here for step in (modes * lengths).T]
        # Each coupling comes from its softer mode's step: a stiff mode's anharmonicity would swamp it.
        lower = np.tril(modes.T @ np.transpose(changes) / lengths)
        return modes @ (lower + np.tril(lower, -1).T) @ modes.T

    def _overlap(self, jacobian: csr_array) -> Array:
        return (self._pull @ jacobian).toarray() + CARTESIAN * np.eye(self.origin.size)

    def _weighted(self, positions: Array) -> tuple[Array, csr_array]:
        values, jacobian = self._internals(positions)
        pairs = len(self._internals.pairs)
        slopes = np.full(len(values), 0.35)
        slopes[:pairs] = 1.5 * values[:pairs]
        values[:pairs] *= 0.75 * values[:pairs]
        values[pairs:] *= 0.35
        return values, weighted(jacobian, slopes)
