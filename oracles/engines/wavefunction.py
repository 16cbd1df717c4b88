"""One form for what PySCF and xTB give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracles.molecules.species import Species
from oracles.units import Array


@dataclass(frozen=True)
class Wavefunction:
    """In a basis of spherical functions, with both spins summed. The functions of one shell are adjacent."""

    species: Species
    positions: Array
    overlap: Array
    density: Array
    orbitals: Array  # (functions, orbitals); of the majority spin
    energies: Array
    atom_of: NDArray
    angular: NDArray
    nuclear: Array  # each atom's charge, less the electrons that are not in the density
    core: NDArray  # (atoms, 4) shells of s, p, d and f that are in the density but lie below the valence
    homo: float
    lumo: float
    dipole: Array
    energy: float

    @property
    def fock(self) -> Array:
        """Rebuilt from the orbitals, since xTB keeps none."""
        projected = self.overlap @ self.orbitals
        return projected * self.energies @ projected.T


def of_tblite(species: Species, positions: Array, calculator: Any, result: Any) -> Wavefunction:
    shell_of, overlap, density = calculator.get("orbital-map"), result["overlap-matrix"], result["density-matrix"]
    atom_of, energies = calculator.get("shell-map")[shell_of], result["orbital-energies"]
    nuclear = (result["charges"] + np.bincount(atom_of, (density * overlap).sum(1))).round()
    highest = (round(result["orbital-occupations"].sum()) + species.multiplicity - 1) // 2 - 1
    matrices = overlap, density, result["orbital-coefficients"], energies
    basis = atom_of, calculator.get("angular-momenta")[shell_of], nuclear, np.zeros((len(nuclear), 4), int)
    homo, lumo = np.r_[energies, np.nan][highest : highest + 2]
    return Wavefunction(species, positions, *matrices, *basis, homo, lumo, result["dipole"], float(result["energy"]))


def of_pyscf(
    species: Species, molecule: Any, energy: float, orbitals: Array, energies: Array, density: Array
) -> Wavefunction:
    """Orbitals, energies and density have a first axis for spin, if the spins differ."""
    from pyscf.data.elements import N_CORE_SHELLS
    from pyscf.gto.ecp import core_configuration

    size, positions = molecule.nao, molecule.atom_coords()
    orbitals, density = orbitals.reshape(-1, *orbitals.shape[-2:])[0], density.reshape(-1, size, size).sum(0)
    energies = np.broadcast_to(energies, (2, orbitals.shape[1]))
    shell_of = np.repeat(np.arange(molecule.nbas), np.diff(molecule.ao_loc))
    atom_of, angular = (np.array([*map(each, shell_of)]) for each in (molecule.bas_atom, molecule.bas_angular))
    core = np.array([[*map(int, N_CORE_SHELLS[number][::2])] for number in species.numbers])
    core -= [core_configuration(molecule.atom_nelec_core(at), molecule.atom_pure_symbol(at)) for at in range(len(core))]
    held = np.arange(orbitals.shape[1]) < np.c_[list(molecule.nelec)]
    dipole = molecule.atom_charges() @ positions - np.tensordot(molecule.intor("int1e_r"), density)
    matrices = molecule.intor("int1e_ovlp"), density, orbitals, energies[0]
    frontier = energies[held].max(), energies[~held].min()
    return Wavefunction(
        species, positions, *matrices, atom_of, angular, molecule.atom_charges(), core, *frontier, dipole, energy
    )
