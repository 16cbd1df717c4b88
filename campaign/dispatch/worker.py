"""One attempt, from its claim to its result."""

import errno
import faulthandler
import logging
import os
import pickle
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from campaign.dispatch.job import HEARTBEAT, Ending, Job
from oracles.errors import CalculationError
from oracles.task import Oracle, Outcome, Task, gradient_calls

log = logging.getLogger(__name__)

RECORDED_VERSIONS = ["pyscf", "tblite", "dftd3", "dftd4", "rdkit", "numpy", "gpu4pyscf-cuda12x"]
MARGIN = 0.3  # seconds before its time is up that a job ends itself


def outcome_of(oracle: Oracle, task: Task) -> Outcome:
    """Whatever goes wrong for one complex is its reason. The machine's faults are not the complex's."""
    try:
        return oracle(task)
    except CalculationError as error:
        return Outcome("failed", reason=str(error))
    except Exception as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        log.exception("the oracle raised an exception")
        return Outcome("failed", reason=f"{type(error).__name__}: {error}")


def _versions() -> dict[str, str]:
    """Of the libraries that were used."""
    found = {}
    for name in (each for each in RECORDED_VERSIONS if each.split("-")[0] in sys.modules):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def work(job: Job, began: float) -> None:
    host, ended, order = socket.gethostname(), threading.Lock(), job.order
    claim = {"pid": os.getpid(), "host": host, "began": began, "calls": gradient_calls(job.folder)}
    if not order or not job.stake(claim):
        return

    def end(state: str, reason: str, outcome: Outcome | None = None) -> None:
        with ended:
            try:
                job.finish(Ending(state, reason, (time.time() - began) * order.cores, host, outcome, _versions()))
                job.file("task").unlink()
            finally:
                os.killpg(os.getpid(), signal.SIGKILL)  # with any program that the oracle left running

    def watch() -> None:
        while (left := min(began + order.seconds, order.deadline) - MARGIN - time.time()) > 0:
            time.sleep(min(left, HEARTBEAT))
            try:
                os.utime(job.file("claim"))
            except FileNotFoundError:
                end("cancelled", "its folder was deleted")
            except OSError as error:  # a network file system may come back
                log.warning("no heartbeat: %s", error)
                continue
            if job.file("cancel").exists() or job.file("over").exists():
                end("cancelled", "")
        end("out of time", order.when_out)

    threading.Thread(target=watch, daemon=True).start()
    try:
        oracle, task = pickle.loads(job.file("task").read_bytes())
        oracle.set_up_process(task)
        outcome = outcome_of(oracle, task)
    except BaseException as error:
        log.exception("the worker could not go on")
        end("lost", f"{type(error).__name__}: {error}")
    else:
        end(outcome.status, outcome.reason, outcome)


if __name__ == "__main__":
    faulthandler.enable()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("oracles").setLevel(logging.INFO)
    work(Job(Path(sys.argv[1]), int(sys.argv[2])), float(sys.argv[3]))
