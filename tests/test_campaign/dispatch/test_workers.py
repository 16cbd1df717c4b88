"""Workers that hang, die or leave damaged files."""

import logging
import os
import shutil
import signal
import time

import pytest
from helpers import begin, kill_workers, query, until, with_function

from campaign import Campaign
from campaign.dispatch.job import Job
from campaign.dispatch.locks import is_held
from campaign.scheduler import progress

ONE = "PH3", "F", "PH3", "CO"
STATES = "SELECT state FROM attempts ORDER BY id"
ONCE = 'if Path("{0}").exists(): return 1.0\n    Path("{0}").touch()\n    '
HANGS = {
    "stopped": "os.kill(os.getpid(), __import__('signal').SIGSTOP)",
    "group stopped": "os.killpg(0, __import__('signal').SIGSTOP)",
    "in C with the GIL": "__import__('ctypes').PyDLL(None).sleep(600)",
}


def only_job(folder):
    until(lambda: list(folder.glob("jobs/*/attempts/1.beat")))
    return Job(next(folder.glob("jobs/*")), 1)


@pytest.mark.parametrize("hang", HANGS)
def test_the_driver_ends_a_worker_that_cannot_end_itself(tmp_path, hang):
    body = ONCE.format(tmp_path / "hung") + HANGS[hang]
    folder = with_function(tmp_path, body, more=f"[dispatch]\nhours = {3 / 3600}")
    assert Campaign.open(folder).evaluate(*ONE).status == "ok"
    assert query(folder, "SELECT state, core_seconds <= 3.001 FROM attempts")[0] == ("out of time", 1)


def test_the_driver_ends_a_stopped_worker_when_the_wall_hours_are_up(tmp_path):
    folder = with_function(tmp_path, HANGS["stopped"], budget=f"wall_hours = {5 / 3600}", more="[loop]\ninitial = 1")
    Campaign.open(folder).run()
    assert set(query(folder, STATES)) <= {("out of time",)}


def test_a_killed_worker_takes_its_programs_and_its_pool_along_with_no_driver_there(tmp_path):
    body = f"""import fcntl, multiprocessing, subprocess
    lock = open("{tmp_path}/program", "w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    subprocess.Popen(["sleep", "600"], pass_fds=[lock.fileno()])
    pool = multiprocessing.get_context("fork").Pool(1)
    Path("{tmp_path}/ready").touch()
    pool.apply(time.sleep, [600])"""
    driver = begin("evaluate", with_function(tmp_path, body), *ONE)
    until((tmp_path / "ready").exists)
    driver.kill()
    assert is_held(tmp_path / "program")
    kill_workers(tmp_path)
    until(lambda: not is_held(tmp_path / "program") and not only_job(tmp_path).alive, seconds=60)
    assert only_job(tmp_path).result().reason == "the worker died"
    assert only_job(tmp_path).log.read_text().endswith("result: lost (the worker died)\n")


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    """As a power cut leaves it."""
    folder = tmp_path_factory.mktemp("crashed")
    body = ONCE.format(folder / "hung") + "time.sleep(600)"
    driver = begin("evaluate", with_function(folder, body, budget="evaluations = 1"), *ONE)
    until((folder / "hung").exists)
    driver.kill()
    os.killpg(only_job(folder).claim()["pid"], signal.SIGKILL)
    until(lambda: not only_job(folder).alive)
    return folder


def test_a_later_copy_of_a_crashed_campaign_is_charged_the_same(crashed, tmp_path):
    charges = []
    for name, copy in [("dates kept", shutil.copy2), ("dates new", shutil.copy)]:
        folder = shutil.copytree(crashed, tmp_path / name, copy_function=copy)
        for path in folder.glob("jobs/*/attempts/*") if copy is shutil.copy else []:
            os.utime(path, (time.time() + 60,) * 2)
        Campaign.open(folder).run()
        charges += query(folder, "SELECT state, core_seconds FROM attempts WHERE id = 1")
    assert charges[0] == charges[1] > ("lost", 0)


@pytest.mark.parametrize("kind", ["claim", "order", "result", "beat"])
@pytest.mark.parametrize("content", [b'{"state": "o\xff', b'{"x": 1}'])
def test_a_damaged_attempt_file_is_named_and_passed_over(crashed, tmp_path, caplog, kind, content):
    folder = shutil.copytree(crashed, tmp_path / "copy")
    only_job(folder).file(kind).write_bytes(content)
    opened = Campaign.open(folder)
    assert not opened.status()["running"][0]["alive"]
    assert opened.run().status == "ok"
    assert f"1.{kind} is damaged" in caplog.text


def test_an_odd_file_name_is_printed_and_recorded(tmp_path):
    body = 'print(name := os.fsdecode(b"caf\\xe9")); raise ValueError(name)'
    assert Campaign.open(with_function(tmp_path, body)).evaluate(*ONE).reason == r"ValueError: caf\udce9"


def test_evaluate_says_how_far_its_job_has_come(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(progress, "EVERY", 0.0)
    caplog.set_level(logging.INFO, "campaign")
    (said := logging.FileHandler(tmp_path / "said")).setLevel(logging.INFO)
    monkeypatch.setattr(progress.log, "handlers", [said])
    body = """(next(Path(__file__).parent.glob("jobs/*")) / "gradients.jsonl").write_text("{}\\n{}\\n")
    while "2 gradients so far" not in Path(__file__).with_name("said").read_text(): time.sleep(0.05)
    return 1.0"""
    opened = Campaign.open(with_function(tmp_path, body, more=f"[dispatch]\nhours = {30 / 3600}"))
    assert opened.evaluate(*ONE).status == "ok"
    assert "PH3 F PH3 CO started" in caplog.text
    said.close()
