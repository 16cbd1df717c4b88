"""Integration grids: PySCF's atomic ones, shared out by Stratmann's cells.

PySCF's level 1 alone is off by 5e-4 Hartree/bohr, which moves a flat saddle's H-H distance by 0.01 Å. With these
cells and more directions around heavy atoms, as many points are five times as accurate.

References:
    Becke, J. Chem. Phys. 88, 2547 (1988), doi:10.1063/1.454033: the partition into atomic cells.
    Stratmann, Scuseria and Frisch, Chem. Phys. Lett. 257, 213 (1996), doi:10.1016/0009-2614(96)00600-8: their edge.
    Treutler and Ahlrichs, J. Chem. Phys. 102, 346 (1995), doi:10.1063/1.469408: radial grids and atomic sizes.
"""

import numpy as np
from numba import njit
from pyscf import dft, gto
from pyscf.dft import gen_grid, radi

from oracles.units import Array

HEAVY = 20  # elements past calcium get more directions
HEAVY_DIRECTIONS = 434  # Lebedev points; more make the forces smoother, and cost in proportion
CELL_EDGE = 0.64  # Stratmann's a, for eq. 14: a narrower edge gives more weights of exactly 0, but needs a finer grid
NEGLIGIBLE_WEIGHT = 1e-13  # bohr^3; such points are dropped


def fine_grid(molecule: gto.Mole, level: int) -> dft.Grids:
    """The grid of energies and gradients: PySCF's of this `level`, with `HEAVY_DIRECTIONS` on heavy atoms."""
    heavy = {symbol: gto.charge(symbol) for symbol in molecule.elements if gto.charge(symbol) > HEAVY}
    sizes = {symbol: (gen_grid._default_rad(number, level), HEAVY_DIRECTIONS) for symbol, number in heavy.items()}
    return _partitioned(molecule, gen_grid.gen_atomic_grids(molecule, sizes, radi.treutler, level))


def coarse_grid(molecule: gto.Mole) -> dft.Grids:
    """Good only for how the potential responds to a small change of density."""
    sizes = {symbol: _coarse_size(gto.charge(symbol)) for symbol in molecule.elements}
    return _partitioned(molecule, gen_grid.gen_atomic_grids(molecule, sizes, radi.treutler))


def _coarse_size(number: int) -> tuple[int, int]:
    """Radii and directions. They set the cost and the count of the SCF's cycles, but not what it converges to."""
    if number > HEAVY:
        return 30, 110
    return (12, 26) if number == 1 else (20, 50)


def _partitioned(molecule: gto.Mole, atomic: dict[str, tuple[Array, Array]]) -> dft.Grids:
    """The molecular grid, from each element's points about its nucleus and their volumes."""
    centres = molecule.atom_coords()
    atoms = range(molecule.natm)
    adjust = radi.treutler_atomic_radii_adjust(molecule, radi.BRAGG_RADII)
    size_adjustments = np.array([[adjust(i, j, 0.0) for j in atoms] for i in atoms])
    inverse_distances = 1 / (gto.inter_distance(molecule) + np.eye(molecule.natm))
    points, weights = [], []
    for atom in atoms:
        offsets, volumes = atomic[molecule.atom_symbol(atom)]
        points.append(offsets + centres[atom])
        weights.append(volumes * _cell_weights(points[-1], atom, centres, inverse_distances, size_adjustments))
    grid = dft.Grids(molecule)
    used = abs(np.concatenate(weights)) > NEGLIGIBLE_WEIGHT
    grid.coords, grid.weights = np.vstack(points)[used], np.concatenate(weights)[used]
    return grid


@njit(cache=True, fastmath=True, error_model="numpy")
def _cell_weights(
    points: Array, owner: int, centres: Array, inverse_distances: Array, size_adjustments: Array
) -> Array:
    """Becke's weight of the atom `owner` at each point: P_owner / sum_i P_i, with P_i = prod_(j != i) s(mu_ij).

    mu_ij = (r_i - r_j) / R_ij, where r_i is the point's distance from atom i, and R_ij that between two atoms.
    `inverse_distances` holds 1 / R_ij and `size_adjustments` the a_ij of `_cell_step`, both as (atoms, atoms).
    """
    shares = np.zeros(len(points))
    radii = np.zeros(len(centres))
    for index, point in enumerate(points):
        for atom, centre in enumerate(centres):
            radii[atom] = np.sqrt(
                (point[0] - centre[0]) ** 2 + (point[1] - centre[1]) ** 2 + (point[2] - centre[2]) ** 2
            )
        nearest = radii.argmin()
        total = 0.0
        for i in range(len(centres)):
            # The nearest atom shuts out all but a few cells.
            mu = (radii[i] - radii[nearest]) * inverse_distances[i, nearest]
            if i != nearest and _cell_step(mu, size_adjustments[i, nearest]) == 0:
                continue
            cell = 2.0  # the factor for j = i is one half
            for j in range(len(centres)):
                cell *= _cell_step((radii[i] - radii[j]) * inverse_distances[i, j], size_adjustments[i, j])
            total += cell
            if i == owner:
                shares[index] = cell
        shares[index] /= total
    return shares


@njit(cache=True, fastmath=True, inline="always")
def _cell_step(mu: float, size_adjustment: float) -> float:
    """s(mu), which falls from 1 on the side of atom i to 0 on that of atom j: Stratmann et al., eqs. 11 and 14.

        s = (1 - z) / 2,    z = (35 x - 35 x^3 + 21 x^5 - 5 x^7) / 16,    x = nu / a, held within -1 and 1

    a is `CELL_EDGE`. nu = mu + a_ij (1 - mu^2) moves the edge towards the smaller atom, as in Becke's appendix, where
    a_ij is the `size_adjustment`.
    """
    x = min(max((mu + size_adjustment * (1 - mu**2)) / CELL_EDGE, -1.0), 1.0)
    return 0.5 - x * (35 + x * x * (-35 + x * x * (21 - 5 * x * x))) / 32
