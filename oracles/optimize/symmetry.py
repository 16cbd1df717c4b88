"""The rotational symmetry of a structure that an optimiser left only nearly symmetric.

PySCF's point groups need coordinates that are exact to 1e-5 bohr.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from oracles.molecules.bonding import adjacency
from oracles.units import ANGSTROM, Array

# Soft angles and torsions converge loosely, but bonds do not: unequal ones are a real distortion.
ATOM_TOLERANCE, BOND_TOLERANCE = 0.25 * ANGSTROM, 0.03 * ANGSTROM
OFF_AXIS = 0.1  # bohr, for any atom of a linear molecule

type Permutation = tuple[int, ...]


def straightened(positions: Array) -> Array | None:
    """A linear molecule with its atoms exactly on its axis, or None for any other."""
    centre = positions.mean(0)
    axis = np.linalg.svd(positions - centre, full_matrices=False)[2][0]
    on_axis = centre + np.outer((positions - centre) @ axis, axis)
    return on_axis if np.linalg.norm(positions - on_axis, axis=1).max() < OFF_AXIS else None


def symmetry_number(numbers: Sequence[int], positions: Array) -> int:
    """How many proper rotations, the identity included, only exchange like atoms. Positions are in bohr."""
    centred = positions - positions.mean(0)
    alike = np.equal.outer(numbers, numbers)
    distances = cdist(centred, centred)
    bonded = adjacency(numbers, positions)
    found = {tuple(range(len(numbers)))}
    for rotation in _trial_rotations(centred, alike):
        images = np.where(alike, cdist(rotation.apply(centred), centred), np.inf).argmin(1)
        if len(set(images)) < len(images):
            continue
        if abs(distances[np.ix_(images, images)] - distances)[bonded].max(initial=0) > BOND_TOLERANCE:
            continue
        if np.linalg.norm(_best_rotation(centred, centred[images]) - centred[images], axis=1).max() < ATOM_TOLERANCE:
            found.add(tuple(images.tolist()))
    return len(_group_of(found))


def _trial_rotations(centred: Array, alike: NDArray[np.bool_]) -> Iterator[Rotation]:
    """Those that take two far-out atoms to any two like them."""
    radii = np.linalg.norm(centred, axis=1)
    first = radii.argmax()
    if straightened(centred) is not None:
        yield Rotation.align_vectors(-centred[first], centred[first])[0]
        return
    second = np.linalg.norm(np.cross(centred, centred[first]), axis=1).argmax()
    may_exchange = alike & (abs(radii[:, None] - radii) < ATOM_TOLERANCE)
    apart = np.linalg.norm(centred[first] - centred[second])
    for one, other in product(np.flatnonzero(may_exchange[first]), np.flatnonzero(may_exchange[second])):
        if one != other and abs(np.linalg.norm(centred[one] - centred[other]) - apart) < 2 * ATOM_TOLERANCE:
            yield Rotation.align_vectors(centred[[one, other]], centred[[first, second]], weights=[np.inf, 1])[0]


def _best_rotation(points: Array, targets: Array) -> Array:
    """The points, turned to fit the targets. SciPy's routine would warn of a linear molecule.

    Kabsch, Acta Cryst. A32, 922 (1976), doi:10.1107/S0567739476001873.
    """
    left, _, right = np.linalg.svd(points.T @ targets)
    left[:, -1] *= np.linalg.det(left @ right)
    return points @ left @ right


def _group_of(permutations: set[Permutation]) -> set[Permutation]:
    """With their products, since a tolerance may pass two rotations and just miss the one that they make."""
    group, newest = set(permutations), permutations
    while newest:
        newest = {tuple(one[atom] for atom in other) for one, other in product(newest, permutations)} - group
        group |= newest
    return group
