"""The fitted Coulomb matrix from screened three-centre integrals, kept in memory while they fit."""

from collections.abc import Iterator

import numpy as np
import scipy.linalg
from pyscf import gto, lib

from oracles.engines.tuned.arena import Arena
from oracles.units import Array

NEGLIGIBLE_OVERLAP = 1e-8


class Coulomb:
    def __init__(self, molecule: gto.Mole, auxiliary: gto.Mole, arena: Arena) -> None:
        self._size, self._fit_size = molecule.nao, auxiliary.nao
        self._metric = scipy.linalg.cho_factor(auxiliary.intor("int2c2e", hermi=1))
        self._both = both = molecule + auxiliary
        self._offsets = offsets = both.ao_loc
        self._fit_shells = (molecule.nbas, both.nbas)
        self._optimiser = gto.moleintor.make_cintopt(both._atm, both._bas[: molecule.nbas], both._env, "int3c2e_sph")
        # A block is one shell times a run of earlier shells that overlap it.
        self._blocks = list(_overlapping_runs(molecule))
        pairs = [
            np.mgrid[offsets[first] : offsets[stop], offsets[shell] : offsets[shell + 1]].reshape(2, -1)
            for shell, first, stop in self._blocks
        ]
        self._bounds = np.cumsum([0] + [pair.shape[1] for pair in pairs])
        self._columns, self._rows = np.hstack(pairs)
        shell_of = np.repeat(np.arange(both.nbas), np.diff(offsets))
        self._multiplicity = np.where(shell_of[self._rows] == shell_of[self._columns], 1.0, 2.0)
        self._kept = []
        for block, pair in zip(self._blocks, pairs, strict=True):
            room = arena.take((self._fit_size, pair.shape[1]), np.float64)
            self._kept.append(None if room is None else self._compute(block, room))

    def __call__(self, density: Array) -> tuple[float, Array, Array]:
        """Coulomb energy, Coulomb matrix and the fit coefficients of a density."""
        packed = density[self._rows, self._columns] * self._multiplicity
        projection = sum(integrals @ packed[pairs] for pairs, integrals in self._integrals())
        fit = scipy.linalg.cho_solve(self._metric, projection, check_finite=False)
        values = np.concatenate([fit @ integrals for _, integrals in self._integrals()])
        matrix = np.zeros((self._size, self._size))
        matrix[self._rows, self._columns] = matrix[self._columns, self._rows] = values
        return 0.5 * float(fit @ projection), matrix, fit

    def _integrals(self) -> Iterator[tuple[slice, Array]]:
        for index, (block, kept) in enumerate(zip(self._blocks, self._kept, strict=True)):
            yield slice(*self._bounds[index : index + 2]), self._compute(block) if kept is None else kept

    def _compute(self, block: tuple[int, int, int], out: Array | None = None) -> Array:
        """(fit functions, pairs)"""
        shell, first, stop = block
        both, shells = self._both, (shell, shell + 1, first, stop, *self._fit_shells)
        integrals = gto.moleintor.getints3c(
            "int3c2e_sph", both._atm, both._bas, both._env, shells, 1, "s1", self._offsets, self._optimiser, out
        )
        return integrals.T.reshape(self._fit_size, -1)


def _overlapping_runs(molecule: gto.Mole) -> Iterator[tuple[int, int, int]]:
    # The overlap of each shell's most diffuse primitive, taken as s-type so that symmetry cannot hide it.
    exponents = np.array([molecule.bas_exp(shell).min() for shell in range(molecule.nbas)])
    centres = molecule.atom_coords()[molecule._bas[:, gto.ATOM_OF]]
    reduced = np.outer(exponents, exponents) / lib.direct_sum("i+j->ij", exponents, exponents)
    squared = ((centres[:, None] - centres) ** 2).sum(-1)
    overlapping = np.exp(-reduced * squared) > NEGLIGIBLE_OVERLAP
    for shell in range(molecule.nbas):
        edges = np.flatnonzero(np.diff(overlapping[shell, : shell + 1], prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2):
            yield shell, int(first), int(stop)
