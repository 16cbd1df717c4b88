"""Converging on the expensive surface: walk on the corrected one, compute where the walk ends, refit."""

import logging
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from oracles.engines import Engine
from oracles.errors import CalculationError
from oracles.searches.correction import GRADIENT_NOISE, Correction
from oracles.searches.internals import Distances, Restraint, internal_basis
from oracles.searches.journal import Journal, Point
from oracles.searches.walker import Walker, farthest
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
    walker: Walker  # there, with the corrected surface's Hessian


class Search:
    """Searches on one molecule. Each stage goes on from what the journal holds under its name.

    `check` raises `WrongPointError` for a structure that is not worth an expensive call.
    """

    def __init__(
        self,
        expensive: Engine,
        cheap: Engine,
        correction: Correction,
        journal: Journal,
        check: Callable[[Array], None],
        max_calls: int = 40,
    ) -> None:
        self.expensive, self.cheap, self.correction = expensive, cheap, correction
        self.journal, self.check, self.max_calls = journal, check, max_calls
        self._learned: set[int] = set()
        self._ceiling: tuple[float, Distances] | None = None

    def surface(self, positions: Array) -> tuple[float, Array]:
        (energy, gradient), (more, its_gradient) = self.cheap(positions), self.correction(positions)
        return energy + more, gradient + its_gradient

    def walker(self, positions: Array, *held: Restraint, uphill: Distances | None = None) -> Walker:
        return Walker(self.surface, self.correction.internals, positions, held, uphill)

    def compute(self, stage: str, positions: Array) -> Point:
        self.check(positions)
        if len(self.journal.points(stage)) >= self.max_calls:
            raise WrongPointError(f"the geometry did not converge in {self.max_calls} steps")
        self.journal.compute(stage, self.expensive, positions)
        return self.recall(stage)[-1]

    def recall(self, stage: str) -> list[Point]:
        """The stage's points so far, which the correction now knows."""
        points = self.journal.points(stage)
        for point in points:
            if id(point) not in self._learned:
                self._learned.add(id(point))
                energy, gradient = self.cheap(point.positions)
                self.correction.add(point.positions, point.energy - energy, point.gradient - gradient)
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
        other.correction = self.correction.primed()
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
    ) -> Walker:
        """A walker at the predicted stationary point, no more than `within` Hartree from a computed one.

        It stops sooner if its energy is clearly `above` the one given, or a computed point meets `until`.
        """
        point, walker = self._begin(stage, start, *held, uphill=uphill)
        while not until(point.positions):
            if self._advance(stage, point, walker) <= max(within, walker.energy - above):
                break
            point = self.compute(stage, walker.positions)
        return walker

    def minimum(self, stage: str, start: Start) -> Stationary:
        point, walker = self._begin(stage, start)
        left_at = np.inf
        for _ in range(MAX_KICKS + 1):
            point, walker = self._converge(stage, point, walker)
            wavenumbers, modes = walker.modes()
            if _harmless(wavenumbers[0], left_at - point.energy):
                return Stationary(point, wavenumbers[0], modes[0], walker)
            left_at, point = point.energy, self._kick(stage, walker, modes[0])
        raise WrongPointError(f"the minimum keeps an imaginary mode of {-wavenumbers[0]:.0f}i cm-1")

    def saddle(self, stage: str, start: Start, reaction: Distances, *guides: Restraint) -> Stationary:
        """A point with one imaginary mode, along `reaction`, where the expensive surface curves down too.

        The `guides` hold only until the correction has seen some of the neighbourhood.
        """
        self.recall(f"{stage} probe")
        point, walker = self._begin(stage, start, *guides, uphill=reaction)
        while len(self.journal.points(stage)) < GUIDED and self._advance(stage, point, walker) > KCAL:
            point = self.compute(stage, walker.positions)
        walker.release(point.positions)
        left_at = np.inf
        for _ in range(MAX_KICKS + 1):
            point, walker = self._converge(stage, point, walker)
            wavenumbers, modes = walker.modes()
            main, other = reaction_mode(wavenumbers, modes, reaction(point.positions)[1])
            if not _harmless(wavenumbers[other], left_at - point.energy):
                fault = f"the saddle keeps a second imaginary mode of {-wavenumbers[other]:.0f}i cm-1"
                left_at, point = point.energy, self._kick(stage, walker, modes[other])
                continue
            mode = modes[main] * np.sign(modes[main] @ reaction(point.positions)[1].ravel())
            if self._curves_down(f"{stage} probe", point, walker, mode):
                return Stationary(point, wavenumbers[main], mode, walker)
            fault = "DFT does not confirm the curvature of the saddle"
        raise WrongPointError(fault)

    def full_hessian(self, stage: str, point: Point) -> Walker:
        """A walker that holds the expensive surface's own Hessian, at two calls a mode."""
        known = self.journal.points(stage)

        def once(positions: Array) -> tuple[float, Array]:
            near = [each for each in [point, *known] if abs(each.positions - positions).max() < 1e-6]
            found = near[0] if near else self.journal.compute(stage, self.expensive, positions)
            return found.energy, found.gradient

        walker = Walker(once, self.correction.internals, point.positions)
        walker.measure(central=True)
        return walker

    def _begin(
        self, stage: str, start: Start, *held: Restraint, uphill: Distances | None = None
    ) -> tuple[Point, Walker]:
        point = (self.recall(stage) or [self.compute(stage, start())])[-1]
        self.check(point.positions)
        walker = self.walker(point.positions, *held, uphill=uphill)
        if uphill:
            walker.measure()
        return point, walker

    def _advance(self, stage: str, point: Point, walker: Walker) -> float:
        """Walks on from a computed point. Returns the energy between it and the goal, as far as can be told."""
        if self._ceiling:
            self._check_ceiling(point, *self._ceiling)
        before = walker.surface(point.positions)[0]
        # One gradient says little about where along the reaction the top is.
        leash = LEASH if len(self.journal.points(stage)) > 1 else LEASH / 2
        try:
            arrived = walker.walk(reach=REACH, leash=leash, check=self.check)
        except WrongPointError:
            # The cheap surface has artefacts, so it is believed only right beside a computed point.
            if farthest(walker.positions - point.positions) < REACH / 8:
                raise
            return np.inf
        # On the way to a saddle, what is climbed and what is descended must not cancel.
        left = max(abs(walker.energy - before), walker.first_change / 2) * (1 if arrived else 2)
        log.info("%.3f kcal/mol and %.2f bohr to go", left / KCAL, farthest(walker.positions - point.positions))
        return left

    def _check_ceiling(self, point: Point, ceiling: float, reaction: Distances) -> None:
        """A structure that is relaxed in all but the reaction coordinate lies no higher than the saddle."""
        if point.energy <= ceiling or len(self._learned) < 2:  # one gradient says too little of what is to be gained
            return
        walker = self.walker(point.positions, Restraint(reaction, reaction(point.positions)[0]))
        arrived = walker.walk(tolerance=5e-5, reach=2 * REACH)
        gain = max(point.energy - walker.energy, 0)
        if point.energy - gain * (1.5 if arrived else 3) > ceiling:
            raise AboveCeilingError(walker.energy)

    def _converge(self, stage: str, point: Point, walker: Walker) -> tuple[Point, Walker]:
        """The converged point, and a walker there with a fresh Hessian."""
        uphill = walker.uphill
        while True:
            left = self._advance(stage, point, walker)
            basis = internal_basis(point.positions)
            gradient = abs(basis @ (point.gradient.ravel() @ basis)).max()
            moved = uphill(walker.positions)[0] - uphill(point.positions)[0] if uphill else 0
            if left < ENERGY_LEFT and gradient < LARGEST_GRADIENT and abs(moved) < COORDINATE_LEFT:
                walker = self.walker(point.positions, uphill=uphill)
                walker.measure()
                return point, walker
            point = self.compute(stage, walker.positions)

    def _kick(self, stage: str, walker: Walker, mode: Array) -> Point:
        log.info("leaving along an imaginary mode that is not wanted")
        walker.jump(mode, KICK)
        walker.walk(reach=3 * KICK)
        return self.compute(stage, walker.positions)

    def _curves_down(self, stage: str, point: Point, walker: Walker, mode: Array) -> bool:
        """Whether the expensive surface has a maximum here along the mode."""
        expected, probe = walker.curvature(mode), self._probe(stage, walker.displaced(PROBE * mode))
        step = (probe.positions - point.positions).ravel()
        found = (probe.gradient - point.gradient).ravel() @ step / (step @ step)
        log.info("curvature along the mode: %.4f expected, %.4f found", expected, found)
        if found < expected / 2:
            return True
        # A flat top is mostly anharmonic, and one short step cannot measure it: see the energy fall on both sides.
        sides = [self._probe(stage, walker.displaced(sign * BRACKET * mode)) for sign in (1, -1)]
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
