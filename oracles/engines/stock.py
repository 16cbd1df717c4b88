"""Density-fitted PySCF as it comes: any functional, basis, spin and solvent, on the CPU or a GPU."""

from typing import Any

from pyscf import dft

from oracles.engines import Species
from oracles.engines.grid import fine_grid
from oracles.engines.level import SOLVENTS, Level
from oracles.errors import CalculationError
from oracles.units import Array


class StockScf:
    """Each call starts from the last density. A stubborn SCF gets a level shift, then a second-order solver."""

    def __init__(
        self, level: Level, species: Species, memory_mb: float, max_cycles: int = 60, gpu: bool = False
    ) -> None:
        self.level, self.species, self.gpu = level, species, gpu
        self.memory_mb, self.max_cycles = memory_mb, max_cycles
        self.density: Array | None = None
        self._guess = None  # the same, wherever the device keeps it

    def __call__(self, positions: Array) -> tuple[float, Array]:
        scf = self.solve(positions)
        return float(scf.e_tot), scf.nuc_grad_method().kernel()

    def solve(self, positions: Array) -> Any:
        """PySCF's converged mean field."""
        scf = self._mean_field(positions)
        scf.kernel(self._guess)
        if not scf.converged:
            scf.level_shift = 0.3
            scf.kernel(scf.get_init_guess())
        if not scf.converged:
            scf.level_shift = 0
            scf = scf.newton()
            scf.kernel(scf.mo_coeff, scf.mo_occ)
        if not scf.converged:
            raise CalculationError("the SCF did not converge")
        self._guess = density = scf.make_rdm1()
        self.density = density.get() if self.gpu else density
        return scf

    def _mean_field(self, positions: Array) -> Any:
        molecule = self.level.molecule(self.species, positions)
        molecule.max_memory = self.memory_mb
        scf = dft.KS(molecule, self.level.functional).density_fit(self.level.auxiliary_basis)
        scf.chkfile, scf.max_cycle, scf.conv_tol, scf.conv_tol_grad = None, self.max_cycles, 1e-8, 3e-5
        if self.gpu:
            scf = scf.to_gpu()  # with PySCF's default grid, which costs little there
        else:
            scf.grids = fine_grid(molecule, self.level.grid_level)
        if self.level.solvent:
            scf = scf.PCM()
            scf.with_solvent.method, scf.with_solvent.eps = "IEF-PCM", SOLVENTS[self.level.solvent]
        return scf
