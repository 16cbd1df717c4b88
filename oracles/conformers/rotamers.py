"""Low rotamers on the model surface, by turning or reshaping one ligand at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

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

MAX_CONFORMERS = 6  # of a ligand that are tried; each costs one relaxation on xTB
WINDOW = 2.5 * KCAL  # above the lowest, within which a roughly relaxed rotamer is finished; a wider one is slower
ROUGH_TOLERANCE, TOLERANCE = 1e-4, 4e-6  # Hartree


def turned(complex_: Complex, positions: Array, site: int, angle: float) -> Array:
    """New positions (atoms, 3), with one ligand turned rigidly by `angle` radians about its bond to the metal."""
    atoms = complex_.atoms_of[site]
    axis = positions[complex_.donors[site]] - positions[0]
    rotation = Rotation.from_rotvec(axis * angle / np.linalg.norm(axis))
    moved = positions.copy()
    moved[atoms] = rotation.apply(positions[atoms] - positions[0]) + positions[0]
    return moved


class Rotamers:
    """The distinct minima of a search's model surface, under these restraints. `found` has them, lowest first."""

    def __init__(self, search: Search, complex_: Complex, restraints: Sequence[Restraint], seed: int) -> None:
        self._search = search
        self._complex = complex_
        self._restraints = restraints
        self._random = np.random.default_rng(seed)
        self._tried: list[Array] = []
        self.found: list[Optimiser] = []

    def relax(self, starts: Iterable[Array]) -> Self:
        """Adds the minima that these structures lead to. Each is (atoms, 3), in bohr."""
        for start in starts:
            seen = [*self._tried, *(rotamer.positions for rotamer in self.found)]
            if any(alike(start, positions) for positions in seen):
                continue
            self._tried.append(start)
            # A symmetric start would never leave its mirror plane.
            optimiser = self._search.optimiser(start + self._random.normal(0, 0.01, start.shape), *self._restraints)
            try:
                optimiser.optimise(ROUGH_TOLERANCE)
                if self.found and optimiser.energy > self.found[0].energy + WINDOW:
                    continue
                optimiser.optimise(TOLERANCE)
                self._search.check(optimiser.positions)
            except CalculationError as error:
                log.info("on the model surface %s", error)
                continue
            self._add(optimiser)
        return self

    def explore(self) -> Self:
        """Changes each ligand in turn, from the lowest rotamer so far."""
        for site in range(len(self._complex.ligands)):
            self.relax(self._changes(site, self.lowest()))
        above_lowest = [(rotamer.energy - self.found[0].energy) / KCAL for rotamer in self.found]
        log.info("rotamers, kcal/mol: %s", np.round(above_lowest, 2))
        return self

    def lowest(self) -> Array:
        """Its positions. If the model surface holds none together, those of the first start: DFT will decide."""
        return self.found[0].positions if self.found else self._tried[0]

    def _add(self, new: Optimiser) -> None:
        """Of those that are alike, the lowest is kept."""
        ranked = sorted([*self.found, new], key=lambda rotamer: rotamer.energy)
        duplicates = [rotamer for rotamer in ranked if alike(rotamer.positions, new.positions)][1:]
        self.found = [rotamer for rotamer in ranked if rotamer not in duplicates]

    def _changes(self, site: int, positions: Array) -> Iterator[Array]:
        """The ligand's turns, and then its other conformers, each fitted into the lowest rotamer by then."""
        ligand = self._complex.ligands[site]
        if ligand.has_two_faces:
            yield turned(self._complex, positions, site, np.pi)
        if not ligand.is_linear:
            yield turned(self._complex, positions, site, np.pi / 2)
        shapes = conformers(ligand)
        if len(shapes) > 1:
            numbers = self._search.delta_model.internals.numbers
            for shape in shapes[:MAX_CONFORMERS]:
                yield fitted(self._complex, numbers, self.lowest(), site, shape[None])
