"""The DFT engine: the tuned SCF where it applies, stock PySCF elsewhere, plus dispersion."""

import logging

import numpy as np
from pyscf import lo, scf

from oracles.engines import Species
from oracles.engines.level import Level
from oracles.engines.stock import StockScf
from oracles.engines.tuned.electrostatics import per_atom
from oracles.engines.tuned.scf import TunedScf
from oracles.errors import CalculationError
from oracles.units import Array

log = logging.getLogger(__name__)


class Dft:
    def __init__(
        self, level: Level, species: Species, memory_mb: float = 4000, max_cycles: int = 60, gpu: bool = False
    ) -> None:
        self.level, self.species = level, species
        self._stock = StockScf(level, species, memory_mb, max_cycles, gpu)
        self._scf: StockScf | TunedScf = self._stock
        if not gpu and TunedScf.applies(level, species):
            self._scf = TunedScf(level, species, memory_mb, max_cycles)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        try:
            energy, gradient = self._scf(positions)
        except CalculationError:
            if self._scf is self._stock:
                raise
            log.info("the tuned SCF did not converge; going on with PySCF's solvers")
            self._scf = self._stock
            energy, gradient = self._stock(positions)
        dispersion, its_gradient = self.level.dispersion_terms(self.species.numbers, positions)
        return energy + dispersion, gradient + its_gradient

    @property
    def density(self) -> Array | None:
        """Of the last call."""
        return self._scf.density

    def energy(self, positions: Array) -> float:
        """Without a gradient, where that saves time."""
        if self._scf is not self._stock:
            return self(positions)[0]
        dispersion = self.level.dispersion_terms(self.species.numbers, positions)[0]
        return float(self._stock.solve(positions).e_tot) + dispersion

    def natural_charges(self, positions: Array) -> Array:
        self.energy(positions)
        molecule = self.level.molecule(self.species, positions)
        density = np.asarray(self.density).reshape(-1, molecule.nao, molecule.nao).sum(0)
        holder = scf.hf.SCF(molecule)
        holder.make_rdm1 = lambda: density
        projection = molecule.intor("int1e_ovlp") @ lo.orth_ao(holder, "nao")
        return molecule.atom_charges() - per_atom(molecule, (projection * (density @ projection)).sum(0))
