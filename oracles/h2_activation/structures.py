"""Start structures made from other jobs' ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oracles.h2_activation.adduct import Adduct
from oracles.molecules.xyz import read_structure
from oracles.units import ANGSTROM, Array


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
