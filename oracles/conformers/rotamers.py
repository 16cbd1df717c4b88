"""Low rotamers on the cheap surface, by turning or reshaping one ligand at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.assembly import alike, conformers, fitted
from oracles.molecules.complex import Complex
from oracles.optimize.internals import Restraint
from oracles.optimize.optimiser import Optimiser
from oracles.optimize.search import Search
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

RESHAPES = 6


def turned(complex_: Complex, positions: Array, site: int, angle: float) -> Array:
    """With one ligand turned rigidly about its bond to the metal."""
    atoms, axis = complex_.atoms_of[site], positions[complex_.donors[site]] - positions[0]
    turn, positions = Rotation.from_rotvec(axis * angle / np.linalg.norm(axis)), positions.copy()
    positions[atoms] = turn.apply(positions[atoms] - positions[0]) + positions[0]
    return positions


class Rotamers:
    """The distinct minima found so far, lowest first."""

    def __init__(self, search: Search, complex_: Complex, held: Sequence[Restraint], seed: int) -> None:
        self._search, self._complex, self._held = search, complex_, held
        self._random = np.random.default_rng(seed)
        self._tried: list[Array] = []
        self.found: list[Optimiser] = []

    def relax(self, starts: Iterable[Array]) -> Rotamers:
        for start in starts:
            if any(alike(start, each) for each in [*self._tried, *(optimiser.positions for optimiser in self.found)]):
                continue
            self._tried.append(start)
            # A symmetric start would never leave its mirror plane.
            optimiser = self._search.optimiser(start + self._random.normal(0, 0.01, start.shape), *self._held)
            try:
                optimiser.optimise(tolerance=1e-4)
                if self.found and optimiser.energy > self.found[0].energy + 2.5 * KCAL:
                    continue
                optimiser.optimise(tolerance=4e-6)
                self._search.check(optimiser.positions)
            except CalculationError as error:
                log.info("on the cheap surface %s", error)
                continue
            ranked = sorted([*self.found, optimiser], key=lambda each: each.energy)
            twins = [each for each in ranked if alike(each.positions, optimiser.positions)]
            self.found = [each for each in ranked if each not in twins[1:]]
        return self

    def explore(self) -> Rotamers:
        for site in range(len(self._complex.ligands)):
            self.relax(self._changes(site, self.lowest()))
        log.info(
            "rotamers, kcal/mol: %s", np.round([(each.energy - self.found[0].energy) / KCAL for each in self.found], 2)
        )
        return self

    def lowest(self) -> Array:
        """If the cheap surface holds none together, the first start: DFT will decide."""
        return self.found[0].positions if self.found else self._tried[0]

    def _changes(self, site: int, positions: Array) -> Iterator[Array]:
        ligand = self._complex.ligands[site]
        for angle in [np.pi] * ligand.has_two_faces + [np.pi / 2] * (not ligand.is_linear):
            yield turned(self._complex, positions, site, angle)
        shapes = conformers(ligand)
        for shape in shapes[:RESHAPES] if len(shapes) > 1 else []:
            yield fitted(self._complex, self._search.delta_model.internals.numbers, self.lowest(), site, shape[None])
