"""Free energies of ideal gases at 298.15 K and 1 atm."""

import ase
import numpy as np
from ase import units
from ase.thermochemistry import IdealGasThermo

from oracles.engines import Species
from oracles.units import Array

TEMPERATURE, PRESSURE = 298.15, 101325.0
SOFTEST = 100.0  # cm^-1; softer modes are raised to this, since they are no harmonic oscillators


def thermal_free_energy(species: Species, positions: Array, wavenumbers: Array) -> float:
    """G - E in Hartree, given the real modes only. H2 alone is taken as linear and symmetric."""
    hydrogen = len(positions) == 2
    gas = IdealGasThermo(
        list(np.maximum(wavenumbers, SOFTEST) * units.invcm),
        "linear" if hydrogen else "nonlinear",
        atoms=ase.Atoms(numbers=species.numbers, positions=positions * units.Bohr),
        symmetrynumber=2 if hydrogen else 1,
        spin=(species.multiplicity - 1) / 2,
        vib_selection="all",
    )
    return gas.get_gibbs_energy(TEMPERATURE, PRESSURE, verbose=False) / units.Hartree
