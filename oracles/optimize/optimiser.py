"""Quasi-Newton optimisation to a minimum or a saddle, on a surface that is fast to evaluate."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
from ase.data import atomic_masses

from oracles.engines import Engine
from oracles.optimize.coordinates import CurvilinearCoordinates
from oracles.optimize.internals import Distances, Internals, Restraint, internal_basis
from oracles.optimize.model_hessian import model_hessian
from oracles.optimize.steps import Step, climbing_direction, largest_displacement, partitioned_step, ts_bfgs_update
from oracles.units import VIBRATION, Array

# The trust radius, in bohr for any atom. Longer steps save gradients on soft modes, and overshoot on stiff ones.
MIN_TRUST, MAX_TRUST = 0.01, 0.4
# It shrinks or grows when the quadratic model is off by more or less than this share of the energy change.
POOR_FIT, GOOD_FIT = 0.6, 0.25
ENERGY_RESOLUTION = 1e-7  # Hartree; smaller changes are the SCF's noise
MAX_UPDATES = 40  # after which a computed Hessian is computed anew; more where that would cost over twice as many

type Check = Callable[[Array], None]  # raises `CalculationError` for positions that are no longer what was asked for


class Optimiser:
    """Goes down in every direction but, if `uphill` is given, the one that most resembles it.

    The surface may change between calls of `optimise`, as a Δ-model does when it is refitted. The Hessian is kept.
    """

    def __init__(
        self,
        surface: Engine,
        internals: Internals,
        positions: Array,
        restraints: Sequence[Restraint] = (),
        uphill: Distances | None = None,
    ) -> None:
        self.internals = internals
        self.uphill = uphill
        self.energy = np.nan  # where `optimise` ended, with the restraints'
        self.initial_energy_change = np.nan  # that a full step would have made where it began
        self._unrestrained = surface
        self._restraints = restraints
        self._coordinates = CurvilinearCoordinates(internals, positions)
        self._hessian = model_hessian(internals, positions) + self._restraints_hessian()
        # Since the Hessian was computed. A model Hessian will do for going down, so that one is never renewed.
        self._updates: int | None = None

    @property
    def positions(self) -> Array:
        """Where it is: (atoms, 3), in bohr."""
        return self._coordinates.origin

    def surface(self, positions: Array) -> tuple[float, Array]:
        """The energy and gradient, with those of the restraints."""
        energy, gradient = self._unrestrained(positions)
        for restraint in self._restraints:
            value, slope = restraint.coordinate(positions)
            energy += restraint.force_constant / 2 * (value - restraint.target) ** 2
            gradient = gradient + restraint.force_constant * (value - restraint.target) * slope
        return energy, gradient

    def optimise(
        self,
        tolerance: float = 1e-6,
        max_displacement: float = np.inf,
        max_climb: float = np.inf,
        steps: int = 150,
        check: Check = lambda positions: None,
    ) -> bool:
        """Steps on, and returns whether it came within `tolerance` Hartree of the stationary point.

        It gives up once an atom has moved `max_displacement` bohr. Once `uphill` has changed by `max_climb` bohr, it
        only relaxes the rest. If `check` raises, it stays where it last was.
        """
        start = self.positions
        trust_radius = min(MAX_TRUST / 2, max_displacement)
        self.energy, gradient = self.surface(start)
        gradient = gradient.ravel()
        for count in range(steps):
            if self._updates is not None and self._updates >= max(MAX_UPDATES, start.size / 2):
                self.compute_hessian()
            room = max_displacement - largest_displacement(self.positions - start)
            climbed = self.uphill(self.positions)[0] - self.uphill(start)[0] if self.uphill else 0
            radius = min(trust_radius, max(room, max_displacement / 4))
            proposed = self._step(gradient, radius, -max_climb - climbed, max_climb - climbed)
            if count == 0:
                self.initial_energy_change = proposed.energy_change
            if proposed.energy_change < tolerance:
                return True
            if room <= 0:
                break

            step, positions, tangent = self._coordinates.move(proposed.displacement)
            energy, new_gradient = self.surface(positions)
            trust_radius = self._next_trust_radius(trust_radius, step, gradient, energy - self.energy)
            self._update_hessian(step, np.linalg.solve(tangent.T, new_gradient.ravel()) - gradient)
            if self.uphill or energy < self.energy + ENERGY_RESOLUTION:
                check(positions)
                self._recentre(positions, tangent)
                self.energy = energy
                gradient = new_gradient.ravel()
        return False

    def compute_hessian(self, central: bool = False) -> None:
        """Replaces the updated Hessian by the surface's own, from forward or `central` differences."""
        self._hessian = self._coordinates.hessian(self.surface, central)
        self._updates = 0

    def release(self, positions: Array) -> None:
        """Drops the restraints, and goes to a structure nearby."""
        self._hessian = self._hessian - self._restraints_hessian()
        self._restraints = ()
        self._recentre(positions, self._coordinates.tangent(positions))

    def modes(self) -> tuple[Array, Array]:
        """The normal modes, lowest first.

        Returns their wavenumbers (modes,) in cm^-1, negative if imaginary, and their unit Cartesian displacements
        (modes, 3 * atoms). This is Wilson's GF method, made symmetric with the Cholesky factor of G.
        """
        basis = internal_basis(self.positions)
        masses = atomic_masses[list(self.internals.numbers)]
        # Internal motion carries no momentum, so the rigid part is taken out in the mass metric.
        inverse_mass = basis.T @ (basis / masses.repeat(3)[:, None])
        root = basis @ np.linalg.cholesky(inverse_mass)
        eigenvalues, eigenvectors = np.linalg.eigh(root.T @ self._hessian @ root)
        wavenumbers = np.sign(eigenvalues) * np.sqrt(abs(eigenvalues)) * VIBRATION
        displacements = (root @ eigenvectors).T
        return wavenumbers, displacements / np.linalg.norm(displacements, axis=1)[:, None]

    def curvature(self, direction: Array) -> float:
        """Along a flat unit vector, in Hartree/bohr^2."""
        return float(direction @ self._hessian @ direction)

    def displaced(self, step: Array) -> Array:
        """The positions that a flat step would lead to."""
        return self._coordinates.move(step).positions

    def displace(self, direction: Array, length: float) -> None:
        """Moves along a flat vector, so that the atom that moves most goes `length` bohr."""
        move = self._coordinates.move(length * direction / largest_displacement(direction))
        self._recentre(move.positions, move.tangent)

    def downhill(self, direction: Array, length: float) -> Optimiser:
        """A copy that only goes down, and is displaced as by `displace`."""
        other = copy(self)
        other.uphill = None
        other.displace(direction, length)
        return other

    def _step(self, gradient: Array, trust_radius: float, least: float, most: float) -> Step:
        """One that changes the uphill coordinate by no less than `least` and no more than `most`."""
        positions, hessian = self.positions, self._hessian
        if not self.uphill:
            return partitioned_step(positions, gradient, hessian, trust_radius, np.zeros(positions.size))
        along = self.uphill(positions)[1].ravel()
        norm = float(np.linalg.norm(along)) or 1.0
        mode = climbing_direction(positions, hessian, along / norm)
        step = partitioned_step(positions, gradient, hessian, trust_radius, mode)
        if least <= step.displacement @ along <= most:
            return step
        return partitioned_step(positions, gradient, hessian, trust_radius, along / norm, (least / norm, most / norm))

    def _next_trust_radius(self, trust_radius: float, step: Array, gradient: Array, energy_change: float) -> float:
        """From the error of the quadratic model, relative to the sizes of its terms, which cancel near a saddle."""
        curved = self._hessian @ step
        error = energy_change - step @ (gradient + curved / 2)
        misfit = abs(error) / (abs(step @ gradient) / 2 + abs(step @ curved) / 2 + ENERGY_RESOLUTION)
        if misfit > POOR_FIT:
            return max(largest_displacement(step) / 2, MIN_TRUST)
        if misfit < GOOD_FIT:
            return min(max(trust_radius, 2 * largest_displacement(step)), MAX_TRUST)
        return trust_radius

    def _update_hessian(self, step: Array, gradient_change: Array) -> None:
        self._hessian = ts_bfgs_update(self._hessian, step, gradient_change)
        if self._updates is not None:
            self._updates += 1

    def _recentre(self, positions: Array, tangent: Array) -> None:
        """Moves the origin of the coordinates there, and carries the Hessian along."""
        self._hessian = tangent.T @ self._hessian @ tangent
        self._coordinates = CurvilinearCoordinates(self.internals, positions)

    def _restraints_hessian(self) -> Array:
        hessian = np.zeros((self.positions.size, self.positions.size))
        for restraint in self._restraints:
            slope = restraint.coordinate(self.positions)[1].ravel()
            hessian += restraint.force_constant * np.outer(slope, slope)
        return hessian
