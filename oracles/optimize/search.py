"""Converging on the expensive surface: walk on the corrected one, compute where the walk ends, refit."""

import logging
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from oracles.engines import Engine
from oracles.errors import CalculationError
from oracles.optimize.delta_model import GRADIENT_NOISE, DeltaModel
from oracles.optimize.internals import Distances, Restraint, internal_basis
from oracles.optimize.journal import Journal, Point
from oracles.optimize.optimiser import Optimiser, farthest
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

ENERGY_LEFT = 0.025 * KCAL  # that the corrected surface says is still to be gained
LARGEST_GRADIENT = 1e-3  # Hartree/bohr
COORDINATE_LEFT = 0.008 * ANGSTROM  # along the reaction
IMAGINARY = -40.0  # cm^-1; a softer mode is a nearly free rotor, below what the surface resolves
REACH, LEASH = 0.8, 0.3  # bohr that an atom, and the reaction coordinate, may move between two calls
PROBE, BRACKET = 0.04, 0.2  # bohr
KICK = 0.5  # bohr
MAX_KICKS = 3
GUIDED = 3  # calls

Start = Callable[[], Array]  # called only if the journal holds nothing to go on from


class WrongPointError(CalculationError):
    """The search went astray or ran out of steps. Another start may do better."""


class AboveCeilingError(Exception):
    """The way to the saddle climbs past what is of interest: to this `energy` at least, in Hartree."""

    def __init__(self, energy: float) -> None:
        self.energy = energy


@dataclass(frozen=True)
class Stationary:
    point: Point
    wavenumber: float  # of a saddle's reaction mode or a minimum's lowest; negative if imaginary
    mode: Array
    optimiser: Optimiser  # there, with the corrected surface's Hessian


class Search:
    """Searches on one molecule. Each stage goes on from what the journal holds under its name.

    `check` raises `WrongPointError` for a structure that is not worth an expensive call.
    """

    def __init__(
        self,
        target_level: Engine,
        baseline: Engine,
        delta_model: DeltaModel,
        journal: Journal,
        check: Callable[[Array], None],
        max_calls: int = 40,
    ) -> None:
        self.target_level, self.baseline, self.delta_model = target_level, baseline, delta_model
        self.journal, self.check, self.max_calls = journal, check, max_calls
        self._learned: set[int] = set()
        self._ceiling: tuple[float, Distances] | None = None

    def surface(self, positions: Array) -> tuple[float, Array]:
        (energy, gradient), (more, its_gradient) = self.baseline(positions), self.delta_model(positions)
        return energy + more, gradient + its_gradient

    def optimiser(self, positions: Array, *held: Restraint, uphill: Distances | None = None) -> Optimiser:
        return Optimiser(self.surface, self.delta_model.internals, positions, held, uphill)

    def compute(self, stage: str, positions: Array) -> Point:
        self.check(positions)
        if len(self.journal.points(stage)) >= self.max_calls:
            raise WrongPointError(f"the geometry did not converge in {self.max_calls} steps")
        self.journal.compute(stage, self.target_level, positions)
        return self.recall(stage)[-1]

    def recall(self, stage: str) -> list[Point]:
        """The stage's points so far, which the correction now knows."""
        points = self.journal.points(stage)
        for point in points:
            if id(point) not in self._learned:
                self._learned.add(id(point))
                energy, gradient = self.baseline(point.positions)
                self.delta_model.add(point.positions, point.energy - energy, point.gradient - gradient)
        return points

    def checking(self, check: Callable[[Array], None]) -> Search:
        """The same search, with all it has learned, under another check."""
        other = copy(self)
        other.check = check
        return other

    def below(self, ceiling: float, reaction: Distances) -> Search:
        """The same search, but it raises `AboveCeilingError` once the way along `reaction` passes this energy."""
        other = copy(self)
        other._ceiling = ceiling, reaction
        return other

    def afresh(self) -> Search:
        """One that knows the named terms that this has learned, but none of its local detail.

        That detail favours the rotamer it was fitted on.
        """
        other = copy(self)
        other.delta_model = self.delta_model.primed()
        other._learned = set()
        return other

    def rough(
        self,
        stage: str,
        start: Start,
        *held: Restraint,
        within: float,
        above: float = np.inf,
        uphill: Distances | None = None,
        until: Callable[[Array], bool] = lambda positions: False,
    ) -> Optimiser:
        """A walker at the predicted stationary point, no more than `within` Hartree from a computed one.

        It stops sooner if its energy is clearly `above` the one given, or a computed point meets `until`.
        """
        point, optimiser = self._begin(stage, start, *held, uphill=uphill)
        while not until(point.positions):
            if self._advance(stage, point, optimiser) <= max(within, optimiser.energy - above):
                break
            point = self.compute(stage, optimiser.positions)
        return optimiser

    def minimum(self, stage: str, start: Start) -> Stationary:
        point, optimiser = self._begin(stage, start)
        left_at = np.inf
        for _ in range(MAX_KICKS + 1):
            point, optimiser = self._converge(stage, point, optimiser)
            wavenumbers, modes = optimiser.modes()
            if _harmless(wavenumbers[0], left_at - point.energy):
                return Stationary(point, wavenumbers[0], modes[0], optimiser)
            left_at, point = point.energy, self._kick(stage, optimiser, modes[0])
        raise WrongPointError(f"the minimum keeps an imaginary mode of {-wavenumbers[0]:.0f}i cm-1")

    def saddle(self, stage: str, start: Start, reaction: Distances, *guides: Restraint) -> Stationary:
        """A point with one imaginary mode, along `reaction`, where the expensive surface curves down too.

        The `guides` hold only until the correction has seen some of the neighbourhood.
        """
        self.recall(f"{stage} probe")
        point, optimiser = self._begin(stage, start, *guides, uphill=reaction)
        while len(self.journal.points(stage)) < GUIDED and self._advance(stage, point, optimiser) > KCAL:
            point = self.compute(stage, optimiser.positions)
        optimiser.release(point.positions)
        left_at = np.inf
        for _ in range(MAX_KICKS + 1):
            point, optimiser = self._converge(stage, point, optimiser)
            wavenumbers, modes = optimiser.modes()
            main, other = reaction_mode(wavenumbers, modes, reaction(point.positions)[1])
            if not _harmless(wavenumbers[other], left_at - point.energy):
                fault = f"the saddle keeps a second imaginary mode of {-wavenumbers[other]:.0f}i cm-1"
                left_at, point = point.energy, self._kick(stage, optimiser, modes[other])
                continue
            mode = modes[main] * np.sign(modes[main] @ reaction(point.positions)[1].ravel())
            if self._curves_down(f"{stage} probe", point, optimiser, mode):
                return Stationary(point, wavenumbers[main], mode, optimiser)
            fault = "DFT does not confirm the curvature of the saddle"
        raise WrongPointError(fault)

    def full_hessian(self, stage: str, point: Point) -> Optimiser:
        """A walker that holds the expensive surface's own Hessian, at two calls a mode."""
        known = self.journal.points(stage)

        def once(positions: Array) -> tuple[float, Array]:
            near = [each for each in [point, *known] if abs(each.positions - positions).max() < 1e-6]
            found = near[0] if near else self.journal.compute(stage, self.target_level, positions)
            return found.energy, found.gradient

        optimiser = Optimiser(once, self.delta_model.internals, point.positions)
        optimiser.measure(central=True)
        return optimiser

    def _begin(
        self, stage: str, start: Start, *held: Restraint, uphill: Distances | None = None
    ) -> tuple[Point, Optimiser]:
        point = (self.recall(stage) or [self.compute(stage, start())])[-1]
        self.check(point.positions)
        optimiser = self.optimiser(point.positions, *held, uphill=uphill)
        if uphill:
            optimiser.measure()
        return point, optimiser

    def _advance(self, stage: str, point: Point, optimiser: Optimiser) -> float:
        """Walks on from a computed point. Returns the energy between it and the goal, as far as can be told."""
        if self._ceiling:
            self._check_ceiling(point, *self._ceiling)
        before = optimiser.surface(point.positions)[0]
        # One gradient says little about where along the reaction the top is.
        leash = LEASH if len(self.journal.points(stage)) > 1 else LEASH / 2
        try:
            arrived = optimiser.optimise(reach=REACH, leash=leash, check=self.check)
        except WrongPointError:
            # The cheap surface has artefacts, so it is believed only right beside a computed point.
            if farthest(optimiser.positions - point.positions) < REACH / 8:
                raise
            return np.inf
        # On the way to a saddle, what is climbed and what is descended must not cancel.
        left = max(abs(optimiser.energy - before), optimiser.first_change / 2) * (1 if arrived else 2)
        log.info("%.3f kcal/mol and %.2f bohr to go", left / KCAL, farthest(optimiser.positions - point.positions))
        return left

    def _check_ceiling(self, point: Point, ceiling: float, reaction: Distances) -> None:
        """A structure that is relaxed in all but the reaction coordinate lies no higher than the saddle."""
        if point.energy <= ceiling or len(self._learned) < 2:  # one gradient says too little of what is to be gained
            return
        optimiser = self.optimiser(point.positions, Restraint(reaction, reaction(point.positions)[0]))
        arrived = optimiser.optimise(tolerance=5e-5, reach=2 * REACH)
        gain = max(point.energy - optimiser.energy, 0)
        if point.energy - gain * (1.5 if arrived else 3) > ceiling:
            raise AboveCeilingError(optimiser.energy)

    def _converge(self, stage: str, point: Point, optimiser: Optimiser) -> tuple[Point, Optimiser]:
        """The converged point, and a walker there with a fresh Hessian."""
        uphill = optimiser.uphill
        while True:
            left = self._advance(stage, point, optimiser)
            basis = internal_basis(point.positions)
            gradient = abs(basis @ (point.gradient.ravel() @ basis)).max()
            moved = uphill(optimiser.positions)[0] - uphill(point.positions)[0] if uphill else 0
            if left < ENERGY_LEFT and gradient < LARGEST_GRADIENT and abs(moved) < COORDINATE_LEFT:
                optimiser = self.optimiser(point.positions, uphill=uphill)
                optimiser.measure()
                return point, optimiser
            point = self.compute(stage, optimiser.positions)

    def _kick(self, stage: str, optimiser: Optimiser, mode: Array) -> Point:
        log.info("leaving along an imaginary mode that is not wanted")
        optimiser.jump(mode, KICK)
        optimiser.optimise(reach=3 * KICK)
        return self.compute(stage, optimiser.positions)

    def _curves_down(self, stage: str, point: Point, optimiser: Optimiser, mode: Array) -> bool:
        """Whether the expensive surface has a maximum here along the mode."""
        expected, probe = optimiser.curvature(mode), self._probe(stage, optimiser.displaced(PROBE * mode))
        step = (probe.positions - point.positions).ravel()
        found = (probe.gradient - point.gradient).ravel() @ step / (step @ step)
        log.info("curvature along the mode: %.4f expected, %.4f found", expected, found)
        if found < expected / 2:
            return True
        # A flat top is mostly anharmonic, and one short step cannot measure it: see the energy fall on both sides.
        sides = [self._probe(stage, optimiser.displaced(sign * BRACKET * mode)) for sign in (1, -1)]
        outwards = [np.vdot(each.gradient, each.positions - point.positions) / BRACKET for each in sides]
        log.info("slopes away from it: %.5f and %.5f", *outwards)
        return max(outwards) < -GRADIENT_NOISE

    def _probe(self, stage: str, target: Array) -> Point:
        near = [each for each in self.journal.points(stage) if np.linalg.norm(each.positions - target) < PROBE / 4]
        return near[-1] if near else self.compute(stage, target)


def _harmless(wavenumber: float, gained: float) -> bool:
    """A soft mode also counts as a free rotor once leaving along it has gained nothing."""
    return wavenumber > IMAGINARY * (2 if abs(gained) < ENERGY_LEFT else 1)


def check_real(wavenumber: float, fault: str) -> None:
    if wavenumber < IMAGINARY:
        raise CalculationError(f"{fault} of {-wavenumber:.0f}i cm-1")


def reaction_mode(wavenumbers: Array, modes: Array, along: Array) -> tuple[int, int]:
    """Which imaginary mode runs along the reaction, and which is the lowest of the others."""
    overlaps = abs(modes @ along.ravel()) / np.linalg.norm(along) * (wavenumbers < 0)
    main = int(overlaps.argmax())
    if overlaps[main] < 0.15:
        raise WrongPointError("the stationary point has no imaginary mode along the reaction")
    return main, int(main == 0)
