"""Effective core potentials by quadrature: they vanish within a few bohr, so a small sphere holds them.

The semilocal form is that of Kahn, Baybutt and Truhlar, J. Chem. Phys. 65, 3826 (1976), doi:10.1063/1.432900:

    U = U_L(r) + sum_l sum_m |lm> U_l(r) <lm|,    U_l(r) = sum_k d_k r^(n_k - 2) exp(-z_k r^2)

r is the distance from the atom, |lm> a real spherical harmonic, and d, n and z come with the basis. On a grid of radii
and directions, either term is a weighted sum of projectors. The choice of that grid is our own.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyscf import gto
from pyscf.dft.LebedevGrid import MakeAngularGrid
from pyscf.symm.sph import real_sph_vec

from oracles.engines.tuned.electrostatics import per_atom
from oracles.units import Array

# Gauss-Legendre radii and Lebedev directions. More resolve the neighbours' functions better, and cost in proportion.
RADIAL, ANGULAR = 40, 194
DECAY = 18  # the sphere ends where the softest Gaussian has fallen to exp(-DECAY); a wider one spreads the radii thin
SOFTEST = 1.1  # a potential with a lower exponent reaches its neighbours' cores, which the sphere cannot resolve


@dataclass(frozen=True)
class Projection:
    """One term of an atom's potential, as sum_k weights[k] |k><k|."""

    atom: int
    weights: Array
    overlaps: Array  # (value and three derivatives, basis functions, k): <function|k>


def is_compact(molecule: gto.Mole) -> bool:
    """Whether the quadrature can be trusted for all of the molecule's core potentials."""
    return all(_exponents(molecule, row).min() >= SOFTEST for row in molecule._ecpbas)


class CorePotential:
    """All the core potentials of a molecule at one geometry."""

    def __init__(self, molecule: gto.Mole) -> None:
        self._molecule = molecule
        self._projections = list(_projections(molecule))

    def matrix(self) -> Array | int:
        """(functions, functions) in Hartree, or 0 if no atom has a core potential."""
        return sum(part.overlaps[0] * part.weights @ part.overlaps[0].T for part in self._projections)

    def gradient(self, density: Array) -> Array:
        """(atoms, 3) in Hartree/bohr, for the total density matrix."""
        gradient = np.zeros((self._molecule.natm, 3))
        for part in self._projections:
            weighted = density @ part.overlaps[0] * part.weights
            on_functions = per_atom(self._molecule, -2 * np.einsum("xfk,fk->fx", part.overlaps[1:], weighted))
            gradient += on_functions
            gradient[part.atom] -= on_functions.sum(0)  # moving everything changes nothing
        return gradient


def _exponents(molecule: gto.Mole, row: Array) -> Array:
    """Of one row of PySCF's `_ecpbas`, which holds the Gaussians of one atom, l and power of r."""
    return molecule._env[row[gto.PTR_EXP] :][: row[gto.NPRIM_OF]]


def _projections(molecule: gto.Mole) -> Iterator[Projection]:
    sphere = MakeAngularGrid(ANGULAR)
    directions = sphere[:, :3]
    solid_angles = 4 * np.pi * sphere[:, 3]
    nodes, node_weights = np.polynomial.legendre.leggauss(RADIAL)
    for atom in sorted({row[gto.ATOM_OF] for row in molecule._ecpbas}):
        rows = [row for row in molecule._ecpbas if row[gto.ATOM_OF] == atom and not row[gto.SO_TYPE_OF]]
        extent = np.sqrt(DECAY / min(_exponents(molecule, row).min() for row in rows))
        fraction = (nodes + 1) / 2
        radii = extent * fraction**2  # squared, so that they are dense near the nucleus
        radial_weights = extent * fraction * node_weights
        points = molecule.atom_coord(atom) + (radii[:, None, None] * directions).reshape(-1, 3)
        values = molecule.eval_gto("GTOval_sph_deriv1", points).transpose(0, 2, 1)
        for row in rows:
            coefficients = molecule._env[row[gto.PTR_COEFF] :][: row[gto.NPRIM_OF]]
            radial = np.exp(-np.outer(radii**2, _exponents(molecule, row))) @ coefficients
            radial *= radial_weights * radii ** row[gto.RADI_POWER]  # r^(n - 2), times the volume element's r^2
            l = row[gto.ANG_OF]
            if l < 0:  # the local part
                yield Projection(atom, np.outer(radial, solid_angles).ravel(), values)
            else:
                harmonics = real_sph_vec(directions, l)[l] * solid_angles
                overlaps = (values.reshape(-1, ANGULAR) @ harmonics.T).reshape(4, molecule.nao, -1)
                yield Projection(atom, radial.repeat(2 * l + 1), overlaps)
