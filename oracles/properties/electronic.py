"""What one geometry's electrons give."""

import numpy as np
from ase import units
from ase.data import atomic_masses

from oracles.engines import Species
from oracles.engines.dft import Dft
from oracles.orbitals.atomic import NaturalAtoms, is_metal
from oracles.orbitals.wavefunction import Wavefunction
from oracles.units import Array

ELECTRONIC = ("gap", "homo", "lumo", "dipole", "metal_charge", "energy")
DEBYE = units.Bohr / units.Debye


def electronic(own: Wavefunction) -> dict[str, float]:
    """In eV, debye (of an ion, about its centre of mass), e and Hartree. With no metal, the heaviest atom stands in."""
    numbers = list(own.species.numbers)
    metal = max(range(len(numbers)), key=lambda at: (is_metal(numbers[at]), numbers[at]))
    dipole = own.dipole - own.species.charge * np.average(own.positions, 0, atomic_masses[numbers])
    levels = np.array([own.lumo - own.homo, own.homo, own.lumo]) * units.Hartree
    values = [*levels, np.linalg.norm(dipole) * DEBYE, NaturalAtoms.of(own).charges[metal], own.energy]
    return dict(zip(ELECTRONIC, values, strict=True))


def polarisability(engine: Dft | None, species: Species, positions: Array) -> float:
    """Isotropic, in bohr^3: by DFT's response or, as xTB reports it, from the D4 model."""
    if engine:
        return engine.polarisability(positions)
    from dftd4.interface import DispersionModel

    model = DispersionModel(np.array(species.numbers), positions, float(species.charge))
    return float(model.get_properties()["polarizabilities"].sum())
