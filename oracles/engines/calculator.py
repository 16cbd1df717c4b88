"""Any ASE calculator as an engine: a machine-learned potential, or another DFT program."""

from collections.abc import Callable
from pathlib import Path

import ase
from ase import units
from ase.calculators.calculator import BaseCalculator, CalculatorError

from oracles.errors import CalculationError
from oracles.molecules.species import Species
from oracles.units import Array

CalculatorFactory = Callable[[ase.Atoms], BaseCalculator]


class AseEngine:
    """The factory is given atoms whose `info` holds `charge` and `multiplicity`, and returns their calculator.

    A calculator whose `directory` is relative leaves its files under `folder`.
    """

    def __init__(self, factory: CalculatorFactory, species: Species, folder: Path | None = None) -> None:
        self._factory = factory
        self._folder = folder
        info = {"charge": species.charge, "multiplicity": species.multiplicity}
        self._atoms = ase.Atoms(numbers=species.numbers, info=info)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr, at positions (atoms, 3) in bohr."""
        atoms = self._atoms
        atoms.positions = positions * units.Bohr
        if atoms.calc is None:
            atoms.calc = self._factory(atoms)
            if self._folder and hasattr(atoms.calc, "directory"):
                atoms.calc.directory = self._folder / atoms.calc.directory
        try:
            forces = atoms.get_forces()
            return atoms.get_potential_energy() / units.Hartree, -forces * units.Bohr / units.Hartree
        except CalculatorError as error:
            raise CalculationError(f"the calculator failed: {error}") from error
