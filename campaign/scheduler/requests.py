"""Evaluating the complexes that the user names, with `evaluate`, `retry` or `refine`."""

import time
from collections.abc import Sequence
from contextlib import closing

from campaign.dispatch.locks import DriverLock
from campaign.results.summary import LOCK
from campaign.scheduler import additions
from campaign.scheduler.jobs import Jobs
from campaign.scheduler.progress import Progress
from campaign.scheduler.work import wanted_properties
from campaign.store.records import Evaluation

POLL = 0.1  # seconds between looks at the jobs
PATIENCE = 0.3  # seconds to wait for the lock, before looking whether its holder has done the work


def fulfil(jobs: Jobs, keys: Sequence[str]) -> list[Evaluation]:
    """The picks with these keys, once they have results with every property.

    A driver that is running computes them. Without one, this process drives, and starts only what was requested.
    """
    store = jobs.store
    progress = Progress(store, jobs.launcher.started)
    additions.request(store, keys, wanted_properties(jobs.strategy))
    requested = {pick.id for pick in store.find_all(keys)}

    def unfinished() -> set[int]:
        return requested & ({pick.id for pick in store.pending()} | store.requests().keys())

    def drive() -> None:
        jobs.adopt()
        while (waiting := unfinished()) or not jobs.conclude(only_requests=True):
            started = jobs.start_waiting(only_requests=True)
            ended = jobs.collect()
            if not (started or ended):
                progress.report(waiting)
                time.sleep(POLL)

    lock = DriverLock.of(store.folder / LOCK)
    while waiting := unfinished():
        store.check_writable()
        progress.report(waiting)
        with lock.held(PATIENCE) as held, lock.turn(PATIENCE) as our_turn:
            if held and our_turn:
                with closing(jobs):
                    drive()
    return store.find_all(keys)
