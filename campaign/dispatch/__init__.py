"""Jobs as processes of their own, which talk to the driver only through files in their folder."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from campaign.dispatch.job import Job
    from campaign.settings import Dispatch


class Backend:
    """Gets a prepared job's worker started somewhere. A worker that has started shows by itself that it lives."""

    def __init__(self, dispatch: Dispatch) -> None:
        """Raises `SetupError` if it cannot work here."""
        self.dispatch = dispatch

    def start(self, job: Job) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """The driver is leaving."""

    @staticmethod
    def holds(job: Job) -> bool:
        """Whether it may yet start, or still has, this job. Any process may ask."""
        return False

    @staticmethod
    def withdraw(job: Job) -> None:
        """Takes the job out of its queue."""


def backend(kind: str) -> type[Backend]:
    return getattr(import_module(f"{__name__}.{kind}"), kind.capitalize())
