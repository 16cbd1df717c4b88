"""Keeping the workers busy: which work starts, and what follows from an attempt that has ended."""

import socket
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from campaign.dispatch.backends import Backend
from campaign.dispatch.calling import call
from campaign.dispatch.job import Job
from campaign.dispatch.messages import JobResult
from campaign.scheduler.faults import Exceptions, Losses
from campaign.scheduler.launcher import Launcher
from campaign.scheduler.progress import log_result
from campaign.scheduler.settling import job_of, settle
from campaign.scheduler.tasks import known_channels
from campaign.scheduler.work import Work, begin_attempt, waiting_work, wanted_properties
from campaign.settings import Dispatch
from campaign.settings.budget import Budget
from campaign.store.records import Attempt
from campaign.store.store import Store
from oracles.errors import PausedError
from oracles.task import Oracle, Task

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy


class Jobs:
    """A driver's jobs. Use it only while holding the campaign's lock.

    An instant oracle, such as a table, gets no jobs: it is called here, and its attempts end as they begin.
    """

    def __init__(self, store: Store, strategy: Strategy, budget: Budget, dispatch: Dispatch, backend: Backend) -> None:
        self.store = store
        self.strategy = strategy
        self.budget = budget
        self.launcher = Launcher(store, strategy, budget, dispatch, backend)
        self._exceptions = Exceptions(store)
        self._losses = Losses(store)

    @property
    def oracle(self) -> Oracle:
        return self.strategy.oracle

    @property
    def slots(self) -> int:
        """How many jobs may run at a time."""
        return 1 if self.oracle.instant else self.launcher.dispatch.slots

    @property
    def refused(self) -> bool:
        """Whether the batch system has refused a job, and it is too soon to ask again."""
        return self.launcher.refusals.waiting

    @property
    def hold_up_picking(self) -> bool:
        """While results are about to gain a property, or failures may be taken back, the model would be misled."""
        return self._exceptions.are_too_many() or bool(self.store.lacking(wanted_properties(self.strategy)))

    def close(self) -> None:
        """The driver is leaving. Jobs go on if their backend lets them."""
        self.launcher.backend.close()

    def adopt(self) -> None:
        """Settles what an earlier driver left. The user may have stopped that one to mend the oracle."""
        self.collect(adopting=True)
        if self._exceptions.are_suspect():
            self._exceptions.take_back()

    def start_waiting(self, only_requests: bool = False) -> bool:
        """Starts the work that has no job, that which has lost workers last. Returns whether any started."""
        if self._exceptions.are_too_many() and self._test_set_up(only_requests):
            return self.oracle.instant  # whose control is over already
        busy = {attempt.pick for attempt in self.store.running()}
        free_slots = self.slots - len(busy)
        if free_slots <= 0 or self.refused:
            return False
        waiting = [work for work in waiting_work(self.store, self.strategy, only_requests) if work.pick.id not in busy]
        waiting.sort(key=lambda work: self._losses.by_pick[work.pick.id])
        if self.oracle.instant:
            return bool(waiting) and self._look_up(waiting)
        if not self.launcher.allowance(free_slots):
            waiting = [work for work in waiting if work.requested]
        return self.launcher.start_all(waiting[:free_slots], free_slots)

    def collect(self, adopting: bool = False) -> bool:
        """Settles the attempts that have ended. Returns whether there were any.

        A cancelled one stops the driver, unless that is only now `adopting` what an earlier one left.
        """
        states = []
        for attempt in self.store.running():
            job = job_of(self.store, attempt)
            if result := job.result():
                states.append(result.state)
                self.launcher.backend.release(job)
                self._record(attempt, result, job)
        if "cancelled" in states and not adopting:
            raise PausedError("its jobs were cancelled")
        return bool(states)

    def conclude(self, only_requests: bool = False) -> bool:
        """For when no work is left. False while the last exceptions wait for their control."""
        if self._exceptions.are_suspect() and self._test_set_up(only_requests):
            return False
        self._exceptions.confirm()
        return True

    def _test_set_up(self, requested: bool) -> bool:
        """Starts a control or waits for one, and pauses if the set-up fails it. False if the exceptions stand."""
        running = self.store.running()
        if self._exceptions.control_has_raised():
            self._exceptions.pause()
        if self.refused or len(running) >= self.slots or any(attempt.purpose == "control" for attempt in running):
            return True
        control = self.store.cheapest_computed()
        if control and self._start_control(Work(control, "control", requested)):
            return True
        if running:  # any of them may yet succeed
            return True
        if not (control and self._exceptions.succeeded):  # else only the budget for a control is lacking
            self._exceptions.pause()
        self._exceptions.confirm()
        return False

    def _start_control(self, control: Work) -> bool:
        """False if the budget does not allow it."""
        if self.oracle.instant:
            return self._look_up([control])
        return self.launcher.start_all([control], free_slots=1) or self.refused

    def _record(self, attempt: Attempt, result: JobResult, job: Job | None) -> None:
        """Stores the result, and counts it for or against the set-up. A look-up has no `job`."""
        result = settle(self.store, attempt, result)
        if result.state in ("ok", "barrierless", "stopped"):
            self._exceptions.succeeded = True
        if attempt.purpose == "control" and not result.fault and result.state in ("failed", "out of time"):
            self._exceptions.confirm()  # it raised no exception
        if not job and result.state == "lost":
            self._losses.count(attempt, result, None)
        elif job and attempt.id in self.launcher.started and _was_in_vain(job, result):
            never_left_queue = job.queue_log.exists() and not job.claim()
            self._losses.count(attempt, result, job.queue_log if never_left_queue else job.log)
        else:
            self._losses.end_row()
        log_result(self.store, attempt, result, with_cost=not self.oracle.instant)

    def _look_up(self, waiting: Sequence[Work]) -> bool:
        """Calls an instant oracle, and records its answers in one transaction. Returns whether there were any."""
        recorded = False
        pause = None
        with self.store.transaction():
            core_seconds_left = self.budget.core_seconds_left(self.store.spend())
            for work in waiting:
                result = self._call_here(work)
                core_seconds_left -= result.core_seconds
                if core_seconds_left < 0 and not work.requested:
                    continue
                recorded = True
                try:
                    self._record(begin_attempt(self.store, self.strategy, work, guesses={}), result, None)
                except PausedError as error:  # raised after the commit
                    pause = error
                if pause or (result.fault and self._exceptions.are_too_many()):
                    break
        if pause:
            raise pause
        return recorded

    def _call_here(self, work: Work) -> JobResult:
        began = time.perf_counter()
        candidate = self.strategy.index.candidate_of(work.pick)
        result = call(self.oracle, Task(candidate, self.store.folder, known=known_channels(self.store, work)))
        core_seconds = time.perf_counter() - began
        if work.purpose == "result" and result.outcome:  # a cost that a table states is charged once
            core_seconds = result.outcome.core_seconds or core_seconds
        return replace(result, core_seconds=core_seconds, host=socket.gethostname())


def _was_in_vain(job: Job, result: JobResult) -> bool:
    """Whether its worker was lost, or met the time limit of a job, without a step gained."""
    if result.state == "out of time":
        spec = job.spec
        if spec and spec.cut_by_budget:
            return False
    elif result.state != "lost":
        return False
    return not job.progressed
