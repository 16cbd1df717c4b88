"""Density-fitted PySCF as it comes: any functional, basis and spin."""

from pyscf import dft

from oracles.engines import Species
from oracles.engines.grid import fine_grid
from oracles.engines.level import Level
from oracles.errors import CalculationError
from oracles.units import Array


class StockScf:
    """Each call starts from the last density. A stubborn SCF gets a second-order solver."""

    def __init__(self, level: Level, species: Species, memory_mb: float, max_cycles: int = 60) -> None:
        self.level, self.species, self.memory_mb, self.max_cycles = level, species, memory_mb, max_cycles
        self._density: Array | None = None

    def __call__(self, positions: Array) -> tuple[float, Array]:
        molecule = self.level.molecule(self.species, positions)
        molecule.max_memory = self.memory_mb
        scf = dft.KS(molecule, self.level.functional).density_fit(self.level.auxiliary_basis)
        scf.grids = fine_grid(molecule, self.level.grid_level)
        scf.chkfile = None
        scf.max_cycle = self.max_cycles
        scf.conv_tol_grad = 1e-5
        scf.kernel(self._density)
        if not scf.converged:
            scf = scf.newton()
            scf.kernel(self._density) if self._density is not None else scf.kernel()
        if not scf.converged:
            raise CalculationError("the SCF did not converge")
        self._density = scf.make_rdm1()
        return float(scf.e_tot), scf.nuc_grad_method().kernel()
