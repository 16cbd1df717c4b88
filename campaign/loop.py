"""The protocol: seed, fit, pick, dispatch, record."""

import logging
import math
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import compress, groupby
from typing import Self

from campaign.dispatch.locks import DriverLock
from campaign.picking.picker import Background, Picker
from campaign.results import ranking
from campaign.results.summary import LOCK
from campaign.scheduler import additions
from campaign.scheduler.jobs import Jobs
from campaign.scheduler.progress import Progress
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import SetupError

log = logging.getLogger(__name__)

POLL = 0.05  # seconds; ten times that once jobs have shown themselves slow
CLOCK = 10.0  # seconds between writes of the wall time
RECONSIDERED = 200  # of the latest failures


@dataclass(frozen=True)
class Round:
    number: int
    method: str
    evaluations: Sequence[Evaluation]
    best: Evaluation | None  # of the whole campaign so far


def rounds(jobs: Jobs, picker: Picker) -> Iterator[Round]:
    """Yields each round as it finishes, until nothing is running and nothing more may start.

    While it waits for its caller, another run or `evaluate` in this process may drive the campaign.
    """
    folder = jobs.store.folder
    jobs.store.check_writable()
    lock = DriverLock.of(folder / LOCK)
    with lock.held() as ours, closing(jobs), closing(_rounds(jobs, picker)) as steps:
        if not ours:
            raise SetupError(f"{folder} is being run by another process; watch it with `campaign status`")
        while True:
            with lock.turn() as ours:
                if not ours:
                    raise SetupError(f"{folder} is being run by another thread; watch it with `status()`")
                if not (finished := next(steps, None)):
                    return
            yield finished


def _rounds(jobs: Jobs, picker: Picker) -> Generator[Round]:
    store, picking = jobs.store, Background(picker)
    with _Clock(store) as clock:
        unfinished = {pick.round for pick in store.pending() if pick.owner != "user"}
        jobs.adopt()
        _shelve(picker)
        while True:
            clock.tick(0 if jobs.budget.wall_hours else CLOCK)
            version = store.version()
            jobs.collect()
            unfinished |= {pick.round for pick in picking.collect()}
            started = jobs.start_waiting()
            pending = [pick for pick in store.pending() if pick.owner != "user"]
            finished = list(_finished(picker, unfinished - {pick.round for pick in pending}))
            unfinished = {pick.round for pick in pending}
            if finished:
                with clock.interrupted():
                    yield from finished
                continue  # anything may have happened meanwhile
            wanted = 0 if picking.future else _wanted(jobs, len(pending), picking.seconds)
            refused = jobs.refusals.waiting
            if wanted and (reopened := _second_tries(jobs)):
                unfinished |= reopened
            elif (wanted and picking.begin(wanted)) or picking.future or store.running() or refused:
                _wait(jobs, picking, clock, version, refused)
            elif not (started or jobs.start_waiting() or jobs.refusals.waiting) and jobs.conclude():
                return


def fulfil(jobs: Jobs, keys: Sequence[str]) -> list[Evaluation]:
    """These picks, once they have results with every property: from a driver that is running, or else by its own."""
    store, progress = jobs.store, Progress(jobs)
    additions.request(store, keys, jobs.wanted)
    picks = {pick.id for key in keys if (pick := store.find(key))}

    def unfinished() -> set[int]:
        return picks & ({pick.id for pick in store.pending()} | store.requests().keys())

    lock = DriverLock.of(store.folder / LOCK)
    while waiting := unfinished():
        store.check_writable()
        progress.report(waiting)
        with lock.held(patience=0.3) as held, lock.turn(patience=0.3) as our_turn:
            if not (held and our_turn):
                continue
            with closing(jobs):
                jobs.adopt()
                while (waiting := unfinished()) or not jobs.conclude(only_requests=True):
                    if not (jobs.start_waiting(only_requests=True) | jobs.collect()):
                        progress.report(waiting)
                        time.sleep(2 * POLL)
    return [pick for key in keys if (pick := store.find(key))]


def _wanted(jobs: Jobs, pending: int, pick_seconds: float) -> int:
    """How many picks the next round should have, if it is time for one."""
    loop, spend, slots = jobs.strategy.loop, jobs.store.spend(), jobs.slots
    if not jobs.budget.allowance(spend, 1, jobs.dispatch.cores):
        return 0
    # Enough picks wait in line to last while the next round is picked, unless that would idle workers under 1%.
    lag = pick_seconds * jobs.dispatch.cores / spend.typical if spend.typical and not jobs.oracle.instant else 0
    room = slots + (math.ceil(slots * min(3 * lag, 2)) if lag > 0.01 else 0) - pending
    if room <= 0 or (loop.batch and pending) or jobs.hold_up_picking:
        return 0
    unseeded = loop.initial - spend.evaluations
    return unseeded if unseeded > 0 else loop.batch or room


def _shelve(picker: Picker) -> None:
    """Puts off the loop's waiting picks that the space or the budget no longer holds, and takes back those it does."""
    store, surrogates = picker.store, picker.strategy.surrogates
    with store.transaction():
        busy = {attempt.pick for attempt in store.running()} | set(store.reopened())  # those are paid for
        idle = [
            each for each in store.evaluations("status IS NULL AND owner IN ('loop', 'shelf')") if each.id not in busy
        ]
        left = picker.budget.picks_left(store.spend().evaluations - sum(each.owner == "loop" for each in idle))
        for pick, allowed in zip(idle, surrogates.space.allows(surrogates.rows_of(idle)), strict=True):
            left -= allowed
            store.hand_to(pick.id, "loop" if allowed and left >= 0 else "shelf")


def _second_tries(jobs: Jobs) -> set[int]:
    """Reopens, once each, the failed searches whose guess the model has since moved away from."""
    store, surrogates, hints, reopened = jobs.store, jobs.strategy.surrogates, jobs.oracle.hints, set()
    picks = store.everything() if hints else []
    failures = [each for each in picks if each.status == "failed" and each.try_ == 1 and each.owner == "loop"]
    failures = [each for each in failures if each.gradient_calls and not each.blameless][-RECONSIDERED:]
    allowed = surrogates.space.allows(surrogates.rows_of(failures))
    for pick, guesses in compress(zip(failures, surrogates.guesses(hints, failures, picks), strict=True), allowed):
        if any(abs(guesses[name] - pick.guesses[name]) > hint.matters for name, hint in hints.items()):
            log.info("#%d %s gets another try: the guess has changed", pick.id, pick.label)
            with store.transaction():
                store.reopen(pick.id)
            reopened.add(pick.round)
    return reopened


def _finished(picker: Picker, numbers: set[int]) -> Iterator[Round]:
    if numbers:
        picks = picker.store.everything()
        leader = ranking.best(picker.strategy.objective, picks)
        done = (each for each in picks if each.round in numbers and each.status)
        for number, group in groupby(done, lambda each: each.round):
            own = list(group)
            yield Round(number, own[0].method, own, leader)


class _Clock:
    """The wall time of one run."""

    def __init__(self, store: Store) -> None:
        with store.transaction():
            self._store, self._run = store, store.begin_run()
        self._began = self._written = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not GeneratorExit:  # a half-used generator may be dropped hours later
            self.tick(0)

    def tick(self, every: float) -> None:
        if time.monotonic() - self._written >= every:
            self._written = time.monotonic()
            with self._store.transaction():
                self._store.time_run(self._run, self._written - self._began)

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """The time away counts only if the run goes on, and no other run has counted it."""
        self.tick(1)
        left, last_run = time.monotonic(), self._store.last_run()
        yield
        if self._store.last_run() != last_run:
            self._began += time.monotonic() - left


def _wait(jobs: Jobs, picking: Background, clock: _Clock, version: int, refused: bool) -> None:
    """Until a job ends, a round is picked, another command writes or a refused job may be submitted again."""
    began = time.monotonic()
    while not jobs.collect() and jobs.store.version() == version:
        clock.tick(CLOCK)
        pause = POLL * max(1 if time.monotonic() - began < 10 else 10, min(jobs.slots / 40, 10))
        if not picking.future:
            time.sleep(pause)
        elif wait([picking.future], pause).done:
            return
        if refused and not jobs.refusals.waiting:
            return
