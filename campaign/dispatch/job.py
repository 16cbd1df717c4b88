"""The files of one attempt."""

import json
import os
import signal
import socket
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from campaign.dispatch.locks import is_held
from oracles.task import Outcome

HEARTBEAT = 5.0  # seconds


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

    @property
    def alive(self) -> bool:
        return is_held(self.file("lock"))

    def write(self, kind: str, content: Any) -> None:
        """By rename, so that a reader sees all of it or nothing."""
        with self.file(f"{kind}.part").open("w") as file:
            json.dump(content, file, default=float)
            file.flush()
            os.fsync(file.fileno())
        self.file(f"{kind}.part").rename(self.file(kind))

    def finish(self, ending: Ending) -> None:
        self.write("result", asdict(ending))

    def ending(self) -> Ending | None:
        """None while it runs."""
        alive = self.alive  # asked first: a job writes its result before it lets go
        if self.file("result").exists():
            fields = json.loads(self.file("result").read_text())
            return Ending(**fields | {"outcome": fields["outcome"] and Outcome(**fields["outcome"])})
        if alive:
            return None
        state = "cancelled" if self.file("cancel").exists() else "lost"
        if not (claim := self.claim()):
            return Ending(state, "the worker never started")
        seconds = min(self.file("claim").stat().st_mtime + HEARTBEAT / 2, time.time()) - claim["began"]
        seconds = min(max(seconds, 0), claim["seconds"])
        return Ending(state, "" if state == "cancelled" else "the worker died", seconds * claim["cores"], claim["host"])

    def claim(self) -> dict[str, Any] | None:
        return json.loads(self.file("claim").read_text()) if self.file("claim").exists() else None

    def cancel(self) -> None:
        """A worker on another host sees the mark at its next heartbeat."""
        if not self.alive:
            return
        self.file("cancel").touch()
        while self.alive:
            if (claim := self.claim()) and claim["host"] == socket.gethostname():
                with suppress(ProcessLookupError):
                    os.killpg(claim["pid"], signal.SIGKILL)
            time.sleep(0.05)
