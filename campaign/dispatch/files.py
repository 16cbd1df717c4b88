"""The files of one attempt, each named `attempts/<attempt>.<kind>` in its job's folder.

    task     the pickled oracle and task, from the driver
    order    the `JobSpec`, from the driver; written last, so without it no worker starts
    lock     held by a worker for as long as it lives
    claim    the `Claim` of the one worker that may run the attempt
    beat     the time of the worker's last heartbeat
    result   the `JobResult`, from the worker
    died     the time at which the worker died or was killed
    cancel   the user has cancelled the attempt
    over     the driver has settled it without a result
    left     its Dask batch job has ended
    now      touched to read the file server's clock

Times are written in the files. Their dates, which a copy changes, serve only to tell that a worker lives.
"""

import json
import logging
import math
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from campaign.dispatch.messages import Claim, JobResult, JobSpec, checked_claim
from oracles.errors import CalculationError
from oracles.task import gradient_calls

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobFiles:
    """Reads and writes an attempt's files. A damaged one is named in the log, and reads as if it were missing."""

    folder: Path  # shared by the attempts of one try
    attempt: int

    def file(self, kind: str) -> Path:
        """The path of its file of this kind."""
        return self.folder / "attempts" / f"{self.attempt}.{kind}"

    @property
    def log(self) -> Path:
        """What the worker and the oracle print, over all attempts."""
        return self.folder / "log.txt"

    @property
    def queue_log(self) -> Path:
        """What a batch system and its job script print."""
        return self.file("queue.txt")

    def prepare(self, spec: JobSpec, work: bytes) -> None:
        """Writes what a worker needs to start. `work` is the pickled oracle and task."""
        self.file("task").parent.mkdir(parents=True, exist_ok=True)
        for leftover in self.file("task").parent.glob(f"{self.attempt}.*"):
            leftover.unlink()
        self.file("task").write_bytes(work)
        self._write("order", asdict(spec))

    @property
    def prepared(self) -> bool:
        """Whether the driver got as far as writing its spec."""
        return self.file("order").exists()

    @property
    def spec(self) -> JobSpec | None:
        """Where and for how long it is to run."""
        return self._read("order", lambda fields: JobSpec(**fields))

    def make_claim(self, claim: Claim) -> bool:
        """Whether this claim is the first, and so the one that holds."""
        draft = self._draft(claim)
        try:
            os.link(draft, self.file("claim"))
        except FileExistsError:
            return False
        finally:
            draft.unlink()
        return True

    def bar_workers(self) -> bool:
        """Keeps a worker from ever starting, with an empty claim. False if the attempt has been claimed already."""
        return self.make_claim({})

    def claim(self) -> Claim | None:
        """None until it is claimed, and empty if workers are barred."""
        return self._read("claim", checked_claim)

    def beat(self) -> None:
        """Notes that the worker lives."""
        self._write("beat", time.time())

    def finish(self, result: JobResult) -> None:
        """Writes the worker's result."""
        self._write("result", asdict(result))

    @property
    def finished(self) -> bool:
        """Whether the worker has written a result, readable or not."""
        return self.file("result").exists()

    @property
    def called_off(self) -> bool:
        """Whether its worker should stop, since nobody waits for its result."""
        return self.file("cancel").exists() or self.file("over").exists()

    @property
    def progressed(self) -> bool:
        """Whether it has finished a step that the next attempt need not repeat."""
        return gradient_calls(self.folder) > (self.claim() or {}).get("calls", math.inf)

    def _read[T](self, kind: str, parse: Callable[[Any], T]) -> T | None:
        try:
            return parse(json.loads(self.file(kind).read_bytes()))
        except FileNotFoundError:
            return None
        except ValueError, TypeError, KeyError, AttributeError, CalculationError:
            _name_damaged(self.file(kind))
            return None

    def _write(self, kind: str, content: object) -> None:
        self._draft(content).rename(self.file(kind))

    def _draft(self, content: object) -> Path:
        """To be renamed or linked, so that a reader sees all of it or nothing."""
        path = self.file(f"{os.urandom(4).hex()}.part")
        with path.open("w") as file:
            json.dump(content, file, default=float)
            file.flush()
            os.fsync(file.fileno())
        return path


@cache  # once for each file
def _name_damaged(path: Path) -> None:
    log.warning("%s is damaged, and is passed over", path)
