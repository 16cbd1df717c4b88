"""The extended xyz files that a job leaves."""

from pathlib import Path
from typing import Any

import ase.io
import numpy as np

from oracles.molecules.complex import Complex
from oracles.molecules.species import Species
from oracles.units import ANGSTROM, Array


def as_atoms(complex_: Complex, species: Species, positions: Array, **info: Any) -> ase.Atoms:
    info |= {"charge": species.charge, "multiplicity": species.multiplicity}
    atoms = ase.Atoms(numbers=species.numbers, positions=positions / ANGSTROM, info=info)
    if isinstance(complex_, Complex):
        atoms.info["ligands"] = " ".join(ligand.smiles for ligand in complex_.ligands)
        atoms.set_array("site", np.zeros(len(atoms), int))
        for site, own in enumerate(complex_.atoms_of, 1):
            atoms.arrays["site"][own] = site
    if "natural_charges" in info:
        atoms.set_array("natural_charge", atoms.info.pop("natural_charges"))
    return atoms


def write_structure(path: Path, complex_: Complex, species: Species, positions: Array, **info: Any) -> None:
    ase.io.write(path, as_atoms(complex_, species, positions, **info))


def read_structure(path: Path) -> ase.Atoms:
    return ase.io.read(path, index=0, do_not_split_by_at_sign=True)  # type: ignore[return-value]
