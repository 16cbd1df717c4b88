"""The tuned SCF and its gradient."""

import logging
from collections.abc import Sequence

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

TOLERANCE = 1e-4  # norm of the orbital gradient
FIRST_GOAL = 3e-3
OVERHEAD_MB = 500  # libraries and matrices, which share the allowance with stored integrals
DIIS_SPACE = 12


class TunedScf:
    """Each call starts from the orbitals of the last.

    It is restricted, unless `spin_densities` of alpha and beta are given to start from. Matrices have a first axis for
    spin, of length one if restricted.
    """

    def __init__(
        self,
        level: Level,
        species: Species,
        memory_mb: float,
        max_cycles: int = 60,
        spin_densities: Array | None = None,
    ) -> None:
        self.level, self.species, self.max_cycles = level, species, max_cycles
        self.memory_mb, self._spin_densities = memory_mb, spin_densities
        self._occupied: list[Array] | None = None  # in the symmetrically orthogonalised basis
        self.density: Array | None = None
        self._refinement: Array | float = 0.0

    @staticmethod
    def applies(level: Level, species: Species) -> bool:
        if level.solvent or level.has_exact_exchange or level.method.vv10:
            return False
        if not all(map(level.suits_auxiliary_basis, species.numbers)):
            return False
        molecule = level.molecule(species, np.outer(np.arange(len(species.numbers)), [5.0, 0, 0]))
        momentum = molecule._bas[:, gto.ANG_OF].max()
        return dft.libxc.xc_type(level.method.xc) == "GGA" and momentum <= 4 and is_compact(molecule)

    def __call__(self, positions: Array) -> tuple[float, Array]:
        molecule = self.level.molecule(self.species, positions)
        auxiliary = df.make_auxmol(molecule, self.level.auxiliary_basis)
        arena = emptied_arena(self.memory_mb - OVERHEAD_MB)
        # Integrals cost more to recompute than grid values, so they get the memory first.
        coulomb = Coulomb(molecule, auxiliary, arena)
        functional = self.level.method.xc
        rough = ExchangeCorrelation(molecule, functional, coarse_grid(molecule), arena)
        exchange = ExchangeCorrelation(molecule, functional, fine_grid(molecule, self.level.grid_level), arena)
        cores = CorePotential(molecule)
        one_electron = molecule.intor_symmetric("int1e_kin") + molecule.intor_symmetric("int1e_nuc")
        one_electron += cores.matrix()
        eigenvalues, vectors = np.linalg.eigh(molecule.intor_symmetric("int1e_ovlp"))
        basis = vectors / np.sqrt(eigenvalues) @ vectors.T
        restricted = self._spin_densities is None
        counts, occupation = (molecule.nelec[:1], 2) if restricted else (molecule.nelec, 1)

        occupied, self._occupied = self._occupied, None
        if occupied is None:
            guess = scf.hf.init_guess_by_minao(molecule)[None] if self._spin_densities is None else self._spin_densities
            occupied = _aufbau(basis @ (one_electron + coulomb(guess.sum(0))[1] + rough(guess)[1]) @ basis, counts)
        # Most cycles use the rough grid, plus what the fine one last added to it.
        history: list[tuple[Array, Array]] = []
        errors: list[Array] = []
        goal = FIRST_GOAL
        for cycle in range(1, self.max_cycles + 1):
            orbitals = [basis @ of_spin for of_spin in occupied]
            densities = np.array([occupation * of_spin @ of_spin.T for of_spin in orbitals])
            projectors = np.array([of_spin @ of_spin.T for of_spin in occupied])
            density = densities.sum(0)
            repulsion, coulomb_matrix, fit = coulomb(density)
            rough_matrix = rough(densities)[1]
            history = [
                *history[1 - DIIS_SPACE :],
                (basis @ (one_electron + coulomb_matrix + rough_matrix) @ basis, projectors),
            ]
            errors = [*errors[1 - DIIS_SPACE :], _commutator(history[-1][0] + self._refinement, projectors)]
            if np.linalg.norm(errors[-1]) < goal:
                exchange_energy, exchange_matrix = exchange(densities)
                self._refinement = basis @ (exchange_matrix - rough_matrix) @ basis
                errors = [_commutator(fock + self._refinement, each) for fock, each in history]
                log.debug("cycle %d: orbital gradient %.1e", cycle, np.linalg.norm(errors[-1]))
                if np.linalg.norm(errors[-1]) < TOLERANCE:
                    break
                goal = TOLERANCE * 0.7
            # Far from convergence, lowering the occupied levels keeps charge from sloshing.
            shift = min(0.3, 0.5 * float(np.linalg.norm(errors[-1]))) * projectors
            occupied = _aufbau(_extrapolate([fock for fock, _ in history], errors) + self._refinement - shift, counts)
        else:
            raise CalculationError("the SCF did not converge")
        fock = history[-1][0] + self._refinement
        self._occupied, self._fock = occupied, (basis, fock[0] if restricted else fock)
        self.density = density if restricted else densities

        energy = np.vdot(one_electron, density) + repulsion + exchange_energy + molecule.energy_nuc()
        weighted = occupation * (basis @ (projectors @ fock @ projectors).sum(0) @ basis)
        on_functions = np.vecdot(molecule.intor("int1e_ipovlp"), weighted)
        on_functions -= np.vecdot(molecule.intor("int1e_ipkin"), density)
        gradient = grad_nuc(molecule) + per_atom(molecule, 2 * on_functions.T)
        gradient += electrostatic_gradient(molecule, auxiliary, density, fit)
        return float(energy), gradient + cores.gradient(density) + exchange.gradient(densities)

    def canonical(self) -> list[Array]:
        """The last orbitals, and their energies."""
        basis, fock = self._fock
        energies, vectors = np.linalg.eigh(fock)
        return [basis @ vectors, energies]


def _commutator(focks: Array, projectors: Array) -> Array:
    product = focks @ projectors
    return (product - product.mT).ravel()


def _aufbau(focks: Array, counts: Sequence[int]) -> list[Array]:
    """The lowest orbitals of each spin."""
    return [
        scipy.linalg.eigh(fock, driver="evd", check_finite=False)[1][:, :count]
        for fock, count in zip(focks, counts, strict=True)
    ]


def _extrapolate(focks: list[Array], errors: list[Array]) -> Array:
    """Pulay's DIIS."""
    stacked = np.array(errors)
    products = stacked @ stacked.T
    scale = 1 / np.sqrt(products.diagonal())
    weights = scale * np.linalg.lstsq(products * np.outer(scale, scale), scale, rcond=1e-12)[0]
    return np.tensordot(weights / weights.sum(), np.array(focks), 1)
