"""One suite for every way of running jobs."""

import json
import os
import signal
import subprocess

import pytest
from helpers import begin, cli, kill_workers, query, until, with_function

from campaign import Campaign
from campaign.dispatch.job import Job, Order
from campaign.dispatch.local import see_through
from oracles import PausedError, SetupError

needs_slurm = pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="run the tests under .ci/slurm")
KINDS = ["local", "dask", pytest.param("slurm", marks=needs_slurm)]
WAITS = 'while not (Path(__file__).parent / "go").exists(): time.sleep(0.05)\n    return 1.0'
STATES = "SELECT state FROM attempts ORDER BY id"


def folder_on(kind, folder, body=WAITS, evaluations=1, more=""):
    dispatch = f'[dispatch]\nkind = "{kind}"\nworkers = 2\n{more}'
    return with_function(folder / "it's 100% mine", body, budget=f"evaluations = {evaluations}", more=dispatch)


def claims(folder):
    return sorted(folder.glob("jobs/*/attempts/*.claim"))


@pytest.mark.parametrize("kind", KINDS)
def test_results_and_failures_come_back_with_their_cores(tmp_path, kind):
    body = 'return int(os.environ["OMP_NUM_THREADS"]) / (c["B"] != "F")'
    campaign = Campaign.open(folder_on(kind, tmp_path, body, 3, "cores = 2"))
    assert "ZeroDivisionError" in campaign.evaluate("PH3", "F", "PH3", "CO").reason
    campaign.run()
    assert set(campaign.results().barrier.dropna()) == {2}
    assert len(query(campaign.folder, STATES)) == len(campaign.results()) == 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_restarted_driver_adopts_the_jobs(tmp_path, kind):
    driver = begin("run", folder := folder_on(kind, tmp_path, evaluations=2))
    until(lambda: len(claims(folder)) == 2)
    assert "being run by another process" in cli("run", folder, expect=2).stderr
    driver.send_signal(signal.SIGINT)
    assert "still running" in driver.communicate()[1]
    status = json.loads(cli("status", folder, "--json").stdout)
    assert (status["driver_running"], [job["alive"] for job in status["running"]]) == (False, [True, True])
    driver = begin("run", folder)
    until(lambda: len(query(folder, "SELECT * FROM runs")) == 2)
    (folder / "go").touch()
    assert driver.wait() == 0
    assert query(folder, STATES) == [("ok",), ("ok",)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_job_that_is_ended_from_outside_is_charged_and_tried_again(tmp_path, kind):
    driver = begin("run", folder := folder_on(kind, tmp_path))
    until(lambda: claims(folder))
    if kind == "slurm":
        subprocess.run(["scancel", f"--name={Job(claims(folder)[0].parent.parent, 1).order.name}"], check=True)
    else:
        kill_workers(folder)
    until(lambda: len(claims(folder)) == 2)
    (folder / "go").touch()
    assert driver.wait() == 0
    assert query(folder, "SELECT state, core_seconds > 0 FROM attempts") == [("lost", 1), ("ok", 1)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_job_goes_on_after_its_time_limit(tmp_path, kind):
    driver = begin("run", folder := folder_on(kind, tmp_path, more=f"hours = {4 / 3600}"))
    until(lambda: len(claims(folder)) == 2)
    (folder / "go").touch()
    assert driver.wait() == 0
    assert (query(folder, STATES)[0], query(folder, "SELECT status FROM results")) == (("out of time",), [("ok",)])


@pytest.mark.parametrize("kind", KINDS)
def test_cancel_stops_jobs_and_driver_and_loses_no_pick(tmp_path, kind):
    driver = begin("run", folder := folder_on(kind, tmp_path))
    until(lambda: claims(folder))
    cli("cancel", folder)
    assert "cancelled" in driver.communicate()[1]
    (folder / "go").touch()
    Campaign.open(folder).run()
    assert query(folder, "SELECT pick, state, core_seconds > 0 FROM attempts") == [(1, "cancelled", 1), (1, "ok", 1)]


@needs_slurm
def test_a_queued_job_is_kept_by_the_next_driver_and_cancelled_for_free(tmp_path):
    folder = folder_on("slurm", tmp_path, more='options = { additional_parameters = { begin = "now+1hour" } }')
    driver = begin("run", folder)
    until(lambda: "started" in driver.stderr.readline())
    driver.kill()
    assert ": queued" in cli("status", folder).stdout
    cli("cancel", folder)
    assert query(folder, "SELECT state, core_seconds FROM attempts") == [("cancelled", 0)]


@needs_slurm
def test_what_slurm_refuses_is_passed_on(tmp_path):
    with pytest.raises(PausedError, match=r"(?s)SLURM refused.*partition"):
        Campaign.open(folder_on("slurm", tmp_path, more='options = { partition = "absent" }')).run()
    with pytest.raises(SetupError, match="partiton"):
        Campaign.open(folder_on("slurm", tmp_path, more='options = { partiton = "main" }')).run()


@needs_slurm
def test_dask_reaches_a_batch_system(tmp_path):
    dispatch = '[dispatch]\nkind = "dask"\nworkers = 2\nscheduler = "slurm"\noptions = { interface = "lo" }'
    folder = with_function(tmp_path, 'return int(os.environ["SLURM_JOB_ID"])', budget="evaluations = 3", more=dispatch)
    cli("run", folder)
    assert query(folder, STATES) == [("ok",)] * 3


def test_local_workers_get_gpus_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    body = 'return int(os.environ["CUDA_VISIBLE_DEVICES"])'
    campaign = Campaign.open(folder_on("local", tmp_path, body, 2, "gpus = 1"))
    campaign.run()
    assert campaign.results().barrier.tolist() == [3, 5]


def test_a_job_that_was_given_up_never_starts(tmp_path):
    job = Job(tmp_path, 1)
    job.prepare(Order("local"), b"")
    assert job.ending().reason == "the worker never started"
    see_through(job)
    assert not job.log.exists()


def test_a_worker_on_another_host_lives_while_its_heart_beats(tmp_path):
    job = Job(tmp_path, 1)
    job.prepare(Order("local", cores=2), b"")
    job.stake({"host": "elsewhere", "began": (began := job.file("order").stat().st_mtime - 1000)})
    assert job.ending() is None
    os.utime(job.file("claim"), (began + 100, began + 100))
    assert (job.ending().state, job.ending().core_seconds) == ("lost", pytest.approx(200, abs=10))
