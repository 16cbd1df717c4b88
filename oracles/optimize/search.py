"""Converging at the target level: optimise on the baseline plus the Δ-model, compute where that ends, and refit."""

import logging
from collections.abc import Callable
from copy import copy

import numpy as np

from oracles.engines import Engine
from oracles.errors import CalculationError
from oracles.optimize.delta_model import GRADIENT_NOISE, DeltaModel
from oracles.optimize.internals import Distances, Restraint, internal_basis
from oracles.optimize.journal import Journal, Point
from oracles.optimize.optimiser import Check, Optimiser
from oracles.optimize.stationary import (
    ENERGY_TOLERANCE,
    GRADIENT_TOLERANCE,
    IMAGINARY,
    MAX_MODE_DISPLACEMENTS,
    MODE_DISPLACEMENT,
    REACTION_TOLERANCE,
    Stationary,
    WrongPointError,
    is_real_or_free_rotor,
    reaction_mode,
)
from oracles.optimize.steps import largest_displacement
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

# The step limits between two calls of the target level, in bohr. Wider ones save calls while the Δ-model holds, and
# stray into the baseline's artefacts where it does not.
MAX_DISPLACEMENT = 0.8  # of any atom
MAX_CLIMB = 0.3  # along the reaction coordinate
GUIDED_CALLS = 3  # for which a saddle search keeps its guides; more would bias it for longer
# Steps that confirm a saddle's curvature, in bohr: long enough to rise above the gradient's noise.
PROBE, BRACKET = 0.04, 0.2
# How many times the predicted relaxation is allowed for before a search is dropped, if that relaxation converged
# and if it did not. Larger factors are safer, and drop a losing channel later.
SAFETY_IF_RELAXED, SAFETY_IF_NOT = 1.5, 3

type Start = Callable[[], Array]  # called only if the journal holds nothing to go on from


class AboveCeilingError(Exception):
    """The way to the saddle climbs past what is of interest: to about this `energy` or more, in Hartree."""

    def __init__(self, energy: float) -> None:
        self.energy = energy


class Search:
    """Searches on one molecule. Each `stage` goes on from what the journal holds under its name.

    `check` raises `WrongPointError` for a structure that is not worth a call of the target level. A stage may make
    `max_calls` of those.
    """

    def __init__(
        self,
        target_level: Engine,
        baseline: Engine,
        delta_model: DeltaModel,
        journal: Journal,
        check: Check,
        max_calls: int = 40,
    ) -> None:
        self.target_level = target_level
        self.baseline = baseline
        self.delta_model = delta_model
        self.journal = journal
        self.check = check
        self.max_calls = max_calls
        self._fitted: set[int] = set()  # the ids of the points that the Δ-model has
        self._ceiling: tuple[float, Distances] | None = None

    def surface(self, positions: Array) -> tuple[float, Array]:
        """The model surface: the energy and gradient of the baseline plus the Δ-model."""
        energy, gradient = self.baseline(positions)
        delta_energy, delta_gradient = self.delta_model(positions)
        return energy + delta_energy, gradient + delta_gradient

    def optimiser(self, positions: Array, *restraints: Restraint, uphill: Distances | None = None) -> Optimiser:
        """One on the model surface."""
        return Optimiser(self.surface, self.delta_model.internals, positions, restraints, uphill)

    def compute(self, stage: str, positions: Array) -> Point:
        """Calls the target level there, and refits the Δ-model."""
        self.check(positions)
        if len(self.journal.points(stage)) >= self.max_calls:
            raise WrongPointError(f"the geometry did not converge in {self.max_calls} steps")
        self.journal.compute(stage, self.target_level, positions)
        return self.recall(stage)[-1]

    def recall(self, stage: str) -> list[Point]:
        """The stage's points so far. Any that the Δ-model lacks are added to it."""
        points = self.journal.points(stage)
        for point in points:
            if id(point) not in self._fitted:
                self._fitted.add(id(point))
                energy, gradient = self.baseline(point.positions)
                self.delta_model.add(point.positions, point.energy - energy, point.gradient - gradient)
        return points

    def checking(self, check: Check) -> Search:
        """The same search, sharing its Δ-model, under another check."""
        other = copy(self)
        other.check = check
        return other

    def below(self, ceiling: float, reaction: Distances) -> Search:
        """The same search, but it raises `AboveCeilingError` once the way along `reaction` passes this energy."""
        other = copy(self)
        other._ceiling = ceiling, reaction
        return other

    def afresh(self) -> Search:
        """A search whose Δ-model keeps this one's force-field terms, but not its Gaussian process.

        That local detail favours the rotamer that it was fitted on.
        """
        other = copy(self)
        other.delta_model = self.delta_model.without_points()
        other._fitted = set()
        return other

    def rough(
        self,
        stage: str,
        start: Start,
        *restraints: Restraint,
        within: float,
        above: float = np.inf,
        uphill: Distances | None = None,
        until: Callable[[Array], bool] = lambda positions: False,
    ) -> Optimiser:
        """An optimiser at the predicted stationary point, no more than `within` Hartree from a computed one.

        It stops sooner if its energy is clearly `above` the one given, or a computed point meets `until`.
        """
        point, optimiser = self._begin(stage, start, *restraints, uphill=uphill)
        while not until(point.positions):
            energy_left = self._advance(stage, point, optimiser)
            if energy_left <= max(within, optimiser.energy - above):
                break
            point = self.compute(stage, optimiser.positions)
        return optimiser

    def minimum(self, stage: str, start: Start) -> Stationary:
        """A converged point with no imaginary mode on the model surface."""
        point, optimiser = self._begin(stage, start)
        earlier_energy = np.inf
        for _ in range(MAX_MODE_DISPLACEMENTS + 1):
            point, optimiser = self._converge(stage, point, optimiser)
            wavenumbers, modes = optimiser.modes()
            if is_real_or_free_rotor(wavenumbers[0], earlier_energy - point.energy):
                return Stationary(point, wavenumbers[0], modes[0], optimiser)
            earlier_energy = point.energy
            point = self._leave_along(stage, optimiser, modes[0])
        raise WrongPointError(f"the minimum keeps an imaginary mode of {-wavenumbers[0]:.0f}i cm-1")

    def saddle(self, stage: str, start: Start, reaction: Distances, *guides: Restraint) -> Stationary:
        """A converged point with one imaginary mode, along `reaction`, where the target level curves down too.

        The `guides` hold only until the Δ-model has seen some of the neighbourhood.
        """
        self.recall(f"{stage} probe")
        point, optimiser = self._begin(stage, start, *guides, uphill=reaction)
        while len(self.journal.points(stage)) < GUIDED_CALLS and self._advance(stage, point, optimiser) > KCAL:
            point = self.compute(stage, optimiser.positions)
        optimiser.release(point.positions)
        earlier_energy = np.inf
        for _ in range(MAX_MODE_DISPLACEMENTS + 1):
            point, optimiser = self._converge(stage, point, optimiser)
            wavenumbers, modes = optimiser.modes()
            forwards = reaction(point.positions)[1]
            main, other = reaction_mode(wavenumbers, modes, forwards)
            if not is_real_or_free_rotor(wavenumbers[other], earlier_energy - point.energy):
                fault = f"the saddle keeps a second imaginary mode of {-wavenumbers[other]:.0f}i cm-1"
                earlier_energy = point.energy
                point = self._leave_along(stage, optimiser, modes[other])
                continue
            mode = modes[main] * np.sign(modes[main] @ forwards.ravel())
            if self._curves_down(f"{stage} probe", point, optimiser, mode):
                return Stationary(point, wavenumbers[main], mode, optimiser)
            fault = "DFT does not confirm the curvature of the saddle"
        raise WrongPointError(fault)

    def full_hessian(self, stage: str, point: Point) -> Optimiser:
        """An optimiser at the point that holds the target level's own Hessian, at two calls a mode."""
        known = [point, *self.journal.points(stage)]

        def journalled(positions: Array) -> tuple[float, Array]:
            same = [earlier for earlier in known if abs(earlier.positions - positions).max() < 1e-6]
            found = same[0] if same else self.journal.compute(stage, self.target_level, positions)
            return found.energy, found.gradient

        optimiser = Optimiser(journalled, self.delta_model.internals, point.positions)
        optimiser.compute_hessian(central=True)
        return optimiser

    def _begin(
        self, stage: str, start: Start, *restraints: Restraint, uphill: Distances | None = None
    ) -> tuple[Point, Optimiser]:
        """The stage's last point, or else its start, and an optimiser there."""
        points = self.recall(stage)
        point = points[-1] if points else self.compute(stage, start())
        self.check(point.positions)
        optimiser = self.optimiser(point.positions, *restraints, uphill=uphill)
        if uphill:
            optimiser.compute_hessian()
        return point, optimiser

    def _advance(self, stage: str, point: Point, optimiser: Optimiser) -> float:
        """Moves the optimiser on from a computed point. Returns the predicted energy left to the stationary point."""
        if self._ceiling:
            self._check_ceiling(point, *self._ceiling)
        before = optimiser.surface(point.positions)[0]
        # One gradient says little about where along the reaction the top is.
        max_climb = MAX_CLIMB if len(self.journal.points(stage)) > 1 else MAX_CLIMB / 2
        try:
            converged = optimiser.optimise(max_displacement=MAX_DISPLACEMENT, max_climb=max_climb, check=self.check)
        except WrongPointError:
            # The baseline has artefacts, so it is believed only right beside a computed point.
            if largest_displacement(optimiser.positions - point.positions) < MAX_DISPLACEMENT / 8:
                raise
            return np.inf
        # On the way to a saddle, what is climbed and what is descended must not cancel.
        energy_left = max(abs(optimiser.energy - before), optimiser.initial_energy_change / 2)
        if not converged:
            energy_left *= 2
        distance = largest_displacement(optimiser.positions - point.positions)
        log.info("%.3f kcal/mol and %.2f bohr to go", energy_left / KCAL, distance)
        return energy_left

    def _check_ceiling(self, point: Point, ceiling: float, reaction: Distances) -> None:
        """Raises `AboveCeilingError` if E - f (E - E') > `ceiling`, a test of our own.

        Every path to the product crosses this point's value of the reaction coordinate, so the saddle lies no lower
        than the minimum at that value. E is the point's energy, E' that minimum on the model surface, and f the
        safety factor.
        """
        if point.energy <= ceiling or len(self._fitted) < 2:  # one gradient says too little of what is to be gained
            return
        optimiser = self.optimiser(point.positions, Restraint(reaction, reaction(point.positions)[0]))
        converged = optimiser.optimise(tolerance=5e-5, max_displacement=2 * MAX_DISPLACEMENT)
        relaxation = max(point.energy - optimiser.energy, 0)
        safety = SAFETY_IF_RELAXED if converged else SAFETY_IF_NOT
        if point.energy - relaxation * safety > ceiling:
            raise AboveCeilingError(optimiser.energy)

    def _converge(self, stage: str, point: Point, optimiser: Optimiser) -> tuple[Point, Optimiser]:
        """The converged point, and an optimiser there with a fresh Hessian."""
        uphill = optimiser.uphill
        while True:
            energy_left = self._advance(stage, point, optimiser)
            basis = internal_basis(point.positions)
            gradient = abs(basis @ (point.gradient.ravel() @ basis)).max()
            climb_left = abs(uphill(optimiser.positions)[0] - uphill(point.positions)[0]) if uphill else 0
            if energy_left < ENERGY_TOLERANCE and gradient < GRADIENT_TOLERANCE and climb_left < REACTION_TOLERANCE:
                optimiser = self.optimiser(point.positions, uphill=uphill)
                optimiser.compute_hessian()
                return point, optimiser
            point = self.compute(stage, optimiser.positions)

    def _leave_along(self, stage: str, optimiser: Optimiser, mode: Array) -> Point:
        """Displaces the optimiser along the mode, lets it relax, and computes there."""
        log.info("leaving along an imaginary mode that is not wanted")
        optimiser.displace(mode, MODE_DISPLACEMENT)
        optimiser.optimise(max_displacement=3 * MODE_DISPLACEMENT)
        return self.compute(stage, optimiser.positions)

    def _curves_down(self, stage: str, point: Point, optimiser: Optimiser, mode: Array) -> bool:
        """Whether the target level has a maximum here along the mode."""
        predicted = optimiser.curvature(mode)
        probe = self._probe(stage, optimiser.displaced(PROBE * mode))
        step = (probe.positions - point.positions).ravel()
        found = (probe.gradient - point.gradient).ravel() @ step / (step @ step)
        log.info("curvature along the mode: %.4f predicted, %.4f found", predicted, found)
        if found < predicted / 2:
            return True
        # A flat top is mostly anharmonic, and one short step cannot measure it: see the energy fall on both sides.
        sides = [self._probe(stage, optimiser.displaced(sign * BRACKET * mode)) for sign in (1, -1)]
        outwards = [np.vdot(side.gradient, side.positions - point.positions) / BRACKET for side in sides]
        log.info("slopes away from it: %.5f and %.5f", *outwards)
        return max(outwards) < -GRADIENT_NOISE

    def _probe(self, stage: str, positions: Array) -> Point:
        """A point at or beside these positions, from the journal if it has one."""
        points = self.journal.points(stage)
        near = [point for point in points if np.linalg.norm(point.positions - positions) < PROBE / 4]
        return near[-1] if near else self.compute(stage, positions)


def check_real(wavenumber: float, fault: str) -> None:
    """Raises `CalculationError`, with this `fault`, for a mode that is imaginary and no free rotor."""
    if wavenumber < IMAGINARY:
        raise CalculationError(f"{fault} of {-wavenumber:.0f}i cm-1")
