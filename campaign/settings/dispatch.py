"""Where jobs run, and what each may use: the section `[dispatch]`."""

import math
import os
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from campaign.settings.section import Amount, Count, Section

# The defaults on a cluster. Larger requests let larger molecules finish in one attempt, but wait longer in the queue.
REMOTE_HOURS = 4
REMOTE_GB = 4
# The defaults on this machine. More memory makes a job faster, and lets fewer run at once.
LEAST_GB = 2  # for each job
MOST_GB_PER_CORE = 8
USABLE = 0.6  # the share of the machine's memory that jobs plan with; the rest is the driver's and the user's
HEADROOM = 1.25  # asked of a batch system beyond a job's plan, since the system kills a job that overshoots


class Dispatch(Section):
    """The workers that run the oracle.

    Attributes:
        kind: Processes on this machine, SLURM jobs or Dask tasks.
        workers: The number of jobs at a time.
        cores, memory_gb, gpus: For each job.
        hours: The time limit of one attempt.
        scheduler: The address of a Dask scheduler.
        options: Passed on to SLURM or Dask.
    """

    kind: Literal["local", "slurm", "dask"] = "local"
    workers: Count | None = None
    cores: Count = 1
    memory_gb: Amount | None = None
    hours: Amount | None = None
    gpus: Annotated[int, Field(ge=0)] = 0
    scheduler: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.scheduler and self.kind != "dask":
            raise ValueError('scheduler is a setting of kind "dask"')
        if self.options and self.kind == "local":
            raise ValueError('options are for the kinds "slurm" and "dask"')
        if self.remote and not self.workers:
            raise ValueError("set workers: how many jobs the cluster may hold at a time")
        return self

    @property
    def remote(self) -> bool:
        """Whether jobs run on other machines."""
        return self.kind == "slurm" or bool(self.scheduler)

    @property
    def seconds(self) -> float:
        """How long one attempt may run. Only a cluster needs a time limit."""
        return 3600 * (self.hours or (REMOTE_HOURS if self.remote else math.inf))

    @property
    def slots(self) -> int:
        """The number of jobs at a time: by default, as many as there are cores and memory for."""
        if self.workers:
            return self.workers
        by_cores = (os.process_cpu_count() or 1) // self.cores
        by_memory = int(_usable_gb() / (self.memory_gb or LEAST_GB))
        return max(1, min(by_cores, by_memory))

    @property
    def memory_mb(self) -> float:
        """The memory that each job plans with."""
        if self.memory_gb:
            return 1000 * self.memory_gb
        if self.remote:
            return 1000 * REMOTE_GB
        return 1000 * min(MOST_GB_PER_CORE * self.cores, _usable_gb() / self.slots)

    @property
    def requested_mb(self) -> int:
        """The memory to ask of a batch system for each job."""
        return math.ceil(HEADROOM * self.memory_mb)


def _usable_gb() -> float:
    return USABLE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
