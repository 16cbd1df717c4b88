"""Density-fitted PySCF as it comes: any functional, basis, spin and solvent, on the CPU or a GPU."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from pyscf import dft, gto
from pyscf.scf.hf import SCF

from oracles.engines.grid import fine_grid
from oracles.engines.level import Level
from oracles.engines.solvents import SOLVENTS
from oracles.errors import CalculationError, SetupError
from oracles.molecules.species import Species
from oracles.units import Array

LEVEL_SHIFT = 0.3  # Hartree; a larger one damps a stubborn SCF more, and slows it


def check_device(device: str) -> None:
    """Raises `SetupError` if the device's library is missing. The driver may have no card, though its jobs get one."""
    if device == "gpu" and not find_spec("gpu4pyscf"):
        raise SetupError('device = "gpu" needs GPU4PySCF: run pip install ".[gpu]" in the checkout')


@cache
def check_card() -> None:
    """Raises `SetupError` unless this process can compute on a GPU."""
    check_device("gpu")
    try:
        float(import_module("cupy").ones(2).sum())
        import_module("gpu4pyscf.dft")
    except Exception as error:  # CUDA's driver, runtime and compiler each have errors of their own
        raise SetupError(
            f'device = "gpu", but this job has no usable card ({error}); give it one, or set device = "cpu"'
        ) from error


class StockScf:
    """An engine without dispersion, each of whose calls starts from the last density.

    A stubborn SCF gets a level shift, and then a second-order solver. Positions are (atoms, 3) in bohr.
    Given `spin_densities` (2, functions, functions) of alpha and beta to start from, even a singlet is unrestricted.
    """

    TOLERANCES = 1e-8, 3e-5  # of the energy in Hartree, and of the orbital gradient; tighter ones cost cycles

    def __init__(
        self,
        level: Level,
        species: Species,
        memory_mb: float,
        max_cycles: int = 60,
        gpu: bool = False,
        spin_densities: Array | None = None,
    ) -> None:
        if gpu:
            check_card()
        self.level = level
        self.species = species
        self.memory_mb = memory_mb
        self.max_cycles = max_cycles
        self.gpu = gpu
        self.density: Array | None = None
        self._guess = spin_densities  # then the last density, wherever the device keeps it
        self._kind = dft.KS if spin_densities is None else dft.UKS

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr."""
        scf = self.solve(positions)
        return float(scf.e_tot), scf.nuc_grad_method().kernel()

    def solve(self, positions: Array, guess: Array | None = None) -> SCF:
        """PySCF's converged mean field."""
        return self.converge(self._mean_field(positions), guess)

    def converge(self, scf: SCF, guess: Array | None = None) -> SCF:
        """Converges `scf` in place, from a density that is given, which no fallback gives up, or else from the last.

        Whichever solver succeeds, the result is left in `scf`, and its settings are as they were.
        """
        scf.kernel(self._guess if guess is None else guess)
        if not scf.converged:
            _solve_with_level_shift(scf, scf.get_init_guess() if guess is None else guess)
        if not scf.converged:
            _solve_to_second_order(scf)
        if not scf.converged:
            raise CalculationError("the SCF did not converge")
        density = scf.make_rdm1()
        self._guess = density
        found = density, scf.mo_coeff, scf.mo_energy
        self.density, *self._canonical = (array.get() if self.gpu else array for array in found)
        return scf

    def canonical(self) -> list[Array]:
        """The last orbitals (functions, orbitals) and their energies in Hartree; by spin first, if unrestricted."""
        return self._canonical

    def molecule(self, positions: Array) -> gto.Mole:
        """PySCF's molecule. A subclass may change its basis."""
        return self.level.molecule(self.species, positions)

    def _mean_field(self, positions: Array) -> SCF:
        molecule = self.molecule(positions)
        molecule.max_memory = self.memory_mb
        scf = self._kind(molecule, self.level.method.xc).density_fit(self.level.fitting_functions(molecule))
        if not self.level.method.vv10:
            scf.nlc = False  # D3 may stand in for it
        scf.chkfile = None
        scf.max_cycle = self.max_cycles
        scf.conv_tol, scf.conv_tol_grad = self.TOLERANCES
        if self.gpu:
            scf = scf.to_gpu()  # with PySCF's default grid, which costs little there
        else:
            scf.grids = fine_grid(molecule, self.level.grid_level)
        if self.level.solvent:
            scf = scf.PCM()
            scf.with_solvent.method = "IEF-PCM"
            scf.with_solvent.eps = SOLVENTS[self.level.solvent]
        return scf


def _solve_with_level_shift(scf: SCF, guess: Array) -> None:
    scf.level_shift = LEVEL_SHIFT
    scf.kernel(guess)
    scf.level_shift = 0
    scf.mo_energy, scf.mo_coeff = scf.canonicalize(scf.mo_coeff, scf.mo_occ)  # orbital energies without the shift


def _solve_to_second_order(scf: SCF) -> None:
    """PySCF's solver wraps the mean field. It ignores later changes to the wrapper, and takes other arguments."""
    solver = scf.newton()
    solver.kernel(scf.mo_coeff, scf.mo_occ)
    for name in ("converged", "e_tot", "mo_energy", "mo_coeff", "mo_occ"):
        setattr(scf, name, getattr(solver, name))
