import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
from helpers import (
    COMMAND,
    ROOT,
    VASKA,
    begin,
    cli,
    kill_workers,
    made_up,
    query,
    space,
    table,
    until,
    with_function,
    write_folder,
)

from campaign import Campaign
from oracles import PausedError

HISTORY = "SELECT id, round, key, status, properties FROM evaluations ORDER BY id"
WAITS = 'while not (Path(__file__).parent / "go").exists(): time.sleep(0.05)\n    return 1.0'


def write_table(path):
    """Made-up barriers for half of the Vaska space."""
    full = space(VASKA)
    rows = [f"{','.join(candidate.values())},{made_up(candidate):.2f}" for candidate in map(full.at, full.rows[::2])]
    path.write_text("\n".join(["A1,B,A2,C,barrier", *rows]))


def killed_again_and_again(command, folder, kills, step, within):
    """Each run is killed at a random moment after it has made some progress."""
    draw, killed = random.Random(0), 0
    for _ in range(kills):
        enough = len(query(folder, HISTORY)) + step
        driver = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        until(lambda: driver.poll() is not None or len(query(folder, HISTORY)) >= enough)  # noqa: B023
        time.sleep(draw.uniform(0, within))
        driver.kill()
        killed += driver.wait() == -signal.SIGKILL
        if draw.random() < 0.7:
            kill_workers(folder)
    subprocess.run(command, check=True, capture_output=True)
    return killed


def test_a_killed_replay_equals_an_unbroken_one(tmp_path):
    write_table(tmp_path / "table.csv")
    settings = 'kind = "table"\npath = "../table.csv"', "evaluations = 90", "[loop]\nbatch = 5", VASKA
    whole, broken = (write_folder(tmp_path / name, *settings) for name in ("whole", "broken"))
    cli("run", whole)
    assert killed_again_and_again([*COMMAND, "run", broken], broken, kills=6, step=5, within=0.3) >= 4
    assert query(broken, HISTORY) == query(whole, HISTORY)
    assert query(broken, "SELECT count(*) FROM attempts") == [(90,)]


def test_the_killed_scripted_example_equals_an_unbroken_one(tmp_path):
    script = [sys.executable, ROOT / "campaigns/scripted/run.py"]
    subprocess.run([*script, tmp_path / "whole"], check=True, capture_output=True)
    assert killed_again_and_again([*script, tmp_path / "broken"], tmp_path / "broken", kills=3, step=1, within=1.5) >= 2
    assert query(tmp_path / "broken", HISTORY) == query(tmp_path / "whole", HISTORY)
    assert query(tmp_path / "broken", "SELECT count(*) FROM attempts WHERE state = 'ok'") == [(18,)]


def test_kills_at_every_boundary_lose_and_repeat_nothing(tmp_path):
    done = subprocess.run([sys.executable, ROOT / "benchmarks/crashes.py", "60"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "no result lost" in done.stdout


def test_many_tells_and_statuses_during_a_run_lose_nothing(tmp_path):
    folder = with_function(
        tmp_path, "return 1.0", budget="evaluations = 40", more="[dispatch]\nworkers = 1", ligands=VASKA
    )
    done = subprocess.run([sys.executable, ROOT / "tests/crowd.py", folder], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert query(folder, "SELECT count(*) FROM measurements WHERE property = 'told'") == [(32,)]
    assert query(folder, "SELECT count(*) >= 40, count(*) = count(status) FROM evaluations") == [(1, 1)]


def test_a_full_disk_pauses_the_campaign_and_leaves_the_database_whole(tmp_path):
    write_table(tmp_path / "table.csv")
    settings = 'kind = "table"\npath = "table.csv"', "evaluations = 600", '[loop]\nbatch = 50\nacquisition = "random"'
    folder = write_folder(tmp_path, *settings, VASKA)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    done = subprocess.run([*COMMAND, "run", folder], capture_output=True, text=True, preexec_fn=limit)
    assert (done.returncode, "Nothing recorded is lost" in done.stderr) == (1, True), done.stderr
    assert query(folder, "PRAGMA integrity_check") == [("ok",)]
    before = query(folder, "SELECT * FROM results")
    cli("run", folder)
    after = query(folder, "SELECT * FROM results")
    assert (0 < len(before) < len(after), after[: len(before)], len(after)) == (True, before, 600)


def test_evaluate_and_tell_work_during_a_run(tmp_path):
    folder = with_function(tmp_path, WAITS, budget="evaluations = 1", more="[dispatch]\nworkers = 2")
    driver = begin("run", folder)
    until(lambda: query(folder, "SELECT * FROM attempts"))
    others = [begin("evaluate", folder, "PH3", "Cl", "PH3", "CO")]
    for index, name in enumerate(["F", "Cl", "Br", "CN"]):
        (folder / f"{name}.csv").write_text(f"A1,B,A2,C,barrier\nNH3,{name},NH3,CO,{index}")
        others.append(begin("tell", folder, folder / f"{name}.csv"))
    until(lambda: len(query(folder, "SELECT * FROM attempts")) == 2)
    (folder / "go").touch()
    assert [process.wait() for process in [driver, *others]] == [0] * 6
    assert len(table(cli("results", folder).stdout)) == 6


def test_parallel_jobs_do_not_overshoot_core_hours(tmp_path):
    folder = with_function(tmp_path, WAITS, budget=f"core_hours = {6 / 3600}", more="[dispatch]\nworkers = 2")
    Campaign.open(folder).run()
    assert 3 < query(folder, "SELECT total(core_seconds) FROM attempts")[0][0] <= 6.3
    assert set(query(folder, "SELECT state FROM attempts")) == {("out of time",)}
    assert query(folder, "SELECT * FROM results") == []


def test_one_complex_that_kills_its_worker_does_not_stop_the_others(tmp_path):
    body = 'return os._exit(1) if Path(__file__).with_name("bad").read_text() == c["B"] else 1.0'
    folder = with_function(tmp_path, body, budget="evaluations = 3")
    (folder / "bad").write_text("F")
    campaign = Campaign.open(folder)
    lost = campaign.evaluate("PH3", "F", "PH3", "CO")
    assert ("4 lost attempts" in lost.reason, lost.failure) == (True, "set aside")
    campaign.run()
    (folder / "bad").write_text("")
    assert {pick.status for pick in campaign.retry()} == {"ok"}
    assert campaign.results().status.tolist() == ["ok"] * 3


def test_a_machine_that_loses_every_worker_pauses_the_campaign(tmp_path):
    with pytest.raises(PausedError, match="8 workers in a row were lost"):
        Campaign.open(with_function(tmp_path, "raise MemoryError", budget="evaluations = 2")).run()
    assert query(tmp_path, "SELECT * FROM results") == []


def test_a_moved_campaign_goes_on(tmp_path):
    folder = with_function(tmp_path / "here", "return 1.0", budget="evaluations = 2")
    Campaign.open(folder).evaluate("PH3", "F", "PH3", "CO")
    shutil.move(folder, tmp_path / "there")
    Campaign.open(tmp_path / "there").run()
    assert query(tmp_path / "there", "SELECT status FROM results") == [("ok",), ("ok",)]
