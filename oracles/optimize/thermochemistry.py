"""Ideal gases at 298.15 K and 1 atm."""

import ase
import numpy as np
from ase import units
from ase.thermochemistry import IdealGasThermo

from oracles.molecules.species import Species
from oracles.optimize.symmetry import straightened, symmetry_number
from oracles.units import KCAL, Array

TEMPERATURE = 298.15  # K
PRESSURE = 101325.0  # Pa
# In cm^-1. Softer modes are no harmonic oscillators, and are raised to this, after Ribeiro, Marenich, Cramer and
# Truhlar, J. Phys. Chem. B 115, 14556 (2011), doi:10.1021/jp205508z.
SOFTEST = 100.0
CALORIES = 1000 / KCAL / units.Hartree  # cal/mol in an eV


def thermal(species: Species, positions: Array, wavenumbers: Array) -> dict[str, float]:
    """The rigid-rotor, harmonic-oscillator terms, from positions in bohr and the real modes' wavenumbers in cm^-1.

    `zero_point_energy`, `enthalpy` and `free_energy` are what is added to the electronic energy, in Hartree.
    `entropy` and `heat_capacity`, which is at constant volume, are in cal/(mol K).
    """
    atoms = ase.Atoms(numbers=species.numbers, positions=positions * units.Bohr)
    gas = IdealGasThermo(
        list(np.maximum(wavenumbers, SOFTEST) * units.invcm),
        "nonlinear" if straightened(positions) is None else "linear",
        atoms=atoms,
        symmetrynumber=symmetry_number(species.numbers, positions),
        spin=(species.multiplicity - 1) / 2,
        vib_selection="all",
    )
    cooler, enthalpy, warmer = (gas.get_enthalpy(TEMPERATURE + step, verbose=False) for step in (-0.5, 0, 0.5))
    entropy = gas.get_entropy(TEMPERATURE, PRESSURE, verbose=False)
    return {
        "zero_point_energy": gas.get_ZPE_correction() / units.Hartree,
        "enthalpy": enthalpy / units.Hartree,
        "free_energy": (enthalpy - TEMPERATURE * entropy) / units.Hartree,
        "entropy": entropy * CALORIES,
        "heat_capacity": (warmer - cooler - units.kB) * CALORIES,  # Cv = dH/dT - k
    }
