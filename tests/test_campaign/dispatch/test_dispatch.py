"""One suite for every way of running jobs."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from helpers import begin, cli, kill_workers, query, until, with_function
from helpers import campaign as with_oracle

from campaign import Campaign
from campaign.dispatch.job import Job
from campaign.dispatch.local import see_through
from campaign.dispatch.messages import JobSpec
from campaign.dispatch.queues import CLUSTERS, options_for, queue_options
from campaign.scheduler import faults
from campaign.settings import Dispatch
from oracles import Oracle, Outcome, PausedError, SetupError

needs_slurm = pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="run the tests under .ci/slurm")
KINDS = ["local", "dask", pytest.param("slurm", marks=needs_slurm)]
WAITS = 'while not (Path(__file__).parent / "go").exists(): time.sleep(0.05)\n    return 1.0'
STATES = "SELECT state FROM attempts ORDER BY id"


def folder_on(kind, folder, body=WAITS, evaluations=1, more=""):
    dispatch = f'[dispatch]\nkind = "{kind}"\nworkers = 2\n{more}'
    return with_function(folder / "it's 100% mine", body, budget=f"evaluations = {evaluations}", more=dispatch)


class OnCard(Oracle):
    device = "gpu"

    def __call__(self, task):
        (in_use := task.folder.with_name(f"card-{os.environ['CUDA_VISIBLE_DEVICES']}")).mkdir()
        time.sleep(0.2)
        in_use.rmdir()
        return Outcome("ok", {"y": int(os.environ["CUDA_VISIBLE_DEVICES"])})


def program(folder, monkeypatch, name, script):
    """Takes the place of the real one."""
    (path := folder / "bin" / name).parent.mkdir()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)


def claims(folder):
    return sorted(folder.glob("jobs/*/attempts/*.claim"))


@pytest.mark.parametrize("kind", KINDS)
def test_results_and_failures_come_back_with_their_cores(tmp_path, kind):
    body = 'return int(os.environ["OMP_NUM_THREADS"]) / (c["B"] != "F")'
    campaign = Campaign.open(folder_on(kind, tmp_path, body, 3, "cores = 2"))
    failed = campaign.evaluate("PH3", "F", "PH3", "CO")
    assert "ZeroDivisionError" in failed.reason
    assert (
        "result: failed (ZeroDivisionError"
        in (campaign.folder / failed.folder / "log.txt").read_text().splitlines()[-1]
    )
    best = campaign.run()
    assert (campaign.folder / best.folder / "log.txt").read_text().endswith("result: ok, barrier 2\n")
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
        subprocess.run(["scancel", f"--name={Job(claims(folder)[0].parent.parent, 1).spec.name}"], check=True)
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
def test_what_slurm_refuses_is_passed_on(tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "REFUSALS_IN_A_ROW", 2)
    with pytest.raises(PausedError, match=r"(?s)SLURM refused.*partition"):
        Campaign.open(folder_on("slurm", tmp_path, more='options = { partition = "absent" }')).run()
    with pytest.raises(SetupError, match="partiton"):
        Campaign.open(folder_on("slurm", tmp_path, more='options = { partiton = "main" }')).run()


@needs_slurm
def test_a_busy_slurm_is_asked_again(tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "REFUSALS_IN_A_ROW", 1)
    script = f"""
if mkdir {tmp_path}/first; then echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; fi
if mkdir {tmp_path}/second; then echo "Socket timed out on send/recv operation" >&2; exit 1; fi
exec {shutil.which("sbatch")} "$@"
"""
    program(tmp_path, monkeypatch, "sbatch", script)
    body = 'return int(os.environ["SLURM_MEM_PER_CPU"])'
    campaign = Campaign.open(folder_on("slurm", tmp_path, body, more='options = { mem_per_cpu = "900M" }'))
    assert campaign.run().properties == {"barrier": 900}
    assert query(campaign.folder, STATES) == [("refused",), ("refused",), ("ok",)]


@needs_slurm
def test_a_requeued_job_leaves_the_queue_and_goes_on_in_a_new_one(tmp_path):
    driver = begin("run", folder := folder_on("slurm", tmp_path))
    until(lambda: claims(folder))
    listing = ["squeue", "--noheader", "--format=%i", f"--name={Job(claims(folder)[0].parent.parent, 1).spec.name}"]
    subprocess.run(["scontrol", "requeue", subprocess.check_output(listing, text=True).strip()], check=True)
    until(lambda: len(claims(folder)) == 2, seconds=100)  # SLURM holds a requeued job for two minutes
    (folder / "go").touch()
    assert (driver.wait(), query(folder, STATES)) == (0, [("lost",), ("ok",)])
    until(lambda: not subprocess.check_output(listing), seconds=100)


@needs_slurm
def test_a_gpu_oracle_asks_slurm_for_a_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "REFUSALS_IN_A_ROW", 1)
    program(tmp_path, monkeypatch, "sbatch", 'grep -e --gpus "$1" >&2; exit 1')
    with pytest.raises(PausedError, match="--gpus-per-node=1"):
        with_oracle(tmp_path, oracle=OnCard(), dispatch={"kind": "slurm", "workers": 1}).run()


def on_dask_queue(folder, body, options="", cores=1):
    dispatch = f'[dispatch]\nkind = "dask"\nworkers = 2\ncores = {cores}\nscheduler = "slurm"\n'
    dispatch += f'options = {{ interface = "lo"{options} }}'
    return with_function(folder, body, budget="evaluations = 3", more=dispatch)


@needs_slurm
def test_dask_runs_each_job_in_a_batch_job_of_its_own_and_all_at_once(tmp_path):
    body = WAITS.replace("1.0", 'int(os.environ["SLURM_JOB_ID"])')
    driver = begin("run", on_dask_queue(tmp_path, body, ', worker_extra_args = ["--no-nanny"]', cores=2))
    until(lambda: len(claims(tmp_path)) == 2)
    (tmp_path / "go").touch()
    assert (driver.wait(), query(tmp_path, STATES)) == (0, [("ok",)] * 3)
    assert query(tmp_path, "SELECT count(DISTINCT value) FROM measurements") == [(3,)]


@needs_slurm
def test_dask_says_why_no_worker_comes(tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "REFUSALS_IN_A_ROW", 1)
    monkeypatch.setattr(faults, "LOSSES_IN_A_ROW", 1)
    with pytest.raises(PausedError, match=r"SLURM refused.*invalid partition"):
        Campaign.open(on_dask_queue(tmp_path, "return 1", ', queue = "absent"')).run()
    with pytest.raises(PausedError, match="never started") as paused:
        Campaign.open(on_dask_queue(tmp_path, "return 1", ', worker_extra_args = ["--absent"]')).run()
    assert "--absent" in Path(str(paused.value).rpartition("see ")[2]).read_text()


@pytest.mark.parametrize(
    ("system", "options", "lines", "absent"),
    [
        ("pbs", {}, ["#PBS -l select=1:ncpus=4:mem=5000MB:ngpus=1", "#PBS -l walltime=2:05:00"], "-l ngpus"),
        ("pbs", {"resource_spec": "select=1:ncpus=8:ngpus=2"}, ["#PBS -l select=1:ncpus=8:ngpus=2"], "ngpus=1"),
        ("sge", {}, ["#$ -pe smp 4", "#$ -l mem_free=1250M", "#$ -l gpu=1", "#$ -l h_rt=2:05:00"], "select"),
        ("sge", {"job_extra_directives": ["-pe omp 4"]}, ["#$ -pe omp 4", "#$ -l mem_free=1250M"], "smp"),
        ("lsf", {"lsf_units": "mb"}, ["#BSUB -n 4", "#BSUB -M 5000", "#BSUB -W 2:05", "#BSUB -gpu num=1"], ":00"),
        ("slurm", {"job_extra_directives": ["--mem-per-cpu=1G"]}, ["#SBATCH --gpus-per-node=1"], "--mem="),
    ],
)
def test_each_batch_system_is_asked_for_what_a_job_needs(tmp_path, system, options, lines, absent):
    on_interrupt = signal.getsignal(signal.SIGINT)
    import dask_jobqueue

    signal.signal(signal.SIGINT, on_interrupt)
    options = options | {"worker_extra_args": ["--lifetime", "9h"]}
    dispatch = Dispatch(kind="dask", scheduler=system, workers=4, cores=4, gpus=1, hours=2, options=options)
    for_job = options_for(Job(Path("job"), 1), "job1", system, queue_options(system, dispatch))
    script = getattr(dask_jobqueue, CLUSTERS[system]).job_cls("tls://127.0.0.1:1", "job1", **for_job).job_script()
    assert set(lines) <= set(script.splitlines()), script
    assert absent not in script
    assert "--lifetime 9h --no-dashboard --resources job1=1" in script


def test_local_workers_get_gpus_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    body = 'return int(os.environ["CUDA_VISIBLE_DEVICES"])'
    campaign = Campaign.open(folder_on("local", tmp_path, body, 2, "gpus = 1"))
    campaign.run()
    assert campaign.results().barrier.tolist() == [3, 5]


def test_local_workers_get_only_cards_that_exist_and_share_none(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    program(tmp_path, monkeypatch, "nvidia-smi", "echo 'GPU 0: NVIDIA A100 (UUID: GPU-1)'")
    one_card = with_oracle(tmp_path, oracle=OnCard(), dispatch={"workers": 4}, budget={"evaluations": 3})
    one_card.run()
    assert one_card.results().y.tolist() == [0, 0, 0]
    with pytest.raises(SetupError, match="gpus is 2, but this machine shows 1"):
        with_oracle(tmp_path, oracle=OnCard(), dispatch={"gpus": 2}).run()


def test_a_job_that_was_given_up_never_starts(tmp_path):
    job = Job(tmp_path, 1)
    job.prepare(JobSpec("local"), b"")
    assert job.result().reason == "the worker never started"
    see_through(job)
    assert not job.log.exists()


def test_a_worker_on_another_host_lives_while_its_heart_beats(tmp_path):
    job = Job(tmp_path, 1)
    job.prepare(JobSpec("local", cores=2), b"")
    job.make_claim({"host": "elsewhere", "began": (began := job.file("order").stat().st_mtime - 1000)})
    assert job.result() is None
    job.file("beat").write_text(str(began + 100))
    os.utime(job.file("beat"), (began + 100, began + 100))
    assert (job.result().state, job.result().core_seconds) == ("lost", pytest.approx(200))
