"""Density-fitted PySCF as it comes: any functional, basis, spin and solvent, on the CPU or a GPU."""

from importlib.util import find_spec
from typing import Any

from pyscf import dft, gto

from oracles.engines.grid import fine_grid
from oracles.engines.level import SOLVENTS, Level
from oracles.errors import CalculationError, SetupError
from oracles.molecules.species import Species
from oracles.units import Array


def check_device(device: str) -> None:
    if device == "gpu" and not find_spec("gpu4pyscf"):
        raise SetupError('device = "gpu" needs GPU4PySCF: pip install "vaska-campaign[gpu]"')


class StockScf:
    """Each call starts from the last density. A stubborn SCF gets a level shift, then a second-order solver."""

    TOLERANCES = 1e-8, 3e-5  # of the energy and of the orbital gradient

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

    def solve(self, positions: Array, guess: Array | None = None) -> Any:
        """PySCF's converged mean field."""
        return self.converge(self._mean_field(positions), guess)

    def converge(self, scf: Any, guess: Array | None = None) -> Any:
        """From a density that is given, which no fallback gives up, or else from the last."""
        scf.kernel(self._guess if guess is None else guess)
        if not scf.converged:
            scf.level_shift = 0.3
            scf.kernel(scf.get_init_guess() if guess is None else guess)
        if not scf.converged:
            scf.level_shift = 0
            scf = scf.newton()
            scf.kernel(scf.mo_coeff, scf.mo_occ)
        if not scf.converged:
            raise CalculationError("the SCF did not converge")
        self._guess = scf.make_rdm1()
        found = self._guess, scf.mo_coeff, scf.mo_energy
        self.density, *self._canonical = (each.get() if self.gpu else each for each in found)
        return scf

    def canonical(self) -> list[Array]:
        """The last orbitals, and their energies."""
        return self._canonical

    def molecule(self, positions: Array) -> gto.Mole:
        return self.level.molecule(self.species, positions)

    def _mean_field(self, positions: Array) -> Any:
        molecule = self.molecule(positions)
        molecule.max_memory = self.memory_mb
        scf = dft.KS(molecule, self.level.functional).density_fit(self.level.auxiliary_basis)
        scf.chkfile, scf.max_cycle, scf.conv_tol, scf.conv_tol_grad = None, self.max_cycles, *self.TOLERANCES
        if self.gpu:
            scf = scf.to_gpu()  # with PySCF's default grid, which costs little there
        else:
            scf.grids = fine_grid(molecule, self.level.grid_level)
        if self.level.solvent:
            scf = scf.PCM()
            scf.with_solvent.method, scf.with_solvent.eps = "IEF-PCM", SOLVENTS[self.level.solvent]
        return scf
