import math
from dataclasses import replace

import numpy as np
import pytest
from ase import units
from ase.calculators.calculator import CalculationFailed, Calculator
from helpers import begin, cli, kill_workers, query, space, table, until, write_folder

from campaign import Campaign
from oracles import H2Activation, Task
from oracles.conformers import reranking
from oracles.engines.xtb import Xtb
from oracles.molecules.species import Species
from oracles.molecules.xyz import read_structure
from oracles.optimize.internals import Distances
from oracles.reactions.h2_activation.adduct import Adduct

CANDIDATE = space().find(["PH3", "Cl", "PH3", "CO"])
ADDUCT = Adduct.of(CANDIDATE.complex.canonical())[0]


def test_the_model_complex_from_smiles_with_a_kill_on_the_way(tmp_path):
    folder = write_folder(tmp_path, 'kind = "h2-activation"\nchannel = "c-b"')
    driver = begin("evaluate", folder, "PH3", "Cl", "PH3", "CO")
    job = folder / "jobs/0001-PH3-Cl-PH3-CO"
    until(lambda: (job / "log.txt").exists() and "call 3," in (job / "log.txt").read_text())
    driver.kill()
    driver.wait()
    kill_workers(folder)
    before = (job / "gradients.jsonl").read_text().splitlines()[:3]

    (row,) = table(cli("evaluate", folder, "PH3", "CO", "PH3", "Cl").stdout)
    assert (row["status"], row["channel"], row["reason"]) == ("ok", "B-C", "")
    assert float(row["barrier"]) == pytest.approx(14.26, abs=0.2)
    assert float(row["d_hh"]) == pytest.approx(0.94, abs=0.01)
    assert int(row["gradient_calls"]) <= 25
    assert (job / "gradients.jsonl").read_text().splitlines()[:3] == before
    assert (job / "log.txt").read_text().count("call 1,") == 1
    assert query(folder, "SELECT state, guesses, core_seconds > 1 FROM attempts") == [
        (state, '{"d_hh": 0.93}', 1) for state in ("lost", "ok")
    ]
    assert read_structure(job / "ts.xyz").get_distance(-1, -2) == pytest.approx(float(row["d_hh"]))
    assert len(read_structure(job / "reactant.xyz")) == 12

    assert "B-C ts with the first PH3 turned by 180°" in (job / "log.txt").read_text()

    campaign = Campaign.open(folder)
    oracle = H2Activation(also=["reaction_energy", "natural_charges"], channel="B-C")
    more = oracle(Task(CANDIDATE, job, known=campaign.store.channels(1))).properties
    assert more["barrier"] == float(row["barrier"])
    assert -25 < more["reaction_energy"] < -5
    assert read_structure(job / "ts.xyz").arrays["natural_charge"][0] == pytest.approx(more["metal_charge"], abs=1e-6)

    refined = campaign.refine("bp86-d3/def2-svp", top=1)
    assert 0.01 < abs(refined.barrier[0] - float(row["barrier"])) < 3
    assert campaign.results().barrier.tolist() == [float(row["barrier"])]


def test_a_loser_is_stopped_early_and_has_no_barrier(tmp_path):
    outcome = H2Activation(rotamers=False)(Task(CANDIDATE, tmp_path, contention={"barrier": (-math.inf, 3.0)}))
    assert (outcome.status, outcome.properties) == ("stopped", {})
    assert outcome.estimates["barrier"][0] == pytest.approx(8.7, abs=1.5)
    assert outcome.gradient_calls <= 13


class Model(Calculator):
    """xTB plus springs on the frame, plus a term of the test's choosing."""

    implemented_properties = ("energy", "forces")

    def __init__(self, atoms, term):
        super().__init__()
        self.xtb, self.term = Xtb(Species(atoms.numbers.tolist())), term

    def calculate(self, atoms, properties, changes):
        super().calculate(atoms)
        positions = atoms.positions / units.Bohr
        energy, gradient = self.xtb(positions)
        if len(atoms) == 14:
            for spring in ADDUCT.guides:
                value, slope = spring.coordinate(positions)
                energy, gradient = energy + 0.1 * value**2, gradient + 0.2 * value * slope
            value, slope = self.term(positions)
            energy, gradient = energy + value, gradient + slope
        self.results = {"energy": energy * units.Hartree, "forces": -gradient * units.Hartree / units.Bohr}


def on_model(folder, term, **settings):
    oracle = H2Activation(
        "model", rotamers=False, calculator=lambda atoms: Model(atoms, term), channel="B-C", **settings
    )
    return oracle(Task(CANDIDATE, folder))


def test_an_isocyanide_that_dft_bends_is_tried_both_ways():
    complex_ = space().find(["PH3", "Cl", "PH3", "CNH"]).complex.canonical()
    site = [ligand.name for ligand in complex_.ligands].index("CNH")
    positions = Adduct.of(complex_)[0].start(1.75)
    assert site not in dict(reranking._turns(complex_, positions, at_saddle=True))
    positions[complex_.atoms_of[site][-1]] += np.cross(positions[complex_.donors[site]], positions[-1]) / 8
    assert dict(reranking._turns(complex_, positions, at_saddle=True))[site] == 180


def test_a_downhill_path_is_barrierless(tmp_path):
    ramp = replace(ADDUCT.reaction, terms=[(i, j, -0.04 * weight) for i, j, weight in ADDUCT.reaction.terms])
    outcome = on_model(tmp_path, ramp)
    assert (outcome.status, outcome.properties) == ("barrierless", {})


def test_a_lost_ligand_gives_no_barrier(tmp_path):
    outcome = on_model(tmp_path, Distances([(0, ADDUCT.complex.donors[1], -0.15)]))
    assert (outcome.status, outcome.properties) == ("failed", {})
    assert "left the metal" in outcome.reason


def test_an_exhausted_step_limit_gives_no_barrier(tmp_path):
    outcome = on_model(tmp_path, Distances([(0, 1, 0.03)]), max_steps=1)
    assert (outcome.status, outcome.reason) == ("failed", "the geometry did not converge in 1 steps")


def test_an_unconverged_scf_gives_no_barrier(tmp_path):
    def unconverged(positions: np.ndarray):
        raise CalculationFailed("SCF not converged")

    outcome = on_model(tmp_path, unconverged)
    assert (outcome.status, outcome.properties) == ("failed", {})
    assert "SCF not converged" in outcome.reason
