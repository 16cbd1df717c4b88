"""Internal coordinates, which do not change when a structure is moved or turned, and restraints on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from ase.data import covalent_radii
from scipy.sparse import csr_array

from oracles.units import ANGSTROM, Array

type Bond = tuple[int, int]


class Internals:
    """Redundant internal coordinates: the closeness of every two atoms, and then the cosine of every bond angle.

    The closeness of atoms i and j is (R_i + R_j) / r_ij, their covalent radii over their distance: about 1 for a bond,
    and falling to 0 with distance. `pairs` is (pairs, 2), and `angles` is (angles, 3) with the apex in the middle.
    """

    def __init__(self, numbers: Sequence[int], bonds: Sequence[Bond]) -> None:
        self.numbers = numbers
        self.bonds = bonds
        self.pairs = np.transpose(np.triu_indices(len(numbers), 1))
        neighbours = [[i + j - atom for i, j in bonds if atom in (i, j)] for atom in range(len(numbers))]
        angles = [(i, apex, j) for apex, near in enumerate(neighbours) for i, j in combinations(near, 2)]
        self.angles = np.array(angles, int).reshape(-1, 3)
        self._covalent_lengths = covalent_radii[np.array(numbers)[self.pairs]].sum(1) * ANGSTROM
        # The Jacobian's sparsity never changes: a pair's row has 6 entries and an angle's 9.
        columns = 3 * np.concatenate([self.pairs, self.angles], None)[:, None] + np.arange(3)
        starts = np.cumsum([0, *[6] * len(self.pairs), *[9] * len(self.angles)])
        # Sorted here, or SciPy might sort in place what all the Jacobians share.
        self._order = np.lexsort([columns.ravel(), np.arange(len(self)).repeat(np.diff(starts))])
        self._layout = columns.ravel()[self._order].astype(np.int32), starts.astype(np.int32)

    def __len__(self) -> int:
        return len(self.pairs) + len(self.angles)

    def __call__(self, positions: Array) -> tuple[Array, csr_array]:
        """The values (internals,), and their Jacobian (internals, 3 * atoms) in 1/bohr: Wilson's B matrix."""
        apart = positions[self.pairs[:, 0]] - positions[self.pairs[:, 1]]
        squared = np.vecdot(apart, apart)
        closeness = self._covalent_lengths / np.sqrt(squared)
        slope = apart * (closeness / squared)[:, None]

        arms = positions[self.angles.T[::2]] - positions[self.angles[:, 1]]
        lengths = np.linalg.norm(arms, axis=2, keepdims=True)
        arms /= lengths
        cosines = np.vecdot(*arms)
        one, other = (arms[::-1] - cosines[:, None] * arms) / lengths
        entries = np.concatenate([np.hstack([-slope, slope]), np.hstack([one, -one - other, other])], None)
        jacobian = csr_array((entries[self._order], *self._layout), (len(self), positions.size))
        return np.concatenate([closeness, cosines]), jacobian


def weighted(jacobian: csr_array, weights: Array) -> csr_array:
    """The Jacobian with each row times its weight."""
    entries = jacobian.data * weights.repeat(np.diff(jacobian.indptr))
    return csr_array((entries, jacobian.indices, jacobian.indptr), jacobian.shape)


@dataclass(frozen=True)
class Distances:
    """A weighted sum of distances, such as a reaction coordinate."""

    terms: Sequence[tuple[int, int, float]]  # atom, atom, weight

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """The value in bohr, and its gradient (atoms, 3)."""
        value = 0.0
        gradient = np.zeros_like(positions)
        for i, j, weight in self.terms:
            apart = positions[i] - positions[j]
            length = float(np.linalg.norm(apart))
            value += weight * length
            gradient[i] += weight * apart / length
            gradient[j] -= weight * apart / length
        return value, gradient


@dataclass(frozen=True)
class Bend:
    """2 cos(angle / 2) between two atoms, seen from atom 0: near a straight line, the bend in radians."""

    ends: tuple[int, int]

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """The value, and its gradient (atoms, 3) in 1/bohr."""
        arms = positions[list(self.ends)] - positions[0]
        lengths = np.linalg.norm(arms, axis=1, keepdims=True)
        total = (arms / lengths).sum(0)
        value = float(np.linalg.norm(total)) + 1e-12
        gradient = np.zeros_like(positions)
        gradient[list(self.ends)] = (total - arms * (arms @ total)[:, None] / lengths**2) / lengths / value
        gradient[0] = -gradient.sum(0)
        return value, gradient


@dataclass(frozen=True)
class Restraint:
    """A spring on a coordinate q, with the energy `force_constant` / 2 * (q - `target`)², in Hartree."""

    coordinate: Distances | Bend
    target: float
    force_constant: float = 1.0


def internal_basis(positions: Array, *also_fixed: Array) -> Array:
    """Orthonormal columns, (3 * atoms, motions), that span all but translation, rotation and the motions given."""
    centred = positions - positions.mean(0)
    rigid = [np.tile(axis, len(positions)) for axis in np.eye(3)]
    rigid += [np.cross(axis, centred).ravel() for axis in np.eye(3)]
    _, singular_values, rows = np.linalg.svd([*rigid, *(motion.ravel() for motion in also_fixed)])
    rank = (singular_values > 1e-6).sum()
    return rows[rank:].T
