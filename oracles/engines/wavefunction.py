"""One form for the orbitals and densities that PySCF and xTB give."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from oracles.molecules.species import Species
from oracles.units import Array

if TYPE_CHECKING:
    from pyscf.gto import Mole
    from tblite.interface import Calculator, Result


@dataclass(frozen=True)
class Wavefunction:
    """In atomic units and a basis of spherical functions, in which those of one shell are adjacent."""

    species: Species
    positions: Array  # (atoms, 3)
    overlap: Array  # (functions, functions)
    density: Array  # (functions, functions), of both spins together
    orbitals: Array  # (functions, orbitals), of the majority spin
    energies: Array  # (orbitals,)
    atom_of: NDArray  # (functions,) the atom that each is on
    angular: NDArray  # (functions,) the angular momentum of each
    nuclear: Array  # (atoms,) each one's charge, less the electrons that are not in the density
    core: NDArray  # (atoms, 4) shells of s, p, d and f that are in the density but lie below the valence
    homo: float
    lumo: float
    dipole: Array  # (3,)
    energy: float

    @property
    def fock(self) -> Array:
        """F = S C e C^T S, from the overlap S, orbitals C and their energies e, since xTB keeps no Fock matrix."""
        projected = self.overlap @ self.orbitals
        return projected * self.energies @ projected.T


def of_tblite(species: Species, positions: Array, calculator: Calculator, result: Result) -> Wavefunction:
    """From a calculation that was set to save its integrals."""
    overlap = result["overlap-matrix"]
    density = result["density-matrix"]
    energies = result["orbital-energies"]
    shell_of = calculator.get("orbital-map")
    atom_of = calculator.get("shell-map")[shell_of]
    populations = np.bincount(atom_of, (density * overlap).sum(1))  # Mulliken's, as xTB's charges are
    alpha_electrons = (round(result["orbital-occupations"].sum()) + species.multiplicity - 1) // 2
    homo, lumo = np.r_[energies, np.nan][alpha_electrons - 1 : alpha_electrons + 1]  # no orbital may be empty
    return Wavefunction(
        species=species,
        positions=positions,
        overlap=overlap,
        density=density,
        orbitals=result["orbital-coefficients"],
        energies=energies,
        atom_of=atom_of,
        angular=calculator.get("angular-momenta")[shell_of],
        nuclear=(result["charges"] + populations).round(),
        core=np.zeros((len(populations), 4), int),
        homo=homo,
        lumo=lumo,
        dipole=result["dipole"],
        energy=float(result["energy"]),
    )


def of_pyscf(
    species: Species, molecule: Mole, energy: float, orbitals: Array, energies: Array, density: Array
) -> Wavefunction:
    """From a converged SCF. Its orbitals, energies and density have a first axis for spin, if unrestricted."""
    positions = molecule.atom_coords()
    alpha_orbitals = orbitals.reshape(-1, *orbitals.shape[-2:])[0]
    total_density = density.reshape(-1, molecule.nao, molecule.nao).sum(0)
    count = alpha_orbitals.shape[1]
    energies_by_spin = np.broadcast_to(energies, (2, count))
    occupied = np.array([np.arange(count) < electrons for electrons in molecule.nelec])
    shell_of = np.repeat(np.arange(molecule.nbas), np.diff(molecule.ao_loc))
    return Wavefunction(
        species=species,
        positions=positions,
        overlap=molecule.intor("int1e_ovlp"),
        density=total_density,
        orbitals=alpha_orbitals,
        energies=energies_by_spin[0],
        atom_of=np.array([molecule.bas_atom(shell) for shell in shell_of]),
        angular=np.array([molecule.bas_angular(shell) for shell in shell_of]),
        nuclear=molecule.atom_charges(),
        core=_core_shells(species, molecule),
        homo=energies_by_spin[occupied].max(),
        lumo=energies_by_spin[~occupied].min(),
        dipole=molecule.atom_charges() @ positions - np.tensordot(molecule.intor("int1e_r"), total_density),
        energy=energy,
    )


def _core_shells(species: Species, molecule: Mole) -> NDArray:
    """(atoms, 4) core shells of s, p, d and f, less those that a core potential replaces."""
    from pyscf.data.elements import N_CORE_SHELLS  # written like "2s1p0d0f"
    from pyscf.gto.ecp import core_configuration

    shells = [[int(count) for count in N_CORE_SHELLS[number][::2]] for number in species.numbers]
    replaced = [
        core_configuration(molecule.atom_nelec_core(atom), molecule.atom_pure_symbol(atom))
        for atom in range(molecule.natm)
    ]
    return np.subtract(shells, replaced)
