"""Effective core potentials by quadrature: they vanish within a few bohr, so a small sphere holds them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyscf import gto
from pyscf.dft.LebedevGrid import MakeAngularGrid
from pyscf.symm.sph import real_sph_vec

from oracles.engines.tuned.electrostatics import per_atom
from oracles.units import Array

RADIAL, ANGULAR = 40, 194
SOFTEST = 1.1  # a potential with a lower exponent reaches its neighbours' cores, which the sphere cannot resolve


@dataclass(frozen=True)
class Projection:
    """One atom's potential as sum_k weights[k] |k><k|."""

    atom: int
    weights: Array
    overlaps: Array  # (value and three derivatives, basis functions, k)


def is_compact(molecule: gto.Mole) -> bool:
    return all(_exponents(molecule, row).min() >= SOFTEST for row in molecule._ecpbas)


class CorePotential:
    def __init__(self, molecule: gto.Mole) -> None:
        self._molecule = molecule
        self._projections = list(_projections(molecule))

    def matrix(self) -> Array | int:
        return sum(part.overlaps[0] * part.weights @ part.overlaps[0].T for part in self._projections)

    def gradient(self, density: Array) -> Array:
        gradient = np.zeros((self._molecule.natm, 3))
        for part in self._projections:
            weighted = density @ part.overlaps[0] * part.weights
            on_functions = per_atom(self._molecule, -2 * np.einsum("xfk,fk->fx", part.overlaps[1:], weighted))
            gradient += on_functions
            gradient[part.atom] -= on_functions.sum(0)  # moving everything changes nothing
        return gradient


def _exponents(molecule: gto.Mole, row: Array) -> Array:
    return molecule._env[row[gto.PTR_EXP] :][: row[gto.NPRIM_OF]]


def _projections(molecule: gto.Mole) -> Iterator[Projection]:
    sphere = MakeAngularGrid(ANGULAR)
    directions, areas = sphere[:, :3], 4 * np.pi * sphere[:, 3]
    nodes, widths = np.polynomial.legendre.leggauss(RADIAL)
    for atom in sorted({row[gto.ATOM_OF] for row in molecule._ecpbas}):
        rows = [row for row in molecule._ecpbas if row[gto.ATOM_OF] == atom and not row[gto.SO_TYPE_OF]]
        reach = np.sqrt(18 / min(_exponents(molecule, row).min() for row in rows))
        fraction = (nodes + 1) / 2
        radii, lengths = reach * fraction**2, reach * fraction * widths  # squared: dense near the nucleus
        points = molecule.atom_coord(atom) + (radii[:, None, None] * directions).reshape(-1, 3)
        values = molecule.eval_gto("GTOval_sph_deriv1", points).transpose(0, 2, 1)
        for row in rows:
            coefficients = molecule._env[row[gto.PTR_COEFF] :][: row[gto.NPRIM_OF]]
            radial = np.exp(-np.outer(radii**2, _exponents(molecule, row))) @ coefficients
            radial *= lengths * radii ** row[gto.RADI_POWER]
            l = row[gto.ANG_OF]
            if l < 0:  # the local part
                yield Projection(atom, np.outer(radial, areas).ravel(), values)
            else:
                harmonics = real_sph_vec(directions, l)[l] * areas
                overlaps = (values.reshape(-1, ANGULAR) @ harmonics.T).reshape(4, molecule.nao, -1)
                yield Projection(atom, radial.repeat(2 * l + 1), overlaps)
