"""Natural atomic orbitals, after Reed, Weinstock and Weinhold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from oracles.engines.wavefunction import Wavefunction
from oracles.units import Array

CORE, VALENCE, RYDBERG = range(3)
NOBLE = np.array([2, 10, 18, 36, 54, 86, 118])


def is_metal(number: int) -> bool:
    """Of the d or f block."""
    return number > 20 and NOBLE[number > NOBLE][-1] + 2 < number < NOBLE[number <= NOBLE][0] - 5


def central_atom(numbers: Sequence[int]) -> int:
    """The heaviest metal or, with none, the heaviest atom."""
    return max(range(len(numbers)), key=lambda at: (is_metal(numbers[at]), numbers[at]))


def valence_shells(number: int) -> tuple[int, ...]:
    if is_metal(number):
        return (0, 2, 3) if 57 < number < 71 or 89 < number < 103 else (0, 2)
    return (0, 1) if number > 2 and number >= NOBLE[number <= NOBLE][0] - 5 else (0,)


def orthonormalised(vectors: Array, overlap: Array, weights: Array) -> Array:
    """The orthonormal set that is nearest, with the heavier vectors changed least."""
    values, turn = np.linalg.eigh(vectors.T @ overlap @ vectors)
    root = turn * np.sqrt(values.clip(1e-14))
    left, _, right = np.linalg.svd(root.T * weights, full_matrices=False)  # an SVD keeps tiny weights exact
    return vectors @ (root / values.clip(1e-14)) @ left @ right


@dataclass(frozen=True)
class NaturalAtoms:
    wavefunction: Wavefunction
    orbitals: Array  # each has the atom and angular momentum of the basis function of its index
    kinds: NDArray
    density: Array

    @classmethod
    def of(cls, own: Wavefunction) -> NaturalAtoms:
        overlap, weighted = own.overlap, own.overlap @ own.density @ own.overlap
        kinds, shells = np.full(len(overlap), RYDBERG), []
        for atom, number in enumerate(own.species.numbers):
            for l in np.unique(own.angular[own.atom_of == atom]):
                shell = np.flatnonzero((own.atom_of == atom) & (own.angular == l)).reshape(-1, 2 * l + 1)
                shells.append(shell)
                core = max(own.core[atom, l], 0) if l < 4 else 0
                kinds[shell[: core + (l in valence_shells(number))]], kinds[shell[:core]] = VALENCE, CORE

        def natural(orbitals: Array, among: NDArray) -> Array:
            """Diagonalises, in place, each atom's spherically averaged density. Returns the occupancies."""
            matrices, weights = [orbitals.T @ each @ orbitals for each in (weighted, overlap)], np.zeros(len(kinds))
            for shell in (kept for each in shells if len(kept := each[among[each[:, 0]]])):
                values, vectors = eigh(*(each[shell[:, None], shell].mean(2) for each in matrices))
                orbitals[:, shell] = np.einsum("fsm,st->ftm", orbitals[:, shell], vectors[:, ::-1])
                weights[shell] = values[::-1, None]
            return weights.clip(1e-4)

        orbitals, every = np.eye(len(kinds)), kinds >= CORE
        weights = natural(orbitals, every)
        for kind in np.unique(kinds):
            now, before = kinds == kind, orbitals[:, kinds < kind]
            orbitals[:, now] -= before @ (before.T @ overlap @ orbitals[:, now])
            weights = natural(orbitals, now) if kind == RYDBERG else weights
            orbitals[:, now] = orthonormalised(orbitals[:, now], overlap, weights[now])
        natural(orbitals, every)
        return cls(own, orbitals, kinds, orbitals.T @ weighted @ orbitals)

    @property
    def charges(self) -> Array:
        return self.wavefunction.nuclear - np.bincount(self.wavefunction.atom_of, self.density.diagonal())

    @property
    def configurations(self) -> Array:
        """(atoms, 3) electrons in s, p and d outside the core."""
        own, outer = self.wavefunction, self.density.diagonal() * (self.kinds != CORE)
        return np.transpose([np.bincount(own.atom_of, outer * (own.angular == l)) for l in range(3)])

    @cached_property
    def wiberg(self) -> Array:
        summing = np.eye(len(self.wavefunction.nuclear))[self.wavefunction.atom_of]
        orders = summing.T @ self.density**2 @ summing
        return orders - np.diag(orders.diagonal())
