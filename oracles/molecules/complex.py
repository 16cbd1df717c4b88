"""A metal with one ligand on each site of a geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
from ase.data import atomic_numbers
from rdkit import Chem

from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand
from oracles.molecules.species import Species


@dataclass(frozen=True)
class Complex:
    """Its atoms are numbered from 0: the metal first, then ligand by ligand.

    `ligands` has one entry for each site of the geometry. A chelate is thus listed at each of its sites, as
    `Ligand.bound_through` the donor that binds there.
    """

    metal: str
    oxidation_state: int
    geometry: Geometry
    ligands: tuple[Ligand, ...]
    multiplicity: int = 1
    chelates: tuple[tuple[int, ...], ...] = ()  # the sites that each chelate spans

    @cached_property
    def parts(self) -> list[tuple[Ligand, tuple[int, ...]]]:
        """Each molecule on the metal once, with its sites."""
        return [(self.ligands[sites[0]], sites) for sites in site_groups(len(self.ligands), self.chelates)]

    @property
    def names(self) -> tuple[str, ...]:
        """What a candidate's columns hold: the ligand on each site."""
        return tuple(ligand.name for ligand in self.ligands)

    @property
    def charge(self) -> int:
        """The metal's oxidation state, plus the formal charges of its ligands."""
        return self.oxidation_state + sum(ligand.charge for ligand, _ in self.parts)

    @cached_property
    def species(self) -> Species:
        """Its elements in order, charge and multiplicity."""
        numbers = (atomic_numbers[self.metal], *(n for ligand, _ in self.parts for n in ligand.numbers))
        return Species(numbers, self.charge, self.multiplicity)

    @property
    def numbers(self) -> Sequence[int]:
        """The atomic number of each atom."""
        return self.species.numbers

    @cached_property
    def atoms_of(self) -> list[range]:
        """The atoms of each site's ligand."""
        by_site: dict[int, range] = {}
        start = 1
        for ligand, sites in self.parts:
            atoms = range(start, start + len(ligand.numbers))
            by_site |= dict.fromkeys(sites, atoms)
            start = atoms.stop
        return [by_site[site] for site in sorted(by_site)]

    @cached_property
    def donors(self) -> list[int]:
        """The atom that binds the metal at each site."""
        by_site = {}
        for ligand, sites in self.parts:
            for site, atom in zip(sites, self._donors_by_site(ligand, sites), strict=True):
                by_site[site] = self.atoms_of[site][atom]
        return [by_site[site] for site in sorted(by_site)]

    @cached_property
    def bonds(self) -> list[tuple[int, int]]:
        """Pairs of atoms: the metal with each site's donor, and then the bonds within the ligands."""
        bonds = [(0, donor) for donor in self.donors]
        for ligand, sites in self.parts:
            atoms = self.atoms_of[sites[0]]
            bonds += [(atoms[i], atoms[j]) for i, j in ligand.bonds]
        return bonds

    def arms(self, site: int) -> list[int]:
        """The atoms of a site's ligand that are bonded to its donor."""
        donor = self.donors[site]
        return [j if i == donor else i for i, j in self.bonds if donor in (i, j) and 0 not in (i, j)]

    def canonical(self) -> Complex:
        """The same complex, turned so that nothing computed from it depends on how its sites were listed."""
        turned = (tuple(self.ligands[site] for site in order) for order in self.geometry.keeping(self.chelates))
        return replace(self, ligands=min(turned, key=lambda ligands: [ligand.smiles for ligand in ligands]))

    @cached_property
    def key(self) -> str:
        """The same for every way of writing it, among complexes of one metal, geometry and spin."""
        return " ".join(ligand.smiles for ligand in self.canonical().ligands)

    def __str__(self) -> str:
        return self.metal + "".join(f"({ligand.name})" for ligand, _ in self.parts)

    def _donors_by_site(self, ligand: Ligand, sites: tuple[int, ...]) -> Sequence[int]:
        """The ligand's donor for each of its sites, numbered within the ligand.

        Each is of the kind that its site holds. Where that leaves a choice, donors that are near in the chain take
        sites that are near in space.
        """
        if len(sites) == 1:
            return [ligand.donor]
        held = [self.ligands[site] for site in sites]
        bonds_between = Chem.GetDistanceMatrix(ligand.molecule)
        cosines = self.geometry.directions[list(sites)] @ self.geometry.directions[list(sites)].T
        fitting = [donors for donors in permutations(ligand.donors) if list(map(ligand.bound_through, donors)) == held]
        return min(fitting, key=lambda donors: (bonds_between[np.ix_(donors, donors)] * cosines).sum())


def site_groups(count: int, chelates: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The sites of each ligand molecule, among `count` sites, in the order of their first."""
    spanned = {site for sites in chelates for site in sites}
    return sorted([*chelates, *((site,) for site in range(count) if site not in spanned)])
