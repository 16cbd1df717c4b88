"""A model Hessian from the bonds alone, which an optimiser starts from and improves."""

import numpy as np
from numpy.typing import NDArray

from oracles.optimize.internals import Internals, weighted
from oracles.units import Array

# Force constants in Hartree, since their coordinates have no unit. They are fitted to the xTB Hessians of four
# complexes, whose modes they get right to a factor of about 1.7.
STRETCH = 1.6  # times the closeness squared, for a bond
CONTACT = 0.25  # times the closeness, for any other pair
BEND, BEND_AT_METAL, LINEAR_BEND = 0.14, 0.07, 0.03
TORSION, PLANAR_TORSION, TORSION_AT_METAL = 0.002, 0.05, 0.005
FLOOR = 1e-4  # Hartree/bohr^2, so that no direction is free
LINEAR = -0.9  # the cosine below which an angle gets linear bends


def model_hessian(internals: Internals, positions: Array) -> Array:
    """H = Σ k ∇q ∇qᵀ + FLOOR I, of shape (3 * atoms, 3 * atoms), in Hartree/bohr^2.

    q runs over closenesses, cosines of bond angles, dihedrals and linear bends, and k are the force constants above.
    The form is that of Lindh, Bernhardsson, Karlström and Malmqvist, Chem. Phys. Lett. 241, 423 (1995),
    doi:10.1016/0009-2614(95)00646-L; the coordinates and constants are our own.
    """
    values, jacobian = internals(positions)
    closeness, cosines = np.split(values, [len(internals.pairs)])
    bonded = np.zeros((len(positions), len(positions)), bool)
    bonded[tuple(np.transpose(internals.bonds))] = True
    bonded |= bonded.T
    of_pairs = np.where(bonded[tuple(internals.pairs.T)], STRETCH * closeness, CONTACT) * closeness
    of_angles = np.where(internals.angles[:, 1] == 0, BEND_AT_METAL, BEND)
    from_internals = (jacobian.T @ weighted(jacobian, np.r_[of_pairs, of_angles])).toarray()
    linear_bends = [_linear_bends(angle, positions) for angle in internals.angles[cosines < LINEAR]]
    other_rows = np.vstack([_torsions(bonded, positions), *linear_bends])
    return from_internals + other_rows.T @ other_rows + FLOOR * np.eye(positions.size)


def _torsions(bonded: NDArray[np.bool_], positions: Array) -> Array:
    """√k ∇q of each dihedral angle, (dihedrals, 3 * atoms). Distances cannot feel a flat ring fold."""
    neighbours = [np.flatnonzero(row) for row in bonded]
    chains = [
        (i, j, k, l)
        for j, k in np.argwhere(np.triu(bonded))
        for i in neighbours[j]
        for l in neighbours[k]
        if len({i, j, k, l}) == 4
    ]
    atoms = np.array(chains, int).reshape(-1, 4)
    first, axis, last = np.diff(positions[atoms], axis=1).transpose(1, 0, 2)
    first_normal, last_normal = np.cross(first, axis), np.cross(axis, last)
    # Times the squared sines of both bond angles, so that a straight chain has no dihedral rather than a singular one.
    damping = 1 / (_dot(first, first) * _dot(last, last) * _dot(axis, axis) ** 1.5)
    on_first = -first_normal * _dot(last_normal, last_normal) * damping
    on_last = last_normal * _dot(first_normal, first_normal) * damping
    shared = (_dot(last, axis) * on_last - _dot(first, axis) * on_first) / _dot(axis, axis)
    slopes = np.zeros((len(atoms), *positions.shape))
    slopes[np.arange(len(atoms)), atoms.T] = on_first, shared - on_first, -shared - on_last, on_last
    is_planar = (bonded.sum(1)[atoms[:, 1:3]] <= 3).all(1)
    force_constants = np.where(atoms[:, 1] == 0, TORSION_AT_METAL, np.where(is_planar, PLANAR_TORSION, TORSION))
    return slopes.reshape(len(atoms), positions.size) * np.sqrt(force_constants)[:, None]


def _linear_bends(angle: NDArray[np.int_], positions: Array) -> Array:
    """√k ∇q of the bends of a nearly straight angle, whose cosine has no slope: (3, 3 * atoms), of rank 2."""
    one, apex, other = positions[angle]
    along = (one - other) / np.linalg.norm(one - other)
    levers = np.zeros(len(positions))
    levers[angle[::2]] = 1 / np.linalg.norm([one - apex, other - apex], axis=1)
    levers[angle[1]] = -levers.sum()
    return np.sqrt(LINEAR_BEND) * np.kron(levers, np.eye(3) - np.outer(along, along))


def _dot(one: Array, other: Array) -> Array:
    """Row by row, as a column."""
    return np.vecdot(one, other)[:, None]
