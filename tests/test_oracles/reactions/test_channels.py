import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import ase.io
import numpy as np
import pytest
from ase import units
from ase.calculators.calculator import CalculationFailed, Calculator
from helpers import ROOT, cli, query, space, table, write_folder

from campaign import Campaign, Space
from oracles import CalculationError, H2Activation, Outcome, SetupError, Task
from oracles.conformers.reranking import lowest_rotamer
from oracles.engines.xtb import Xtb
from oracles.molecules.assembly import assemble
from oracles.molecules.species import Species
from oracles.optimize.journal import Journal
from oracles.optimize.priors import delta_model_for, load_priors, save_prior
from oracles.optimize.search import Search
from oracles.reactions.h2_activation.barriers import lowest_of
from oracles.reactions.h2_activation.guesses import guesses
from oracles.reactions.h2_activation.structures import related_ts
from oracles.units import KCAL

ANIONS = {"Me": "[CH3-:1]", "H": "[H-:1]", "Cl": "[Cl-:1]"}
LIGANDS = {"A": {"PH3": "[PH3:1]", "MeCN": "CC#[N:1]"}, "B": ANIONS, "C": {"CO": "[C-:1]#[O+]"}}
H2 = 'kind = "h2-activation"'


def phosphine(anion):
    return space(LIGANDS).find(["PH3", anion, "PH3", "CO"])


@pytest.mark.parametrize(
    ("anion", "asked", "channel", "barrier"),
    [("Me", None, "A1-A2", 4.1), ("H", None, "A1-A2", 2.0), ("Me", "B-C", "B-C", 10.3), ("H", "B-C", "B-C", 4.4)],
)
def test_the_lowest_channel_counts_unless_one_is_named(tmp_path, anion, asked, channel, barrier):
    outcome = H2Activation(channel=asked)(Task(phosphine(anion), tmp_path))
    assert (outcome.status, outcome.channel, outcome.reason) == ("ok", channel, "")
    assert outcome.properties["barrier"] == pytest.approx(barrier, abs=0.3)
    assert outcome.channels.keys() == {channel, "B-C"}
    assert ase.io.read(tmp_path / "ts.xyz").info["channel"] == channel


def test_widening_adds_the_other_channel_from_the_stored_structures(tmp_path):
    folder = write_folder(tmp_path, f'{H2}\nchannel = "B-C"', "evaluations = 1")
    held = Campaign.open(folder).evaluate("PH3", "Cl", "PH3", "CO")
    assert (held.channel, held.properties["barrier"]) == ("B-C", pytest.approx(14.2, abs=0.3))
    job = folder / held.folder
    shutil.rmtree(job / "channels")  # as in a released campaign
    (job / "gradients.jsonl").unlink()
    first_ts = (job / "ts.xyz").read_text()

    write_folder(folder, H2, "evaluations = 1")
    cli("widen", folder)
    assert table(cli("results", folder).stdout) == []
    cli("run", folder)
    (row,) = table(cli("results", folder).stdout)
    assert (row["status"], row["channel"], float(row["barrier"])) == ("ok", "A1-A2", pytest.approx(8.7, abs=0.3))
    channels = Campaign.open(folder).store.channels(1)
    assert channels["B-C"].properties == held.properties
    assert channels["A1-A2"].properties["barrier"] == float(row["barrier"])
    assert (job / "channels/B-C/ts.xyz").read_text() == first_ts
    assert "B-C ts" not in {json.loads(line)["stage"] for line in (job / "gradients.jsonl").read_text().splitlines()}


@pytest.mark.parametrize("names", ["MeCN Cl MeCN CO", "MeCN Cl PH3 CO", "PH3 Cl PH3 CO", "PH3 H MeCN CO"])
def test_a_channel_means_the_same_sites_in_every_complex(names):
    candidate = space(LIGANDS).find(names.split())
    for channel, sites in {"B-C": ("B", "C"), "A1-A2": ("A1", "A2")}.items():
        (guess,) = guesses(candidate, channel, 0.93)
        bent = sorted(guess.adduct.complex.ligands[site].name for site in guess.adduct.bent)
        assert (guess.channel, bent) == (channel, sorted(candidate[site] for site in sites))
    assert {guess.channel for guess in guesses(candidate, "lowest", 0.93)} == {"B-C", "A1-A2"}


def test_equal_axes_are_one_channel_and_cannot_be_held_to(tmp_path):
    cis = Space("Ir", 1, "square-planar", LIGANDS, ["A", "A", "B", "B"])
    assert len(guesses(cis.find(["PH3", "PH3", "Cl", "Cl"]), "lowest", 0.93)) == 1
    settings = {"objective": {"minimize": "barrier"}, "budget": {"evaluations": 1}}
    with pytest.raises(SetupError, match="a rotation takes A2-B2 to A1-B1"):
        Campaign(tmp_path, space=cis, oracle=H2Activation(channel="A1-B1"), **settings)
    with pytest.raises(SetupError, match="'A-B' is unknown; choose one of lowest, B-C, A1-A2"):
        Campaign(tmp_path, space=space(), oracle=H2Activation(channel="A-B"), **settings)


def test_the_predicted_distance_goes_to_the_channel_whose_relatives_come_nearest(example):
    candidate = Campaign.open(example).space.find(["PMe3", "Cl", "PMe3", "CO"])
    related = related_ts([example / "jobs/0005-PMe3-OH-PMe3-CO"])
    late, early = guesses(candidate, "lowest", related[0].d_hh + 0.01, related)
    assert [(late.channel, late.d_hh), (early.channel, early.d_hh)] == [
        ("B-C", related[0].d_hh + 0.01),
        ("A1-A2", 0.85),
    ]
    early, late = guesses(candidate, "lowest", 0.82, related)
    assert [(late.channel, late.d_hh), (early.channel, early.d_hh)] == [("B-C", related[0].d_hh), ("A1-A2", 0.82)]


class FailsAlongPhosphines(Calculator):
    """DFT, unless H2 lies along the two P atoms."""

    implemented_properties = ("energy", "forces")

    def __init__(self, atoms):
        super().__init__()
        self.engine = H2Activation().engine(Species(atoms.numbers.tolist()), 2000)

    def calculate(self, atoms, properties, changes):
        super().calculate(atoms)
        if len(atoms) == 14:
            one, other = np.flatnonzero(atoms.numbers == 15)
            axis, bond = (atoms.positions[i] - atoms.positions[j] for i, j in [(one, other), (12, 13)])
            if abs(axis @ bond) > 0.7 * np.linalg.norm(axis) * np.linalg.norm(bond):
                raise CalculationFailed("SCF not converged")
        energy, gradient = self.engine(atoms.positions / units.Bohr)
        self.results = {"energy": energy * units.Hartree, "forces": -gradient * units.Hartree / units.Bohr}


def test_a_channel_that_fails_every_way_leaves_the_result_in_doubt(tmp_path, caplog):
    caplog.set_level("INFO", "oracles")
    outcome = H2Activation(rotamers=False, calculator=FailsAlongPhosphines)(Task(phosphine("Cl"), tmp_path))
    assert (outcome.status, outcome.channel, outcome.channels["A1-A2"].status) == ("ok", "B-C", "failed")
    assert outcome.reason == "A1-A2 might be lower, as its search failed: the calculator failed: SCF not converged"
    assert caplog.text.count("A1-A2: the calculator failed") == 3


@pytest.mark.parametrize("failures", [1, 2])
def test_a_lower_rotamer_that_does_not_converge_is_tried_again_and_else_named(tmp_path, failures):
    ligands = {"A": {"NH3": "[NH3:1]"}, "B": {"SH": "[SH-:1]"}, "C": {"CO": "[C-:1]#[O+]", "Cl": "[Cl-:1]"}}
    complex_ = Space("Pt", 2, "square-planar", ligands, ["A", "B", "C", "C"]).find(["NH3", "SH", "Cl", "CO"]).complex
    delta_model = delta_model_for(complex_, complex_.species.numbers, complex_.bonds, [])
    engines = Xtb(complex_.species), Xtb(complex_.species)
    search = Search(*engines, delta_model, Journal(tmp_path / "journal"), lambda positions: None)
    true = search.minimum("reactant", lambda: assemble(complex_))
    high, tried = replace(true, point=replace(true.point, energy=true.point.energy + 3 * KCAL)), []

    def converge(stage):
        tried.append(stage)
        if len(tried) <= failures or failures == 2:
            raise CalculationError("it ran out of steps")
        return search.minimum(stage, lambda: true.point.positions)

    best, caveats = lowest_rotamer(search, complex_, "reactant", high, converge)
    assert tried[1] == f"{tried[0]}, again"
    if failures == 1:
        assert (caveats, best.point.energy < high.point.energy - 2 * KCAL) == ([], True)
    else:
        assert best is high
        assert caveats[0].startswith(f"the {tried[0]} may be ")
        assert caveats[0].endswith("kcal/mol lower, but its search failed: it ran out of steps")


def test_a_metal_without_d_electrons_is_refused():
    sodium = Space("Na", 1, "square-planar", LIGANDS, ["A", "B", "A", "C"]).find(["PH3", "Cl", "PH3", "CO"])
    with pytest.raises(SetupError, match=r"Na\(1\) has no two d electrons"):
        H2Activation().check(sodium.complex)


def test_a_reactant_of_singlet_cobalt_is_in_doubt(tmp_path):
    cobalt = Space("Co", 1, "square-planar", LIGANDS, ["A", "B", "A", "C"]).find(["PH3", "Cl", "PH3", "CO"])
    oracle = H2Activation(rotamers=False, channel="B-C")
    (protocol,) = oracle._protocols(Task(cobalt, tmp_path), Journal(tmp_path / "journal"))
    (doubt,) = protocol.reactant().caveats
    assert doubt.startswith("a triplet lies only")


def test_the_estimate_counts_channels_hessians_and_the_level():
    def seconds(**settings):
        return H2Activation(**settings).estimate(phosphine("Cl").complex).core_seconds

    assert 1.2 < seconds() / seconds(channel="B-C") < 1.7
    assert 150 < seconds(also=["free_barrier"]) < 600
    assert seconds(level="pbe0-d3/def2-svp/toluene") > 1000


def test_released_free_energies_keep_their_numbers_and_are_marked(released):
    with closing(sqlite3.connect(released / "campaign.db")) as db, db:
        db.execute("INSERT INTO measurements VALUES (2, 'free_barrier', 17.25)")
    rows = Campaign.open(released).results()
    assert (rows.free_barrier[1], rows.reason[0], "symmetry number" in rows.reason[1]) == (17.25, "", True)


def test_the_free_barrier_is_the_lowest_of_any_channel():
    channels = {"B-C": {"barrier": 9.0, "free_barrier": 17.5}, "A1-A2": {"barrier": 9.4, "free_barrier": 16.9}}
    outcome = lowest_of({name: Outcome("ok", numbers) for name, numbers in channels.items()})
    assert (outcome.channel, outcome.properties) == ("B-C", {"barrier": 9.0, "free_barrier": 16.9})
    assert "that of A1-A2" in outcome.reason


def test_damaged_files_of_other_jobs_are_named_and_passed_over(example, caplog):
    cut, whole = sorted((example / "jobs").iterdir())[:2]
    complex_ = phosphine("Cl").complex
    for folder in (cut, whole):
        save_prior(delta_model_for(complex_, complex_.species.numbers, complex_.bonds, []).prior(), folder, "ts")
    for name in ("lesson-ts.npz", "ts.xyz"):
        (cut / name).write_bytes((cut / name).read_bytes()[:1000])
    assert (len(load_priors([cut, whole])), len(related_ts([cut, whole]))) == (1, 1)
    assert f"{cut / 'lesson-ts.npz'} cannot be read" in caplog.text
    assert f"{cut / 'ts.xyz'} cannot be read" in caplog.text


@pytest.fixture
def released(example):
    """`campaigns/vaska-small` as it was in format 2."""
    (example / "campaign.db").unlink()
    with closing(sqlite3.connect(example / "campaign.db")) as db:
        db.executescript((ROOT / "tests/databases/2-vaska-small.sql").read_text())
    settings = (example / "campaign.toml").read_text().splitlines(keepends=True)
    (example / "campaign.toml").write_text("".join(line for line in settings if not line.startswith("channel")))
    return example


@pytest.mark.parametrize("with_structures", [True, False])
def test_a_released_campaign_opens_whole_and_goes_on_along_its_axis(released, with_structures):
    before = query(released, "SELECT * FROM measurements")
    if not with_structures:
        shutil.rmtree(released / "jobs")
    assert "goes on along B-C" in cli("check", released).stderr
    rows = table(cli("results", released).stdout)
    assert [(row["status"], row["channel"]) for row in rows] == [("ok", "B-C")] * 40
    assert [float(row["barrier"]) for row in rows] == [value for _, name, value in before if name == "barrier"]
    assert query(released, "SELECT * FROM measurements") == before

    campaign = Campaign.open(released)
    assert campaign.oracle.channel == "B-C"
    (released / "told.csv").write_text("A1,B,A2,C,barrier\nPMe3,Cl,PMe3,CO,9.5\n")
    campaign.tell(released / "told.csv")
    assert campaign.results().channel.tolist() == ["B-C"] * 41

    path = released / "campaign.toml"
    path.write_text(path.read_text().replace(H2, f'{H2}\nchannel = "lowest"'))
    assert "the channel was 'B-C', and is now 'lowest'" in cli("run", released, expect=2).stderr


def test_a_retraction_from_before_widening_cannot_put_one_channel_among_the_lowest(released):
    campaign = Campaign.open(released)
    names = list(campaign.ranked()[0].ligands.values())
    campaign.retract(*names)
    campaign.widen()
    with pytest.raises(SetupError, match="retracted before the campaign was widened"):
        campaign.retract(*names, undo=True)
    assert campaign.ranked() == []


def test_a_released_campaign_of_both_axes_is_labelled_by_its_structures_and_waits_to_be_widened(released):
    path = released / "jobs/0005-PMe3-OH-PMe3-CO/ts.xyz"
    atoms = ase.io.read(path)
    hydrogen = atoms[-2:]
    hydrogen.rotate(90, hydrogen.positions.mean(0) - atoms.positions[0], center="COP")
    atoms.positions[-2:] = hydrogen.positions
    ase.io.write(path, atoms)

    campaign = Campaign.open(released)
    assert campaign.results().channel.tolist() == ["B-C"] * 4 + ["A1-A2"] + ["B-C"] * 35
    barrier = campaign.results().barrier[4]
    with pytest.raises(SetupError, match="campaign widen"):
        campaign.run()
    assert campaign.widen() == 40
    assert (campaign.ranked(), campaign.status()["pending"], Campaign.open(released).oracle.channel) == (
        [],
        40,
        "lowest",
    )
    assert campaign.store.channels(5)["A1-A2"].properties["barrier"] == barrier


@pytest.mark.parametrize(
    ("setting", "difference"),
    [
        ("rotamers = false", "rotamers was True, and is now False"),
        ('channel = "B-C"', "the channel was 'lowest', and is now 'B-C'"),
        ('calculator = "mine.py:one"', "calculator was None, and is now 'mine.py:one'"),
    ],
)
def test_a_setting_that_changes_what_a_barrier_means_is_refused(tmp_path, setting, difference):
    (tmp_path / "mine.py").write_text("def one(atoms): ...\n")
    Campaign.open(write_folder(tmp_path, H2)).ask()
    with pytest.raises(SetupError, match=difference):
        Campaign.open(write_folder(tmp_path, f"{H2}\n{setting}"))
