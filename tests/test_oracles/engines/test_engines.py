import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from ase.calculators.emt import EMT
from helpers import VASKA, space
from pyscf import dft
from pyscf.dft import gen_grid

from campaign import Library
from oracles import CalculationError, Coupling, SetupError, Task, coupling
from oracles.engines.baseline import SmoothXtb
from oracles.engines.calculator import AseEngine
from oracles.engines.dft import Dft
from oracles.engines.grid import fine_grid
from oracles.engines.level import Level
from oracles.engines.tuned.scf import TunedScf
from oracles.engines.xtb import Xtb
from oracles.molecules.assembly import assemble
from oracles.molecules.species import Species
from oracles.molecules.structure import Structure
from oracles.orbitals.atomic import NaturalAtoms
from oracles.reactions.h2_activation.adduct import Adduct

PBE = Level.parse("pbe-d3/def2-svp")
WATER = Species((8, 1, 1)), np.array([[0, 0, 0.1], [1.45, 0.1, 1.2], [-1.4, 0, 1.15]])


@pytest.mark.parametrize("halide", ["[Cl-:1]", "[I-:1]"])
def test_the_tuned_engine_agrees_with_pyscf_on_the_same_grid(halide):
    sets = {"A": {"PH3": "[PH3:1]", "NH3": "[NH3:1]"}, "B": {"X": halide}, "C": {"CO": "[C-:1]#[O+]"}}
    complex_ = space(sets).find(["PH3", "X", "NH3", "CO"]).complex
    positions = assemble(complex_) + np.random.default_rng(0).normal(0, 0.05, (12, 3))
    assert TunedScf.applies(PBE, complex_.species)
    tuned = TunedScf(PBE, complex_.species, 2000)
    energy, gradient = tuned(positions)

    molecule = PBE.molecule(complex_.species, positions)
    assert molecule.atom_charges()[0] == 17
    stock = dft.RKS(molecule, "pbe").density_fit("def2-universal-jfit")
    stock.grids, stock.conv_tol = fine_grid(molecule, 1), 1e-10
    assert energy == pytest.approx(stock.kernel(tuned.density), abs=2e-5)
    assert gradient == pytest.approx(stock.nuc_grad_method().kernel(), abs=2e-5)


def test_the_grid_is_pyscf_s_with_stratmann_s_cells():
    molecule = PBE.molecule(*WATER)
    theirs = dft.Grids(molecule).set(level=1, becke_scheme=gen_grid.stratmann).build(sort_grids=False)
    assert fine_grid(molecule, 1).weights == pytest.approx(theirs.weights[abs(theirs.weights) > 1e-13], abs=1e-10)


def test_without_memory_the_answer_is_the_same():
    roomy, starved = (TunedScf(PBE, WATER[0], megabytes)(WATER[1]) for megabytes in (1000, 0))
    assert starved[0] == pytest.approx(roomy[0], abs=1e-8)
    assert starved[1] == pytest.approx(roomy[1], abs=1e-7)


@pytest.mark.parametrize(
    ("level", "charge", "multiplicity"),
    [("pbe-d3/def2-svp", 0, 1), ("pbe0-d3bj/6-31g*", 0, 1), ("pbe/def2-svp", 1, 2), ("blyp/def2-svp/water", 0, 1)],
)
def test_gradients_are_the_slope_of_the_energy(level, charge, multiplicity):
    engine = Dft(Level.parse(level), Species(WATER[0].numbers, charge, multiplicity))
    step = np.random.default_rng(0).normal(0, 0.005, (3, 3))
    slope = (engine.energy(WATER[1] + step) - engine.energy(WATER[1] - step)) / 2
    assert np.vdot(engine(WATER[1])[1], step) == pytest.approx(slope, abs=5e-6)


def test_an_unconverged_scf_is_no_number():
    with pytest.raises(CalculationError, match="SCF did not converge"):
        Dft(PBE, WATER[0], max_cycles=1)(WATER[1] * 1.5)


@pytest.mark.parametrize("level", ["pbe/def2-svp", "pbe0/6-31g/water"])
def test_the_fallback_solvers_give_the_same_answers(level):
    usual, hurried = (Dft(Level.parse(level), WATER[0], max_cycles=cycles) for cycles in (60, 4))
    (energy, gradient), expected = hurried(WATER[1]), usual(WATER[1])
    assert energy == pytest.approx(expected[0], abs=1e-5)
    assert gradient == pytest.approx(expected[1], abs=1e-4)
    assert hurried.orbitals(WATER[1])[1] == pytest.approx(usual.orbitals(WATER[1])[1], abs=1e-3)
    assert hurried.polarisability(WATER[1]) == pytest.approx(usual.polarisability(WATER[1]), rel=0.01)


def test_a_coupling_is_the_same_after_the_fallback_solvers(tmp_path, monkeypatch):
    pair = Structure("pair", Species((1, 2, 1)), np.outer([0, 3.0, 6.0], [0, 0, 1.0]))
    task = Task(Library([pair]).at([0]), tmp_path)
    usual = Coupling("pbe0/6-31g")(task).properties
    (tmp_path / "triplet.npy").write_bytes(b"")
    monkeypatch.setattr(coupling, "_Solver", partial(coupling._Solver, max_cycles=3))
    assert usual and Coupling("pbe0/6-31g")(task).properties == pytest.approx(usual, rel=0.02)


def test_a_calculator_leaves_its_files_in_the_folder(tmp_path):
    class Writing(EMT):
        def calculate(self, *arguments):
            (Path(self.directory) / "input").touch()
            super().calculate(*arguments)

    AseEngine(lambda atoms: Writing(), WATER[0], tmp_path)(WATER[1])
    assert (tmp_path / "input").exists()


def test_natural_charges_of_water():
    charges = NaturalAtoms.of(Dft(PBE, WATER[0]).wavefunction(WATER[1])).charges
    assert charges.sum() == pytest.approx(0, abs=1e-6)
    assert -1.0 < charges[0] < -0.8


def test_every_complex_of_vaska_s_space_takes_the_tuned_path():
    numbers = {77, *(number for ligand in space(VASKA).ligands for number in ligand.numbers)}
    assert TunedScf.applies(PBE, Species(sorted(numbers) * 2))


@pytest.mark.parametrize(
    ("level", "cause"),
    [("pbe", "functional/basis"), ("pbq/def2-svp", "no functional"), ("pbe/def2-svp/watr", "nearest are water")],
)
def test_a_bad_level_is_explained(level, cause):
    with pytest.raises(SetupError, match=cause):
        Level.parse(level)


def test_the_baseline_lacks_xtb_s_bump_where_h2_binds():
    adduct = Adduct.of(space().find(["PH3", "Br", "PH3", "CO"]).complex)[0]
    start, lift = adduct.start(1.6), np.outer(np.arange(14) >= 12, [0, 0, 1])

    def roughness(engine):
        slopes = [np.vdot(engine(start + height * lift)[1], lift) for height in np.arange(-0.4, 0.4, 0.05)]
        return abs(np.diff(slopes, 4)).max()

    assert roughness(SmoothXtb(adduct.species, PBE)) < roughness(Xtb(adduct.species)) / 3


def test_xtb_gives_the_same_on_pyscf_s_blas():
    water = "Xtb(Species((8, 1, 1)))(numpy.array([[0, 0, 0], [0, 1.4, 1.1], [0, -1.4, 1.2]]))[0]"
    script = "import numpy; from oracles.engines.xtb import *; {}; print(" + water + ")"
    usual = subprocess.check_output([sys.executable, "-c", script.format("pass")])
    borrowed = subprocess.check_output([sys.executable, "-c", script.format("borrow_openblas()")])
    assert float(borrowed) == pytest.approx(float(usual), abs=1e-10)
