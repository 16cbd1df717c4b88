"""The DFT engine: the tuned SCF where it applies, stock PySCF elsewhere, plus dispersion."""

import logging
from importlib import import_module

import numpy as np

from oracles.engines.level import Level
from oracles.engines.stock import StockScf
from oracles.engines.tuned.scf import TunedScf
from oracles.engines.wavefunction import Wavefunction, of_pyscf
from oracles.errors import CalculationError
from oracles.molecules.species import Species
from oracles.units import Array

log = logging.getLogger(__name__)

FIELD = 3e-4  # atomic units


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

    def polarisability(self, positions: Array) -> float:
        """Isotropic, from the dipole in a small field along each axis."""
        scf = self._stock.solve(positions, None if self._scf is self._stock else self.density)
        core, arms, free, total = scf.get_hcore(), scf.mol.intor("int1e_r"), scf.make_rdm1(), 0.0
        scf.conv_tol_grad = 3e-6
        for arm in arms if not self._stock.gpu else map(import_module("cupy").asarray, arms):
            scf.get_hcore = lambda *_, arm=arm: core + FIELD * arm
            total -= float(((self._stock.converge(scf, free).make_rdm1() - free) * arm).sum()) / FIELD
        return total / 3

    def wavefunction(self, positions: Array) -> Wavefunction:
        energy = self.energy(positions)
        matrices = (np.asarray(each) for each in (*self._scf.canonical(), self.density))
        return of_pyscf(self.species, self.level.molecule(self.species, positions), energy, *matrices)
