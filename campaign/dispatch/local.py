"""Jobs as processes on this machine. They outlive the driver."""

import os
import subprocess
import sys
import time

import cloudpickle

from campaign.dispatch.job import Job
from campaign.dispatch.locks import acquire
from oracles.task import Oracle, Task

THREAD_COUNTS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]


def start(job: Job, oracle: Oracle, task: Task, cores: int, seconds: float) -> subprocess.Popen:
    job.file("task").parent.mkdir(parents=True, exist_ok=True)
    for leftover in job.file("task").parent.glob(f"{job.attempt}.*"):
        leftover.unlink()
    job.file("task").write_bytes(cloudpickle.dumps((oracle, task)))
    environment = os.environ | dict.fromkeys(THREAD_COUNTS, str(cores))
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    arguments = [job.folder, job.attempt, cores, time.time(), seconds]
    # The worker inherits the lock, so at no moment is it alive without holding it.
    lock = acquire(job.file("lock"), patience=60)
    assert lock
    with lock, job.log.open("a") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "campaign.dispatch.worker", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
