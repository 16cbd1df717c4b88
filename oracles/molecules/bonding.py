"""Bonds and molecules, from distances alone."""

from collections.abc import Sequence

import numpy as np
from ase.data import covalent_radii
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from oracles.units import ANGSTROM, Array

REACH = 1.25  # times the sum of two covalent radii


def adjacency(numbers: Sequence[int] | NDArray, positions: Array) -> NDArray:
    radii = covalent_radii[list(numbers)] * ANGSTROM
    return (cdist(positions, positions) < REACH * (radii[:, None] + radii)) & ~np.eye(len(radii), dtype=bool)


def bonded(numbers: Sequence[int] | NDArray, positions: Array) -> NDArray:
    """(bonds, 2) atoms, the lower first."""
    return np.argwhere(np.triu(adjacency(numbers, positions)))


def moieties(numbers: Sequence[int], positions: Array) -> NDArray:
    """Which molecule each atom is in."""
    return connected_components(adjacency(numbers, positions), directed=False)[1]
