"""A property that is wanted only later, and picks that come back for their other channels."""

import json
from dataclasses import dataclass

import pandas as pd
from helpers import campaign, made_up, query

from oracles import Oracle, Outcome
from oracles.errors import CalculationError
from oracles.task import LOWEST

LIMITED = {"minimize": "y", "at_most": {"z": 1000}}
ADDITIONS = "SELECT pick FROM attempts WHERE purpose = 'addition' ORDER BY id"
TOLD = {"A1": "PH3", "B": "F", "A2": "PH3", "C": "CO"}


@dataclass
class Growing(Oracle):
    """Its `y` drifts once it gives `z`, as a repeated calculation would."""

    properties: tuple = ("y",)
    instant: bool = True
    channel: str | None = "near"

    def channels(self, sites, symmetries):
        return ["near", "far"]

    def __call__(self, task):
        if not self.instant:
            with (task.folder / "calls.txt").open("a") as file:
                print(json.dumps({name: dict(known.properties) for name, known in task.known.items()}), file=file)
        values = {"y": made_up(task.candidate)}
        if "z" in self.properties:
            if task.candidate["B"] == "Br":
                raise CalculationError("no product")
            values = {"y": values["y"] + 0.5, "z": 7.0}
        return Outcome("ok", values, channel="near")


def test_run_adds_it_to_the_best_first_and_changes_nothing_else(tmp_path):
    first = campaign(tmp_path, oracle=Growing(), budget={"evaluations": 6})
    first.run()
    before = first.ranked()
    for _ in range(2):
        later = campaign(tmp_path, oracle=Growing(("y", "z")), objective=LIMITED, budget={"evaluations": 6})
        later.run()
    assert query(tmp_path, ADDITIONS) == [(pick.id,) for pick in before]
    gained = {pick.id: pick.properties | {"z": 7} for pick in before if pick.ligands["B"] != "Br"}
    assert 0 < len(gained) < 6
    assert {pick.id: pick.properties for pick in later.ranked()} == gained
    assert {pick: later.store.channels(pick)["near"].properties for pick in gained} == gained
    assert (later.status()["evaluations"], later.status()["ok"]) == (6, 6)


def test_new_picks_wait_for_it_and_told_results_get_it_only_from_evaluate(tmp_path):
    first = campaign(tmp_path, oracle=Growing(), budget={"evaluations": 4})
    first.tell(pd.DataFrame([TOLD | {"y": 3.0}]))
    first.run()
    later = campaign(tmp_path, oracle=Growing(("y", "z")), objective=LIMITED, budget={"evaluations": 5})
    later.run()
    purposes = query(tmp_path, "SELECT purpose FROM attempts ORDER BY id")
    assert purposes == [("result",)] * 3 + [("addition",)] * 3 + [("result",)]
    assert later.store.everything()[0].properties == {"y": 3}
    assert later.evaluate(*TOLD.values()).properties == {"y": 3, "z": 7}
    later.evaluate(*TOLD.values())
    assert len(query(tmp_path, ADDITIONS)) == 4


def test_the_job_runs_in_the_old_folder_with_what_is_known_and_is_charged(tmp_path):
    before = campaign(tmp_path, oracle=Growing(instant=False)).evaluate(*TOLD.values())
    after = campaign(tmp_path, oracle=Growing(("y", "z"), instant=False)).evaluate(*TOLD.values())
    assert (after.properties, after.core_seconds > before.core_seconds) == (before.properties | {"z": 7}, True)
    calls = (tmp_path / before.folder / "calls.txt").read_text().splitlines()
    assert [*map(json.loads, calls)] == [{}, {"near": before.properties}]


def test_widened_picks_run_in_their_old_folders_even_beyond_the_budget(tmp_path):
    held = campaign(tmp_path, oracle=Growing(instant=False), budget={"evaluations": 1})
    before = [held.evaluate("PH3", name, "PH3", "CO") for name in ("F", "Cl")]
    held.widen()
    wide = campaign(tmp_path, oracle=Growing(instant=False, channel=LOWEST), budget={"evaluations": 1})
    wide.run()
    assert [(pick.status, pick.folder) for pick in wide.store.everything()] == [("ok", pick.folder) for pick in before]
    assert [len(path.read_text().splitlines()) for path in tmp_path.glob("jobs/*/calls.txt")] == [2, 2]
