"""An oracle with a property of its own needs nothing but its own file."""

import re

import ase.io
import pandas as pd
import pytest
from helpers import ROOT, campaign, cli, write_folder
from recording import record

from campaign import Campaign
from campaign.report.methods import methods
from campaign.report.shortlist import Shortlists
from oracles import Hint, Manual, Oracle, Outcome, Quantity, SetupError


def documented(language):
    section = (ROOT / "docs/extending.md").read_text().split("### A property of your own")[1]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def axes(figure):
    return figure.layout.xaxis.title.text, figure.layout.yaxis.title.text


def told(header, value):
    return pd.DataFrame([{"A1": "PH3", "B": "Cl", "A2": "PH3", "C": "CO", header: value}])


@pytest.fixture
def folder(tmp_path):
    space = (write_folder(tmp_path) / "campaign.toml").read_text().split("[oracle]")[0]
    (tmp_path / "campaign.toml").write_text(f"{space}{documented('toml')}[budget]\nevaluations = 3\n")
    (tmp_path / "size.py").write_text(documented("python"))
    return tmp_path


def test_it_gets_units_figures_and_a_methods_paragraph(folder):
    printed = cli("run", folder).stdout
    assert re.search(r"radius +mass *\n.* Å +u ", printed)
    study = Campaign.open(folder)
    analysis = study.analysis()
    assert axes(analysis.figures["progress-radius-evaluations"]) == ("evaluations", "radius (Å)")
    assert axes(analysis.figures["effects-radius-B"])[0] == "change in radius (Å)"
    assert axes(analysis.figures["radius-mass"]) == ("mass (u)", "radius (Å)")
    assert list(analysis.figures["radius-mass"].data[0].x) == study.results().mass.tolist()
    text, references = methods(analysis)
    assert "The radii of 3 unrelaxed structures were computed with the atomic masses of ASE [1]." in text
    assert references == ["A. H. Larsen et al., J. Phys.: Condens. Matter 29, 273002 (2017)."]


def test_its_own_outcome_is_held_to_its_range(folder):
    (folder / "size.py").write_text(documented("python").replace("/ ANGSTROM", "/ ANGSTROM * 100"))  # in pm, by mistake
    study = Campaign.open(folder)
    study.evaluate("PH3", "Cl", "PH3", "CO")
    (result,) = study.results().to_dict("records")
    assert result["status"] == "failed"
    assert "outside its physical range of 0.1 to 20 Å" in result["reason"]


def test_told_values_are_held_to_its_range_and_converted_to_its_unit(folder):
    study = Campaign.open(folder)
    with pytest.raises(SetupError, match=re.escape("radius is 150, outside its physical range of 0.1 to 20 Å")):
        study.tell(told("radius", 150))
    study.tell(told("radius (pm)", 150))
    assert study.results().radius.tolist() == pytest.approx([1.5])


def test_its_own_starts_are_not_replaced_by_those_of_h2(tmp_path):
    class Own(Manual):
        def starts(self, complex_, hints):
            return {"mine": super().starts(complex_, hints)["complex"]}

    campaign(tmp_path, oracle=Own(), objective={"minimize": "barrier"}).ask(1, tmp_path / "starts")
    assert [path.stem.rpartition("-")[2] for path in (tmp_path / "starts").iterdir()] == ["mine"]


class Insertion(Oracle):
    quantities = {  # noqa: RUF012
        "height": Quantity("eV", 0, 10, activation=True),
        "d_cc": Quantity("pm", 100, 400, label="C-C distance"),
    }
    hints = {"d_cc": Hint(default=200, low=150, high=250, matters=5)}  # noqa: RUF012

    def __call__(self, task):
        return Outcome("ok", {"height": len(task.candidate["B"]), "d_cc": 190})

    def partial_bonds(self, structure):
        return [(2, 1)]


def test_another_reaction_has_its_hints_barriers_and_partial_bonds_shown(tmp_path):
    study = campaign(tmp_path, oracle=Insertion(), objective={"minimize": "height"})
    job = record(study, "PH3 F PH3 CO", Outcome("ok", {"height": 0.5, "d_cc": 180}))
    atoms = ase.Atoms("IrCC", [(0, 0, 0), (2, 0, 0), (2, 1.5, 0)], info={"charge": 0, "multiplicity": 1})
    ase.io.write(job / "ts.xyz", atoms)
    record(study, "PH3 Cl PH3 CO", Outcome("barrierless"))
    study.evaluate("NH3", "F", "NH3", "CO")
    analysis = study.analysis()
    guesses = analysis.figures["guesses"]
    assert axes(guesses) == ("converged C-C distance (pm)", "predicted (pm)")
    assert (guesses.data[1].x, guesses.data[1].y) == ((190,), (200,))
    shortlists = Shortlists(analysis)
    assert [entry.barrierless for entry in shortlists.computed] == [True, False, False]
    (structure,) = shortlists.structures
    assert structure["partial"] == [[1, 2]] and [1, 2] not in structure["bonds"]
