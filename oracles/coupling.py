"""The exchange coupling of two spins 1/2, by broken symmetry.

For the Heisenberg Hamiltonian H = -2 J S1.S2, and magnetic orbitals that overlap little,

    J = (E_BS - E_T) / S_max^2 = E_BS - E_T,

where E_T is the energy of the triplet, S_max = 1 its spin, and E_BS that of the determinant with one spin flipped.
L. Noodleman, J. Chem. Phys. 74, 5737 (1981), doi:10.1063/1.440939.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import gto
from scipy.linalg import eigh

from oracles import citations
from oracles.engines.level import Level
from oracles.engines.stock import StockScf
from oracles.engines.tuned.electrostatics import per_atom
from oracles.errors import CalculationError, SetupError
from oracles.files import written_whole
from oracles.molecules.building import built
from oracles.molecules.molecule import Molecule
from oracles.molecules.structure import Structure
from oracles.optimize.journal import Journal
from oracles.quantum import QuantumOracle
from oracles.task import Estimate, Outcome, Task
from oracles.theory import Theory
from oracles.units import WAVENUMBER, Array

log = logging.getLogger(__name__)

# Our own tests that the states are the ones meant. Ideally <S^2> is 2 for the triplet, and 1 for the broken-symmetry
# state, which has one spin on each side. Stricter values would refuse strong couplings, where the orbitals overlap;
# looser ones would pass an SCF that has fallen to the closed shell.
TRIPLET_CONTAMINATION = 0.3  # the most that its <S^2> may differ from 2
LEAST_S2 = 0.05  # of the broken-symmetry state
LEAST_S2_DROP = 0.8  # from the triplet to it
LEAST_SPIN = 0.2  # electrons of each sign, where the triplet has its two


@dataclass(frozen=True)
class Coupling(QuantumOracle):
    """`coupling` is J in cm^-1, at the structure as given. `s2_triplet` and `s2_broken` are the two states' <S^2>."""

    level: str = "b3lyp/6-31+g*"

    properties = ("coupling", "s2_triplet", "s2_broken")
    features = ("moda",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", str(Level.parse(self.level)))

    def identity(self) -> dict[str, Any]:
        return {"kind": "coupling", "level": self.level}

    def check(self, complex_: Molecule) -> None:
        if not isinstance(complex_, Structure):
            raise SetupError('the coupling oracle needs [space] structures = "file.xyz"')
        if complex_.species.multiplicity not in (1, 3):
            raise SetupError(
                f"{complex_} has multiplicity {complex_.species.multiplicity}; a coupling is of two spins 1/2"
            )
        super().check(complex_)

    def levels(self) -> list[str]:
        return [self.level]

    def estimate(self, complex_: Molecule) -> Estimate:
        """Scaled from a TTTA dimer at the default level, whose 312 functions take 260 s and 1,500 MB."""
        numbers = complex_.species.numbers
        size = self.functions(numbers) / 312
        plain_hybrid = replace(Level.parse(self.level), functional="b3lyp", dispersion=None, solvent=None)
        slowdown = self.cost(numbers, 1, 3).core_seconds / self.cost(numbers, 1, 3, str(plain_hybrid)).core_seconds
        return Estimate(260 * size**3 * slowdown, 500 + 1000 * size**3)

    def evaluate(self, complex_: Molecule, task: Task, journal: Journal) -> Outcome:
        positions = built(complex_)
        species = replace(complex_.species, multiplicity=3)
        solver = _Solver(Level.parse(self.level), species, task.memory_mb, gpu=self.device == "gpu")
        molecule = solver.molecule(positions)
        overlap = molecule.intor("int1e_ovlp")

        checkpoint = task.folder / "triplet.npy"
        scf = solver.solve(positions, _saved_density(checkpoint))
        triplet_energy, s2_triplet = float(scf.e_tot), float(scf.spin_square()[0])
        triplet_density = np.asarray(solver.density)
        with written_whole(checkpoint) as draft, draft.open("wb") as file:
            np.save(file, triplet_density)
        if abs(s2_triplet - 2) > TRIPLET_CONTAMINATION:
            raise CalculationError(f"the triplet has <S^2> = {s2_triplet:.2f}, so it is not two spins 1/2")

        paired, alpha, beta = _magnetic_orbitals(molecule, overlap, triplet_density.sum(0))
        guess = np.array([paired @ paired.T + np.outer(orbital, orbital) for orbital in (alpha, beta)])
        scf.nelec = (paired.shape[1] + 1,) * 2  # the same mean field, to keep its integrals
        scf = solver.converge(scf, guess)
        s2_broken = float(scf.spin_square()[0])

        # Mulliken populations. An atom's side is that of the magnetic orbital which has more weight on it.
        spin_density = np.subtract(*np.asarray(solver.density))
        side = np.sign(per_atom(molecule, alpha * (overlap @ alpha) - beta * (overlap @ beta)))
        spin = side @ per_atom(molecule, (spin_density * overlap).sum(1)) / 2
        log.info("<S^2> %.3f and %.3f; %.2f spins on each side", s2_triplet, s2_broken, spin)
        if abs(spin) < LEAST_SPIN or not LEAST_S2 < s2_broken < s2_triplet - LEAST_S2_DROP:
            raise CalculationError(
                "the broken-symmetry state was not reached: "
                f"<S^2> is {s2_broken:.2f}, with {spin:.2f} spins on each side"
            )
        coupling = (float(scf.e_tot) - triplet_energy) / WAVENUMBER
        return Outcome("ok", {"coupling": coupling, "s2_triplet": s2_triplet, "s2_broken": s2_broken})

    def describe(self, outcomes: Sequence[Outcome], theory: Theory) -> Iterator[str]:
        yield f"Energies were computed at {theory.level(self.level)}, with no optimisation."
        yield from theory.numerics(self.level, stock_only=True)
        yield (
            f"Couplings are the energy of the broken-symmetry state{theory.cite(citations.BROKEN_SYMMETRY)} minus "
            "that of the triplet."
        )


class _Solver(StockScf):
    TOLERANCES = 1e-7, 3e-4  # energies alone are wanted, and this is 0.02 cm^-1

    def converge(self, scf: Any, guess: Array | None = None) -> Any:
        scf.conv_check = False  # one more cycle without DIIS can throw a converged pair of radicals off again
        scf.callback = lambda cycle: log.info("%.7f Ha, orbital gradient %.1e", cycle["e_tot"], cycle["norm_gorb"])
        return super().converge(scf, guess)

    def molecule(self, positions: Array) -> gto.Mole:
        """Gaussian, which most published couplings are from, gives 6-31G and its kin Cartesian d functions."""
        molecule = super().molecule(positions)
        molecule.cart = self.level.basis.startswith("6-31") and not self.level.basis.startswith("6-311")
        return molecule.build()


def _saved_density(path: Path) -> Array | None:
    try:
        return np.load(path) if path.exists() else None
    except (ValueError, EOFError) as error:
        log.warning("passed over: %s cannot be read: %s", path, error)
        return None


def _magnetic_orbitals(molecule: gto.Mole, overlap: Array, density: Array) -> tuple[Array, Array, Array]:
    """The triplet's doubly occupied natural orbitals (functions, pairs), and its two others, each (functions,).

    Those two, a and b, are localised by Boys's criterion, which for two orbitals has a closed form. Mixed by an
    angle t, their centroids lie 2 (u cos 2t + v sin 2t) apart, where u = (<a|r|a> - <b|r|b>) / 2 and v = <a|r|b>. That
    is longest when (cos 2t, sin 2t) is the leading right singular vector of the 3 x 2 matrix [u v].
    """
    natural = eigh(-overlap @ density @ overlap, overlap)[1]  # the most occupied first
    pairs = molecule.nelectron // 2 - 1
    singles = natural[:, pairs : pairs + 2]
    r = singles.T @ molecule.intor("int1e_r") @ singles  # (3, 2, 2)
    u_and_v = np.c_[(r[:, 0, 0] - r[:, 1, 1]) / 2, r[:, 0, 1]]
    cosine, sine = np.linalg.svd(u_and_v)[2][0]
    angle = np.arctan2(sine, cosine) / 2
    return natural[:, :pairs], singles @ [np.cos(angle), np.sin(angle)], singles @ [-np.sin(angle), np.cos(angle)]
