"""A metal with one ligand on each site of a geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, permutations

import numpy as np
from ase.data import atomic_numbers
from rdkit import Chem

from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand
from oracles.molecules.species import Species


@dataclass(frozen=True)
class Complex:
    """Its atoms are numbered metal first, then ligand by ligand."""

    metal: str
    oxidation_state: int
    geometry: Geometry
    ligands: tuple[Ligand, ...]
    multiplicity: int = 1
    chelates: tuple[tuple[int, ...], ...] = ()  # sites that one ligand spans; each holds that ligand's `tooth`

    @cached_property
    def parts(self) -> list[tuple[Ligand, tuple[int, ...]]]:
        """Each molecule on the metal once, with its sites."""
        return [(self.ligands[sites[0]], sites) for sites in site_groups(len(self.ligands), self.chelates)]

    @property
    def charge(self) -> int:
        return self.oxidation_state + sum(ligand.charge for ligand, _ in self.parts)

    @cached_property
    def species(self) -> Species:
        numbers = (atomic_numbers[self.metal], *(n for ligand, _ in self.parts for n in ligand.numbers))
        return Species(numbers, self.charge, self.multiplicity)

    @cached_property
    def atoms_of(self) -> list[range]:
        """The atoms of each site's ligand."""
        starts = accumulate((len(ligand.numbers) for ligand, _ in self.parts), initial=1)
        own = {
            site: range(at, at + len(it.numbers))
            for at, (it, sites) in zip(starts, self.parts, strict=False)
            for site in sites
        }
        return [own[site] for site in sorted(own)]

    @cached_property
    def donors(self) -> list[int]:
        own = {}
        for ligand, sites in self.parts:
            for site, atom in zip(sites, self._bite(ligand, sites), strict=True):
                own[site] = self.atoms_of[site][atom]
        return [own[site] for site in sorted(own)]

    @cached_property
    def bonds(self) -> list[tuple[int, int]]:
        inner = [(self.atoms_of[sites[0]], ligand) for ligand, sites in self.parts]
        return [(0, donor) for donor in self.donors] + [
            (atoms[i], atoms[j]) for atoms, ligand in inner for i, j in ligand.bonds
        ]

    def arms(self, site: int) -> list[int]:
        """The atoms of a site's ligand that are bonded to its donor."""
        return [sum(bond) - self.donors[site] for bond in self.bonds if self.donors[site] in bond and 0 not in bond]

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

    def _bite(self, ligand: Ligand, sites: tuple[int, ...]) -> Sequence[int]:
        """Its donor for each of its sites: the tooth that the site holds, and neighbours in the chain side by side."""
        if len(sites) == 1:
            return [ligand.donor]
        teeth, steps = [self.ligands[site] for site in sites], Chem.GetDistanceMatrix(ligand.molecule)
        cosines = self.geometry.directions[list(sites)] @ self.geometry.directions[list(sites)].T
        fitting = [each for each in permutations(ligand.donors) if [*map(ligand.bound_through, each)] == teeth]
        return min(fitting, key=lambda each: (steps[np.ix_(each, each)] * cosines).sum())


def site_groups(count: int, chelates: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    spanned = {site for each in chelates for site in each}
    return sorted([*chelates, *((site,) for site in range(count) if site not in spanned)])
