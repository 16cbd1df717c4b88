"""What a way of starting workers must offer, and how one is found by its `[dispatch] kind`."""

import re
from importlib import import_module
from typing import TYPE_CHECKING

from campaign.dispatch.files import JobFiles

if TYPE_CHECKING:
    from campaign.settings import Dispatch

# Batch systems give their reasons only as text.
_BUSY = re.compile(
    r"timed out|temporar|try again|unable to contact|(cannot|unable to) connect|not responding"
    r"|maxsubmit|grpsubmit|would exceed|max(imum)? number of jobs|jobs are allowed|job threshold",
    re.IGNORECASE,
)


class RefusedError(Exception):
    """A batch system did not take a job."""

    @property
    def for_now(self) -> bool:
        """Whether it says that it is busy, or that the user has as many jobs as they may."""
        return bool(_BUSY.search(str(self)))


class Backend:
    """Gets a prepared job's worker started somewhere. A worker that has started shows by itself that it lives."""

    def __init__(self, dispatch: Dispatch) -> None:
        """Raises `SetupError` if it cannot work here."""
        self.dispatch = dispatch

    def start(self, job: JobFiles) -> None:
        """Starts or queues the job's worker. May raise `RefusedError`."""
        raise NotImplementedError

    def close(self) -> None:
        """The driver is leaving."""

    @staticmethod
    def holds(job: JobFiles) -> bool:
        """Whether it may yet start, or still has, this job. Any process may ask."""
        return False

    @staticmethod
    def withdraw(job: JobFiles) -> None:
        """Takes the job out of its queue. Any process may ask."""

    @staticmethod
    def release(job: JobFiles) -> None:
        """The driver has settled the job, and lets go of whatever it kept for it."""


def backend(kind: str) -> type[Backend]:
    """The class `Slurm` of the module `slurm` for the kind "slurm", and so on."""
    return getattr(import_module(f"campaign.dispatch.{kind}"), kind.capitalize())
