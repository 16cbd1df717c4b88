"""A metal with one ligand on each site of a geometry."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from ase.data import atomic_numbers

from oracles.engines import Species
from oracles.errors import SetupError
from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand


@dataclass(frozen=True)
class Complex:
    """Its atoms are numbered metal first, then ligand by ligand."""

    metal: str
    oxidation_state: int
    geometry: Geometry
    ligands: tuple[Ligand, ...]
    multiplicity: int = 1

    @property
    def charge(self) -> int:
        return self.oxidation_state + sum(ligand.charge for ligand in self.ligands)

    @cached_property
    def species(self) -> Species:
        numbers = (atomic_numbers[self.metal], *(n for ligand in self.ligands for n in ligand.numbers))
        return Species(numbers, self.charge, self.multiplicity)

    @cached_property
    def atoms_of(self) -> list[range]:
        """Each ligand's atoms."""
        starts = accumulate((len(ligand.numbers) for ligand in self.ligands), initial=1)
        return [range(at, at + len(each.numbers)) for at, each in zip(starts, self.ligands, strict=False)]

    @cached_property
    def donors(self) -> list[int]:
        return [atoms[ligand.donor] for atoms, ligand in zip(self.atoms_of, self.ligands, strict=True)]

    @cached_property
    def bonds(self) -> list[tuple[int, int]]:
        inner = zip(self.atoms_of, self.ligands, strict=True)
        return [(0, donor) for donor in self.donors] + [
            (atoms[i], atoms[j]) for atoms, ligand in inner for i, j in ligand.bonds
        ]

    def canonical(self) -> "Complex":
        """The same complex, turned so that nothing computed from it depends on how its sites were listed."""
        turned = (tuple(self.ligands[site] for site in order) for order in self.geometry.rotations)
        ligands = min(turned, key=lambda ligands: [ligand.smiles for ligand in ligands])
        return Complex(self.metal, self.oxidation_state, self.geometry, ligands, self.multiplicity)

    @cached_property
    def key(self) -> str:
        """The same for every way of writing it, among complexes of one metal, geometry and spin."""
        return " ".join(ligand.smiles for ligand in self.canonical().ligands)

    def check_spin(self) -> None:
        electrons = sum(self.species.numbers) - self.charge
        if (electrons + self.multiplicity) % 2 == 0:
            raise SetupError(
                f"{self} has {electrons} electrons, which cannot have spin multiplicity {self.multiplicity}; "
                "check oxidation_state, multiplicity and the charges in the ligands' SMILES"
            )

    def __str__(self) -> str:
        return self.metal + "".join(f"({ligand.name})" for ligand in self.ligands)
