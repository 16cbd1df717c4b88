"""Bonds and molecules, from distances alone. Positions are (atoms, 3) in bohr."""

from collections.abc import Sequence

import numpy as np
from ase.data import covalent_radii
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from oracles.units import ANGSTROM, Array

# Times the sum of two covalent radii, which are those of Cordero et al., Dalton Trans. 2832 (2008),
# doi:10.1039/b801115j. A larger one finds stretched bonds, but takes close contacts for bonds too.
BOND_TOLERANCE = 1.25


def adjacency(numbers: Sequence[int] | NDArray, positions: Array) -> NDArray:
    """(atoms, atoms) whether each two are bonded."""
    radii = covalent_radii[list(numbers)] * ANGSTROM
    return (cdist(positions, positions) < BOND_TOLERANCE * (radii[:, None] + radii)) & ~np.eye(len(radii), dtype=bool)


def bonded(numbers: Sequence[int] | NDArray, positions: Array) -> NDArray:
    """(bonds, 2) atoms, the lower first."""
    return np.argwhere(np.triu(adjacency(numbers, positions)))


def moieties(numbers: Sequence[int], positions: Array) -> NDArray:
    """(atoms,) the molecule that each is in, counted from 0."""
    return connected_components(adjacency(numbers, positions), directed=False)[1]
