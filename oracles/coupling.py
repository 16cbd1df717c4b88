"""The exchange coupling of two spins, by broken symmetry."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import gto
from scipy.linalg import eigh

from oracles.engines.level import Level
from oracles.engines.stock import StockScf
from oracles.engines.tuned.electrostatics import per_atom
from oracles.errors import CalculationError, SetupError
from oracles.files import written_whole
from oracles.molecules.building import built
from oracles.molecules.complex import Complex
from oracles.molecules.structure import Structure
from oracles.optimize.journal import Journal
from oracles.quantum import QuantumOracle
from oracles.task import Estimate, Outcome, Task
from oracles.units import WAVENUMBER, Array

log = logging.getLogger(__name__)

LEAST_SPIN = 0.2  # electrons of each sign, where the triplet has its two


@dataclass(frozen=True)
class Coupling(QuantumOracle):
    """`coupling` is E(broken symmetry) - E(triplet) in cm^-1, at the structure as given: J of H = -2 J S1.S2."""

    level: str = "b3lyp/6-31+g*"

    properties = ("coupling", "s2_triplet", "s2_broken")
    features = ("moda",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", str(Level.parse(self.level)))

    def identity(self) -> dict[str, Any]:
        return {"kind": "coupling", "level": self.level}

    def check(self, complex_: Complex) -> None:
        if not isinstance(complex_, Structure):
            raise SetupError('the coupling oracle needs [space] structures = "file.xyz"')
        if complex_.species.multiplicity not in (1, 3):
            raise SetupError(
                f"{complex_} has multiplicity {complex_.species.multiplicity}; a coupling is of two spins 1/2"
            )
        super().check(complex_)

    def levels(self) -> list[str]:
        return [self.level]

    def estimate(self, complex_: Complex) -> Estimate:
        """Scaled from a TTTA dimer at the default level."""
        numbers = complex_.species.numbers
        size = self.functions(numbers) / 312
        plain_hybrid = replace(Level.parse(self.level), functional="b3lyp", dispersion=None, solvent=None)
        dearer = self.cost(numbers, 1, 3).core_seconds / self.cost(numbers, 1, 3, str(plain_hybrid)).core_seconds
        return Estimate(260 * size**3 * dearer, 500 + 1000 * size**3)

    def evaluate(self, complex_: Complex, task: Task, journal: Journal) -> Outcome:
        positions, level = built(complex_), Level.parse(self.level)
        solver = _Solver(level, replace(complex_.species, multiplicity=3), task.memory_mb, gpu=self.device == "gpu")
        molecule = solver.molecule(positions)
        overlap, saved = molecule.intor("int1e_ovlp"), task.folder / "triplet.npy"
        triplet = solver.solve(positions, _saved_density(saved))
        high, s2_high, density = float(triplet.e_tot), float(triplet.spin_square()[0]), np.asarray(solver.density)
        with written_whole(saved) as draft, draft.open("wb") as file:
            np.save(file, density)
        if abs(s2_high - 2) > 0.3:
            raise CalculationError(f"the triplet has <S^2> = {s2_high:.2f}, so it is not two spins 1/2")

        paired, one, other = _spin_orbitals(molecule, overlap, density.sum(0))
        triplet.nelec = (paired.shape[1] + 1,) * 2
        broken = solver.converge(triplet, np.array([paired @ paired.T + np.outer(each, each) for each in (one, other)]))
        s2_low, spin = float(broken.spin_square()[0]), np.subtract(*np.asarray(solver.density))
        side = np.sign(per_atom(molecule, one * (overlap @ one) - other * (overlap @ other)))
        apart = side @ per_atom(molecule, (spin * overlap).sum(1)) / 2
        log.info("<S^2> %.3f and %.3f; %.2f spins on each side", s2_high, s2_low, apart)
        if abs(apart) < LEAST_SPIN or not 0.05 < s2_low < s2_high - 0.8:
            raise CalculationError(
                f"the broken-symmetry state was not reached: <S^2> is {s2_low:.2f}, with {apart:.2f} spins on each side"
            )
        values = [(float(broken.e_tot) - high) / WAVENUMBER, s2_high, s2_low]
        return Outcome("ok", dict(zip(self.properties, values, strict=True)))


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


def _spin_orbitals(molecule: gto.Mole, overlap: Array, density: Array) -> tuple[Array, Array, Array]:
    """The triplet's doubly occupied natural orbitals, and its two others mixed so as to lie farthest apart."""
    natural = eigh(-overlap @ density @ overlap, overlap)[1]
    paired = molecule.nelectron // 2 - 1
    pair = natural[:, paired : paired + 2]
    places = pair.T @ molecule.intor("int1e_r") @ pair
    leaning = np.c_[(places[:, 0, 0] - places[:, 1, 1]) / 2, places[:, 0, 1]]
    cosine, sine = np.linalg.svd(leaning)[2][0]
    angle = np.arctan2(sine, cosine) / 2
    return natural[:, :paired], pair @ [np.cos(angle), np.sin(angle)], pair @ [-np.sin(angle), np.cos(angle)]
