"""One barrier: the transition state from a predicted H-H distance, then the reactant from it."""

import logging
from collections.abc import Callable, Iterable
from functools import cached_property

import ase.io
import numpy as np

from oracles.engines import Engine, Species
from oracles.errors import CalculationError
from oracles.h2_activation.adduct import Adduct
from oracles.molecules.assembly import assemble
from oracles.searches.correction import Lesson
from oracles.searches.internals import Restraint
from oracles.searches.journal import Journal, Point
from oracles.searches.lessons import correction_for, load_lessons, save_lesson
from oracles.searches.search import Saddle, Search, WrongPointError
from oracles.task import Outcome, Task
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

Engines = Callable[[Species], Engine]
ROTAMERS = 6
SCAN = np.arange(-2.3, 0.0, 0.2) * ANGSTROM  # of the reaction coordinate, from H2 out of contact to a dihydride
WORTH_TRYING = 0.5 * KCAL  # by which another rotamer of the reactant must lead on the cheap surface


class Protocol:
    def __init__(self, task: Task, expensive: Engines, cheap: Engines, max_calls: int) -> None:
        self.task, self.expensive, self.cheap, self.max_calls = task, expensive, cheap, max_calls
        self.complex = task.candidate.complex.canonical()
        self.journal = Journal(task.folder / "gradients.jsonl")
        self.lessons = load_lessons(task.relatives)

    def run(self, d_hh: float) -> Outcome:
        try:
            found = [each for adduct in Adduct.of(self.complex) for each in [self._transition_state(adduct, d_hh)]]
            if None in found:
                reason = "a relaxed DFT scan from separated H2 to the dihydride has no maximum"
                return Outcome("barrierless", {}, reason, len(self.journal))
            adduct, saddle, lesson = min(filter(None, found), key=lambda each: each[1].point.energy)
            self._write("ts", adduct.species, saddle.point, imaginary_wavenumber=saddle.wavenumber)
            reactant, its_lesson = self._reactant(adduct, saddle.point.positions[:-2], lesson)
            self._write("reactant", self.complex.species, reactant)
            barrier = (saddle.point.energy - reactant.energy - self._hydrogen()) / KCAL
        except CalculationError as error:
            return Outcome("failed", {}, str(error), len(self.journal))
        save_lesson(lesson, self.task.folder, "ts")
        save_lesson(its_lesson, self.task.folder, "reactant")
        d_hh = adduct.d_hh(saddle.point.positions)[0] / ANGSTROM
        return Outcome("ok", {"barrier": barrier, "d_hh": d_hh}, "", len(self.journal))

    def _transition_state(self, adduct: Adduct, d_hh: float) -> tuple[Adduct, Saddle, Lesson] | None:
        """None if there is no barrier."""
        correction = correction_for(self.complex, adduct.species.numbers, adduct.bonds, self.lessons)
        engines = self.expensive(adduct.species), self.cheap(adduct.species)
        search = Search(*engines, correction, self.journal, adduct.check_cleaving, self.max_calls)
        stage = f"ts{adduct.bent[0] + 1}"

        def start() -> Array:
            rotamers = (adduct.start(d_hh * ANGSTROM, random) for random in self._randoms)
            return _lowest(search, rotamers, *adduct.held_at(d_hh * ANGSTROM))[1]

        try:
            saddle = search.saddle(stage, start, adduct.reaction)
        except WrongPointError as error:
            log.info("%s; scanning the reaction coordinate", error)
            search.check = adduct.check
            top = _scan(search, f"{stage} scan", adduct, (search.recall(stage) or [None])[0] or start())
            if top is None:
                return None
            search.check = adduct.check_cleaving
            saddle = search.saddle(f"{stage} after scan", lambda: top, adduct.reaction)
        return adduct, saddle, correction.lesson()

    def _reactant(self, adduct: Adduct, from_saddle: Array, lesson: Lesson) -> tuple[Point, Lesson]:
        species = self.complex.species
        correction = correction_for(self.complex, species.numbers, self.complex.bonds, [*self.lessons, lesson])
        engines = self.expensive(species), self.cheap(species)
        search = Search(*engines, correction, self.journal, adduct.check, self.max_calls)
        best = search.minimum("reactant", lambda: _lowest(search, [from_saddle], *adduct.frame(0))[1])
        return best, correction.lesson()

    def _hydrogen(self) -> float:
        """E(H2). Its milliseconds are not counted as calls."""
        engine, length, curvature = self.expensive(Species((1, 1))), 1.44, 0.33
        for _ in range(10):
            energy, gradient = engine(np.array([[0, 0, 0], [0, 0, length]]))
            if abs(gradient[1, 2]) < 3e-4:
                return energy
            length -= gradient[1, 2] / curvature
        raise CalculationError("the geometry of H2 did not converge")

    @cached_property
    def _randoms(self) -> list[np.random.Generator | None]:
        rigid = all(len(each.numbers) == 1 or each.binds_end_on for each in self.complex.ligands)
        return [None, *(np.random.default_rng(seed) for seed in range(0 if rigid else ROTAMERS - 1))]

    def _write(self, name: str, species: Species, point: Point, **more: float) -> None:
        info = {"energy_hartree": point.energy, "charge": species.charge, "multiplicity": species.multiplicity}
        atoms = ase.Atoms(numbers=species.numbers, positions=point.positions / ANGSTROM, info=info | more)
        ase.io.write(self.task.folder / f"{name}.xyz", atoms)


def _lowest(search: Search, starts: Iterable[Array], *held: Restraint) -> tuple[float, Array]:
    """The lowest of the minima that the starts lead to on the corrected surface."""
    found, fault = [], None
    for start in starts:
        # A symmetric start would never leave its mirror plane.
        walker = search.walker(start + np.random.default_rng(0).normal(0, 0.01, start.shape), *held)
        try:
            walker.walk(tolerance=1e-5)
            search.check(walker.positions)
            found.append((walker.energy, walker))
        except CalculationError as error:
            fault = error
    if not found:
        raise WrongPointError(f"no start structure: {fault}")
    log.info("rotamers, in kcal/mol: %s", np.round([(each[0] - found[0][0]) / KCAL for each in found], 2))
    walker = min(found, key=lambda each: each[0])[1]
    walker.measure()
    walker.walk()
    search.check(walker.positions)
    return walker.energy, walker.positions


def _scan(search, stage, adduct, start):
    raise CalculationError("scan")
