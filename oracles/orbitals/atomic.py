"""Natural atomic orbitals (NAOs), and the natural population analysis.

After Reed, Weinstock and Weinhold, J. Chem. Phys. 83, 735 (1985), doi:10.1063/1.449486. The core, valence and Rydberg
sets are orthogonalised in that order, each to those before it and then within itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from oracles.engines.wavefunction import Wavefunction
from oracles.units import Array

CORE, VALENCE, RYDBERG = range(3)
NOBLE_GASES = np.array([2, 10, 18, 36, 54, 86, 118])
LEAST_WEIGHT = 1e-4  # electrons; emptier orbitals count alike in the orthogonalisation, or noise would shape them


def is_metal(number: int) -> bool:
    """Whether an element is of the d or f block."""
    return number > 20 and NOBLE_GASES[number > NOBLE_GASES][-1] + 2 < number < _p_block_start(number)


def _p_block_start(number: int) -> int:
    """The atomic number of the group 13 element in this element's period."""
    return NOBLE_GASES[number <= NOBLE_GASES][0] - 5


def central_atom(numbers: Sequence[int]) -> int:
    """The index of the heaviest metal or, with none, of the heaviest atom."""
    return max(range(len(numbers)), key=lambda atom: (is_metal(numbers[atom]), numbers[atom]))


def valence_shells(number: int) -> tuple[int, ...]:
    """The angular momenta of an element's valence shells. A metal's p shell is not among them."""
    if is_metal(number):
        return (0, 2, 3) if 57 < number < 71 or 89 < number < 103 else (0, 2)
    return (0, 1) if number > 2 and number >= _p_block_start(number) else (0,)


def orthonormalised(vectors: Array, overlap: Array, weights: Array) -> Array:
    """The orthonormal set nearest to `vectors` (functions, vectors), with the heavier ones changed least.

    This is Reed et al.'s occupancy-weighted symmetric orthogonalisation, C W (W S W)^(-1/2), where C holds the vectors,
    S is their overlap and W the diagonal matrix of `weights`. `overlap` is that of the functions.
    """
    values, eigenvectors = np.linalg.eigh(vectors.T @ overlap @ vectors)
    values = values.clip(1e-14)
    root = eigenvectors * np.sqrt(values)  # S = root root^T
    left, _, right = np.linalg.svd(root.T * weights, full_matrices=False)  # an SVD keeps tiny weights exact
    return vectors @ (root / values) @ left @ right


@dataclass(frozen=True)
class NaturalAtoms:
    """A wavefunction's NAOs. Each has the atom and the angular momentum of the basis function of its index."""

    wavefunction: Wavefunction
    orbitals: Array  # (functions, NAOs)
    kinds: NDArray  # (NAOs,) CORE, VALENCE or RYDBERG
    density: Array  # (NAOs, NAOs), whose diagonal holds their occupancies

    @classmethod
    def of(cls, wavefunction: Wavefunction) -> NaturalAtoms:
        """Finds them, from the density of both spins together."""
        overlap = wavefunction.overlap
        density_operator = overlap @ wavefunction.density @ overlap
        blocks, kinds = _symmetry_blocks(wavefunction)
        everything = np.full(len(kinds), True)

        def diagonalised(orbitals: Array, among: NDArray) -> tuple[Array, Array]:
            return _diagonalised(orbitals, [block[among[block[:, 0]]] for block in blocks], density_operator, overlap)

        orbitals, weights = diagonalised(np.eye(len(kinds)), everything)  # the pre-NAOs, which overlap between atoms
        for kind in np.unique(kinds):
            current = kinds == kind
            earlier = orbitals[:, kinds < kind]
            orbitals[:, current] -= earlier @ (earlier.T @ overlap @ orbitals[:, current])
            if kind == RYDBERG:  # that projection has changed these beyond their old occupancies
                orbitals, weights = diagonalised(orbitals, current)
            orbitals[:, current] = orthonormalised(orbitals[:, current], overlap, weights[current])
        orbitals, _ = diagonalised(orbitals, everything)
        return cls(wavefunction, orbitals, kinds, orbitals.T @ density_operator @ orbitals)

    @property
    def charges(self) -> Array:
        """(atoms,) natural charges: each nuclear charge, less the occupancies of that atom's NAOs."""
        return self.wavefunction.nuclear - np.bincount(self.wavefunction.atom_of, self.density.diagonal())

    @property
    def configurations(self) -> Array:
        """(atoms, 3) electrons in s, p and d outside the core."""
        atom_of, angular = self.wavefunction.atom_of, self.wavefunction.angular
        outside_core = self.density.diagonal() * (self.kinds != CORE)
        return np.transpose([np.bincount(atom_of, outside_core * (angular == l)) for l in range(3)])

    @cached_property
    def wiberg(self) -> Array:
        """(atoms, atoms) bond indices: the sum of D_ij^2 over the NAOs i of one atom and j of another.

        D is `density`. Wiberg, Tetrahedron 24, 1083 (1968), doi:10.1016/0040-4020(68)88057-3.
        """
        by_atom = np.eye(len(self.wavefunction.nuclear))[self.wavefunction.atom_of]
        orders = by_atom.T @ self.density**2 @ by_atom
        return orders - np.diag(orders.diagonal())


def _symmetry_blocks(wavefunction: Wavefunction) -> tuple[list[NDArray], NDArray]:
    """The (shells, 2l + 1) functions of each atom and angular momentum l, and the kind of each function's NAO."""
    blocks = []
    kinds = np.full(len(wavefunction.overlap), RYDBERG)
    for atom, number in enumerate(wavefunction.species.numbers):
        on_atom = wavefunction.atom_of == atom
        for l in np.unique(wavefunction.angular[on_atom]):
            block = np.flatnonzero(on_atom & (wavefunction.angular == l)).reshape(-1, 2 * l + 1)
            blocks.append(block)
            core_shells = max(wavefunction.core[atom, l], 0) if l < 4 else 0
            kinds[block[:core_shells]] = CORE
            if l in valence_shells(number):
                kinds[block[core_shells : core_shells + 1]] = VALENCE
    return blocks, kinds


def _diagonalised(
    orbitals: Array, blocks: Sequence[NDArray], density_operator: Array, overlap: Array
) -> tuple[Array, Array]:
    """The orbitals, mixed within each block so that its density is diagonal, and their occupancies, the fullest first.

    The density is averaged over the 2l + 1 components, so that turning the molecule changes nothing.
    """
    density = orbitals.T @ density_operator @ orbitals
    metric = orbitals.T @ overlap @ orbitals
    mixed = orbitals.copy()
    occupancies = np.zeros(orbitals.shape[1])
    for block in blocks:
        if not len(block):
            continue
        values, vectors = eigh(density[block[:, None], block].mean(2), metric[block[:, None], block].mean(2))
        mixed[:, block] = np.einsum("fsm,st->ftm", orbitals[:, block], vectors[:, ::-1])
        occupancies[block] = values[::-1, None]
    return mixed, occupancies.clip(LEAST_WEIGHT)
