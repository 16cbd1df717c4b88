"""GGA quadrature on compact blocks of points, each with only the functions that matter there, in float32."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from pyscf import dft, gto
from scipy.spatial.distance import cdist

from oracles.engines.tuned.arena import Arena
from oracles.engines.tuned.electrostatics import per_atom
from oracles.units import Array

BLOCK = 448  # points; a multiple of the 56 that PySCF evaluates at a time
NEGLIGIBLE = 1e-5  # a function's value times the root of the point's weight
SECOND = ((4, 5, 6), (5, 7, 8), (6, 8, 9))  # where PySCF puts xx, xy, xz; yx, ...


@dataclass(frozen=True)
class Block:
    points: slice
    shells: NDArray
    functions: NDArray
    values: NDArray | None  # (value and three derivatives, functions, points)


class ExchangeCorrelation:
    def __init__(self, molecule: gto.Mole, functional: str, grid: dft.Grids, arena: Arena) -> None:
        self._molecule, self._functional = molecule, functional
        groups = _compact_groups(grid.coords, np.arange(len(grid.weights)))
        order = np.concatenate(groups)
        self._points, self._weights = grid.coords[order], grid.weights[order]
        self._part = molecule.copy(deep=False)
        self._scratch = np.empty(10 * molecule.nao * BLOCK)
        self._blocks: list[Block] = []
        reach, start = _Reach(molecule), 0
        shell_of = np.repeat(np.arange(molecule.nbas), np.diff(molecule.ao_loc))
        for group in groups:
            points, start = slice(start, start + len(group)), start + len(group)
            matters = reach.largest(self._points[points], self._weights[points]) > NEGLIGIBLE
            matters[0] |= not matters.any()
            shells, functions = np.flatnonzero(matters), np.flatnonzero(matters[shell_of])
            values = arena.take((4, len(functions), len(group)), np.float32)
            if values is not None:
                values[:] = self._evaluate(points, shells, 1)
            self._blocks.append(Block(points, shells, functions, values))
        self._potential = np.zeros((1, 4, len(order)), np.float32)

    def __call__(self, densities: Array) -> tuple[float, Array]:
        """Energy and potential matrices. The first axis holds the two spins, or only their sum if they are alike."""
        rho = np.empty((len(densities), 4, len(self._weights)))
        for block in self._blocks:
            values = self._values(block)
            for spin, density in enumerate(densities):
                contracted = _gather(density, block.functions) @ values[0]
                rho[spin, :, block.points] = np.einsum("xfp,fp->xp", values, contracted)
        rho[:, 1:] *= 2
        energies, potential = dft.numint.NumInt().eval_xc_eff(
            self._functional, rho[0] if len(rho) == 1 else rho, deriv=1, xctype="GGA"
        )[:2]
        self._potential = (potential.reshape(rho.shape) * self._weights).astype(np.float32)
        halves = self._potential * np.array([[0.5], [1], [1], [1]], np.float32)
        matrices = np.zeros(densities.shape)
        for block in self._blocks:
            values = self._values(block)
            for matrix, half in zip(matrices, halves, strict=True):
                part = values[0] @ np.einsum("xfp,xp->fp", values, half[:, block.points]).T
                _scatter(matrix, block.functions, part)
        return float(energies @ (rho[:, 0].sum(0) * self._weights)), matrices + matrices.mT

    def gradient(self, densities: Array) -> Array:
        """For the densities of the last call, with the grid held fixed, as PySCF's default has it."""
        on_functions = np.zeros((self._molecule.nao, 3))
        for block in self._blocks:
            values = self._evaluate(block.points, block.shells, 2).astype(np.float32)
            for density, potential in zip(densities, self._potential[..., block.points], strict=True):
                local = _gather(density, block.functions)
                weighted = local @ np.einsum("xfp,xp->fp", values[:4], potential)
                first = np.einsum("xfp,fp->fx", values[1:4], weighted)
                pulled = (local @ values[0]) * potential[1:, None]
                second = [sum(np.vecdot(values[k], pulled[y]) for y, k in enumerate(row)) for row in SECOND]
                on_functions[block.functions] -= 2 * (first + np.transpose(second))
        return per_atom(self._molecule, on_functions)

    def _values(self, block: Block) -> NDArray:
        if block.values is not None:
            return block.values
        return self._evaluate(block.points, block.shells, 1).astype(np.float32)

    def _evaluate(self, points: slice, shells: NDArray, derivative: int) -> Array:
        self._part._bas = self._molecule._bas[shells]
        values = self._part.eval_gto(f"GTOval_sph_deriv{derivative}", self._points[points], out=self._scratch)
        values = values.transpose(0, 2, 1)
        values += 1e-15  # products of smaller values are subnormal in float32, and very slow
        return values


@njit(cache=True)
def _gather(matrix: Array, functions: NDArray) -> NDArray:
    part = np.empty((len(functions), len(functions)), np.float32)
    for i, row in enumerate(functions):
        for j, column in enumerate(functions):
            part[i, j] = matrix[row, column]
    return part


@njit(cache=True)
def _scatter(matrix: Array, functions: NDArray, part: NDArray) -> None:
    for i, row in enumerate(functions):
        for j, column in enumerate(functions):
            matrix[row, column] += part[i, j]


class _Reach:
    """A bound on each shell's radial part, tabulated by distance."""

    STEP = 0.05

    def __init__(self, molecule: gto.Mole) -> None:
        self._centres, self._atoms = molecule.atom_coords(), molecule._bas[:, gto.ATOM_OF]
        radii = np.arange(600)[:, None] * self.STEP
        rows = []
        for shell in range(molecule.nbas):
            radial = np.exp(-(radii**2) * molecule.bas_exp(shell)) @ molecule._libcint_ctr_coeff(shell)
            rows.append(abs(radial * radii ** molecule.bas_angular(shell)).max(1))
        self._table = np.maximum.accumulate(np.array(rows)[:, ::-1], axis=1)[:, ::-1]

    def largest(self, points: Array, weights: Array) -> Array:
        steps = np.minimum(cdist(self._centres, points) / self.STEP, self._table.shape[1] - 1).astype(int)
        return (np.take_along_axis(self._table, steps[self._atoms], 1) * np.sqrt(abs(weights))).max(1)


def _compact_groups(points: Array, indices: NDArray) -> list[NDArray]:
    """Halves the points along their longest extent until each part is a block."""
    if len(indices) <= BLOCK:
        return [indices]
    these = points[indices]
    middle = -(-len(indices) // BLOCK) // 2 * BLOCK
    order = np.argpartition(these[:, these.var(0).argmax()], middle)
    return _compact_groups(points, indices[order[:middle]]) + _compact_groups(points, indices[order[middle:]])
