import re
import subprocess
import sys

import ase.io
import pytest
from helpers import campaign, cli, space, table, write_folder
from recording import record

from campaign import Campaign, Space
from campaign.commands import display
from campaign.store.records import CHANNEL, MIXED
from oracles import H2Activation, Manual, Outcome

BARRIER = {"minimize": "barrier"}
WEIGHED = {
    "A1-A2": Outcome("ok", {"barrier": 4.0, "d_hh": 0.8}),
    "B-C": Outcome("stopped", reason="out of contention", estimates={"barrier": (11.0, 1.0)}),
}


def test_each_channel_has_a_row_and_an_estimate_is_no_barrier(tmp_path):
    each = Campaign.open(write_folder(tmp_path, 'kind = "h2-activation"'))
    for names in ("PH3 F PH3 CO", "PH3 Cl PH3 CO"):
        record(each, names, Outcome("ok", WEIGHED["A1-A2"].properties, channel="A1-A2", channels=WEIGHED))
    each.retract("PH3", "Cl", "PH3", "CO")
    assert cli("results", tmp_path).stdout.startswith("A1,B,A2,C,round,status,channel,charge,barrier,d_hh,core_seconds")
    assert cli("results", tmp_path, "--channels").stdout.splitlines() == [
        "A1,B,A2,C,round,status,channel,barrier,d_hh,barrier_estimate,barrier_estimate_sd,reason",
        "PH3,F,PH3,CO,0,ok,A1-A2,4.0,0.8,,,",
        "PH3,F,PH3,CO,0,stopped,B-C,,,11.0,1.0,out of contention",
    ]


def test_a_widened_pick_shows_the_channel_that_it_has(tmp_path):
    each = campaign(tmp_path, oracle=H2Activation(channel="B-C"), objective=BARRIER)
    assert each.channels().empty
    record(each, "PH3 F PH3 CO", Outcome("ok", {"barrier": 10.0}))
    assert "channel: B-C alone" in display.status_text(each.status())
    each.widen()
    assert each.results().empty
    assert each.channels()[["channel", "barrier"]].to_numpy().tolist() == [["B-C", 10.0]]
    with each.store.transaction():
        each.store.set(CHANNEL, MIXED)
    assert "not comparable until `campaign widen`" in display.status_text(each.status())


def test_the_charge_is_the_complex_s_with_a_chelate_counted_once(tmp_path):
    ligands = {
        "L": {"gly": "[NH2:1]CC(=O)[O-:2]", "ox": "[O-:1]C(=O)C(=O)[O-:2]", "en": "[NH2:1]CC[NH2:2]"},
        "X": {"CO": "[C-:1]#[O+]", "O": "[O-2:1]", "NO2": "[N+:1](=O)([O-])[H]", "cat": "[PH2:1]C[N+](C)(C)C"},
    }
    each = campaign(
        tmp_path, space=Space("Pt", 2, "square-planar", ligands, ["L", "L", "X", "X"]), budget={"evaluations": 20}
    )
    each.run()
    charges = [each.strategy.index.candidate_of(pick).complex.charge for pick in each.store.everything()]
    assert each.results().charge.tolist() == charges
    assert len(set(charges)) > 4
    assert "channel" not in each.results()


def test_no_header_repeats_and_no_value_is_lost(tmp_path):
    names = ["y", "status", "status_2", "B", "reason", "charge", "level", "round"]
    each = campaign(tmp_path)
    record(each, "PH3 F PH3 CO", Outcome("ok", {name: 10.0 + at for at, name in enumerate(names)}))
    results = each.results(provenance=True)
    assert results.columns.is_unique
    row = results.iloc[0]
    assert (row.status, row.B, row.reason, row["round"], row.status_2, row.charge_2) == ("ok", "F", "", 0, 12, 0)
    assert set(row) >= set(range(10, 18))
    assert (each.status()["best"]["status"], each.status()["best"]["B"]) == ("ok", "F")


def test_results_loads_no_heavy_library(tmp_path):
    record(campaign(tmp_path), "PH3 F PH3 CO", Outcome("ok", {"y": 1.0}))
    command = [sys.executable, "-X", "importtime", "-m", "campaign", "results", tmp_path, "--provenance"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert table(done.stdout)[0]["charge"] == "0"
    assert not re.findall(r"\| +(numpy|pandas|rdkit|pyscf)\b", done.stderr)


def test_geometries_carry_doubts_and_pass_over_a_damaged_file(tmp_path):
    each = campaign(tmp_path, space=space())
    outcome = Outcome("ok", {"y": 1.0, "charge": 0.3}, 'one "a\\xis"\nfailed', channel="B-C")
    folder = record(each, "PH3 F PH3 CO", outcome)
    (folder / "channels/B-C").mkdir(parents=True)
    for name in ("ts.xyz", "reactant.xyz", "channels/B-C/ts.xyz"):
        ase.io.write(folder / name, ase.Atoms("H2", [[0, 0, 0], [0, 0, 0.7]], info={"charge": 0}))
    (folder / "ts.xyz").write_bytes((folder / "ts.xyz").read_bytes()[:-9])
    done = cli("geometries", tmp_path)
    assert f"{folder / 'ts.xyz'} cannot be read" in done.stderr
    (tmp_path / "all.xyz").write_text(done.stdout)
    (atoms,) = ase.io.read(tmp_path / "all.xyz", ":")
    expected = {"kind": "reactant", "channel": "B-C", "reason": 'one "a\\xis" failed', "charge": 0, "charge_2": 0.3}
    assert expected.items() <= atoms.info.items()


@pytest.mark.parametrize("command", ["status", "results"])
def test_a_damaged_database_gets_a_message(tmp_path, command):
    campaign(tmp_path).run()
    whole = (tmp_path / "campaign.db").read_bytes()
    (tmp_path / "campaign.db").write_bytes(whole[:8192].ljust(len(whole), b"\0"))
    assert "backup" in cli(command, tmp_path, expect=2).stderr


@pytest.mark.parametrize(("channel", "written"), [(None, {"B-C", "A1-A2"}), ("A1-A2", {"A1-A2"})])
def test_start_geometries_follow_the_campaign_s_channel(tmp_path, channel, written):
    campaign(tmp_path, oracle=Manual(channel), objective=BARRIER).ask(1, tmp_path / "starts")
    assert {ase.io.read(path).info["channel"] for path in tmp_path.glob("starts/*-ts*.xyz")} == written
