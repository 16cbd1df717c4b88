"""Whether an attempt's worker lives, how it ended, and how to end it."""

import os
import signal
import socket
import time
from contextlib import suppress

from campaign.dispatch.backends import backend
from campaign.dispatch.files import JobFiles
from campaign.dispatch.locks import is_held
from campaign.dispatch.messages import Claim, JobResult, JobSpec

HEARTBEAT = 5.0  # seconds; more often would load a shared file system, and less often would delay a cancellation
SILENCE = 120.0  # after which a worker on another host is taken for dead; network file systems lag by up to a minute
GRACE = 1.0  # seconds past its time limit that a worker on this host has to end itself
START_UP = 10.0  # seconds that a local worker may take to make its claim, on top of its time


class Job(JobFiles):
    """One attempt, as any process sees it. It keeps nothing in memory, so a new driver can adopt it."""

    @property
    def alive(self) -> bool:
        """Queued or running."""
        claim = self.claim()
        if claim == {} or self.finished:
            return False
        if not claim:
            return is_held(self.file("lock")) or self._held_by_backend()
        if _is_here(claim):
            return is_held(self.file("lock"))
        return not self.file("died").exists() and (self._beating() or self._held_by_backend())

    def result(self) -> JobResult | None:
        """How it ended, or None while it is alive. Once this has given a result, the worker does no more."""
        self.enforce_time_limit()
        if self.alive:  # asked first: a job writes its result before it lets go
            return None
        if result := self._read("result", JobResult.from_dict):
            return result
        if not self.prepared:
            return JobResult("lost", "the worker never started")
        self.bar_workers()
        if self.alive:  # it started just now
            return None
        if result := self._read("result", JobResult.from_dict):
            return result
        self.file("over").touch()
        self.withdraw()  # a batch system may have put it back in its queue
        return self._without_result()

    def enforce_time_limit(self) -> None:
        """Ends it if its time is up, since a worker that is stopped or stuck in C code cannot do so itself."""
        spec = self.spec
        if not spec or self.finished:
            return
        if claim := self.claim():
            grace = GRACE if _is_here(claim) else SILENCE
            if time.time() > spec.ends_at(claim["began"]) + grace and self.alive:
                self.kill()
        else:
            latest_start = spec.ends_at(spec.placed + START_UP) if spec.kind == "local" else spec.deadline
            if time.time() > latest_start:
                self.bar_workers()

    def cancel(self) -> None:
        """It ends soon after. A worker on another host sees the mark at its next heartbeat."""
        if not self.prepared or self.finished:
            return
        self.file("cancel").touch()
        if not self.bar_workers():
            claim = self.claim()
            if claim and _is_here(claim):
                self.kill()
        self.withdraw()

    def kill(self) -> None:
        """Ends the worker's whole process group if that is on this host, and else gives the worker up."""
        claim = self.claim()
        if not claim or not self.alive:  # once it is dead, its process id may be another's
            return
        try:
            self._write("died", time.time())
        finally:
            if _is_here(claim):
                with suppress(ProcessLookupError):
                    os.killpg(claim["pid"], signal.SIGKILL)

    def withdraw(self) -> None:
        """Takes it out of its batch system's queue, if it has one."""
        if spec := self.spec:
            backend(spec.kind).withdraw(self)

    def _without_result(self) -> JobResult:
        """It is charged until it was last seen alive."""
        spec = self.spec or JobSpec("local")
        claim = self.claim()
        if claim:
            last_seen = max(claim["began"], self._read("beat", float) or 0.0, self._read("died", float) or 0.0)
            time_up = spec.ends_at(claim["began"])
            core_seconds = max(min(last_seen, time_up) - claim["began"], 0) * spec.cores
            host = claim["host"]
            reason = "its result is damaged" if self.finished else "the worker died"
        else:
            last_seen = time.time()
            time_up = spec.deadline
            core_seconds = 0.0
            host = ""
            reason = "the worker never started" if claim == {} else "its claim is damaged"
        if self.file("cancel").exists():
            result = JobResult("cancelled", "", core_seconds, host)
        elif last_seen >= time_up:
            result = JobResult("out of time", spec.when_out, core_seconds, host)
        else:
            result = JobResult("lost", reason, core_seconds, host)
        if claim:
            with self.log.open("a") as file:
                print(f"result: {result}", file=file)
        return result

    def _held_by_backend(self) -> bool:
        spec = self.spec
        return spec is not None and backend(spec.kind).holds(self)

    def _beating(self) -> bool:
        """Of a worker on another host, which locks may not reach. Clocks differ, so both times are the server's."""
        try:
            self.file("now").touch()
            now = self.file("now").stat().st_mtime
        except OSError:  # read-only
            now = time.time()
        latest = self.file("beat") if self.file("beat").exists() else self.file("claim")
        return now - latest.stat().st_mtime < SILENCE


def _is_here(claim: Claim) -> bool:
    return claim["host"] == socket.gethostname()
