"""A campaign that changes, is worked by hand, and gives its data out."""

import io
import json
import sqlite3
from contextlib import closing

import ase.io
import pytest
from helpers import ROOT, SMALL, campaign, cli, query, space, table, write_folder

from campaign import Campaign
from campaign.space.ligand_table import read_ligands
from campaign.store.store import VERSION
from oracles import Manual, SetupError


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_database_of_each_format_opens_whole_and_goes_on(tmp_path, version):
    with closing(sqlite3.connect(tmp_path / "campaign.db")) as db:
        db.executescript((ROOT / f"tests/databases/{version}.sql").read_text())
    before = query(tmp_path, "SELECT * FROM evaluations")
    campaign(tmp_path).run()
    after = query(tmp_path, "SELECT * FROM evaluations")
    assert (len(before), len(after), after[:9]) == (9, 12, before)
    assert query(tmp_path, "PRAGMA user_version") == [(VERSION,)]


def test_a_retracted_result_is_kept_apart_and_can_be_replaced_or_put_back(tmp_path):
    each = campaign(tmp_path, oracle=Manual())
    each.tell(rows := each.ask(3).assign(y=[-99, 1, 2]))
    wrong = rows.iloc[0, :4].tolist()
    assert each.retract(*wrong, reason="a typo").reason == "retracted: a typo"
    assert (each.tell(rows), each.status()["best"]["y"], each.predict().y_mean.min() > 0) == (0, 1, True)
    assert each.retract(*wrong, undo=True).properties == {"y": -99}
    each.retract(*wrong)
    assert (each.tell(rows.assign(y=[9.9, 1, 2])), each.results().y.tolist()) == (1, [9.9, 1, 2])
    assert query(tmp_path, "SELECT properties FROM retractions") == [('{"y": -99.0}',)]
    with pytest.raises(SetupError, match="does not stand as retracted"):
        each.retract(*wrong, undo=True)


def test_waiting_picks_are_put_off_while_the_space_or_the_budget_does_not_hold_them(tmp_path):
    first = campaign(tmp_path)
    waiting = [each.ligands["B"] for each in first._picker.pick(6, "loop")]
    narrow = campaign(tmp_path, space=space(exclude=[waiting[0]]), budget={"evaluations": 3})
    narrow.run()
    assert (len(narrow.results()), waiting[0] in set(narrow.results().B), narrow.status()["pending"]) == (3, False, 0)
    wide = campaign(tmp_path, budget={"evaluations": 6})
    wide.run()
    assert wide.results().B.tolist() == waiting


def test_a_result_can_be_told_after_its_ligand_was_withdrawn(tmp_path):
    asked, sets = campaign(tmp_path, oracle=Manual()).ask(2), read_ligands(SMALL)
    sets["B"] = [each for each in sets["B"] if each.name != asked.B[0]]
    later = campaign(tmp_path, oracle=Manual(), space=space(sets), objective={"maximize": "y"})
    assert (later.tell(asked.assign(y=[2, 1])), later.status()["best"]["B"]) == (2, asked.B[0])
    assert asked.B[0] not in set(later.predict().B)


def test_ask_writes_start_geometries_with_the_predicted_distance(tmp_path):
    each = Campaign.open(write_folder(tmp_path))
    each.tell(each.ask(4).assign(barrier=[1, 2, 3, 4], d_hh=[0.85, 0.86, 0.85, 0.86]))
    asked = table(cli("ask", tmp_path, "--geometries", tmp_path / "starts").stdout)
    [reactant], [top] = (map(ase.io.read, tmp_path.glob(f"starts/*-{kind}.xyz")) for kind in ("reactant", "ts"))
    assert (top.info["complex"], len(top) - len(reactant)) == (" ".join(asked[0].values()), 2)
    assert [row["B"] for row in table(cli("results", tmp_path, "--pending").stdout)] == [asked[0]["B"]]
    distances = [ase.io.read(path).get_distance(-1, -2) for path in tmp_path.glob("starts/*-ts*.xyz")]
    assert pytest.approx(0.855, abs=0.01) in distances  # for the likelier channel


def test_the_shipped_results_come_out_with_geometries_and_provenance(example):
    rows = table(cli("results", example, "--provenance").stdout)
    frames = ase.io.read(io.StringIO(cli("geometries", example, "--kind", "ts").stdout), ":", "extxyz")
    good = [row for row in rows if row["status"] == "ok"]
    assert [each.info["barrier"] for each in frames] == [float(row["barrier"]) for row in good]
    assert all(
        row["level"] == "pbe-d3/def2-svp" and "pyscf" in row["versions"] and "d_hh" in row["guesses"] for row in good
    )
    (example / "campaign.toml").write_text((example / "campaign.toml").read_text().replace("= 40", "= 80"))
    status = json.loads(cli("status", example, "--json").stdout)
    assert status["core_hours_to_come"] == pytest.approx(status["core_hours"])
