"""The tuned SCF and its gradient.

Most cycles integrate exchange and correlation on a coarse grid, and add the difference that the fine grid last made:

    F = h + J[D] + V_coarse[D] + (V_fine[D0] - V_coarse[D0])

Here h is the core Hamiltonian, J the Coulomb matrix, V the exchange-correlation matrix, D the density matrix and D0
the last one that the fine grid saw. Convergence is only accepted at D = D0, so the result is the fine grid's.
This arrangement is our own.

Matrices have a first axis for spin, of length one if the calculation is restricted.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from pyscf import df, dft, gto, scf
from pyscf.grad.rhf import grad_nuc

from oracles.engines.grid import coarse_grid, fine_grid
from oracles.engines.level import Level
from oracles.engines.tuned.arena import emptied_arena
from oracles.engines.tuned.core_potential import CorePotential, is_compact
from oracles.engines.tuned.coulomb import Coulomb
from oracles.engines.tuned.electrostatics import electrostatic_gradient, per_atom
from oracles.engines.tuned.exchange_correlation import ExchangeCorrelation
from oracles.errors import CalculationError
from oracles.molecules.species import Species
from oracles.units import Array

log = logging.getLogger(__name__)

# The norm of the orbital gradient at convergence. Tighter costs cycles; the forces' error is of first order in it.
TOLERANCE = 1e-4
# The norms below which the fine grid is used: the first time, and after that. The second has a margin, since the fine
# grid moves the norm a little, and missing the tolerance costs another pass over that grid.
FIRST_FINE_THRESHOLD, LATER_FINE_THRESHOLD = 3e-3, TOLERANCE * 0.7
MAX_LEVEL_SHIFT = 0.3  # Hartree; a larger shift damps the cycles more, and slows them
DIIS_SPACE = 12  # cycles that DIIS remembers; older ones add memory and linear dependence, and little else
OVERHEAD_MB = 500  # libraries and matrices, which share the memory allowance with stored integrals
MAX_ANGULAR_MOMENTUM = 4  # g functions; higher ones would outgrow `hermite.MAX_ORDER`


class _Integrals:
    """The terms of the Kohn-Sham matrix at one geometry."""

    def __init__(self, level: Level, species: Species, positions: Array, memory_mb: float) -> None:
        self.molecule = molecule = level.molecule(species, positions)
        self.auxiliary = df.make_auxmol(molecule, level.auxiliary_basis)
        arena = emptied_arena(memory_mb - OVERHEAD_MB)
        # Integrals cost more to recompute than grid values, so they get the memory first.
        self.coulomb = Coulomb(molecule, self.auxiliary, arena)
        self.coarse_xc = ExchangeCorrelation(molecule, level.method.xc, coarse_grid(molecule), arena)
        self.fine_xc = ExchangeCorrelation(molecule, level.method.xc, fine_grid(molecule, level.grid_level), arena)
        self.core_potential = CorePotential(molecule)
        self.core_hamiltonian = molecule.intor_symmetric("int1e_kin") + molecule.intor_symmetric("int1e_nuc")
        self.core_hamiltonian += self.core_potential.matrix()
        eigenvalues, vectors = np.linalg.eigh(molecule.intor_symmetric("int1e_ovlp"))
        self.orthogonaliser = vectors / np.sqrt(eigenvalues) @ vectors.T  # Löwdin's S^(-1/2)

    def orthogonalised(self, operator: Array) -> Array:
        """An operator's matrix in the orthogonalised basis."""
        return self.orthogonaliser @ operator @ self.orthogonaliser


@dataclass(frozen=True)
class _Solution:
    """A converged SCF."""

    energy: float
    occupied: list[Array]  # for each spin (functions, occupied orbitals), in the orthogonalised basis
    focks: Array  # (spins, functions, functions), in the orthogonalised basis
    densities: Array  # (spins, functions, functions), in the atomic orbitals
    fit: Array  # (auxiliary functions,) coefficients of the total density


class TunedScf:
    """An engine without dispersion, each of whose calls starts from the orbitals of the last.

    It is restricted, unless `spin_densities` (2, functions, functions) of alpha and beta are given to start from.
    After a call, `density` has the density matrix: (functions, functions), or one for each spin if unrestricted.
    """

    def __init__(
        self,
        level: Level,
        species: Species,
        memory_mb: float,
        max_cycles: int = 60,
        spin_densities: Array | None = None,
    ) -> None:
        self.level = level
        self.species = species
        self.memory_mb = memory_mb
        self.max_cycles = max_cycles
        self.density: Array | None = None
        self._spin_densities = spin_densities
        self._restricted = spin_densities is None
        self._occupation = 2 if self._restricted else 1
        # Both are in the orthogonalised basis, where they carry over to a nearby geometry.
        self._occupied: list[Array] | None = None
        self._grid_difference: Array | float = 0.0  # V_fine[D0] - V_coarse[D0]

    @staticmethod
    def applies(level: Level, species: Species) -> bool:
        """Whether this is a gas-phase GGA, in a basis whose fitting functions and core potentials it can handle."""
        if level.solvent or level.has_exact_exchange or level.method.vv10:
            return False
        if not all(map(level.suits_auxiliary_basis, species.numbers)):
            return False
        in_a_row = np.outer(np.arange(len(species.numbers), dtype=float), [5.0, 0, 0])  # any geometry will do
        molecule = level.molecule(species, in_a_row)
        return (
            dft.libxc.xc_type(level.method.xc) == "GGA"
            and molecule._bas[:, gto.ANG_OF].max() <= MAX_ANGULAR_MOMENTUM
            and is_compact(molecule)
        )

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr, at positions (atoms, 3) in bohr."""
        integrals = _Integrals(self.level, self.species, positions, self.memory_mb)
        start = self._first_orbitals(integrals) if self._occupied is None else self._occupied
        self._occupied = None  # orbitals that lead to a failure are not tried again
        solution = self._solve(integrals, start)
        self._occupied = solution.occupied
        self._orthogonaliser = integrals.orthogonaliser
        self._fock = solution.focks[0] if self._restricted else solution.focks
        self.density = solution.densities[0] if self._restricted else solution.densities
        return solution.energy, self._gradient(integrals, solution)

    def canonical(self) -> list[Array]:
        """The last orbitals (functions, orbitals) and their energies in Hartree; by spin first, if unrestricted."""
        energies, vectors = np.linalg.eigh(self._fock)
        return [self._orthogonaliser @ vectors, energies]

    def _first_orbitals(self, integrals: _Integrals) -> list[Array]:
        """The occupied orbitals in the field of the given spin densities, or else of the superposed atoms."""
        guess = self._spin_densities
        if guess is None:
            guess = scf.hf.init_guess_by_minao(integrals.molecule)[None]
        _, coulomb_matrix, _ = integrals.coulomb(guess.sum(0))
        _, xc_matrices = integrals.coarse_xc(guess)
        focks = integrals.orthogonalised(integrals.core_hamiltonian + coulomb_matrix + xc_matrices)
        return _aufbau(focks, integrals.molecule.nelec[: len(focks)])

    def _solve(self, integrals: _Integrals, occupied: list[Array]) -> _Solution:
        """Iterates from these occupied orbitals. Raises `CalculationError` after `max_cycles`."""
        counts = [of_spin.shape[1] for of_spin in occupied]
        diis = _Diis()
        fine_threshold = FIRST_FINE_THRESHOLD
        for cycle in range(1, self.max_cycles + 1):
            orbitals = [integrals.orthogonaliser @ of_spin for of_spin in occupied]
            densities = np.array([self._occupation * of_spin @ of_spin.T for of_spin in orbitals])
            density = densities.sum(0)
            coulomb_energy, coulomb_matrix, fit = integrals.coulomb(density)
            _, coarse_matrices = integrals.coarse_xc(densities)
            focks = integrals.orthogonalised(integrals.core_hamiltonian + coulomb_matrix + coarse_matrices)
            projectors = _projectors(occupied)
            diis.add(focks, projectors, self._grid_difference)
            if diis.error < fine_threshold:
                xc_energy, fine_matrices = integrals.fine_xc(densities)
                self._grid_difference = integrals.orthogonalised(fine_matrices - coarse_matrices)
                diis.recompute_errors(self._grid_difference)
                log.debug("cycle %d: orbital gradient %.1e", cycle, diis.error)
                if diis.error < TOLERANCE:
                    electronic = np.vdot(integrals.core_hamiltonian, density) + coulomb_energy + xc_energy
                    energy = float(electronic + integrals.molecule.energy_nuc())
                    return _Solution(energy, occupied, focks + self._grid_difference, densities, fit)
                fine_threshold = LATER_FINE_THRESHOLD
            # Far from convergence, lowering the occupied levels keeps charge from sloshing: the level shift of Saunders
            # and Hillier, Int. J. Quantum Chem. 7, 699 (1973), doi:10.1002/qua.560070407. Ours fades with the error.
            shift = min(MAX_LEVEL_SHIFT, 0.5 * diis.error) * projectors
            occupied = _aufbau(diis.extrapolated() + self._grid_difference - shift, counts)
        raise CalculationError("the SCF did not converge")

    def _gradient(self, integrals: _Integrals, solution: _Solution) -> Array:
        """Term by term. That of the overlap S is Pulay's, -tr(W dS/dR), with W the energy-weighted density matrix."""
        molecule = integrals.molecule
        density = solution.densities.sum(0)
        projectors = _projectors(solution.occupied)
        energy_weighted = self._occupation * integrals.orthogonalised((projectors @ solution.focks @ projectors).sum(0))
        on_functions = np.vecdot(molecule.intor("int1e_ipovlp"), energy_weighted)
        on_functions -= np.vecdot(molecule.intor("int1e_ipkin"), density)
        gradient = grad_nuc(molecule) + per_atom(molecule, 2 * on_functions.T)
        gradient += electrostatic_gradient(molecule, integrals.auxiliary, density, solution.fit)
        return gradient + integrals.core_potential.gradient(density) + integrals.fine_xc.gradient(solution.densities)


class _Diis:
    """Direct inversion in the iterative subspace: Pulay, J. Comput. Chem. 3, 556 (1982), doi:10.1002/jcc.540030413.

    The error of cycle i is e_i = F_i P_i - P_i F_i, where F is the Fock matrix and P the projector on the occupied
    orbitals. The next Fock matrix is sum_i c_i F_i, with the c that minimise |sum_i c_i e_i| and sum to one.

    Fock matrices are kept without the difference between the grids, so that the history outlives a change of it.
    """

    def __init__(self) -> None:
        self._history: list[tuple[Array, Array]] = []
        self._errors: list[Array] = []

    @property
    def error(self) -> float:
        """The norm of the last error, which is the orbital gradient."""
        return float(np.linalg.norm(self._errors[-1]))

    def add(self, focks: Array, projectors: Array, grid_difference: Array | float) -> None:
        self._history = [*self._history, (focks, projectors)][-DIIS_SPACE:]
        self._errors = [*self._errors, _commutator(focks + grid_difference, projectors)][-DIIS_SPACE:]

    def recompute_errors(self, grid_difference: Array) -> None:
        self._errors = [_commutator(focks + grid_difference, projectors) for focks, projectors in self._history]

    def extrapolated(self) -> Array:
        """c is proportional to B^-1 1, where B_ij = e_i . e_j. B is scaled to a unit diagonal, to condition it."""
        errors = np.array(self._errors)
        products = errors @ errors.T
        scale = 1 / np.sqrt(products.diagonal())
        weights = scale * np.linalg.lstsq(products * np.outer(scale, scale), scale, rcond=1e-12)[0]
        return np.tensordot(weights / weights.sum(), np.array([focks for focks, _ in self._history]), 1)


def _projectors(occupied: Sequence[Array]) -> Array:
    return np.array([of_spin @ of_spin.T for of_spin in occupied])


def _commutator(focks: Array, projectors: Array) -> Array:
    product = focks @ projectors
    return (product - product.mT).ravel()


def _aufbau(focks: Array, counts: Sequence[int]) -> list[Array]:
    """The lowest orbitals of each spin."""
    return [
        scipy.linalg.eigh(fock, driver="evd", check_finite=False)[1][:, :count]
        for fock, count in zip(focks, counts, strict=True)
    ]
