"""What the driver says of its jobs."""

import logging
import time
from collections.abc import Collection

from campaign.dispatch.messages import JobResult
from campaign.scheduler.settling import job_of
from campaign.store.records import Attempt
from campaign.store.store import Store
from oracles.task import gradient_calls

log = logging.getLogger(__name__)

EVERY = 15.0  # seconds between reports on jobs that the user is waiting for


def log_result(store: Store, attempt: Attempt, result: JobResult, with_cost: bool) -> None:
    """One line on an attempt that has been settled."""
    if not log.isEnabledFor(logging.INFO):  # spares a replay the query
        return
    pick = store.evaluation(attempt.pick)
    if attempt.purpose == "control":
        log.info("#%d %s, as a control: %s", pick.id, pick.label, result)
    elif attempt.purpose == "addition" and result.state != "ok":
        log.info("#%d %s keeps its result and gains nothing: %s", pick.id, pick.label, result)
    elif pick.status is None:
        log.info("#%d %s: %s (%s)", pick.id, pick.label, result.state, result.reason or "it stays pending")
    elif with_cost:
        calls = f"{pick.gradient_calls} gradients, " if pick.gradient_calls else ""
        log.info("#%d %s  [%s%.0f core-s]", pick.id, pick, calls, pick.core_seconds)
    else:
        log.info("#%d %s", pick.id, pick)


class Progress:
    """What `evaluate`, `retry` and `refine` say while they wait.

    `started_here` holds, as it grows, the attempts that this driver has begun and so has announced itself.
    """

    def __init__(self, store: Store, started_here: Collection[int]) -> None:
        self._store = store
        self._started_here = started_here
        self._announced: set[int] = set()
        self._began = self._reported = time.monotonic()

    def report(self, picks: Collection[int]) -> None:
        """The start of each job that another driver runs for these picks, and now and then how far all have come."""
        now = time.monotonic()
        due = now - self._reported >= EVERY
        attempts = [attempt for attempt in self._store.running() if attempt.pick in picks]
        for attempt in attempts:
            new = attempt.id not in self._started_here and attempt.id not in self._announced
            if not (new or due):
                continue
            job = job_of(self._store, attempt)
            if new:
                self._announced.add(attempt.id)
                state = f"has started; its log is {job.log}"
            elif job.claim():
                state = f"is running, {gradient_calls(job.folder)} gradients so far [{now - self._began:.0f} s]"
            else:
                state = "is queued"
            log.info("#%d %s %s", attempt.pick, self._store.evaluation(attempt.pick).label, state)
        if due:
            self._reported = now
            if idle := len(picks) - len(attempts):
                log.info("%d waiting for a free worker", idle)
