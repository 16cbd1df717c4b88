"""Jobs as processes on this machine. They outlive the driver."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from campaign.dispatch.backends import Backend
from campaign.dispatch.files import JobFiles
from campaign.dispatch.job import HEARTBEAT, Job
from campaign.dispatch.locks import acquire

THREAD_COUNTS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]
# NumPy, SciPy and PySCF each have their own threads, and idle ones would take the cores from the busy.
NO_SPINNING = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}

leaving = threading.Event()  # frees the threads of a Dask cluster that runs inside the driver
_children: list[subprocess.Popen] = []


class Local(Backend):
    """Starts each worker as a child of the driver, in a session of its own."""

    def start(self, job: JobFiles) -> None:
        if worker := spawn(job):
            _children.append(worker)
        _children[:] = [child for child in _children if child.poll() is None]  # reaps those that have ended


def spawn(job: JobFiles) -> subprocess.Popen | None:
    """Starts the job's worker here. None if it has a worker already, or is not to have one."""
    if job.file("claim").exists():
        return None
    spec = job.spec
    if not spec:
        return None
    lock = acquire(job.file("lock"), patience=10)
    if not lock:
        return None
    environment = _blas_kernels() | NO_SPINNING | os.environ | dict.fromkeys(THREAD_COUNTS, str(spec.cores))
    environment["PYTHONPATH"] = os.pathsep.join(spec.path)
    environment["PYTHONIOENCODING"] = "utf-8:backslashreplace"  # so that printing an odd file name is no error
    if spec.devices:
        environment["CUDA_VISIBLE_DEVICES"] = ",".join(spec.devices)
    arguments = [job.folder, job.attempt, time.time(), lock.fileno()]
    # The worker inherits the lock, so at no moment is it alive without holding it.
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


@cache
def _blas_kernels() -> dict[str, str]:
    """The OpenBLAS in PySCF's wheel does not know recent AMD chips, and runs at half speed on them unless told."""
    cpu_info = Path("/proc/cpuinfo")
    flags = set(cpu_info.read_text().split()) if cpu_info.exists() else set()
    return {"OPENBLAS_CORETYPE": "Haswell"} if {"avx2", "fma"} <= flags and "avx512f" not in flags else {}


def see_through(files: JobFiles) -> None:
    """What SLURM or Dask runs. The worker is a process apart, safe from their signal handlers and thread counts.

    The driver cannot signal a worker on another host, so this stands in for it.
    """
    job = Job(files.folder, files.attempt)
    worker = spawn(job)
    looked = time.monotonic()
    while worker and worker.poll() is None and not leaving.wait(0.1):
        if time.monotonic() - looked > HEARTBEAT:
            looked = time.monotonic()
            with suppress(OSError):  # a network file system may come back
                job.beat()
                job.enforce_time_limit()
                if job.called_off:
                    job.kill()
