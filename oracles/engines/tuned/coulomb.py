"""The fitted Coulomb matrix from screened three-centre integrals, kept in memory while they fit.

The density is fitted in the Coulomb metric: Vahtras, Almlöf and Feyereisen, Chem. Phys. Lett. 213, 514 (1993),
doi:10.1016/0009-2614(93)89151-7. With basis functions m and n, auxiliary functions P and Q, and density matrix D,

    g_P = sum_mn (P|mn) D_mn,    sum_Q (P|Q) c_Q = g_P,    J_mn = sum_P (mn|P) c_P,    E_J = c . g / 2
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.linalg
from pyscf import gto

from oracles.engines.tuned.arena import Arena
from oracles.units import Array

NEGLIGIBLE_OVERLAP = 1e-8  # pairs of shells below it are dropped; a larger one trades accuracy for time and memory


class _Block(NamedTuple):
    """One shell, times the run of shells from `first` up to `stop` that overlap it."""

    shell: int
    first: int
    stop: int


class Coulomb:
    """The Coulomb term at one geometry. Blocks of integrals that the arena cannot hold are recomputed on each use."""

    def __init__(self, molecule: gto.Mole, auxiliary: gto.Mole, arena: Arena) -> None:
        self._size = molecule.nao
        self._fit_size = auxiliary.nao
        self._metric = scipy.linalg.cho_factor(auxiliary.intor("int2c2e", hermi=1))
        self._both = both = molecule + auxiliary
        self._offsets = offsets = both.ao_loc
        self._fit_shells = (molecule.nbas, both.nbas)
        self._optimiser = gto.moleintor.make_cintopt(both._atm, both._bas[: molecule.nbas], both._env, "int3c2e_sph")
        self._blocks = list(_overlapping_runs(molecule))
        # For each block, the (2, pairs) indices of its pairs of functions.
        pairs_of = [
            np.mgrid[offsets[first] : offsets[stop], offsets[shell] : offsets[shell + 1]].reshape(2, -1)
            for shell, first, stop in self._blocks
        ]
        self._bounds = np.cumsum([0] + [pairs.shape[1] for pairs in pairs_of])
        self._columns, self._rows = np.hstack(pairs_of)
        shell_of = np.repeat(np.arange(both.nbas), np.diff(offsets))
        # A pair from two shells stands for its transpose too.
        self._pair_weights = np.where(shell_of[self._rows] == shell_of[self._columns], 1.0, 2.0)
        self._stored = []
        for block, pairs in zip(self._blocks, pairs_of, strict=True):
            room = arena.take((self._fit_size, pairs.shape[1]), np.float64)
            self._stored.append(None if room is None else self._compute(block, room))

    def __call__(self, density: Array) -> tuple[float, Array, Array]:
        """E_J in Hartree, J (functions, functions) and c (auxiliary functions,), for the total density matrix."""
        packed = density[self._rows, self._columns] * self._pair_weights
        projection = sum(integrals @ packed[pairs] for pairs, integrals in self._integrals())
        fit = scipy.linalg.cho_solve(self._metric, projection, check_finite=False)
        values = np.concatenate([fit @ integrals for _, integrals in self._integrals()])
        matrix = np.zeros((self._size, self._size))
        matrix[self._rows, self._columns] = matrix[self._columns, self._rows] = values
        return 0.5 * float(fit @ projection), matrix, fit

    def _integrals(self) -> Iterator[tuple[slice, Array]]:
        """Each block's place among all pairs, and its integrals."""
        for index, (block, stored) in enumerate(zip(self._blocks, self._stored, strict=True)):
            yield slice(*self._bounds[index : index + 2]), self._compute(block) if stored is None else stored

    def _compute(self, block: _Block, out: Array | None = None) -> Array:
        """(P|mn) as (auxiliary functions, pairs), in `out` if that is given."""
        both = self._both
        shells = (block.shell, block.shell + 1, block.first, block.stop, *self._fit_shells)
        integrals = gto.moleintor.getints3c(
            "int3c2e_sph", both._atm, both._bas, both._env, shells, 1, "s1", self._offsets, self._optimiser, out
        )
        return integrals.T.reshape(self._fit_size, -1)


def _overlapping_runs(molecule: gto.Mole) -> Iterator[_Block]:
    """The lower triangle's pairs of shells for which exp(-ab R^2 / (a + b)) is not negligible.

    a and b are the shells' lowest exponents. Taking both shells as s-type keeps symmetry from hiding an overlap.
    """
    exponents = np.array([molecule.bas_exp(shell).min() for shell in range(molecule.nbas)])
    centres = molecule.atom_coords()[molecule._bas[:, gto.ATOM_OF]]
    reduced_exponents = np.outer(exponents, exponents) / np.add.outer(exponents, exponents)
    squared_distances = ((centres[:, None] - centres) ** 2).sum(-1)
    overlapping = np.exp(-reduced_exponents * squared_distances) > NEGLIGIBLE_OVERLAP
    for shell in range(molecule.nbas):
        edges = np.flatnonzero(np.diff(overlapping[shell, : shell + 1], prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2):
            yield _Block(shell, int(first), int(stop))
