"""The extended xyz files that a job leaves."""

from pathlib import Path
from typing import Any, TextIO

import ase.io
import numpy as np

from oracles.errors import DamagedFileError
from oracles.files import written_whole
from oracles.molecules.complex import Complex
from oracles.molecules.molecule import Molecule
from oracles.molecules.species import Species
from oracles.units import ANGSTROM, Array


def as_atoms(molecule: Molecule, species: Species, positions: Array, **info: Any) -> ase.Atoms:
    """ASE's atoms, in Å, from positions (atoms, 3) in bohr. `species` may have atoms past those of `molecule`.

    `info` goes to the comment line, but for `natural_charges`, which become a column. A complex also gets its ligands'
    SMILES there, and the column `site`, which counts from 1 and is 0 for the metal and for further atoms.
    """
    info |= {"charge": species.charge, "multiplicity": species.multiplicity}
    atoms = ase.Atoms(numbers=species.numbers, positions=positions / ANGSTROM, info=info)
    if isinstance(molecule, Complex):
        atoms.info["ligands"] = " ".join(ligand.smiles for ligand in molecule.ligands)
        atoms.set_array("site", np.zeros(len(atoms), int))
        for site, members in enumerate(molecule.atoms_of, 1):
            atoms.arrays["site"][members] = site
    if "natural_charges" in info:
        atoms.set_array("natural_charge", atoms.info.pop("natural_charges"))
    return atoms


def write_structure(path: Path, molecule: Molecule, species: Species, positions: Array, **info: Any) -> None:
    """Writes `as_atoms` of the arguments, whole or not at all."""
    with written_whole(path) as draft:
        write_atoms(draft, as_atoms(molecule, species, positions, **info))


def write_atoms(file: Path | TextIO, atoms: ase.Atoms) -> None:
    """As extended xyz, which ASE reads back the same."""
    # ASE's reader takes a backslash, as in a SMILES, for an escape, and its writer does not double one.
    escaped = atoms.copy()
    escaped.calc = atoms.calc
    escaped.info |= {key: text.replace("\\", "\\\\") for key, text in atoms.info.items() if isinstance(text, str)}
    ase.io.write(file, escaped, format="extxyz")


def read_structure(path: Path) -> ase.Atoms:
    """Its atoms, in Å. Raises `DamagedFileError` unless the file is as `write_structure` left it."""
    try:
        if not path.read_bytes().endswith(b"\n"):
            raise ValueError("it is cut short")
        return next(ase.io.iread(path, index=0, format="extxyz", do_not_split_by_at_sign=True))
    except (OSError, ValueError, LookupError, RuntimeError, StopIteration) as error:
        raise DamagedFileError(f"{path} cannot be read: {error}") from None
