"""The baseline: the fast surface to which the Δ-model adds its estimate of the target level's difference."""

import numpy as np
from dftd4.interface import DampingParam, DispersionModel

from oracles.engines.level import Level
from oracles.engines.xtb import Xtb
from oracles.molecules.species import Species
from oracles.units import Array

# GFN2-xTB's parameters for D4, without its three-body term.
GFN2_DAMPING = {"s6": 1.0, "s8": 2.7, "s9": 0.0, "a1": 0.52, "a2": 5.0}


class SmoothXtb:
    """GFN2-xTB with a level's dispersion in place of its own D4.

    D4 switches sharply as a metal's coordination number grows. That leaves a bump just where H2 binds, too narrow for
    the Δ-model to learn, which passes for a saddle.
    """

    def __init__(self, species: Species, level: Level) -> None:
        self._xtb = Xtb(species)
        self._level = level
        self._species = species

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr, at positions (atoms, 3) in bohr."""
        energy, gradient = self._xtb(positions)
        numbers = self._species.numbers
        model = DispersionModel(np.array(numbers), positions, float(self._species.charge))
        d4 = model.get_dispersion(DampingParam(**GFN2_DAMPING), grad=True)
        d3_energy, d3_gradient = self._level.dispersion_terms(numbers, positions)
        return energy - float(d4["energy"]) + d3_energy, gradient - d4["gradient"] + d3_gradient
