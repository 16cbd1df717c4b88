"""Jobs in a SLURM queue, through submitit. They outlive the driver, and are found again by name."""

import logging
import math
import os
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from campaign.dispatch import Backend
from campaign.dispatch.job import Job
from campaign.dispatch.local import see_through
from oracles.errors import PausedError, SetupError

if TYPE_CHECKING:
    from campaign.settings import Dispatch

log = logging.getLogger(__name__)

FRESH = 10.0  # seconds for which an answer of squeue is believed
SPARE_MINUTES = 2  # so that the worker's own limit comes first


@dataclass
class _Queue:
    """By squeue, since submitit asks sacct, which not every cluster has."""

    names: set[str] = field(default_factory=set)
    asked: float = -math.inf
    failing: bool = False

    def __contains__(self, name: str) -> bool:
        if time.monotonic() - self.asked > FRESH or not (self.failing or name in self.names):
            # Defaults such as SQUEUE_PARTITION would hide jobs.
            environment = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
            command = ["squeue", "--all", "--noheader", "--format=%j", f"--user={os.getuid()}"]
            try:
                done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment, timeout=60)
                self.names, self.failing = set(done.stdout.split()), False
            except (OSError, subprocess.SubprocessError) as error:
                if not self.failing:
                    log.warning("squeue does not answer, so its jobs are taken to be alive: %s", error)
                self.failing = True
            self.asked = time.monotonic()
        return self.failing or name in self.names


_queue = _Queue()


class Slurm(Backend):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(dispatch)
        if not (shutil.which("sbatch") and shutil.which("srun")):
            raise SetupError('[dispatch] kind "slurm" needs sbatch; run the campaign on a login node of the cluster')
        self._executor("unused", {})

    def start(self, job: Job) -> None:
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        order = job.order
        assert order
        own: dict[str, Any] = {"job_name": order.name, "time": math.ceil(order.seconds / 60) + SPARE_MINUTES}
        logs = dict.fromkeys(["output", "error"], str(job.log).replace("%", "%%"))
        own["additional_parameters"] = logs | self.dispatch.options.get("additional_parameters", {})
        try:
            self._executor(str(job.file("slurm")), own).submit(see_through, job)
        except (FailedJobError, FailedSubmissionError) as error:
            raise PausedError(f"SLURM refused a job: {error}") from None
        _queue.names.add(order.name)

    @staticmethod
    def holds(job: Job) -> bool:
        return (order := job.order) is not None and order.name in _queue

    @staticmethod
    def withdraw(job: Job) -> None:
        order = job.order
        assert order
        subprocess.run(["scancel", f"--name={order.name}", f"--user={os.getuid()}"], check=False)
        _queue.names.discard(order.name)

    def _executor(self, folder: str, own: dict[str, Any]) -> Any:
        import submitit

        dispatch, executor = self.dispatch, submitit.SlurmExecutor(folder, max_num_timeout=0)
        wishes = {"cpus_per_task": dispatch.cores, "mem": f"{math.ceil(dispatch.memory_mb * 1.25)}M"}
        wishes |= {"gpus_per_node": dispatch.gpus or None, "wckey": None, "signal_delay_s": 0, "use_srun": False}
        try:
            executor.update_parameters(**wishes | dispatch.options | own)
        except ValueError as error:
            raise SetupError(f"[dispatch] options: {' '.join(str(error).split())}") from None
        return executor
