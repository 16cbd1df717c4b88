"""What `evaluate`, `retry` and `refine` say while they wait."""

import logging
import time
from collections.abc import Collection

from campaign.dispatch.job import Job
from campaign.scheduler.jobs import Jobs
from oracles.task import gradient_calls

log = logging.getLogger(__name__)

EVERY = 15.0  # seconds


class Progress:
    def __init__(self, jobs: Jobs) -> None:
        self._store, self._own = jobs.store, jobs.own
        self._announced: set[int] = set()
        self._began = self._reported = time.monotonic()

    def report(self, picks: Collection[int]) -> None:
        """The start of each job that another driver runs for these picks, and now and then how far all have come."""
        now = time.monotonic()
        due = now - self._reported >= EVERY
        attempts = [attempt for attempt in self._store.running() if attempt.pick in picks]
        for attempt in attempts:
            new = attempt.id not in self._own | self._announced
            if not (new or due):
                continue
            job = Job(self._store.folder / attempt.folder, attempt.id)
            if new:
                self._announced.add(attempt.id)
                state = f"has started; its log is {job.log}"
            elif job.claim():
                state = f"is running, {gradient_calls(job.folder)} gradients so far [{now - self._began:.0f} s]"
            else:
                state = "is queued"
            log.info("#%d %s %s", attempt.pick, self._store.evaluations("id = ?", attempt.pick)[0].label, state)
        if due:
            self._reported = now
            if idle := len(picks) - len(attempts):
                log.info("%d waiting for a free worker", idle)
