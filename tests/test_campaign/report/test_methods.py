import pandas as pd
import pytest
from ase.calculators.emt import EMT
from helpers import campaign
from recording import record

from campaign.report.methods import methods
from oracles import H2Activation, Outcome, Properties, Table

BARRIER = {"minimize": "barrier"}
TOLD = pd.DataFrame([{"A1": "PH3", "B": "Cl", "A2": "PH3", "C": "CO", "barrier": 9.0}])
LOADED = {"pyscf": "2.15", "tblite": "0.8", "numpy": "2.4"}
CLAIMS = ["DFT", "PBE", "def2", "PySCF", "pyscf", "SCF", "surrogate", "Gaussian"]


def emt(atoms):
    return EMT()


def written(study):
    text, references = methods(study.analysis())
    return " ".join([text, *references])


def found(text, words):
    return [word for word in words if word in text]


def test_it_claims_a_method_only_for_what_was_computed(tmp_path):
    study = campaign(tmp_path, oracle=H2Activation(channel="B-C"), objective=BARRIER)
    assert found(written(study), [*CLAIMS, "xTB", "channel", "elsewhere"]) == []
    study.tell(TOLD)
    record(study, "NH3 F NH3 CO", Outcome("failed", reason="no saddle"), LOADED)
    assert found(written(study), [*CLAIMS, "xTB", "All results were obtained elsewhere"]) == [
        "All results were obtained elsewhere"
    ]
    record(study, "PH3 F PH3 CO", Outcome("ok", {"barrier": 4.0}, "a rotamer failed"), LOADED)
    said = ["1 was obtained elsewhere", "the other 1", "PBE-D3/def2-SVP", "own code", "def2-universal-jfit"]
    said += ["level 1 with Stratmann", "core potentials were used on Ir", "channel B-C", "1 is in doubt", "77, 3865"]
    assert found(written(study), [*said, "surrogate"]) == said
    assert study.results(provenance=True).level.tolist() == ["told", "pbe-d3/def2-svp", "pbe-d3/def2-svp"]


@pytest.mark.parametrize(
    ("oracle", "said", "unsaid"),
    [
        (H2Activation(calculator=emt), ["ASE calculator", "GFN2-xTB", "lowest channel"], CLAIMS),
        (H2Activation("my-mlip", calculator=emt, cheap_calculator=emt), ["(my-mlip)"], [*CLAIMS, "xTB", "tblite"]),
        (H2Activation(rotamers=False), ["No rotamers"], ["rotamers were searched, and"]),
        (
            H2Activation("pbe0-d3bj/def2-tzvp/toluene"),
            ["PBE0-D3(BJ)/def2-TZVP", "Adamo", "Goerigk", "toluene (IEF-PCM", "jkfit", "solved by PySCF"],
            ["Perdew", "own code", "numerically"],
        ),
        (H2Activation("wb97x-d3/def2-svp"), ["WB97X-D3(0)/def2-SVP", "Lin"], ["Perdew", "own code"]),
        (Properties(["gap"], "xtb"), ["optimised at the level of GFN2-xTB"], [*CLAIMS, "Frequencies"]),
        (Properties(["gap"], optimise=False), ["not optimised", "PBE-D3(BJ)"], ["xTB", "were optimised"]),
        (
            Properties(["gap"], single_point="b3lyp/def2-svp", optimise=False),
            ["B3LYP/def2-SVP", "Stephens"],
            ["PBE", "D3", "own code"],
        ),
    ],
)
def test_it_follows_the_oracle_s_settings(tmp_path, oracle, said, unsaid):
    name = oracle.properties[0]
    study = campaign(tmp_path, oracle=oracle, objective={"minimize": name})
    record(study, "PH3 F PH3 CO", Outcome("ok", {name: 4.0}), LOADED)
    assert found(written(study), [*said, *unsaid]) == said


def test_provenance_names_no_level_for_a_calculator_without_one(tmp_path):
    study = campaign(tmp_path, oracle=H2Activation(calculator=emt), objective=BARRIER)
    record(study, "PH3 F PH3 CO", Outcome("ok", {"barrier": 4.0}))
    for stored in ("", "pbe-d3/def2-svp"):  # the second as formats 1 and 2 have it
        with study.store.transaction():
            study.store.set("oracle level", stored)
        assert study.results(provenance=True).level.tolist() == ["ASE calculator"]


def test_it_names_the_surrogate_that_picked_and_a_table(tmp_path):
    campaign(tmp_path / "first").run()
    changed = campaign(tmp_path / "first", model={"surrogate": "linear"}, seed=5)
    assert found(written(changed), ["Gaussian process", "seed was 0", "linear"]) == ["Gaussian process", "seed was 0"]
    changed.results()[["A1", "B", "A2", "C", "y"]].to_csv(tmp_path / "known.csv", index=False)
    replay = campaign(tmp_path / "replay", oracle=Table(tmp_path / "known.csv"), budget={"evaluations": 6})
    replay.run()
    assert found(written(replay), [*CLAIMS, "core-hours", "read from a table"]) == ["read from a table"]
