"""Quasi-Newton walks to a minimum or a saddle, on a surface that is cheap to evaluate."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
from ase.data import atomic_masses

from oracles.engines import Engine
from oracles.optimize.coordinates import CurvilinearCoordinates
from oracles.optimize.internals import Distances, Internals, Restraint, internal_basis
from oracles.optimize.model_hessian import model_hessian
from oracles.units import VIBRATION, Array

LONGEST = 0.4  # bohr, for any atom in one step
SOFTEST = 1e-4  # Hartree/bohr^2; a flatter mode is stepped along as if it were this stiff
STALE = 40  # steps after which the Hessian is computed anew; more where that would cost over twice as many


def farthest(shift: Array) -> float:
    """How far the atom that moves most goes."""
    return float(np.linalg.norm(shift.reshape(-1, 3), axis=1).max())


class Optimiser:
    """Goes down in every direction but, if `uphill` is given, the one that most resembles it.

    The surface may change between walks. The Hessian is kept.
    """

    def __init__(
        self,
        surface: Engine,
        internals: Internals,
        positions: Array,
        held: Sequence[Restraint] = (),
        uphill: Distances | None = None,
    ) -> None:
        self._free, self.internals, self._held, self.uphill = surface, internals, held, uphill
        self._coordinates = CurvilinearCoordinates(internals, positions)
        self._hessian = model_hessian(internals, positions) + self._restraints_hessian()
        self._age = -np.inf  # a rough Hessian will do for going down, so it is renewed only once measured
        self.energy = self.first_change = np.nan

    def surface(self, positions: Array) -> tuple[float, Array]:
        energy, gradient = self._free(positions)
        for each in self._held:
            value, slope = each.coordinate(positions)
            energy += each.stiffness / 2 * (value - each.target) ** 2
            gradient = gradient + each.stiffness * (value - each.target) * slope
        return energy, gradient

    @property
    def positions(self) -> Array:
        return self._coordinates.origin

    def optimise(
        self,
        tolerance: float = 1e-6,
        reach: float = np.inf,
        leash: float = np.inf,
        steps: int = 150,
        check: Callable[[Array], None] = lambda positions: None,
    ) -> bool:
        """Whether it came within `tolerance` Hartree of its goal, with no atom past `reach` bohr.

        Once it has climbed `leash` bohr along `uphill`, it only relaxes the rest. If `check` raises, it stays
        where it last was.
        """
        start, trust = self.positions, min(LONGEST / 2, reach)
        self.energy, gradient = self.surface(start)
        gradient = gradient.ravel()
        for count in range(steps):
            if self._age >= max(STALE, start.size / 2):
                self.measure()
            left = reach - farthest(self.positions - start)
            climbed = self.uphill(self.positions)[0] - self.uphill(start)[0] if self.uphill else 0
            step, change = self._step(gradient, min(trust, max(left, reach / 4)), -leash - climbed, leash - climbed)
            if not count:
                self.first_change = change
            if change < tolerance:
                return True
            if left <= 0:
                break
            positions, tangent = self._coordinates.move(step)
            energy, new_gradient = self.surface(positions)
            curved = self._hessian @ step
            error = energy - self.energy - step @ (gradient + curved / 2)
            self._update(step, np.linalg.solve(tangent.T, new_gradient.ravel()) - gradient)
            misfit = abs(error) / (abs(step @ gradient) / 2 + abs(step @ curved) / 2 + 1e-7)
            if misfit > 0.6:
                trust = max(farthest(step) / 2, 0.01)
            elif misfit < 0.25:
                trust = min(max(trust, 2 * farthest(step)), LONGEST)
            if self.uphill or energy < self.energy + 1e-7:
                check(positions)
                self._arrive(positions, tangent)
                self.energy, gradient = energy, new_gradient.ravel()
        return False

    def measure(self, central: bool = False) -> None:
        """Replaces the updated Hessian by the surface's own."""
        self._hessian, self._age = self._coordinates.hessian(self.surface, central), 0

    def release(self, positions: Array) -> None:
        """Drops the restraints, and goes to a structure nearby."""
        self._hessian, self._held = self._hessian - self._restraints_hessian(), ()
        self._arrive(positions, self._coordinates.tangent(positions))

    def modes(self) -> tuple[Array, Array]:
        """Wavenumbers, negative if imaginary and lowest first, and their unit Cartesian displacements."""
        basis = internal_basis(self.positions)
        masses = atomic_masses[list(self.internals.numbers)]
        # Internal motion carries no momentum, so the rigid part is taken out in the mass metric.
        inverse_mass = basis.T @ (basis / masses.repeat(3)[:, None])
        root = basis @ np.linalg.cholesky(inverse_mass)
        values, vectors = np.linalg.eigh(root.T @ self._hessian @ root)
        shapes = (root @ vectors).T
        return np.sign(values) * np.sqrt(abs(values)) * VIBRATION, shapes / np.linalg.norm(shapes, axis=1)[:, None]

    def curvature(self, direction: Array) -> float:
        return float(direction @ self._hessian @ direction)

    def displaced(self, step: Array) -> Array:
        return self._coordinates.move(step)[0]

    def downhill(self, direction: Array, length: float) -> Optimiser:
        """Another walker, a jump away, that only goes down."""
        other = copy(self)
        other.uphill = None
        other.jump(direction, length)
        return other

    def jump(self, direction: Array, length: float) -> None:
        """So that the atom that moves most goes `length` bohr."""
        self._arrive(*self._coordinates.move(length * direction / farthest(direction)))

    def _restraints_hessian(self) -> Array | int:
        slopes = [(each.stiffness, each.coordinate(self.positions)[1].ravel()) for each in self._held]
        return sum(stiffness * np.outer(slope, slope) for stiffness, slope in slopes)

    def _arrive(self, positions: Array, tangent: Array) -> None:
        self._hessian = tangent.T @ self._hessian @ tangent
        self._coordinates = CurvilinearCoordinates(self.internals, positions)

    def _update(self, step: Array, change: Array) -> None:
        """TS-BFGS, which needs no definite Hessian and spares the soft modes."""
        self._age += 1
        values, vectors = np.linalg.eigh(self._hessian)
        absolute = vectors @ (abs(values) * (step @ vectors))
        weight = change * (change @ step) + absolute * (absolute @ step)
        if weight @ step > 1e-24:
            weight /= weight @ step
            miss = change - self._hessian @ step
            half = np.outer(miss - (miss @ step) / 2 * weight, weight)
            self._hessian = self._hessian + half + half.T

    def _step(self, gradient: Array, trust: float, least: float, most: float) -> tuple[Array, float]:
        """A step within `trust`, and the energy that a full one would gain and lose, added up.

        It changes the uphill coordinate by no less than `least` and no more than `most`.
        """
        along = self.uphill(self.positions)[1].ravel() if self.uphill else np.zeros(self.positions.size)
        size = float(np.linalg.norm(along)) or 1.0
        if self.uphill:
            step, change = self._partitioned(gradient, trust, self._climb(along / size), -np.inf, np.inf)
            if least <= step @ along <= most:
                return step, change
        return self._partitioned(gradient, trust, along / size, least / size, most / size)

    def _partitioned(
        self, gradient: Array, trust: float, climb: Array, least: float, most: float
    ) -> tuple[Array, float]:
        basis = internal_basis(self.positions, climb)
        stiffness, modes = np.linalg.eigh(basis.T @ self._hessian @ basis)
        stiffness, modes = np.maximum(abs(stiffness), SOFTEST), basis @ modes
        slopes, couplings, curvature = gradient @ modes, climb @ self._hessian @ modes, self.curvature(climb)
        change = 0.0
        for damping in [0, *SOFTEST * 1.5 ** np.arange(40)]:
            # Along the climb, the slope and curvature are those left once everything else has relaxed.
            following = couplings / (stiffness + damping)
            slope = float(gradient @ climb - following @ slopes)
            rise = slope / (max(abs(float(curvature - following @ couplings)), SOFTEST) + damping)
            rise = min(max(rise, least), most)
            step = rise * climb - modes @ (slopes / (stiffness + damping) + rise * following)
            change = change or float(slopes**2 @ (1 / stiffness) + abs(slope * rise)) / 2
            if farthest(step) <= trust:
                break
        return step, float(change)

    def _climb(self, wanted: Array) -> Array:
        basis = internal_basis(self.positions)
        values, vectors = np.linalg.eigh(basis.T @ self._hessian @ basis)
        overlaps = abs(wanted @ basis @ vectors) * (values < -10 * SOFTEST)
        return basis @ vectors[:, overlaps.argmax()] if overlaps.max() > 0.3 else wanted
