"""The tuned SCF and its gradient."""

import logging

import numpy as np
import scipy.linalg
from pyscf import df, dft, gto, scf
from pyscf.grad.rhf import grad_nuc

from oracles.engines import Species
from oracles.engines.level import Level
from oracles.engines.tuned.arena import Arena
from oracles.engines.tuned.core_potential import CorePotential, is_compact
from oracles.engines.tuned.coulomb import Coulomb
from oracles.engines.tuned.electrostatics import electrostatic_gradient, per_atom
from oracles.engines.tuned.exchange_correlation import ExchangeCorrelation
from oracles.errors import CalculationError
from oracles.units import Array

log = logging.getLogger(__name__)

TOLERANCE = 3e-5  # norm of the orbital gradient
OVERHEAD_MB = 500  # libraries and matrices, which share the allowance with stored integrals
DIIS_SPACE = 12


class TunedScf:
    """Each call starts from the orbitals of the last."""

    def __init__(self, level: Level, species: Species, memory_mb: float, max_cycles: int = 60) -> None:
        self.level, self.species, self.max_cycles = level, species, max_cycles
        self._arena = Arena(memory_mb - OVERHEAD_MB)
        self._occupied: Array | None = None  # in the symmetrically orthogonalised basis

    @staticmethod
    def applies(level: Level, species: Species) -> bool:
        functional = level.functional
        if species.multiplicity > 1 or level.has_exact_exchange or dft.libxc.is_nlc(functional):
            return False
        molecule = level.molecule(species, np.outer(np.arange(len(species.numbers)), [5.0, 0, 0]))
        momentum = molecule._bas[:, gto.ANG_OF].max()
        return dft.libxc.xc_type(functional) == "GGA" and momentum <= 4 and is_compact(molecule)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        molecule = self.level.molecule(self.species, positions)
        auxiliary = df.make_auxmol(molecule, self.level.auxiliary_basis)
        self._arena.used = 0
        # Integrals cost more to recompute than grid values, so they get the memory first.
        coulomb = Coulomb(molecule, auxiliary, self._arena)
        exchange = ExchangeCorrelation(molecule, self.level.functional, self.level.grid_level, self._arena)
        cores = CorePotential(molecule)
        one_electron = molecule.intor_symmetric("int1e_kin") + molecule.intor_symmetric("int1e_nuc")
        one_electron += cores.matrix()
        eigenvalues, vectors = np.linalg.eigh(molecule.intor_symmetric("int1e_ovlp"))
        basis = vectors / np.sqrt(eigenvalues) @ vectors.T
        pairs = molecule.nelectron // 2

        occupied, self._occupied = self._occupied, None
        if occupied is None:
            atomic = scf.hf.init_guess_by_minao(molecule)
            occupied = _lowest(basis @ (one_electron + coulomb(atomic)[1] + exchange(atomic)[1]) @ basis, pairs)
        focks: list[Array] = []
        errors: list[Array] = []
        for cycle in range(1, self.max_cycles + 1):
            orbitals = basis @ occupied
            density = 2 * orbitals @ orbitals.T
            repulsion, coulomb_matrix, fit = coulomb(density)
            exchange_energy, exchange_matrix = exchange(density)
            fock = basis @ (one_electron + coulomb_matrix + exchange_matrix) @ basis
            commutator = fock @ occupied @ occupied.T
            error = (commutator - commutator.T).ravel()
            residual = float(np.linalg.norm(error))
            if residual < TOLERANCE:
                log.debug("SCF converged in %d cycles", cycle)
                break
            focks, errors = [*focks[1 - DIIS_SPACE :], fock], [*errors[1 - DIIS_SPACE :], error]
            # Far from convergence, lowering the occupied levels keeps charge from sloshing.
            shift = min(0.3, 0.5 * residual)
            occupied = _lowest(_extrapolate(focks, errors) - shift * occupied @ occupied.T, pairs)
        else:
            raise CalculationError("the SCF did not converge")
        self._occupied = occupied

        energy = np.vdot(one_electron, density) + repulsion + exchange_energy + molecule.energy_nuc()
        weighted = 2 * orbitals @ (occupied.T @ fock @ occupied) @ orbitals.T
        on_functions = np.vecdot(molecule.intor("int1e_ipovlp"), weighted)
        on_functions -= np.vecdot(molecule.intor("int1e_ipkin"), density)
        gradient = grad_nuc(molecule) + per_atom(molecule, 2 * on_functions.T)
        gradient += electrostatic_gradient(molecule, auxiliary, density, fit)
        return float(energy), gradient + cores.gradient(density) + exchange.gradient(density)


def _lowest(fock: Array, count: int) -> Array:
    return scipy.linalg.eigh(fock, driver="evd", check_finite=False)[1][:, :count]


def _extrapolate(focks: list[Array], errors: list[Array]) -> Array:
    """Pulay's DIIS."""
    stacked = np.array(errors)
    products = stacked @ stacked.T
    scale = 1 / np.sqrt(products.diagonal())
    weights = scale * np.linalg.lstsq(products * np.outer(scale, scale), scale, rcond=1e-12)[0]
    return np.tensordot(weights / weights.sum(), np.array(focks), 1)
