"""Carrying out the steps of the loop: the lock, the clock, how far to pick ahead, and waiting."""

import math
import time
from collections.abc import Generator, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, closing, contextmanager

from campaign.dispatch.locks import DriverLock
from campaign.picking.picker import Background, Picker
from campaign.results.summary import LOCK
from campaign.scheduler import revising
from campaign.scheduler.clock import Clock
from campaign.scheduler.jobs import Jobs
from campaign.settings.budget import Spend
from oracles.errors import SetupError

# Polling more often notices a result sooner, and asks more of a shared file system.
POLL = 0.05  # seconds between looks at the jobs, for up to `SLOTS_PER_POLL` of them
SLOTS_PER_POLL = 40  # more slots lengthen the pause in proportion
SLOW_AFTER = 10.0  # seconds of waiting that show the jobs to be slow
LONGEST_POLL = 10 * POLL  # for slow jobs, or very many

# Picking ahead keeps workers busy while the model is fitted, at the price of picks that have seen fewer results.
NEGLIGIBLE_LAG = 0.01  # the share of the time for which workers may idle instead
LAG_MARGIN = 3  # picks in line, for each job that is expected to end during one fit
MOST_AHEAD = 2  # picks in line, per slot


def as_driver[T](jobs: Jobs, steps: Generator[T]) -> Iterator[T]:
    """Runs a generator while holding the campaign's lock, and closes the jobs after it.

    While it waits for its caller, another run or `evaluate` in this process may drive the campaign.
    """
    folder = jobs.store.folder
    jobs.store.check_writable()
    lock = DriverLock.of(folder / LOCK)
    with lock.held() as held, closing(jobs), closing(steps):
        if not held:
            raise SetupError(f"{folder} is being run by another process; watch it with `campaign status`")
        while True:
            with lock.turn() as our_turn:
                if not our_turn:
                    raise SetupError(f"{folder} is being run by another thread; watch it with `status()`")
                try:
                    step = next(steps)
                except StopIteration:
                    return
            yield step


class Scheduler:
    """One run of the loop. Each pass calls `record` first and `wait` last; use it inside `as_driver`."""

    def __init__(self, jobs: Jobs, picker: Picker, clock: Clock) -> None:
        self._jobs = jobs
        self._store = jobs.store
        self._picking = Background(picker)
        self._clock = clock
        self._open_rounds = {pick.round for pick in self._store.pending() if pick.owner != "user"}
        # What the present pass has seen:
        self._version = 0  # of the store, as the pass began
        self._started = False  # whether it started any work
        self._pending = 0  # picks without a result, but for those that the user evaluates

    @classmethod
    @contextmanager
    def resumed(cls, jobs: Jobs, picker: Picker) -> Iterator[Scheduler]:
        """Goes on from what earlier runs left: their jobs, and those of their picks that still fit."""
        with Clock(jobs.store) as clock:
            scheduler = cls(jobs, picker, clock)
            jobs.adopt()
            revising.shelve(picker.store, picker.strategy, picker.budget)
            yield scheduler

    def record(self) -> None:
        """Stores the results of the jobs that have ended."""
        if self._jobs.budget.wall_hours:
            self._clock.tick(every=0)  # the next jobs' deadlines are taken from it
        else:
            self._clock.tick()
        self._version = self._store.version()
        self._jobs.collect()

    def dispatch(self) -> None:
        """Commits the round that has been picked meanwhile, if any, and starts jobs on the free workers."""
        self._open_rounds |= {pick.round for pick in self._picking.collect()}
        self._started = self._jobs.start_waiting()

    def close_rounds(self) -> set[int]:
        """The numbers of the rounds whose last pick has finished since the previous call."""
        pending = [pick for pick in self._store.pending() if pick.owner != "user"]
        still_open = {pick.round for pick in pending}
        closed = self._open_rounds - still_open
        self._open_rounds = still_open
        self._pending = len(pending)
        return closed

    def interrupted(self) -> AbstractContextManager[None]:
        """For the time that the loop's caller has control. Begin a new pass after it."""
        return self._clock.interrupted()

    def room(self) -> int:
        """For how many more picks the workers have use. Zero unless it is time for a round."""
        jobs = self._jobs
        if self._picking.future:
            return 0
        spend = self._store.spend()
        if not jobs.budget.allowance(spend, 1, jobs.launcher.dispatch.cores):
            return 0
        room = jobs.slots + self._picks_ahead(spend) - self._pending
        batch_unfinished = jobs.strategy.loop.batch and self._pending
        if room <= 0 or batch_unfinished or jobs.hold_up_picking:
            return 0
        return room

    def retry_failures(self) -> bool:
        """Reopens the failed searches for which the model now has another guess. Returns whether there were any."""
        rounds = revising.retry_from_new_guesses(self._store, self._jobs.strategy)
        self._open_rounds |= rounds
        return bool(rounds)

    def fit_and_pick(self, count: int) -> None:
        """Begins a round of up to `count` picks in a thread, unless the budget or the space is used up."""
        self._picking.begin(count)

    def wait(self) -> bool:
        """Until there may be something to do. False once nothing is running and nothing more may start."""
        jobs = self._jobs
        refused = jobs.refused
        if self._picking.future or self._store.running() or refused:
            self._poll(refused)
            return True
        if self._started or jobs.start_waiting() or jobs.refused:
            return True
        return not jobs.conclude()

    def _picks_ahead(self, spend: Spend) -> int:
        """How many should wait in line, to last while the next round is picked."""
        jobs = self._jobs
        if jobs.oracle.instant or not spend.typical:
            return 0
        lag = self._picking.seconds * jobs.launcher.dispatch.cores / spend.typical  # a fit's time over a job's
        if lag <= NEGLIGIBLE_LAG:
            return 0
        return math.ceil(jobs.slots * min(LAG_MARGIN * lag, MOST_AHEAD))

    def _poll(self, refused: bool) -> None:
        """Until a job ends, a round is picked, another command writes or a refused job may be submitted again."""
        jobs = self._jobs
        began = time.monotonic()
        while not jobs.collect() and self._store.version() == self._version:
            self._clock.tick()
            if time.monotonic() - began < SLOW_AFTER:
                pause = min(POLL * max(jobs.slots / SLOTS_PER_POLL, 1), LONGEST_POLL)
            else:
                pause = LONGEST_POLL
            if not self._picking.future:
                time.sleep(pause)
            elif futures.wait([self._picking.future], pause).done:
                return
            if refused and not jobs.refused:
                return
