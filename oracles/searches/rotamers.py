"""Low rotamers on the cheap surface, by turning or reshaping one ligand at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.assembly import conformers, fitted
from oracles.molecules.complex import Complex
from oracles.searches.internals import Restraint
from oracles.searches.search import Search, WrongPointError
from oracles.searches.walker import Walker
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

TURNS = np.radians([180, 90, 270])
RESHAPES = 6
ALIKE = 0.004  # per bohr, in the sorted inverse distances


def alike(one: Array, other: Array) -> bool:
    """Whether two structures are one rotamer, up to mirroring and renumbering."""
    return bool(abs(np.sort(1 / pdist(one)) - np.sort(1 / pdist(other))).max() < ALIKE)


class Rotamers:
    """The distinct minima found so far, lowest first."""

    def __init__(self, search: Search, complex_: Complex, held: Sequence[Restraint], seed: int) -> None:
        self._search, self._complex, self._held = search, complex_, held
        self._random = np.random.default_rng(seed)
        self._tried: list[Array] = []
        self._fault = ""
        self.found: list[Walker] = []

    def relax(self, starts: Iterable[Array]) -> "Rotamers":
        for start in starts:
            if any(alike(start, each) for each in [*self._tried, *(walker.positions for walker in self.found)]):
                continue
            self._tried.append(start)
            # A symmetric start would never leave its mirror plane.
            walker = self._search.walker(start + self._random.normal(0, 0.01, start.shape), *self._held)
            try:
                walker.walk(tolerance=3e-5)
                if self.found and walker.energy > self.found[0].energy + 2 * KCAL:
                    continue
                walker.walk(tolerance=4e-6)
                self._search.check(walker.positions)
            except CalculationError as error:
                self._fault = str(error)
                continue
            ranked = sorted([*self.found, walker], key=lambda each: each.energy)
            twins = [each for each in ranked if alike(each.positions, walker.positions)]
            self.found = [each for each in ranked if each not in twins[1:]]
        return self

    def explore(self) -> "Rotamers":
        for site in range(len(self._complex.ligands)):
            self.relax(self._changes(site, self.lowest()))
        log.info("rotamers, kcal/mol: %s", [round((each.energy - self.found[0].energy) / KCAL, 2) for each in self.found])
        return self

    def lowest(self) -> Array:
        if not self.found:
            raise WrongPointError(f"on the cheap surface {self._fault}")
        return self.found[0].positions

    def _changes(self, site: int, positions: Array) -> Iterator[Array]:
        ligand, atoms = self._complex.ligands[site], self._complex.atoms_of[site]
        axis = positions[self._complex.donors[site]] - positions[0]
        for angle in TURNS:
            turned = positions.copy()
            turn = Rotation.from_rotvec(axis * angle / np.linalg.norm(axis))
            turned[atoms] = turn.apply(positions[atoms] - positions[0]) + positions[0]
            if abs(turned - positions).max() > 1.0:
                yield turned
        shapes = conformers(ligand)
        for shape in shapes[:RESHAPES] if len(shapes) > 1 else []:
            yield fitted(self._complex, self._search.correction.internals.numbers, self.lowest(), site, shape[None])
