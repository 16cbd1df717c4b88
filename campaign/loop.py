"""The protocol: seed, fit, pick, dispatch, record."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

from campaign.dispatch.locks import acquire
from campaign.jobs import Jobs
from campaign.store.records import Evaluation
from campaign.store.store import Store
from campaign.summary import LOCK, ranked
from oracles.errors import SetupError

log = logging.getLogger(__name__)

POLL = 0.05  # seconds; ten times that once jobs have shown themselves slow
CLOCK = 10.0  # seconds between writes of the wall time


@dataclass(frozen=True)
class Round:
    number: int
    method: str
    evaluations: Sequence[Evaluation]
    best: Evaluation | None  # of the whole campaign so far


def rounds(jobs: Jobs) -> Iterator[Round]:
    """Yields each round as it finishes, until nothing is running and nothing more may start."""
    store, picker = jobs.store, jobs.picker
    with _driving(store) as clock:
        unfinished = {each.round for each in store.pending() if each.owner != "user"}
        jobs.collect(adopting=True)
        while True:
            clock.tick(0 if jobs.budget.wall_hours else CLOCK)
            version = store.version()
            jobs.collect()
            jobs.start_waiting()
            pending = [each for each in store.pending() if each.owner != "user"]
            yield from _finished(jobs, unfinished - {each.round for each in pending})
            unfinished = {each.round for each in pending}
            if (wanted := _wanted(jobs, pending)) and (reopened := _second_tries(jobs)):
                unfinished |= reopened
            elif wanted and (picked := picker.pick(wanted, "loop", jobs.budget)):
                unfinished.add(picked[0].round)
            elif store.running():
                _wait(jobs, clock, version)
            else:
                return


def fulfil(jobs: Jobs, keys: Sequence[str]) -> list[Evaluation]:
    """These picks, once they have results: from a driver that is running, or else by driving them alone."""
    store = jobs.store

    def done() -> bool:
        return not set(keys) & {each.key for each in store.pending()}

    while not done():
        if lock := acquire(store.folder / LOCK, patience=0.3):
            with lock:
                jobs.collect(adopting=True)
                while not done():
                    if not (jobs.start_waiting(only_requests=True) | jobs.collect()):
                        time.sleep(2 * POLL)
    return [pick for key in keys if (pick := store.find(key))]


def _wanted(jobs: Jobs, pending: Sequence[Evaluation]) -> int:
    """How many picks the next round should have, if it is time for one."""
    loop = jobs.picker.loop
    if not jobs.allowance() or len(pending) > (0 if loop.batch else len(jobs.store.running())):
        return 0
    unseeded = loop.initial - jobs.store.spend().evaluations
    return unseeded if unseeded > 0 else loop.batch or jobs.free_slots()


def _second_tries(jobs: Jobs) -> set[int]:
    """Reopens, once each, the failed searches whose guess the model has since moved away from."""
    store, picker, reopened = jobs.store, jobs.picker, set()
    failures = store.evaluations("status = 'failed' AND try = 1 AND gradient_calls > 0 AND owner = 'loop'")
    picks = store.evaluations() if failures else []
    for pick in failures:
        guesses = picker.guesses(pick, picks)
        if any(abs(guesses[name] - pick.guesses[name]) > hint.matters for name, hint in picker.oracle.hints.items()):
            log.info("#%d %s gets another try: the guess has changed", pick.id, pick.label)
            with store.transaction():
                store.reopen(pick.id)
            reopened.add(pick.round)
    return reopened


def _finished(jobs: Jobs, numbers: set[int]) -> Iterator[Round]:
    if numbers:
        picks = jobs.store.evaluations()
        best = next(iter(ranked(jobs.picker.objective, picks)), None)
        for number, group in groupby((each for each in picks if each.round in numbers), lambda each: each.round):
            own = list(group)
            yield Round(number, own[0].method, own, best)


class _Clock:
    def __init__(self, store: Store) -> None:
        with store.transaction():
            self._store, self._run = store, store.begin_run()
        self._began = self._written = time.monotonic()

    def tick(self, every: float) -> None:
        if time.monotonic() - self._written >= every:
            self._written = time.monotonic()
            with self._store.transaction():
                self._store.time_run(self._run, self._written - self._began)


def _wait(jobs: Jobs, clock: _Clock, version: int) -> None:
    """Until a job ends or another command writes."""
    began = time.monotonic()
    while not jobs.collect() and jobs.store.version() == version:
        clock.tick(CLOCK)
        time.sleep(POLL if time.monotonic() - began < 10 else 10 * POLL)


@contextmanager
def _driving(store: Store) -> Iterator[_Clock]:
    if not (lock := acquire(store.folder / LOCK)):
        raise SetupError(f"{store.folder} is being run by another process; watch it with `campaign status`")
    with lock:
        clock = _Clock(store)
        try:
            yield clock
        finally:
            clock.tick(0)
