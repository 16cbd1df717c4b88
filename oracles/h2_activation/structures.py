"""The extended xyz files that a job leaves, and start structures made from other jobs' ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ase.io
import numpy as np

from oracles.engines import Species
from oracles.h2_activation.adduct import Adduct
from oracles.molecules.complex import Complex
from oracles.units import ANGSTROM, Array


def write_structure(path: Path, complex_: Complex, species: Species, positions: Array, **info: Any) -> None:
    info |= {"charge": species.charge, "multiplicity": species.multiplicity}
    info |= {"ligands": " ".join(ligand.smiles for ligand in complex_.ligands)}
    atoms = ase.Atoms(numbers=species.numbers, positions=positions / ANGSTROM, info=info)
    atoms.set_array("site", np.zeros(len(atoms), int))
    for site, own in enumerate(complex_.atoms_of, 1):
        atoms.arrays["site"][own] = site
    if "natural_charges" in info:
        atoms.set_array("natural_charge", atoms.info.pop("natural_charges"))
    ase.io.write(path, atoms)


def read_structure(path: Path) -> ase.Atoms:
    return ase.io.read(path, index=0, do_not_split_by_at_sign=True)  # type: ignore[return-value]


def grafted(adduct: Adduct, positions: Array, relatives: Sequence[Path]) -> Array:
    """With each ligand that a finished transition state also has posed as it is there."""
    positions, complex_ = positions.copy(), adduct.complex
    known = [read_structure(path) for folder in relatives if (path := folder / "ts.xyz").exists()]
    for site, ligand in enumerate(complex_.ligands):
        matches = [
            (atoms, there)
            for atoms in known
            for there in np.roll(range(4), -site)
            if atoms.info["ligands"].split()[there] == ligand.smiles
        ]
        for atoms, there in matches[:1]:
            own, theirs = np.flatnonzero(atoms.arrays["site"] == there + 1), atoms.positions * ANGSTROM
            local = (theirs[own] - theirs[0]) @ _frame(theirs, own[ligand.donor]).T
            positions[complex_.atoms_of[site]] = local @ _frame(positions, complex_.donors[site]) + positions[0]
    return positions


def _frame(positions: Array, donor: int) -> Array:
    """Unit rows: along the bond, across it and H2, and towards H2."""
    bond = positions[donor] - positions[0]
    across = np.cross(bond, positions[-2:].mean(0) - positions[0])
    axes = np.array([bond, across, np.cross(bond, across)])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
