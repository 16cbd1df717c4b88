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
from oracles.molecules.ligand import Ligand
from oracles.molecules.species import Species
from oracles.optimize.internals import Bend, Bond, Distances, Restraint
from oracles.optimize.stationary import WrongPointError
from oracles.units import ANGSTROM, Array

TILT = np.radians(20)  # of each ligand that bends away: about half way from the reactant to the dihydride
FREE_D_HH, DIHYDRIDE_D_HH = 0.772 * ANGSTROM, 1.45 * ANGSTROM  # a transition state's H-H distance lies between these
EARLY_D_HH = 0.8 * ANGSTROM  # H2 that is further off than at a transition state with this distance turns freely
DETACHED = 3.2 * ANGSTROM  # the mean metal-H distance past which H2 has left
MOST_TWIST = 0.28  # of the H-H distance: about 45°, half way to the other axis
IRIDIUM = 77


@dataclass(frozen=True)
class Adduct:
    """The complex's atoms and then H2, which lies in the plane of the metal and the two `bent` sites.

    Lengths are in bohr and angles in radians. The restraints' force constants, in atomic units, are stiff enough to
    overrule xTB where it is wrong, and soft enough for the ligands to make room.
    """

    complex: Complex
    bent: tuple[int, int]

    @classmethod
    def of(cls, complex_: Complex) -> list[Adduct]:
        """One for each distinct axis. That with the anions and end-on acceptors, the easier to search, is first."""
        ranks = [_readiness_to_bend(ligand) for ligand in complex_.ligands]
        distinct = {frozenset(complex_.ligands[site] for site in axis): axis for axis in [(0, 2), (1, 3)]}
        axes = sorted(distinct.values(), key=lambda axis: ranks[axis[0]] + ranks[axis[1]], reverse=True)
        return [cls(complex_, axis) for axis in axes]

    @cached_property
    def species(self) -> Species:
        """With H2."""
        return Species((*self.complex.species.numbers, 1, 1), self.complex.charge, self.complex.multiplicity)

    @property
    def hydrogens(self) -> tuple[int, int]:
        """The indices of the atoms of H2."""
        return len(self.species.numbers) - 2, len(self.species.numbers) - 1

    @property
    def bonds(self) -> list[Bond]:
        """The complex's, and those that break and form."""
        return [*self.complex.bonds, self.hydrogens, *((0, atom) for atom in self.hydrogens)]

    @property
    def d_hh(self) -> Distances:
        """The H-H distance."""
        return Distances([(*self.hydrogens, 1.0)])

    @property
    def reaction(self) -> Distances:
        """The reaction coordinate: H-H minus the mean metal-H distance. It grows from free H2 to the dihydride."""
        return Distances([(*self.hydrogens, 1.0), *((0, atom, -0.5) for atom in self.hydrogens)])

    @property
    def twist(self) -> Distances:
        """Zero while H2 lies across the axis that stays straight."""
        first, second = self.hydrogens
        one, other = (self.complex.donors[1 - site] for site in self.bent)
        return Distances([(first, one, 0.25), (first, other, -0.25), (second, one, -0.25), (second, other, 0.25)])

    @property
    def guides(self) -> list[Restraint]:
        """Against turning on to the other axis, which is another isomer's way."""
        return [Restraint(self.twist, 0, force_constant=0.3), Restraint(self._straight, 0, force_constant=0.05)]

    def held_at(self, d_hh: float) -> list[Restraint]:
        """Restraints that hold H2 where a transition state with this H-H distance, in bohr, has it."""
        to_metal = [Restraint(Distances([(0, atom, 1.0)]), self._metal_distance(d_hh)) for atom in self.hydrogens]
        return [Restraint(self.d_hh, d_hh), *to_metal, Restraint(self.twist, 0), *self.frame(TILT)]

    def frame(self, tilt: float) -> list[Restraint]:
        """Soft restraints on the angles between ligands, with the bent pair `tilt` below the plane.

        Until the Δ-model has some points, xTB folds these angles far too readily.
        """
        donors = self.complex.donors
        directions = self._directions(tilt)
        restraints = []
        for i, j in combinations(range(4), 2):
            target = float(np.linalg.norm(directions[i] + directions[j]))
            is_trans = j - i == 2
            restraints.append(Restraint(Bend((donors[i], donors[j])), target, force_constant=0.1 if is_trans else 0.2))
        return restraints

    def posed_as(self, positions: Array) -> list[Restraint]:
        """Keeps the tilt and the turn of the ligands on the straight axis, which xTB would spoil."""
        one, other = (self.complex.donors[site] for site in self.bent)
        coordinates = []
        for site in set(range(4)) - set(self.bent):
            for atom in self.complex.arms(site):
                coordinates += [Distances([(0, atom, 1.0)]), Distances([(one, atom, 0.5), (other, atom, -0.5)])]
        return [Restraint(coordinate, coordinate(positions)[0], force_constant=0.1) for coordinate in coordinates]

    def start(self, d_hh: float) -> Array:
        """A guess of the transition state with this H-H distance, built from the ligands: (atoms, 3)."""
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
        """Raises `WrongPointError` if the adduct, or the complex alone, has other bonds or is another isomer."""
        try:
            check_bonds(self.complex, positions)
            check_isomer(self.complex, positions, self.bent if len(positions) > self.hydrogens[0] else None)
        except CalculationError as error:
            raise WrongPointError(str(error)) from None

    def check_cleaving(self, positions: Array) -> None:
        """The same, and also if H2 is no longer on its way over this channel's barrier."""
        self.check(positions)
        d_hh = self.d_hh(positions)[0]
        twisted = abs(self.twist(positions)[0]) > MOST_TWIST * d_hh
        if twisted and not (self.is_early(positions) and self._bends_as_asked(positions)):
            raise WrongPointError("H2 turned on to the other axis")
        if d_hh > DIHYDRIDE_D_HH:
            raise WrongPointError("the search slid into the dihydride")
        if d_hh < FREE_D_HH or self._mean_metal_distance(positions) > DETACHED:
            raise WrongPointError("H2 drifted off the metal")

    def is_early(self, positions: Array) -> bool:
        """Whether H2 is still so far off that it turns and tilts almost freely, and only the ligands tell the axis."""
        return self._mean_metal_distance(positions) > self._metal_distance(EARLY_D_HH)

    def held_near(self, saddle: Array) -> list[Restraint]:
        """Restraints that keep a structure as far along the reaction as this saddle is."""
        restraints = [Restraint(self.reaction, self.reaction(saddle)[0])]
        if self.is_early(saddle):  # or H2 would go on end first, at the same mean distance
            tilt = Distances([(0, self.hydrogens[0], 1.0), (0, self.hydrogens[1], -1.0)])
            restraints.append(Restraint(tilt, tilt(saddle)[0], force_constant=0.02))
        return restraints

    def is_dihydride(self, positions: Array) -> bool:
        """Whether it is this channel's product."""
        return self.d_hh(positions)[0] > DIHYDRIDE_D_HH and self._bends_as_asked(positions)

    def check_dihydride(self, positions: Array) -> None:
        """As `check`, and also if the H-H bond has formed again."""
        self.check(positions)
        if self.d_hh(positions)[0] < DIHYDRIDE_D_HH:
            raise WrongPointError("the dihydride closed to H2 again")

    def _mean_metal_distance(self, positions: Array) -> float:
        return self.d_hh(positions)[0] - self.reaction(positions)[0]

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
        """Metal-H at a transition state: our line through those of Friederich et al., shifted by the metal's radius."""
        larger_than_iridium = covalent_radii[self.species.numbers[0]] - covalent_radii[IRIDIUM]
        return (2.98 + larger_than_iridium) * ANGSTROM - 1.24 * d_hh


def _readiness_to_bend(ligand: Ligand) -> float:
    """A rank, by which an end-on acceptor such as CO comes before an anion, and that before any other ligand."""
    rank = 1.5 if ligand.binds_end_on else 0.0
    return rank + 1 if ligand.charge < 0 else rank
