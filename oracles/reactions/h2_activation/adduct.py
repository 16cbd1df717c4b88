"""A square-planar complex with H2 above it: its coordinates, start structures and checks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from ase.data import covalent_radii

from oracles.errors import CalculationError
from oracles.molecules.assembly import assemble
from oracles.molecules.complex import Complex
from oracles.molecules.integrity import check_bonds, check_isomer
from oracles.molecules.species import Species
from oracles.optimize.internals import Bend, Distances, Restraint
from oracles.optimize.search import WrongPointError
from oracles.units import ANGSTROM, Array

TILT = np.radians(20)  # of each ligand that bends away: about half way from the reactant to the dihydride
CLEAVAGE = (0.772 * ANGSTROM, 1.45 * ANGSTROM)  # H-H distances between free H2 and a dihydride


@dataclass(frozen=True)
class Adduct:
    """The complex's atoms and then H2, which lies in the plane of the metal and the two `bent` sites."""

    complex: Complex
    bent: tuple[int, int]

    @classmethod
    def of(cls, complex_: Complex) -> list[Adduct]:
        """One for each distinct axis. That with the anions and end-on acceptors, the easier to search, is first."""
        ranks = [(ligand.charge < 0) + 1.5 * ligand.binds_end_on for ligand in complex_.ligands]
        pairs = {pair: ranks[pair[0]] + ranks[pair[1]] for pair in [(0, 2), (1, 3)]}
        distinct = {frozenset(complex_.ligands[site] for site in pair): pair for pair in pairs}
        return [cls(complex_, pair) for pair in sorted(distinct.values(), key=pairs.__getitem__, reverse=True)]

    @cached_property
    def species(self) -> Species:
        return Species((*self.complex.species.numbers, 1, 1), self.complex.charge, self.complex.multiplicity)

    @property
    def hydrogens(self) -> tuple[int, int]:
        return len(self.species.numbers) - 2, len(self.species.numbers) - 1

    @property
    def bonds(self) -> list[tuple[int, int]]:
        return [*self.complex.bonds, self.hydrogens, *((0, atom) for atom in self.hydrogens)]

    @property
    def d_hh(self) -> Distances:
        return Distances([(*self.hydrogens, 1.0)])

    @property
    def reaction(self) -> Distances:
        """Grows from separated H2 to the dihydride: H-H minus the mean metal-H distance."""
        return Distances([(*self.hydrogens, 1.0), *((0, atom, -0.5) for atom in self.hydrogens)])

    @property
    def twist(self) -> Distances:
        """Zero while H2 lies across the axis that stays straight."""
        (first, second), (one, other) = self.hydrogens, (self.complex.donors[1 - site] for site in self.bent)
        return Distances([(first, one, 0.25), (first, other, -0.25), (second, one, -0.25), (second, other, 0.25)])

    @property
    def guides(self) -> list[Restraint]:
        """Against turning on to the other axis, which is another isomer's way."""
        return [Restraint(self.twist, 0, 0.3), Restraint(self._straight, 0, 0.05)]

    def held_at(self, d_hh: float) -> list[Restraint]:
        """Restraints that hold H2 where a transition state with this H-H distance, in bohr, has it."""
        to_metal = [Restraint(Distances([(0, atom, 1.0)]), self._metal_distance(d_hh)) for atom in self.hydrogens]
        return [Restraint(self.d_hh, d_hh), *to_metal, Restraint(self.twist, 0), *self.frame(TILT)]

    def frame(self, tilt: float) -> list[Restraint]:
        """Soft restraints on the angles between ligands: until it is corrected, xTB folds them far too readily."""
        donors, directions = self.complex.donors, self._directions(tilt)
        return [
            Restraint(Bend((donors[i], donors[j])), float(np.linalg.norm(directions[i] + directions[j])), stiffness)
            for i, j in combinations(range(4), 2)
            for stiffness in [0.1 if j - i == 2 else 0.2]
        ]

    def posed_as(self, positions: Array) -> list[Restraint]:
        """Keeps the tilt and the turn of the ligands on the straight axis, which xTB would spoil."""
        donors, coordinates = self.complex.donors, []
        one, other = (donors[site] for site in self.bent)
        for site in set(range(4)) - set(self.bent):
            for atom in self.complex.arms(site):
                coordinates += [Distances([(0, atom, 1.0)]), Distances([(one, atom, 0.5), (other, atom, -0.5)])]
        return [Restraint(each, each(positions)[0], 0.1) for each in coordinates]

    def start(self, d_hh: float) -> Array:
        along = self._directions(0)[self.bent[0]] * d_hh / 2
        height = np.array([0, 0, np.sqrt(self._metal_distance(d_hh) ** 2 - d_hh**2 / 4)])
        return assemble(self.complex, self._directions(TILT), [(1, height + along), (1, height - along)])

    def over(self, reactant: Array, d_hh: float, face: int, height: float | None = None) -> Array:
        """H2 brought to one face (1 or -1) of a structure of the complex alone, by default as near as at a TS."""
        donors = reactant[self.complex.donors]
        along = donors[self.bent[0]] - donors[self.bent[1]]
        up = np.cross(donors[0] - donors[2], donors[1] - donors[3]) * face
        centre = reactant[0] + up / np.linalg.norm(up) * (height or self._metal_distance(d_hh))
        return np.vstack([reactant, centre + np.outer([0.5, -0.5], along / np.linalg.norm(along) * d_hh)])

    def check(self, positions: Array) -> None:
        """For the adduct, or for the complex alone."""
        try:
            check_bonds(self.complex, positions)
            check_isomer(self.complex, positions, self.bent if len(positions) > self.hydrogens[0] else None)
        except CalculationError as error:
            raise WrongPointError(str(error)) from None

    def check_cleaving(self, positions: Array) -> None:
        self.check(positions)
        d_hh = self.d_hh(positions)[0]
        twisted = abs(self.twist(positions)[0]) > 0.28 * d_hh  # about 45°
        if twisted and not (self.is_early(positions) and self._bends_as_asked(positions)):
            raise WrongPointError("H2 turned on to the other axis")
        if d_hh > CLEAVAGE[1]:
            raise WrongPointError("the search slid into the dihydride")
        if d_hh < CLEAVAGE[0] or d_hh - self.reaction(positions)[0] > 3.2 * ANGSTROM:
            raise WrongPointError("H2 drifted off the metal")

    def is_early(self, positions: Array) -> bool:
        """Whether H2 is still so far off that it turns and tilts almost freely, and only the ligands tell the axis."""
        return self.d_hh(positions)[0] - self.reaction(positions)[0] > self._metal_distance(0.8 * ANGSTROM)

    def held_near(self, saddle: Array) -> list[Restraint]:
        """Restraints that keep a structure as far along the reaction as this saddle is."""
        held = [Restraint(self.reaction, self.reaction(saddle)[0])]
        if self.is_early(saddle):  # or H2 would go on end first, at the same mean distance
            tilt = Distances([(0, self.hydrogens[0], 1.0), (0, self.hydrogens[1], -1.0)])
            held.append(Restraint(tilt, tilt(saddle)[0], 0.02))
        return held

    def is_dihydride(self, positions: Array) -> bool:
        """Of this channel."""
        return self.d_hh(positions)[0] > CLEAVAGE[1] and self._bends_as_asked(positions)

    def check_dihydride(self, positions: Array) -> None:
        self.check(positions)
        if self.d_hh(positions)[0] < CLEAVAGE[1]:
            raise WrongPointError("the dihydride closed to H2 again")

    def _bends_as_asked(self, positions: Array) -> bool:
        one, other = (self.complex.donors[site] for site in self.bent)
        return Bend((one, other))(positions)[0] > self._straight(positions)[0]

    @property
    def _straight(self) -> Bend:
        return Bend((self.complex.donors[1 - self.bent[0]], self.complex.donors[3 - self.bent[0]]))

    def _directions(self, tilt: float) -> Array:
        directions = self.complex.geometry.directions
        directions[list(self.bent)] = directions[list(self.bent)] * np.cos(tilt) - [0, 0, np.sin(tilt)]
        return directions

    def _metal_distance(self, d_hh: float) -> float:
        # Friederich et al.'s iridium transition states lie on this line; other metals differ by their radius.
        radius = covalent_radii[self.species.numbers[0]] - covalent_radii[77]
        return (2.98 + radius) * ANGSTROM - 1.24 * d_hh
