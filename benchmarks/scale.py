"""Many workers and many results: scale.py [workers results]"""

import os
import pickle
import random
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from common import reference, run

import numpy as np
import pandas as pd

from campaign import Campaign
from campaign.dispatch.job import Job
from campaign.dispatch.local import Local
from campaign.dispatch.locks import acquire
from campaign.dispatch.messages import JobResult
from oracles import Candidate, Outcome

WORKERS = 200
JOBS_EACH = 6
TOML = """
[space]
metal = "Pd"
oxidation_state = 2
geometry = "square-planar"
ligands = "{}"
sites = ["L", "L", "L", "L"]
charges = [-1, 0, 1]
[oracle]
kind = "python"
function = "mine.py:y"
[objective]
minimize = "y"
[budget]
evaluations = {}
[dispatch]
workers = {}
"""


def made_up(candidate: Candidate) -> float:
    """A term for each ligand, an interaction for each trans pair, and noise."""
    terms = np.sin([sum(ligand.numbers) / 7 for ligand in candidate.complex.ligands])
    return terms.sum() + terms[0] * terms[2] + terms[1] * terms[3] + random.gauss(0, 0.1)


def timed(*arguments: object) -> str:
    """A command's core-seconds and peak memory."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-m", "campaign", *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB"


def opened(folder: str, evaluations: int) -> Campaign:
    (Path(folder) / "mine.py").write_text("def y(candidate):\n    return 0.0\n")
    (Path(folder) / "campaign.toml").write_text(
        TOML.format(reference("ligands.csv", "palladium"), evaluations, WORKERS)
    )
    return Campaign.open(folder)


def workers() -> None:
    """The driver is real, in a space of 707,500. A job is a timer of 45 to 75 s that holds its lock."""
    spans = []

    def start(backend: Local, job: Job) -> None:
        lock = acquire(job.file("lock"))
        seconds = random.uniform(45, 75)
        outcome = Outcome("ok", {"y": made_up(pickle.loads(job.file("task").read_bytes())[1].candidate)})
        spans.append((time.time(), time.time() + seconds))

        def finish() -> None:
            job.finish(JobResult("ok", core_seconds=seconds, outcome=outcome))
            lock.close()

        threading.Timer(seconds, finish).start()

    Local.start = start
    with tempfile.TemporaryDirectory() as folder:
        campaign = opened(folder, WORKERS * JOBS_EACH)
        began = time.time()
        campaign.run()
    last = spans[-1][0]  # after which the budget, not the driver, idles workers
    busy = sum(min(end, last) - begin for begin, end in spans) / (last - began) / WORKERS
    print(f"{WORKERS} workers, {len(spans)} jobs: {busy:.1%} busy from the start of the run to that of the last job")


def results() -> None:
    """The time and memory of commands in a campaign with 20,000 results."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = opened(folder, 20_000)
        chosen = map(campaign.space.at, campaign.space.sample(30_000, np.random.default_rng(0))[:20_000])
        told = Path(folder) / "told.csv"
        pd.DataFrame({**candidate, "y": made_up(candidate)} for candidate in chosen).to_csv(told, index=False)
        for command, evaluations in [(["tell", told], 1), (["run"], 1), (["status"], 1), (["ask", "-n", "5"], 20_005)]:
            opened(folder, evaluations)
            print(f"{command[0]}:", timed(command[0], folder, *command[1:]), flush=True)


if __name__ == "__main__":
    run(workers, results)
