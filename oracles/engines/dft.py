"""The DFT engine: the tuned SCF where it applies, stock PySCF elsewhere, plus dispersion."""

import logging
from dataclasses import replace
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
BESIDE = 0.3  # bohr; no atom that moves less changes the orbitals much


class Dft:
    """Given `spin_densities` of alpha and beta to start from, even a singlet is unrestricted."""

    def __init__(
        self,
        level: Level,
        species: Species,
        memory_mb: float = 4000,
        max_cycles: int = 60,
        gpu: bool = False,
        spin_densities: Array | None = None,
    ) -> None:
        self.level, self.species = level, species
        self._stock = StockScf(level, species, memory_mb, max_cycles, gpu, spin_densities)
        self._scf: StockScf | TunedScf = self._stock
        self._solved_at: Array | None = None
        # An open shell that starts from atoms is left to PySCF's sturdier solvers.
        has_start = species.multiplicity == 1 or spin_densities is not None
        if not gpu and has_start and TunedScf.applies(level, species):
            self._scf = TunedScf(level, species, memory_mb, max_cycles, spin_densities)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        self._solved_at = None
        try:
            energy, gradient = self._scf(positions)
        except CalculationError:
            if self._scf is self._stock:
                raise
            log.info("the tuned SCF did not converge; going on with PySCF's solvers")
            self._scf = self._stock
            energy, gradient = self._stock(positions)
        self._solved_at = positions.copy()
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
        energy = float(self._stock.solve(positions).e_tot)
        self._solved_at = positions.copy()
        return energy + dispersion

    def orbitals(self, positions: Array, within: float = BESIDE) -> list[Array]:
        """The canonical orbitals and their energies: the last SCF's, if no atom has moved more than `within` bohr."""
        if self._solved_at is None or np.linalg.norm(positions - self._solved_at, axis=1).max() > within:
            self.energy(positions)
        return self._scf.canonical()

    def unrestricted(self, alpha: Array, beta: Array) -> Dft:
        """An engine for the same molecule, in the state that starts from these occupied orbitals."""
        species, stock = replace(self.species, multiplicity=1 + alpha.shape[1] - beta.shape[1]), self._stock
        densities = np.array([alpha @ alpha.T, beta @ beta.T])
        return Dft(self.level, species, stock.memory_mb, stock.max_cycles, stock.gpu, densities)

    def polarisability(self, positions: Array) -> float:
        """Isotropic, from the dipole in a small field along each axis."""
        self._solved_at = None  # the last SCF will be one in a field
        scf = self._stock.solve(positions, None if self._scf is self._stock else self.density)
        scf.conv_tol_grad = 3e-6  # the dipole's error is divided by the field
        free = self._stock.converge(scf).make_rdm1()
        core, arms, total = scf.get_hcore(), scf.mol.intor("int1e_r"), 0.0
        for arm in arms if not self._stock.gpu else map(import_module("cupy").asarray, arms):
            scf.get_hcore = lambda *_, arm=arm: core + FIELD * arm
            total -= float(((self._stock.converge(scf, free).make_rdm1() - free) * arm).sum()) / FIELD
        return total / 3

    def wavefunction(self, positions: Array) -> Wavefunction:
        energy = self.energy(positions)
        matrices = (np.asarray(each) for each in (*self._scf.canonical(), self.density))
        return of_pyscf(self.species, self.level.molecule(self.species, positions), energy, *matrices)
