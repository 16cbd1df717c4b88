"""The cheap surface under the learned correction."""

import numpy as np
from dftd4.interface import DampingParam, DispersionModel

from oracles.engines.level import Level
from oracles.engines.xtb import Xtb
from oracles.molecules.species import Species
from oracles.units import Array

GFN2_DAMPING = {"s6": 1.0, "s8": 2.7, "s9": 0.0, "a1": 0.52, "a2": 5.0}


class SmoothXtb:
    """GFN2-xTB with a level's dispersion in place of its own D4.

    D4 switches sharply as a metal's coordination number grows. That leaves a bump just where H2 binds, too narrow for
    the correction to learn, which passes for a saddle.
    """

    def __init__(self, species: Species, level: Level) -> None:
        self._xtb, self._level, self._species = Xtb(species), level, species

    def __call__(self, positions: Array) -> tuple[float, Array]:
        (energy, gradient), numbers = self._xtb(positions), self._species.numbers
        model = DispersionModel(np.array(numbers), positions, float(self._species.charge))
        own = model.get_dispersion(DampingParam(**GFN2_DAMPING), grad=True)
        added, its_gradient = self._level.dispersion_terms(numbers, positions)
        return energy - float(own["energy"]) + added, gradient - own["gradient"] + its_gradient
