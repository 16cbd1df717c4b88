"""Jobs in a SLURM queue, through submitit. They outlive the driver, and are found again by name."""

import logging
import math
import os
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from campaign.dispatch.backends import Backend, RefusedError
from campaign.dispatch.files import JobFiles
from campaign.dispatch.local import see_through
from oracles.errors import SetupError

if TYPE_CHECKING:
    from submitit import SlurmExecutor

    from campaign.settings import Dispatch

log = logging.getLogger(__name__)

FRESH = 10.0  # seconds for which an answer of squeue is reused, to spare the controller
SPARE_MINUTES = 2  # so that the worker's own time limit comes first
WAITING = ("PENDING", "REQUEUE", "SPECIAL_EXIT")  # how the states of a job without a node begin
# What sbatch takes in place of each of our own options, and refuses beside it.
ALTERNATIVES = {
    "mem": {"mem", "mem_per_cpu", "mem_per_gpu"},
    "cpus_per_task": {"cpus_per_task", "cpus_per_gpu"},
    "gpus_per_node": {"gpus_per_node", "gpus", "gpus_per_task", "gpus_per_socket", "num_gpus"},
}


@dataclass
class _Queue:
    """By squeue, since submitit asks sacct, which not every cluster has."""

    states: dict[str, str] = field(default_factory=dict)  # by the job's name
    asked: float = -math.inf
    failing: bool = False

    def state(self, name: str) -> str | None:
        """None if the job has left the queue."""
        if time.monotonic() - self.asked > FRESH or not (self.failing or name in self.states):
            self._ask()
        return "UNKNOWN" if self.failing else self.states.get(name)

    def _ask(self) -> None:
        # Defaults such as SQUEUE_PARTITION would hide jobs.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
        command = ["squeue", "--all", "--noheader", "--format=%j %T", f"--user={os.getuid()}"]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, errors="replace", check=True, env=environment, timeout=60
            )
            rows = [line.partition(" ") for line in done.stdout.splitlines()]
            self.states = {name: state for name, _, state in rows}
            self.failing = False
        except (OSError, subprocess.SubprocessError) as error:
            if not self.failing:
                log.warning("squeue does not answer, so its jobs are taken to be alive: %s", error)
            self.failing = True
        self.asked = time.monotonic()


_queue = _Queue()


class Slurm(Backend):
    """Submits a batch job for each attempt."""

    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(dispatch)
        if not (shutil.which("sbatch") and shutil.which("srun")):
            raise SetupError('[dispatch] kind "slurm" needs sbatch; run the campaign on a login node of the cluster')
        self._executor("unused", {})

    def start(self, job: JobFiles) -> None:
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        spec = job.spec
        assert spec
        for_job: dict[str, Any] = {"job_name": spec.name, "time": math.ceil(spec.seconds / 60) + SPARE_MINUTES}
        logs = dict.fromkeys(["output", "error"], str(job.queue_log).replace("%", "%%"))
        for_job["additional_parameters"] = logs | self.dispatch.options.get("additional_parameters", {})
        try:
            self._executor(str(job.file("slurm")), for_job).submit(see_through, job)
        except (FailedJobError, FailedSubmissionError) as error:
            raise RefusedError(f"SLURM refused a job: {error}") from None
        _queue.states[spec.name] = "PENDING"

    @staticmethod
    def holds(job: JobFiles) -> bool:
        """A job that was requeued after its worker had started is over: the next attempt goes on from there."""
        spec = job.spec
        state = _queue.state(spec.name) if spec else None
        if state is None:
            return False
        return not (state.startswith(WAITING) and job.file("claim").exists())

    @staticmethod
    def withdraw(job: JobFiles) -> None:
        spec = job.spec
        assert spec
        try:
            subprocess.run(["scancel", f"--name={spec.name}", f"--user={os.getuid()}"], check=False, timeout=60)
        except (OSError, subprocess.TimeoutExpired) as error:
            log.warning("the SLURM job %s could not be cancelled: %s", spec.name, error)
        _queue.states.pop(spec.name, None)

    def _executor(self, folder: str, for_job: dict[str, Any]) -> SlurmExecutor:
        import submitit

        dispatch = self.dispatch
        executor = submitit.SlurmExecutor(folder, max_num_timeout=0)
        given = dispatch.options | dispatch.options.get("additional_parameters", {})
        named = {key.replace("-", "_") for key in given}
        if "gpu" in str(given.get("gres", "")):
            named.add("gpus")
        needs = {"cpus_per_task": dispatch.cores, "mem": f"{dispatch.requested_mb}M", "gpus_per_node": dispatch.gpus}
        parameters = {key: value for key, value in needs.items() if value and not named & ALTERNATIVES[key]}
        parameters |= {"wckey": None, "signal_delay_s": 0, "use_srun": False}
        try:
            executor.update_parameters(**parameters | dispatch.options | for_job)
        except ValueError as error:
            raise SetupError(f"[dispatch] options: {' '.join(str(error).split())}") from None
        return executor
