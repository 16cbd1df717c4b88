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

FIELD = 3e-4  # atomic units; a weaker field magnifies the SCF's error, and a stronger one the non-linear response
BESIDE = 0.3  # bohr; no atom that moves less changes the orbitals much


class Dft:
    """An engine at a level of theory. Positions are (atoms, 3) in bohr, and energies in Hartree.

    Given `spin_densities` (2, functions, functions) of alpha and beta to start from, even a singlet is unrestricted.
    """

    def __init__(
        self,
        level: Level,
        species: Species,
        memory_mb: float = 4000,
        max_cycles: int = 60,
        gpu: bool = False,
        spin_densities: Array | None = None,
    ) -> None:
        self.level = level
        self.species = species
        self._stock = StockScf(level, species, memory_mb, max_cycles, gpu, spin_densities)
        self._scf: StockScf | TunedScf = self._stock
        self._solved_at: Array | None = None
        # An open shell that starts from atoms is left to PySCF's sturdier solvers.
        has_start = species.multiplicity == 1 or spin_densities is not None
        if not gpu and has_start and TunedScf.applies(level, species):
            self._scf = TunedScf(level, species, memory_mb, max_cycles, spin_densities)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """The energy, and its gradient (atoms, 3) in Hartree/bohr. Both include dispersion."""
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
        dispersion, dispersion_gradient = self.level.dispersion_terms(self.species.numbers, positions)
        return energy + dispersion, gradient + dispersion_gradient

    @property
    def density(self) -> Array | None:
        """The last density matrix, (functions, functions), with a first axis for spin if it is unrestricted."""
        return self._scf.density

    def energy(self, positions: Array) -> float:
        """The energy with dispersion. The gradient is left out where that saves time."""
        if self._scf is not self._stock:
            return self(positions)[0]
        dispersion = self.level.dispersion_terms(self.species.numbers, positions)[0]
        energy = float(self._stock.solve(positions).e_tot)
        self._solved_at = positions.copy()
        return energy + dispersion

    def orbitals(self, positions: Array, within: float = BESIDE) -> list[Array]:
        """The canonical orbitals (functions, orbitals) and their energies, by spin first if unrestricted.

        They are the last SCF's, if no atom has since moved more than `within` bohr.
        """
        if self._solved_at is None or np.linalg.norm(positions - self._solved_at, axis=1).max() > within:
            self.energy(positions)
        return self._scf.canonical()

    def unrestricted(self, alpha: Array, beta: Array) -> Dft:
        """An engine for the same molecule, in the state that starts from these (functions, occupied) orbitals."""
        species = replace(self.species, multiplicity=1 + alpha.shape[1] - beta.shape[1])
        stock = self._stock
        densities = np.array([alpha @ alpha.T, beta @ beta.T])
        return Dft(self.level, species, stock.memory_mb, stock.max_cycles, stock.gpu, densities)

    def polarisability(self, positions: Array) -> float:
        """Isotropic, in bohr^3: the dipole induced by a small field, over that field, averaged over the axes."""
        self._solved_at = None  # the last SCF will be one in a field
        scf = self._stock.solve(positions, None if self._scf is self._stock else self.density)
        scf.conv_tol_grad = 3e-6  # the dipole's error is divided by the field
        unperturbed = self._stock.converge(scf).make_rdm1()
        core_hamiltonian = scf.get_hcore()
        dipole_integrals = scf.mol.intor("int1e_r")
        if self._stock.gpu:
            dipole_integrals = [import_module("cupy").asarray(matrix) for matrix in dipole_integrals]
        trace = 0.0
        for along_axis in dipole_integrals:
            scf.get_hcore = lambda *_, along_axis=along_axis: core_hamiltonian + FIELD * along_axis
            induced = self._stock.converge(scf, unperturbed).make_rdm1() - unperturbed
            trace -= float((induced * along_axis).sum()) / FIELD
        return trace / 3

    def wavefunction(self, positions: Array) -> Wavefunction:
        """Runs an SCF at these positions, and gives its orbitals and density."""
        energy = self.energy(positions)
        orbitals, energies = map(np.asarray, self._scf.canonical())
        molecule = self.level.molecule(self.species, positions)
        return of_pyscf(self.species, molecule, energy, orbitals, energies, np.asarray(self.density))
