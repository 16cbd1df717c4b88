"""GGA quadrature on compact blocks of points, each with only the functions that matter there, in float32.

With basis functions f_m, density matrix D, points of weight w, and the functional's energy density e(rho, grad rho):

    rho = sum_mn D_mn f_m f_n,    E_xc = sum_points w e,
    V_mn = sum_points w [de/d(rho) f_m f_n + de/d(grad rho) . grad(f_m f_n)]

See Johnson, Gill and Pople, J. Chem. Phys. 98, 5612 (1993), doi:10.1063/1.464906, who also give the gradient.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from pyscf import dft, gto
from scipy.spatial.distance import cdist

from oracles.engines.tuned.arena import Arena
from oracles.engines.tuned.electrostatics import per_atom
from oracles.units import Array

# Points in a block: a multiple of the 56 that PySCF evaluates at a time. Smaller blocks drop more functions, and larger
# ones multiply matrices faster.
BLOCK = 448
# A shell is dropped from a block where its value times the root of the weight stays below this: accuracy against time.
NEGLIGIBLE = 1e-5
SECOND_DERIVATIVES = ((4, 5, 6), (5, 7, 8), (6, 8, 9))  # where PySCF puts xx, xy, xz; yx, ...


@dataclass(frozen=True)
class Block:
    """Points that lie close together, and the shells and functions that matter there."""

    points: slice
    shells: NDArray
    functions: NDArray
    values: NDArray | None  # (value and three derivatives, functions, points), if the arena had room


class ExchangeCorrelation:
    """A GGA, named as PySCF does, on one grid at one geometry."""

    def __init__(self, molecule: gto.Mole, functional: str, grid: dft.Grids, arena: Arena) -> None:
        self._molecule = molecule
        self._functional = functional
        groups = _compact_groups(grid.coords, np.arange(len(grid.weights)))
        order = np.concatenate(groups)
        self._points, self._weights = grid.coords[order], grid.weights[order]
        self._screened = molecule.copy(deep=False)  # `_evaluate` gives it one block's shells at a time
        self._scratch = np.empty(10 * molecule.nao * BLOCK)  # for values with first and second derivatives
        self._blocks: list[Block] = []
        envelopes = _Envelopes(molecule)
        start = 0
        shell_of = np.repeat(np.arange(molecule.nbas), np.diff(molecule.ao_loc))
        for group in groups:
            points = slice(start, start + len(group))
            start = points.stop
            matters = envelopes.largest(self._points[points], self._weights[points]) > NEGLIGIBLE
            if not matters.any():
                matters[0] = True  # so that no block is empty
            shells, functions = np.flatnonzero(matters), np.flatnonzero(matters[shell_of])
            values = arena.take((4, len(functions), len(group)), np.float32)
            if values is not None:
                values[:] = self._evaluate(points, shells, 1)
            self._blocks.append(Block(points, shells, functions, values))
        self._potential = np.zeros((1, 4, len(order)), np.float32)

    def __call__(self, densities: Array) -> tuple[float, Array]:
        """E_xc in Hartree, and V in the shape of `densities`.

        `densities` is (spins, functions, functions): alpha and beta, or only their sum if they are alike.
        """
        rho = np.empty((len(densities), 4, len(self._weights)))  # the density and its gradient
        for block in self._blocks:
            values = self._values(block)
            for spin, density in enumerate(densities):
                contracted = _gather(density, block.functions) @ values[0]
                rho[spin, :, block.points] = np.einsum("xfp,fp->xp", values, contracted)
        rho[:, 1:] *= 2
        per_electron, potential = dft.numint.NumInt().eval_xc_eff(
            self._functional, rho[0] if len(rho) == 1 else rho, deriv=1, xctype="GGA"
        )[:2]
        self._potential = (potential.reshape(rho.shape) * self._weights).astype(np.float32)
        # V is built as one half plus its transpose.
        halves = self._potential * np.array([[0.5], [1], [1], [1]], np.float32)
        matrices = np.zeros(densities.shape)
        for block in self._blocks:
            values = self._values(block)
            for matrix, half in zip(matrices, halves, strict=True):
                part = values[0] @ np.einsum("xfp,xp->fp", values, half[:, block.points]).T
                _scatter(matrix, block.functions, part)
        return float(per_electron @ (rho[:, 0].sum(0) * self._weights)), matrices + matrices.mT

    def gradient(self, densities: Array) -> Array:
        """(atoms, 3) in Hartree/bohr, for the densities of the last call. As by default in PySCF, the grid is fixed."""
        on_functions = np.zeros((self._molecule.nao, 3))
        for block in self._blocks:
            values = self._evaluate(block.points, block.shells, 2).astype(np.float32)
            for density, potential in zip(densities, self._potential[..., block.points], strict=True):
                local = _gather(density, block.functions)
                weighted = local @ np.einsum("xfp,xp->fp", values[:4], potential)
                first = np.einsum("xfp,fp->fx", values[1:4], weighted)
                by_axis = (local @ values[0]) * potential[1:, None]
                second = [
                    sum(np.vecdot(values[component], by_axis[axis]) for axis, component in enumerate(row))
                    for row in SECOND_DERIVATIVES
                ]
                on_functions[block.functions] -= 2 * (first + np.transpose(second))
        return per_atom(self._molecule, on_functions)

    def _values(self, block: Block) -> NDArray:
        if block.values is not None:
            return block.values
        return self._evaluate(block.points, block.shells, 1).astype(np.float32)

    def _evaluate(self, points: slice, shells: NDArray, derivative: int) -> Array:
        """(value and derivatives, functions, points), valid until the next call."""
        self._screened._bas = self._molecule._bas[shells]
        values = self._screened.eval_gto(f"GTOval_sph_deriv{derivative}", self._points[points], out=self._scratch)
        values = values.transpose(0, 2, 1)
        values += 1e-15  # products of smaller values are subnormal in float32, and very slow
        return values


@njit(cache=True)
def _gather(matrix: Array, functions: NDArray) -> NDArray:
    """The rows and columns of these functions, in float32."""
    part = np.empty((len(functions), len(functions)), np.float32)
    for i, row in enumerate(functions):
        for j, column in enumerate(functions):
            part[i, j] = matrix[row, column]
    return part


@njit(cache=True)
def _scatter(matrix: Array, functions: NDArray, part: NDArray) -> None:
    """Adds `part` to the rows and columns of these functions, in place."""
    for i, row in enumerate(functions):
        for j, column in enumerate(functions):
            matrix[row, column] += part[i, j]


class _Envelopes:
    """A bound on each shell's radial part, tabulated by distance."""

    STEP, STEPS = 0.05, 600  # in bohr, and out to 30 bohr

    def __init__(self, molecule: gto.Mole) -> None:
        self._centres = molecule.atom_coords()
        self._atoms = molecule._bas[:, gto.ATOM_OF]
        radii = np.arange(self.STEPS)[:, None] * self.STEP
        rows = []
        for shell in range(molecule.nbas):
            radial = np.exp(-(radii**2) * molecule.bas_exp(shell)) @ molecule._libcint_ctr_coeff(shell)
            rows.append(abs(radial * radii ** molecule.bas_angular(shell)).max(1))
        # The largest value at that distance or beyond, so that a radial node hides nothing.
        self._table = np.maximum.accumulate(np.array(rows)[:, ::-1], axis=1)[:, ::-1]

    def largest(self, points: Array, weights: Array) -> Array:
        """(shells,) bounds, over these points, on the value times the root of the weight."""
        steps = np.minimum(cdist(self._centres, points) / self.STEP, self._table.shape[1] - 1).astype(int)
        return (np.take_along_axis(self._table, steps[self._atoms], 1) * np.sqrt(abs(weights))).max(1)


def _compact_groups(points: Array, indices: NDArray) -> list[NDArray]:
    """Halves the points along their longest extent until each part is a block."""
    if len(indices) <= BLOCK:
        return [indices]
    subset = points[indices]
    middle = math.ceil(len(indices) / BLOCK) // 2 * BLOCK  # so that only the last block is short
    order = np.argpartition(subset[:, subset.var(0).argmax()], middle)
    return _compact_groups(points, indices[order[:middle]]) + _compact_groups(points, indices[order[middle:]])
