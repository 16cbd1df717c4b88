"""Stopping a campaign's jobs, from any process."""

import time

from campaign.dispatch.job import HEARTBEAT
from campaign.dispatch.locks import acquire
from campaign.results.summary import LOCK
from campaign.scheduler.settling import job_of, settle
from campaign.store.store import Store


def cancel(store: Store) -> int:
    """Stops the live jobs, and charges them unless a driver is there to do so. Returns how many there were."""
    store.check_writable()
    jobs = {attempt: job_of(store, attempt) for attempt in store.running()}
    live = [job for job in jobs.values() if job.alive]
    for job in jobs.values():  # one that waits in another driver's Dask queue does not look alive from here
        job.cancel()
    deadline = time.monotonic() + 4 * HEARTBEAT
    while any(job.alive for job in live) and time.monotonic() < deadline:
        time.sleep(0.1)
    if lock := acquire(store.folder / LOCK, patience=0):
        with lock:
            for attempt in set(store.running()) & jobs.keys():
                if result := jobs[attempt].result():
                    settle(store, attempt, result)
    return len(live)
