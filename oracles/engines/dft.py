"""The DFT engine: the tuned SCF where it applies, stock PySCF elsewhere, plus dispersion."""

import logging

from oracles.engines import Engine, Species
from oracles.engines.level import Level
from oracles.engines.stock import StockScf
from oracles.engines.tuned.scf import TunedScf
from oracles.errors import CalculationError
from oracles.units import Array

log = logging.getLogger(__name__)


class Dft:
    def __init__(self, level: Level, species: Species, memory_mb: float = 4000, max_cycles: int = 60) -> None:
        self.level, self.species = level, species
        self._stock = StockScf(level, species, memory_mb, max_cycles)
        self._scf: Engine = self._stock
        if TunedScf.applies(level, species):
            self._scf = TunedScf(level, species, memory_mb, max_cycles)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        try:
            energy, gradient = self._scf(positions)
        except CalculationError:
            if self._scf is self._stock:
                raise
            log.info("The tuned SCF did not converge; trying PySCF's solvers")
            energy, gradient = self._stock(positions)
        dispersion, its_gradient = self.level.dispersion_terms(self.species.numbers, positions)
        return energy + dispersion, gradient + its_gradient
