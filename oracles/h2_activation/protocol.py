"""One barrier: the transition state from a predicted H-H distance, then the reactant from it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oracles.engines import Engine
from oracles.errors import CalculationError
from oracles.h2_activation.adduct import Adduct
from oracles.h2_activation.path import confirm_ends, scan
from oracles.h2_activation.structures import grafted
from oracles.molecules.assembly import assemble, conformers
from oracles.molecules.species import Species
from oracles.searches.correction import Lesson
from oracles.searches.journal import Journal
from oracles.searches.lessons import correction_for
from oracles.searches.rivals import lowest_rival
from oracles.searches.rotamers import Rotamers
from oracles.searches.search import Search, Start, Stationary, WrongPointError
from oracles.task import Task
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

Engines = Callable[[Species], Engine]
HYDROGEN = Species((1, 1))
ROUGH = 0.5 * KCAL


@dataclass(frozen=True)
class Hydrogen:
    energy: float
    length: float
    curvature: float


def relaxed_hydrogen(engine: Engine) -> Hydrogen:
    """Its milliseconds are not counted as calls."""
    lengths, slopes, curvature = [1.42], [], 0.35
    for _ in range(10):
        energy, gradient = engine(np.array([[0, 0, 0], [0, 0, lengths[-1]]]))
        slopes.append(gradient[1, 2])
        if len(slopes) > 1:
            curvature = (slopes[-1] - slopes[-2]) / (lengths[-1] - lengths[-2])
        if abs(slopes[-1]) < 1e-4:
            return Hydrogen(energy, lengths[-1], curvature)
        lengths.append(lengths[-1] - slopes[-1] / curvature)
    raise CalculationError("the geometry of H2 did not converge")


@dataclass
class Protocol:
    """For one axis of addition. Every step can be asked for again: it goes on from the journal."""

    adduct: Adduct
    task: Task
    journal: Journal
    expensive: Engines
    cheap: Engines
    lessons: Sequence[Lesson]
    d_hh: float  # the guess, in bohr
    max_calls: int
    rotamers: bool

    @cached_property
    def with_hydrogen(self) -> Search:
        adduct = self.adduct
        return self._search(adduct.species, adduct.bonds, self.lessons).checking(adduct.check_cleaving)

    def alone(self) -> Search:
        """On the bare complex, primed with what the transition state has taught."""
        lessons = [*self.lessons, self.with_hydrogen.correction.lesson()]
        return self._search(self.adduct.complex.species, self.adduct.complex.bonds, lessons)

    def transition_state(self) -> tuple[Stationary, Array] | None:
        """The saddle and a structure on the dihydride's side of it, or None if there is no barrier."""
        try:
            return self._saddle(self.stage("ts"), lambda: self._start)
        except WrongPointError as error:
            log.info("%s; scanning the reaction coordinate", error)
        tried = self.journal.points(self.stage("ts"))
        anywhere = self.with_hydrogen.checking(self.adduct.check)
        top = scan(anywhere, self.stage("scan"), self.adduct, tried[0].positions if tried else self._start)
        return None if top is None else self._saddle(self.stage("ts after scan"), top.copy)

    def reactant(self, search: Search, saddle: Array) -> Stationary:
        """The one that the saddle relaxes to, unless another rotamer lies lower."""

        def converge(stage: str) -> Stationary:
            return search.minimum(stage, lambda: self._relaxed(search, saddle))

        stage = self.stage("reactant")
        first = converge(stage)
        return lowest_rival(search, self.adduct.complex, stage, first, converge) if self.rotamers else first

    def _saddle(self, first_stage: str, start: Start) -> tuple[Stationary, Array]:
        search, adduct = self.with_hydrogen, self.adduct

        def converge(stage: str) -> Stationary:
            return search.saddle(stage, start, adduct.reaction, *adduct.guides)

        saddle = converge(first_stage)
        if self.rotamers:
            saddle = lowest_rival(search, adduct.complex, first_stage, saddle, converge, adduct.reaction)
        return saddle, confirm_ends(search.checking(adduct.check), first_stage, adduct, saddle)

    def preview(self) -> float:
        """E(TS) - E(complex) to about 1 kcal/mol, from calls that the full searches go on from."""
        top = self.with_hydrogen.rough(
            self.stage("ts"), lambda: self._start, *self.adduct.guides, uphill=self.adduct.reaction, within=ROUGH
        )
        self.adduct.check_cleaving(top.positions)
        search = self.alone()
        bottom = search.rough(self.stage("reactant"), lambda: self._relaxed(search, top.positions), within=ROUGH)
        return top.energy - bottom.energy

    def stage(self, name: str) -> str:
        return f"axis {self.adduct.bent[0] + 1} {name}"

    def _search(self, species: Species, bonds: Sequence[tuple[int, int]], lessons: Sequence[Lesson]) -> Search:
        correction = correction_for(self.adduct.complex, species.numbers, bonds, lessons)
        engines = self.expensive(species), self.cheap(species)
        return Search(*engines, correction, self.journal, self.adduct.check, self.max_calls)

    def _relaxed(self, search: Search, saddle: Array) -> Array:
        """The complex as the saddle leaves it, unless a flexible ligand has a clearly lower conformer."""
        adduct, seed = self.adduct, self.task.seed
        if self.rotamers and any(len(conformers(ligand)) > 1 for ligand in adduct.complex.ligands):
            own = Rotamers(search, adduct.complex, adduct.frame(0), seed).relax([saddle[:-2]]).found
            other = Rotamers(search, adduct.complex, adduct.frame(0), seed).relax([self._reactants.lowest()]).found
            if own and other and other[0].energy < own[0].energy - KCAL:
                return other[0].positions
        held = [*adduct.frame(0), *adduct.posed_as(saddle)]
        found = Rotamers(search, adduct.complex, held, seed).relax([saddle[:-2]]).found
        return found[0].positions if found else assemble(adduct.complex)

    @cached_property
    def _saddles(self) -> Rotamers:
        adduct, built = self.adduct, self.adduct.start(self.d_hh)
        rotamers = Rotamers(self.with_hydrogen, adduct.complex, adduct.held_at(self.d_hh), self.task.seed)
        if not self.rotamers:
            return rotamers.relax([built])
        return rotamers.relax([grafted(adduct, built, self.task.relatives), built]).explore()

    @cached_property
    def _reactants(self) -> Rotamers:
        rotamers = Rotamers(self.alone(), self.adduct.complex, self.adduct.frame(0), self.task.seed)
        return rotamers.relax([self._saddles.lowest()[:-2]]).explore()

    @cached_property
    def _start(self) -> Array:
        """The lowest rotamer with H2 held at the guess, the best reactant's two faces included."""
        faces = [self.adduct.over(self._reactants.lowest(), self.d_hh, face) for face in (1, -1) if self.rotamers]
        start = self._saddles.relax(faces).lowest()
        log.info("starting from an H-H distance of %.3f Å", self.adduct.d_hh(start)[0] / ANGSTROM)
        return start
