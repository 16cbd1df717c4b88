"""Integration grids: PySCF's atomic ones, shared out by Stratmann's cells.

PySCF's level 1 alone is off by 5e-4 Hartree/bohr, which moves a flat saddle's H-H distance by 0.01 Å. With these
cells and more directions around heavy atoms, as many points are five times as accurate.
"""

import numpy as np
from numba import njit
from pyscf import dft, gto
from pyscf.dft import gen_grid, radi

from oracles.units import Array

HEAVY, HEAVY_DIRECTIONS = 20, 434
CELL_EDGE = 0.64


def fine_grid(molecule: gto.Mole, level: int) -> dft.Grids:
    heavy = {symbol: gto.charge(symbol) for symbol in molecule.elements if gto.charge(symbol) > HEAVY}
    sizes = {symbol: (gen_grid._default_rad(number, level), HEAVY_DIRECTIONS) for symbol, number in heavy.items()}
    return _partitioned(molecule, gen_grid.gen_atomic_grids(molecule, sizes, radi.treutler, level))


def coarse_grid(molecule: gto.Mole) -> dft.Grids:
    """Good only for how the potential responds to a small change of density."""
    sizes = {
        symbol: (30, 110) if gto.charge(symbol) > HEAVY else (12, 26) if symbol == "H" else (20, 50)
        for symbol in molecule.elements
    }
    return _partitioned(molecule, gen_grid.gen_atomic_grids(molecule, sizes, radi.treutler))


def _partitioned(molecule: gto.Mole, atomic: dict[str, tuple[Array, Array]]) -> dft.Grids:
    centres, atoms = molecule.atom_coords(), range(molecule.natm)
    adjust = radi.treutler_atomic_radii_adjust(molecule, radi.BRAGG_RADII)
    skews = np.array([[adjust(i, j, 0.0) for j in atoms] for i in atoms])
    closeness = 1 / (gto.inter_distance(molecule) + np.eye(molecule.natm))
    points, weights = [], []
    for atom in atoms:
        offsets, volumes = atomic[molecule.atom_symbol(atom)]
        points.append(offsets + centres[atom])
        weights.append(volumes * _shares(points[-1], atom, centres, closeness, skews))
    grid = dft.Grids(molecule)
    used = abs(np.concatenate(weights)) > 1e-13
    grid.coords, grid.weights = np.vstack(points)[used], np.concatenate(weights)[used]
    return grid


@njit(cache=True, fastmath=True, error_model="numpy")
def _shares(points: Array, owner: int, centres: Array, closeness: Array, skews: Array) -> Array:
    shares, away = np.zeros(len(points)), np.zeros(len(centres))
    for index, point in enumerate(points):
        for atom, centre in enumerate(centres):
            away[atom] = np.sqrt(
                (point[0] - centre[0]) ** 2 + (point[1] - centre[1]) ** 2 + (point[2] - centre[2]) ** 2
            )
        nearest, total = away.argmin(), 0.0
        for i in range(len(centres)):
            # The nearest atom shuts out all but a few cells.
            if i != nearest and not _side((away[i] - away[nearest]) * closeness[i, nearest], skews[i, nearest]):
                continue
            cell = 2.0  # the factor for j = i is one half
            for j in range(len(centres)):
                cell *= _side((away[i] - away[j]) * closeness[i, j], skews[i, j])
            total += cell
            if i == owner:
                shares[index] = cell
        shares[index] /= total
    return shares


@njit(cache=True, fastmath=True, inline="always")
def _side(position: float, skew: float) -> float:
    x = min(max((position + skew * (1 - position**2)) / CELL_EDGE, -1.0), 1.0)
    return 0.5 - x * (35 + x * x * (-35 + x * x * (21 - 5 * x * x))) / 32
