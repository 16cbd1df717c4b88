"""A closed shell that is not the ground state is never a plain result."""

import numpy as np
import pytest

from campaign import Library, Space
from oracles import Properties, Task
from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.stock import StockScf
from oracles.engines.tuned.scf import TunedScf
from oracles.molecules.species import Species
from oracles.molecules.structure import Structure
from oracles.optimize.journal import Journal
from oracles.spin import LowerStateError, spin_doubt

LIGANDS = {"L": {"NH3": "[NH3:1]", "Cl": "[Cl-:1]", "CO": "[C-:1]#[O+]", "F": "[F-:1]"}}
METHYLENE = Structure("methylene", Species((6, 1, 1)), np.array([[0, 0, 0], [1.65, 0, 1.35], [-1.65, 0, 1.35]]))
STRETCHED = Structure("H2", Species((1, 1)), np.array([[0, 0, 0], [0, 0, 3.6]]))


def square(metal, oxidation_state, *ligands):
    return Space(metal, oxidation_state, "square-planar", LIGANDS, ["L"] * 4).find(ligands)


def doubt_of(structure, level, folder):
    engine = Dft(Level.parse(level), structure.species)
    energy = engine.energy(structure.positions)
    return spin_doubt(engine, structure, structure.positions, energy, Journal(folder / "journal"))


@pytest.mark.parametrize("level", ["pbe/def2-svp", "pbe0/def2-svp", "wb97x-d3/6-31g"])
def test_singlet_methylene_is_not_the_ground_state(level, tmp_path):
    with pytest.raises(LowerStateError):
        doubt_of(METHYLENE, level, tmp_path)


def test_a_stretched_bond_is_unstable(tmp_path):
    with pytest.raises(LowerStateError, match="closed shell is unstable"):
        doubt_of(STRETCHED, "pbe0/def2-svp", tmp_path)


def test_the_tuned_triplet_is_pyscf_s():
    level, positions = Level.parse("pbe/def2-svp"), METHYLENE.positions
    orbitals = (singlet := Dft(level, METHYLENE.species)).orbitals(positions)[0]
    triplet = singlet.unrestricted(orbitals[:, :5], orbitals[:, :3])
    assert isinstance(triplet._scf, TunedScf)
    (energy, gradient), expected = triplet(positions), StockScf(level, triplet.species, 1000)(positions)
    assert energy == pytest.approx(expected[0], abs=1e-5)
    assert gradient == pytest.approx(expected[1], abs=5e-5)


def test_singlet_cobalt_i_is_in_doubt_since_its_triplet_bends_down_to_it(tmp_path):
    outcome = Properties(["gap"])(Task(square("Co", 1, "NH3", "Cl", "NH3", "CO"), tmp_path))
    assert outcome.status == "ok" and "a triplet lies only" in outcome.reason
    assert len(Journal(tmp_path / "gradients.jsonl").points("triplet")) > 1


def test_an_ordinary_complex_pays_for_no_scf(tmp_path, monkeypatch):
    complex_ = square("Pd", 2, "F", "F", "F", "CO").complex
    positions = np.array([[0, 0, 0], [3.7, 0, 0], [0, 3.7, 0], [-3.7, 0, 0], [0, -3.5, 0], [0, -5.65, 0]])
    engine = Dft(Level.parse("pbe/def2-svp"), complex_.species)
    energy = engine.energy(positions)
    monkeypatch.delattr(TunedScf, "__call__")
    monkeypatch.delattr(StockScf, "solve")
    assert spin_doubt(engine, complex_, positions + 0.01, energy, Journal(tmp_path / "journal")) == ""


def test_the_properties_of_a_wrong_state_come_with_the_reason(tmp_path):
    outcome = Properties(["gap"], optimise=False)(Task(Library([METHYLENE]).at([0]), tmp_path))
    assert outcome.status == "ok" and "below this singlet" in outcome.reason


@pytest.mark.parametrize(("metal", "in_doubt"), [("Co", True), ("Ir", False)])
def test_on_xtb_the_gap_decides(metal, in_doubt, tmp_path):
    outcome = Properties(["gap"], level="xtb")(Task(square(metal, 1, "NH3", "Cl", "NH3", "CO"), tmp_path))
    assert (outcome.status, "a triplet may lie below" in outcome.reason) == ("ok", in_doubt)
