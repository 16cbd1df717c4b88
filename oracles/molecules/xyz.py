"""The extended xyz files that a job leaves."""

from pathlib import Path
from typing import Any, TextIO

import ase.io
import numpy as np

from oracles.errors import DamagedFileError
from oracles.files import written_whole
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
    with written_whole(path) as draft:
        write_atoms(draft, as_atoms(complex_, species, positions, **info))


def write_atoms(file: Path | TextIO, atoms: ase.Atoms) -> None:
    """ASE's reader takes a backslash, as in a SMILES, for an escape, and its writer does not double one."""
    escaped = atoms.copy()
    escaped.calc = atoms.calc
    escaped.info |= {key: text.replace("\\", "\\\\") for key, text in atoms.info.items() if isinstance(text, str)}
    ase.io.write(file, escaped, format="extxyz")


def read_structure(path: Path) -> ase.Atoms:
    """Raises `DamagedFileError` unless the file is as `write_structure` left it."""
    try:
        if not path.read_bytes().endswith(b"\n"):
            raise ValueError("it is cut short")
        return ase.io.read(path, index=0, format="extxyz", do_not_split_by_at_sign=True)  # type: ignore[return-value]
    except (OSError, ValueError, LookupError, RuntimeError, StopIteration) as error:
        raise DamagedFileError(f"{path} cannot be read: {error}") from None
