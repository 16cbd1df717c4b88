"""A rough Hessian from the bonds alone, which a walk starts from and improves."""

import numpy as np
from numpy.typing import NDArray

from oracles.optimize.internals import Internals, weighted
from oracles.units import Array

# In Hartree. Fitted to the xTB Hessians of four complexes, whose modes it gets right to a factor of about 1.7.
STRETCH, CONTACT = 1.6, 0.25
BEND, BEND_AT_METAL, STRAIGHT = 0.14, 0.07, 0.03
TWIST, FLAT_TWIST, TWIST_AT_METAL = 0.002, 0.05, 0.005
FLOOR = 1e-4  # per bohr^2


def model_hessian(internals: Internals, positions: Array) -> Array:
    values, jacobian = internals(positions)
    closeness, cosines = np.split(values, [len(internals.pairs)])
    bonded = np.zeros((len(positions),) * 2, bool)
    bonded[tuple(np.transpose(internals.bonds))] = True
    bonded |= bonded.T
    of_pairs = np.where(bonded[tuple(internals.pairs.T)], STRETCH * closeness, CONTACT) * closeness
    of_angles = np.where(internals.angles[:, 1] == 0, BEND_AT_METAL, BEND)
    felt = (jacobian.T @ weighted(jacobian, np.r_[of_pairs, of_angles])).toarray()
    straight = [_sideways(angle, positions) for angle in internals.angles[cosines < -0.9]]
    unfelt = np.vstack([_twists(bonded, positions), *straight])
    return felt + unfelt.T @ unfelt + FLOOR * np.eye(positions.size)


def _twists(bonded: Array, positions: Array) -> Array:
    """Weighted slopes of the dihedral angles. Distances cannot feel a flat ring fold."""
    near = [*map(np.flatnonzero, bonded)]
    chains = [
        (i, j, k, l)
        for j, k in np.argwhere(np.triu(bonded))
        for i in near[j]
        for l in near[k]
        if len({i, j, k, l}) == 4
    ]
    atoms = np.array(chains, int).reshape(-1, 4)
    first, axis, last = np.diff(positions[atoms], axis=1).transpose(1, 0, 2)
    squared = [np.vecdot(each, each)[:, None] for each in (first, axis, last)]
    before, after = np.cross(first, axis), np.cross(axis, last)
    # Times the squared sines of both bond angles, so that a straight chain has no dihedral rather than a singular one.
    fade = 1 / (squared[0] * squared[2] * squared[1] ** 1.5)
    start, end = -before * np.vecdot(after, after)[:, None] * fade, after * np.vecdot(before, before)[:, None] * fade
    shared = (np.vecdot(last, axis)[:, None] * end - np.vecdot(first, axis)[:, None] * start) / squared[1]
    slopes = np.zeros((len(atoms), *positions.shape))
    slopes[np.arange(len(atoms)), atoms.T] = start, shared - start, -shared - end, end
    flat = (bonded.sum(1)[atoms[:, 1:3]] <= 3).all(1)
    stiffness = np.where(atoms[:, 1] == 0, TWIST_AT_METAL, np.where(flat, FLAT_TWIST, TWIST))
    return slopes.reshape(len(atoms), positions.size) * np.sqrt(stiffness)[:, None]


def _sideways(angle: NDArray, positions: Array) -> Array:
    """The two bends of a nearly straight angle, whose cosine has no slope."""
    one, apex, other = positions[angle]
    along, levers = (one - other) / np.linalg.norm(one - other), np.zeros(len(positions))
    levers[angle[::2]] = 1 / np.linalg.norm([one - apex, other - apex], axis=1)
    levers[angle[1]] = -levers.sum()
    return np.sqrt(STRAIGHT) * np.kron(levers, np.eye(3) - np.outer(along, along))
