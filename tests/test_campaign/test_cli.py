import json
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, begin, cli, query, table, write_folder

from campaign import Campaign
from oracles import SetupError

KNOT = "knot,B,[NH-:1][C@]12CC[C@@](F)(C1)C2\n"


def edited(folder, name, old, new):
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
    return folder


def test_init_writes_a_folder_that_checks_and_never_overwrites(tmp_path):
    cli("init", tmp_path)
    assert re.search(r"60 candidates.*core-hours.*GB", cli("check", tmp_path).stdout, re.DOTALL)
    assert "exists already" in cli("init", tmp_path, expect=2).stderr


def test_ask_tell_results_predict_and_status(tmp_path):
    folder = edited(write_folder(tmp_path), "ligands.csv", "CNH,", "=1+1,")
    asked = cli("ask", folder, "-n", 6).stdout.splitlines()
    lines = [f"{asked[0]},barrier", *(f"{line},{index - 1}" for index, line in enumerate(asked[1:]))]
    (folder / "told.csv").write_text("\n".join(lines))
    cli("tell", folder, folder / "told.csv")
    printed = cli("results", folder).stdout
    assert printed.startswith("A1,B,A2,C,round,status,charge,barrier,core_seconds,gradient_calls,reason\n")
    assert [float(row["barrier"]) for row in table(printed)] == [-1, 0, 1, 2, 3, 4]
    assert {row["C"] for row in table(printed)} == {"CO", "'=1+1"}
    means = [float(row["barrier_mean"]) for row in table(cli("predict", folder, "--top", 7).stdout)]
    assert (len(means), means) == (7, sorted(means))
    status = json.loads(cli("status", folder, "--json").stdout)
    assert (status["evaluations"], status["best"]["barrier"]) == (6, -1)
    assert "campaign ask" in cli("run", folder, expect=2).stderr


def test_commands_that_start_together_make_one_database(tmp_path):
    folder = write_folder(tmp_path)
    assert [each.wait() for each in [begin("ask", folder, "-n", 2) for _ in range(4)]] == [0] * 4
    assert query(folder, "SELECT count(DISTINCT key), count(DISTINCT round) FROM picks") == [(8, 4)]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("ligands.csv", "[NH3:1]", "[NH3:1", r"ligands.csv, line 3: ligand 'NH3'.* not valid"),
        ("ligands.csv", "[NH3:1]", "N", r"line 3: .* no donor mark"),
        ("ligands.csv", "NH3,", "PH3,", r"line 3: 'PH3' is already the name"),
        ("campaign.toml", "evaluations", "evalutions", r"unknown key 'evalutions' in \[budget\].* 'evaluations'"),
        ("campaign.toml", "= 20", "= -1", r"\[budget\] evaluations = -1"),
        ("campaign.toml", "= 20", "= ", r"not valid TOML.* line 12"),
        ("campaign.toml", "oxidation_state = 1", "oxidation_state = 2", r"electrons.* multiplicity 1"),
        ("campaign.toml", '"C"]', '"D"]', r"set 'D', but no ligand"),
        ("campaign.toml", '"barrier"', '"barier"', r"'barier', but the oracle gives barrier"),
        ("campaign.toml", '"h2-activation"', '"h2-activation"\nlevel = "pbe/def9"', r"no basis 'def9' for Ir"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, old, new, cause):
    with pytest.raises(SetupError, match=cause):
        Campaign.open(edited(write_folder(tmp_path, 'kind = "h2-activation"'), name, old, new))


def test_a_mistake_exits_with_2_and_one_line(tmp_path):
    done = cli("run", edited(write_folder(tmp_path), "ligands.csv", "[NH3:1]", "N"), expect=2)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_bad_ligands_are_listed_and_fail_alone(tmp_path):
    folder = write_folder(tmp_path, 'kind = "h2-activation"')
    edited(folder, "ligands.csv", "smiles", "smiles,as_written")
    campaign = Campaign.open(edited(folder, "ligands.csv", "CO,", f"{KNOT}radical,B,[O-:1][O],yes\nCO,"))
    assert re.search(r"'knot' cannot be built.*12 complexes.*electrons", " ".join(campaign.check()))
    assert "'knot' cannot be built" in campaign.evaluate("PH3", "knot", "PH3", "CO").reason
    assert "spin multiplicity 1" in campaign.evaluate("PH3", "radical", "PH3", "CO").reason
    assert "knot" not in set(campaign.ask(18).B)


def test_status_loads_no_heavy_library(tmp_path):
    Campaign.open(write_folder(tmp_path))
    command = [sys.executable, "-X", "importtime", "-m", "campaign", "status", tmp_path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.findall(r"\| +(torch|pandas|rdkit|pyscf)\b", imports)


def test_the_replay_example_runs_from_the_authors_table(tmp_path, reference):
    for name in ("vaska", "vaska-replay"):
        shutil.copytree(
            ROOT / "campaigns" / name, tmp_path / name, ignore=shutil.ignore_patterns("campaign.db", "jobs")
        )
    subprocess.run([sys.executable, tmp_path / "vaska-replay/prepare.py", reference / "published.csv"], check=True)
    assert "The best 15 of 60" in cli("run", tmp_path / "vaska-replay").stdout
    assert sum(float(row["barrier"]) <= 3.4 for row in table(cli("results", tmp_path / "vaska-replay").stdout)) >= 10
    assert cli("check", tmp_path / "vaska").stdout.startswith("2574 candidates")
