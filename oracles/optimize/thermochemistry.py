"""Ideal gases at 298.15 K and 1 atm."""

import ase
import numpy as np
from ase import units
from ase.thermochemistry import IdealGasThermo

from oracles.molecules.species import Species
from oracles.optimize.symmetry import straightened, symmetry_number
from oracles.units import KCAL, Array

TEMPERATURE, PRESSURE = 298.15, 101325.0
SOFTEST = 100.0  # cm^-1; softer modes are raised to this, since they are no harmonic oscillators


def thermal(species: Species, positions: Array, wavenumbers: Array) -> dict[str, float]:
    """What is added to E, in Hartree, and entropy and Cv in cal/(mol K), from the real modes."""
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
    entropy, calories = gas.get_entropy(TEMPERATURE, PRESSURE, verbose=False), 1000 / KCAL / units.Hartree
    return {
        "zero_point_energy": gas.get_ZPE_correction() / units.Hartree,
        "enthalpy": enthalpy / units.Hartree,
        "free_energy": (enthalpy - TEMPERATURE * entropy) / units.Hartree,
        "entropy": entropy * calories,
        "heat_capacity": (warmer - cooler - units.kB) * calories,
    }
