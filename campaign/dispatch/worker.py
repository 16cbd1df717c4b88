"""One attempt, from its claim to its result."""

import faulthandler
import logging
import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import IO

from campaign.dispatch.calling import call, lost_to
from campaign.dispatch.job import HEARTBEAT, Job
from campaign.dispatch.messages import Claim, JobResult, JobSpec
from oracles.task import gradient_calls

log = logging.getLogger("campaign.dispatch.worker")  # `__name__` is `__main__`

RECORDED_VERSIONS = ["pyscf", "tblite", "dftd3", "dftd4", "rdkit", "numpy", "gpu4pyscf-cuda12x"]
MARGIN = 0.3  # seconds before its time is up that a job ends itself
# `read` returns once the worker is dead, however it died. Process 0 is the whole group.
GUARD = """trap '' TERM INT HUP; read -r line; date +%s > "$1.part" && mv "$1.part" "$1"; kill -s KILL 0"""


class Worker:
    """It leads a process group, which ends with it."""

    def __init__(self, job: Job, spec: JobSpec, began: float, lock: IO[str]) -> None:
        self.job = job
        self.spec = spec
        self.began = began
        self._finishing = threading.Lock()
        command = ["/bin/sh", "-c", GUARD, "guard", str(job.file("died"))]
        self._guard = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, pass_fds=[lock.fileno()])
        # The oracle's own processes must not hold what tells that the worker lives.
        assert self._guard.stdin
        os.set_inheritable(lock.fileno(), False)
        os.register_at_fork(after_in_child=lock.close)
        os.register_at_fork(after_in_child=self._guard.stdin.close)

    def work(self) -> None:
        """Calls the oracle, writes the result and ends the process."""
        try:
            self.job.beat()
            threading.Thread(target=self._keep_time, daemon=True).start()
            oracle, task = pickle.loads(self.job.file("task").read_bytes())
            oracle.set_up_process(task)
            result = call(oracle, task)
        except BaseException as error:
            result = lost_to(error, "machine")
        self._end(result)

    def _keep_time(self) -> None:
        time_up = self.spec.ends_at(self.began)
        if time_up < math.inf:  # this timer needs no GIL, so it ends C code while no driver is there to do so
            faulthandler.dump_traceback_later(max(time_up - time.time(), 0) + HEARTBEAT, exit=True)
        while (left := time_up - MARGIN - time.time()) > 0:
            age = time.time() - self.began
            time.sleep(min(left, HEARTBEAT, max(age / 5, 0.5)))  # a crash is charged up to the last beat
            try:
                self.job.beat()
            except FileNotFoundError:
                self._end(JobResult("cancelled", "its folder was deleted"))
            except OSError as error:  # a network file system may come back
                log.warning("no heartbeat: %s", error)
                continue
            if self.job.called_off:
                self._end(JobResult("cancelled"))
        self._end(JobResult("out of time", self.spec.when_out))

    def _end(self, result: JobResult) -> None:
        with self._finishing:
            try:
                if result.traceback:
                    log.error("%s", result.traceback.rstrip())
                log.info("result: %s", result)
                cost = (time.time() - self.began) * self.spec.cores
                self.job.finish(replace(result, core_seconds=cost, host=socket.gethostname(), versions=_versions()))
                self.job.file("task").unlink()
                self._guard.kill()
                self._guard.wait()  # in a container, nothing else may reap it
            finally:
                os.killpg(os.getpid(), signal.SIGKILL)  # with any program that the oracle left running


def _versions() -> dict[str, str]:
    """Of the libraries that were used."""
    found = {}
    for name in RECORDED_VERSIONS:
        if name.split("-")[0] in sys.modules:
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.version(name)
    return found


def main(folder: str, attempt: str, began: str, lock: str) -> None:
    """Claims the attempt and runs it. `lock` is the descriptor of the job's lock, which this process has inherited."""
    faulthandler.enable()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("oracles").setLevel(logging.INFO)
    log.setLevel(logging.INFO)
    job = Job(Path(folder), int(attempt))
    spec = job.spec
    if not spec:
        return
    claim = Claim(pid=os.getpid(), host=socket.gethostname(), began=float(began), calls=gradient_calls(job.folder))
    if job.make_claim(claim):
        Worker(job, spec, float(began), os.fdopen(int(lock))).work()


if __name__ == "__main__":
    main(*sys.argv[1:])
