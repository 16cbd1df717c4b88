"""The baseline: density-fitted PySCF with its defaults, and the three steps of Friederich et al. in geomeTRIC."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import chemical_symbols
from pyscf import dft

from oracles.molecules.species import Species
from oracles.engines.level import Level
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.molecules.assembly import assemble
from oracles.molecules.complex import Complex
from oracles.units import ANGSTROM, KCAL, Array

LEVEL = Level.parse("pbe-d3/def2-svp")


class Stock:
    """Warm-started from the last density, as PySCF's scanners are."""

    def __init__(self, species: Species, density: Array | None = None) -> None:
        self.species, self.density, self.calls = species, density, 0

    def __call__(self, positions: Array) -> tuple[float, Array]:
        self.calls += 1
        self.scf = dft.RKS(LEVEL.molecule(self.species, positions), "pbe").density_fit(LEVEL.auxiliary_basis)
        self.scf.kernel(self.density)
        self.density = self.scf.make_rdm1()
        dispersion, gradient = LEVEL.dispersion_terms(self.species.numbers, positions)
        return self.scf.e_tot + dispersion, self.scf.nuc_grad_method().kernel() + gradient


def optimise(engine: Stock, positions: Array, folder: Path, **options: Any) -> tuple[float, Array]:
    import geometric

    molecule = geometric.molecule.Molecule()
    molecule.elem = [chemical_symbols[number] for number in engine.species.numbers]
    molecule.xyzs = [positions / ANGSTROM]

    class Adapter(geometric.engine.Engine):
        def calc_new(self, coords: Array, dirname: str) -> dict:
            energy, gradient = engine(coords.reshape(-1, 3))
            return {"energy": energy, "gradient": gradient.ravel()}

    path = geometric.optimize.run_optimizer(customengine=Adapter(molecule), input=str(folder / "run"), **options)
    return path.qm_energies[-1], path.xyzs[-1] * ANGSTROM


def three_steps(complex_: Complex) -> dict[str, float]:
    """Frozen H-H distance, saddle search from an analytic Hessian, reactant."""
    began = time.process_time()
    adduct = Adduct.of(complex_)[0]
    engine, bare = Stock(adduct.species), Stock(complex_.species)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "frozen").write_text("$freeze\ndistance {} {}\n".format(*np.add(adduct.hydrogens, 1)))
        positions = optimise(engine, adduct.start(ANGSTROM), folder, constraints=str(folder / "frozen"))[1]
        before = time.process_time()
        hessian = engine.scf.Hessian().kernel().transpose(0, 2, 1, 3).reshape(positions.size, -1)
        hessian_seconds = time.process_time() - before
        np.savetxt(folder / "hessian", hessian)
        top, positions = optimise(engine, positions, folder, transition=True, hessian=f"file:{folder / 'hessian'}")
        bottom = optimise(bare, assemble(complex_), folder)[0]
        hydrogen = optimise(Stock(Species((1, 1))), np.array([[0, 0, 0], [0, 0, 1.44]]), folder)[0]
    return {
        "barrier": (top - bottom - hydrogen) / KCAL,
        "d_hh": adduct.d_hh(positions)[0] / ANGSTROM,
        "gradient_calls": engine.calls + bare.calls,
        "hessian_seconds": hessian_seconds,
        "core_seconds": time.process_time() - began,
    }
