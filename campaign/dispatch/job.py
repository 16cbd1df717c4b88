"""The files of one attempt."""

import json
import math
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from campaign.dispatch import backend
from campaign.dispatch.locks import is_held
from oracles.task import Outcome, gradient_calls

HEARTBEAT = 5.0  # seconds
SILENCE = 120.0  # after which a worker on another host is taken for dead; network file systems lag by up to a minute
TIME_LIMIT = "it met the time limit of a job"


@dataclass(frozen=True)
class Order:
    kind: str
    cores: int = 1
    seconds: float = math.inf  # from when the worker starts
    deadline: float = math.inf  # on the clock, however long it has queued
    when_out: str = TIME_LIMIT
    devices: list[str] = field(default_factory=list)  # GPUs, where no scheduler hands them out
    name: str = field(default_factory=lambda: f"campaign-{os.urandom(6).hex()}")
    path: list[str] = field(default_factory=lambda: [*map(os.path.abspath, sys.path)])


@dataclass(frozen=True)
class Ending:
    """An outcome, or else why there is none: `lost`, `cancelled` or `out of time`."""

    state: str
    reason: str = ""
    core_seconds: float = 0.0
    host: str = ""
    outcome: Outcome | None = None
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    folder: Path  # shared by the attempts of one try
    attempt: int

    def file(self, kind: str) -> Path:
        return self.folder / "attempts" / f"{self.attempt}.{kind}"

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    def prepare(self, order: Order, work: bytes) -> None:
        """`work` is the pickled oracle and task."""
        self.file("task").parent.mkdir(parents=True, exist_ok=True)
        for leftover in self.file("task").parent.glob(f"{self.attempt}.*"):
            leftover.unlink()
        self.file("task").write_bytes(work)
        self._draft(asdict(order)).rename(self.file("order"))

    @property
    def order(self) -> Order | None:
        return Order(**fields) if (fields := self._read("order")) else None

    def stake(self, claim: dict[str, Any]) -> bool:
        """Only the first claim holds. An empty one keeps a worker from ever starting."""
        draft = self._draft(claim)
        try:
            os.link(draft, self.file("claim"))
        except FileExistsError:
            return False
        finally:
            draft.unlink()
        return True

    def claim(self) -> dict[str, Any] | None:
        return self._read("claim")

    def finish(self, ending: Ending) -> None:
        self._draft(asdict(ending)).rename(self.file("result"))

    @property
    def alive(self) -> bool:
        """Queued or running."""
        if not (order := self.order) or self.file("result").exists():
            return False
        return self._beating() or backend(order.kind).holds(self)

    @property
    def progressed(self) -> bool:
        """Whether it has finished a step that the next attempt need not repeat."""
        return gradient_calls(self.folder) > (self.claim() or {}).get("calls", math.inf)

    def ending(self) -> Ending | None:
        """None while it is alive. Once it has answered otherwise, the worker does no more."""
        if self.alive:  # asked first: a job writes its result before it lets go
            return None
        if fields := self._read("result"):
            return Ending(**fields | {"outcome": fields["outcome"] and Outcome.from_dict(fields["outcome"])})
        state, order = "cancelled" if self.file("cancel").exists() else "lost", self.order
        if not order or self.stake({}) or not (claim := self.claim()):
            return Ending(state, "the worker never started")
        if self._beating() or self.file("result").exists():  # it started just now
            return None
        self.file("over").touch()
        seconds = min(self.file("claim").stat().st_mtime + HEARTBEAT / 2, time.time()) - claim["began"]
        seconds = min(max(seconds, 0), order.seconds)
        return Ending(state, "" if state == "cancelled" else "the worker died", seconds * order.cores, claim["host"])

    def cancel(self) -> None:
        """It ends soon after. A worker on another host sees the mark at its next heartbeat."""
        if not (order := self.order) or self.file("result").exists():
            return
        self.file("cancel").touch()
        if self.stake({}):
            backend(order.kind).withdraw(self)
        elif (claim := self.claim()) and claim["host"] == socket.gethostname() and self._beating():
            with suppress(ProcessLookupError):
                os.killpg(claim["pid"], signal.SIGKILL)

    def _beating(self) -> bool:
        if not (claim := self.claim()) or claim["host"] == socket.gethostname():
            return is_held(self.file("lock"))
        # Locks may not reach across hosts, and clocks differ: both times are the file server's.
        self.file("now").touch()
        return self.file("now").stat().st_mtime - self.file("claim").stat().st_mtime < SILENCE

    def _read(self, kind: str) -> Any:
        with suppress(FileNotFoundError):
            return json.loads(self.file(kind).read_text())

    def _draft(self, content: Any) -> Path:
        """To be renamed or linked, so that a reader sees all of it or nothing."""
        with (path := self.file(f"{os.urandom(4).hex()}.part")).open("w") as file:
            json.dump(content, file, default=float)
            file.flush()
            os.fsync(file.fileno())
        return path
