"""The files of one attempt, and what they say of its worker."""

import json
import logging
import math
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from campaign.dispatch import backend
from campaign.dispatch.locks import is_held
from campaign.dispatch.messages import JobResult, JobSpec
from oracles.errors import CalculationError
from oracles.task import gradient_calls

log = logging.getLogger(__name__)

HEARTBEAT = 5.0  # seconds
SILENCE = 120.0  # after which a worker on another host is taken for dead; network file systems lag by up to a minute
GRACE = 1.0  # seconds past its limit that a worker on this host has to end itself
START_UP = 10.0  # seconds that a local worker may take to make its claim, on top of its time


@dataclass(frozen=True)
class Job:
    """Times are written in the files. Their dates, which a copy changes, serve only to tell that a worker lives."""

    folder: Path  # shared by the attempts of one try
    attempt: int

    def file(self, kind: str) -> Path:
        return self.folder / "attempts" / f"{self.attempt}.{kind}"

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def queue_log(self) -> Path:
        """What a batch system and its job script print."""
        return self.file("queue.txt")

    def prepare(self, order: JobSpec, work: bytes) -> None:
        """`work` is the pickled oracle and task."""
        self.file("task").parent.mkdir(parents=True, exist_ok=True)
        for leftover in self.file("task").parent.glob(f"{self.attempt}.*"):
            leftover.unlink()
        self.file("task").write_bytes(work)
        self._write("order", asdict(order))

    @property
    def order(self) -> JobSpec | None:
        return self._read("order", lambda fields: JobSpec(**fields))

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
        return self._read("claim", _checked_claim)

    def beat(self) -> None:
        self._write("beat", time.time())

    def finish(self, ending: JobResult) -> None:
        self._write("result", asdict(ending))

    @property
    def alive(self) -> bool:
        """Queued or running."""
        claim = self.claim()
        if claim == {} or self.file("result").exists():
            return False
        if not claim:
            return is_held(self.file("lock")) or self._scheduled()
        if _is_here(claim):
            return is_held(self.file("lock"))
        return not self.file("died").exists() and (self._beating() or self._scheduled())

    @property
    def called_off(self) -> bool:
        return self.file("cancel").exists() or self.file("over").exists()

    @property
    def progressed(self) -> bool:
        """Whether it has finished a step that the next attempt need not repeat."""
        return gradient_calls(self.folder) > (self.claim() or {}).get("calls", math.inf)

    def ending(self) -> JobResult | None:
        """None while it is alive. Once it has answered otherwise, the worker does no more."""
        self.enforce_limit()
        if self.alive:  # asked first: a job writes its result before it lets go
            return None
        if ending := self._read("result", JobResult.from_dict):
            return ending
        if not self.file("order").exists():
            return JobResult("lost", "the worker never started")
        self.stake({})
        if self.alive:  # it started just now
            return None
        if ending := self._read("result", JobResult.from_dict):
            return ending
        self.file("over").touch()
        self.withdraw()  # a batch system may have put it back in its queue
        return self._without_result()

    def enforce_limit(self) -> None:
        """Ends it if its time is up, since a worker that is stopped or stuck in C code cannot do so itself."""
        if not (order := self.order) or self.file("result").exists():
            return
        if claim := self.claim():
            if time.time() > order.limit(claim["began"]) + (GRACE if _is_here(claim) else SILENCE) and self.alive:
                self.kill()
        elif time.time() > (order.limit(order.placed + START_UP) if order.kind == "local" else order.deadline):
            self.stake({})

    def cancel(self) -> None:
        """It ends soon after. A worker on another host sees the mark at its next heartbeat."""
        if not self.file("order").exists() or self.file("result").exists():
            return
        self.file("cancel").touch()
        if not self.stake({}) and (claim := self.claim()) and _is_here(claim):
            self.kill()
        self.withdraw()

    def kill(self) -> None:
        """Ends the worker's whole process group if that is on this host, and else gives the worker up."""
        if not (claim := self.claim()) or not self.alive:  # once it is dead, its process id may be another's
            return
        try:
            self._write("died", time.time())
        finally:
            if _is_here(claim):
                with suppress(ProcessLookupError):
                    os.killpg(claim["pid"], signal.SIGKILL)

    def withdraw(self) -> None:
        if order := self.order:
            backend(order.kind).withdraw(self)

    def _without_result(self) -> JobResult:
        """It is charged until it was last seen alive."""
        order, claim = self.order or JobSpec("local"), self.claim()
        if claim:
            last_seen = max(claim["began"], *(self._read(kind, float) or 0.0 for kind in ("beat", "died")))
            limit = order.limit(claim["began"])
            cost, host = max(min(last_seen, limit) - claim["began"], 0) * order.cores, claim["host"]
            reason = "its result is damaged" if self.file("result").exists() else "the worker died"
        else:
            last_seen, limit, cost, host = time.time(), order.deadline, 0.0, ""
            reason = "the worker never started" if claim == {} else "its claim is damaged"
        if self.file("cancel").exists():
            ending = JobResult("cancelled", "", cost, host)
        elif last_seen >= limit:
            ending = JobResult("out of time", order.when_out, cost, host)
        else:
            ending = JobResult("lost", reason, cost, host)
        if claim:
            with self.log.open("a") as file:
                print(f"result: {ending}", file=file)
        return ending

    def _scheduled(self) -> bool:
        order = self.order
        return order is not None and backend(order.kind).holds(self)

    def _beating(self) -> bool:
        """Of a worker on another host, which locks may not reach. Clocks differ, so both times are the server's."""
        try:
            self.file("now").touch()
            now = self.file("now").stat().st_mtime
        except OSError:  # read-only
            now = time.time()
        latest = self.file("beat") if self.file("beat").exists() else self.file("claim")
        return now - latest.stat().st_mtime < SILENCE

    def _read[T](self, kind: str, parse: Callable[[Any], T]) -> T | None:
        try:
            return parse(json.loads(self.file(kind).read_bytes()))
        except FileNotFoundError:
            return None
        except ValueError, TypeError, KeyError, AttributeError, CalculationError:
            _name_damaged(self.file(kind))
            return None

    def _write(self, kind: str, content: Any) -> None:
        self._draft(content).rename(self.file(kind))

    def _draft(self, content: Any) -> Path:
        """To be renamed or linked, so that a reader sees all of it or nothing."""
        with (path := self.file(f"{os.urandom(4).hex()}.part")).open("w") as file:
            json.dump(content, file, default=float)
            file.flush()
            os.fsync(file.fileno())
        return path


def _checked_claim(fields: dict[str, Any]) -> dict[str, Any]:
    if fields == {}:
        return fields
    return fields | {"began": float(fields["began"]), "host": str(fields["host"])}


def _is_here(claim: dict[str, Any]) -> bool:
    return claim["host"] == socket.gethostname()


@cache  # once for each file
def _name_damaged(path: Path) -> None:
    log.warning("%s is damaged, and is passed over", path)
