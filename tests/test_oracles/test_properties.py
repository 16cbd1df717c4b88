"""The properties oracle, in every geometry."""

import shutil
import sys

import ase.io
import numpy as np
import pytest
from helpers import ROOT, campaign

from campaign import Campaign, Library, Space
from oracles import Properties, SetupError, Task
from oracles.engines.stock import StockScf
from oracles.engines.tuned.scf import TunedScf
from oracles.molecules.building import built
from oracles.molecules.integrity import check_bonds, check_isomer
from oracles.molecules.species import Species
from oracles.molecules.structure import Structure

FOUR = {"NH3": "[NH3:1]", "Cl": "[Cl-:1]", "CO": "[C-:1]#[O+]", "F": "[F-:1]"}
CHELATES = {
    "en": "[NH2:1]CC[NH2:2]",
    "gly": "[NH2:1]CC(=O)[O-:2]",
    "acac": "CC(=[O:1])C=C(C)[O-:2]",
    "bpy": "c1cc[n:1]c(c1)-c1cccc[n:2]1",
}
WATER = Library([Structure("water", Species((8, 1, 1)), np.array([[0, 0, 0], [1.9, 0, 0], [-0.4, 1.7, 0]]))]).at([0])


@pytest.mark.parametrize(
    ("geometry", "counts", "isomers"),
    [
        ("square-planar", [2, 2], 2),
        ("square-planar", [1, 1, 1, 1], 3),
        ("tetrahedral", [2, 2], 1),
        ("tetrahedral", [1, 1, 1, 1], 2),
        ("trigonal-bipyramidal", [3, 2], 3),
        ("octahedral", [4, 2], 2),
        ("octahedral", [3, 3], 2),
        ("octahedral", [2, 2, 2], 6),
    ],
)
def test_isomer_counts_are_the_textbook_s(geometry, counts, isomers):
    space = Space("Pt", 2, geometry, {"L": FOUR}, ["L"] * sum(counts))
    wanted = sorted(np.repeat(list(FOUR)[: len(counts)], counts))
    assert sum(sorted(space.at(row).values()) == wanted for row in space.rows) == isomers


def test_chelates_have_their_isomers_and_charges():
    glycinate = {"N": {"gly": CHELATES["gly"]}}
    assert len(Space("Co", 3, "octahedral", glycinate, ["N"] * 6, charges=[0])) == 2  # fac and mer
    square = Space("Pt", 2, "square-planar", glycinate, ["N"] * 4)
    assert len(square) == 2  # cis and trans
    assert len(square.find(["gly:1", "gly:2", "gly:2", "gly:1"]).complex.species.numbers) == 19
    with pytest.raises(SetupError, match="one ligand spans N1 and N2"):
        square.find(["gly:1", "gly:1", "gly:2", "gly:2"])
    with pytest.raises(SetupError, match="neighbouring sites"):
        Space("Pt", 2, "square-planar", glycinate | {"X": FOUR}, ["N", "X", "N", "X"])


@pytest.mark.parametrize(
    ("smiles", "sites"),
    [
        *((smiles, "NNXXXX") for smiles in CHELATES.values()),
        (CHELATES["en"], "NNNNNN"),
        ("[NH2:1]CC[NH:2]CC[NH2:3]", "NNXXNX"),
        ("c1cc[n:1]c(c1)-c1cccc([n:2]1)-c1cccc[n:3]1", "NNNXXX"),
    ],
)
def test_chelates_are_built_whole_and_in_place(smiles, sites):
    space = Space("Ru", 2, "octahedral", {"N": {"N": smiles}, "X": {"Cl": "[Cl-:1]"}}, list(sites))
    complex_ = space.at(space.rows[0]).complex
    check_bonds(complex_, positions := built(complex_))
    check_isomer(complex_, positions)
    assert len(positions) == len(complex_.species.numbers)


def test_a_campaign_of_chelates_runs_and_reports(tmp_path):
    space = Space("Pd", 2, "square-planar", {"N": CHELATES, "X": FOUR}, ["N", "N", "X", "X"], charges=[0, 1])
    study = campaign(tmp_path, space=space)
    study.run()
    assert study.results().status.tolist() == ["ok"] * 12
    assert "Effect of each N ligand" in study.report().read_text()


def test_water_has_its_known_properties(tmp_path):
    oracle = Properties(["polarizability", "entropy"], single_point="pbe0-d3bj/def2-tzvp")
    found = oracle(Task(WATER, tmp_path)).properties
    expected = {
        "entropy": 45.1,
        "heat_capacity": 6.0,
        "largest_frequency": 3790,
        "dipole": 2.1,
        "zero_point_energy": 0.0206,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.03)
    assert 4.5 < found["polarizability"] < 6 and 8 < found["gap"] < 11


def test_only_what_is_wanted_is_computed(tmp_path):
    outcome = Properties(["gap"], optimise=False)(Task(WATER, tmp_path))
    assert (outcome.gradient_calls, "polarisability" in outcome.properties, outcome.properties["gap"] > 5) == (
        0,
        False,
        True,
    )
    with pytest.raises(SetupError, match="has no 'colour'"):
        Properties(["colour"])


def test_a_property_that_is_added_later_repeats_no_dft(tmp_path, monkeypatch):
    settings = {"wanted": ["gap", "polarisability"], "level": "pbe/6-31g", "single_point": "pbe0/6-31g"}
    first = Properties(**settings)(Task(WATER, tmp_path))
    monkeypatch.delattr(StockScf, "solve")  # the single point's and the polarisability's
    second = Properties(**settings, also=["entropy"])(Task(WATER, tmp_path))
    assert second.gradient_calls == first.gradient_calls + 6
    assert second.properties.items() > first.properties.items()
    monkeypatch.delattr(TunedScf, "__call__")
    assert Properties(**settings, also=["entropy"])(Task(WATER, tmp_path)) == second


def test_a_gpu_without_a_card_is_no_fault_of_the_complex(tmp_path, monkeypatch):
    with pytest.raises(SetupError, match=r'pip install "\.\[gpu\]"'):
        Properties(["gap"], device="gpu")(Task(WATER, tmp_path))
    (tmp_path / "gpu4pyscf.py").touch()
    (tmp_path / "cupy.py").write_text("def ones(size):\n    raise RuntimeError('cudaErrorNoDevice')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SetupError, match=r"no usable card \(cudaErrorNoDevice"):
        Properties(["gap"], device="gpu")(Task(WATER, tmp_path))
    del sys.modules["cupy"]


@pytest.mark.parametrize(
    ("level", "multiplicity", "measured"),
    [("pbe", 1, 3.4), ("pbe", 3, 101), ("r2scan", 1, 243), ("pbe0", 1, 94), ("pbe/def2-svp/toluene", 1, 353)],
)
def test_a_step_s_estimate_is_within_a_factor_of_two(level, multiplicity, measured):
    numbers = [77, *[6] * 7, *[7] * 4, 8, 9, *[1] * 10]  # Ir(imidazole)2(CO)F + H2
    oracle = Properties(["gap"], level if "/" in level else f"{level}/def2-svp")
    assert 0.5 < oracle.cost(numbers, 1, multiplicity).core_seconds / measured < 2


def test_an_open_shell_complex_runs_through_dft(tmp_path):
    candidate = Space("Cu", 2, "linear", {"X": FOUR}, ["X", "X"], multiplicity=2).find(["F", "F"])
    assert Properties(["metal_charge"])(Task(candidate, tmp_path)).properties["metal_charge"] > 0.9
    assert ase.io.read(tmp_path / "complex.xyz").get_distance(0, 1) == pytest.approx(1.71, abs=0.04)


def test_the_palladium_example_finds_a_front(tmp_path):
    shutil.copytree(
        ROOT / "campaigns/palladium", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("campaign.db", "jobs")
    )
    toml = tmp_path / "campaign.toml"
    toml.write_text(
        toml.read_text().replace("evaluations = 60", "evaluations = 5").replace("initial = 10", "initial = 3")
    )
    study = Campaign.open(tmp_path)
    study.run()
    assert study.analysis().results.on_front.any() and len(study.geometries()) == study.status()["ok"] >= 4
