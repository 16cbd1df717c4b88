"""Handing work to a backend, each job with its share of the budget and its GPUs."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import cloudpickle

from campaign.dispatch.backends import Backend, RefusedError
from campaign.dispatch.gpus import with_gpus
from campaign.dispatch.messages import JobResult, JobSpec
from campaign.scheduler import tasks
from campaign.scheduler.faults import Refusals
from campaign.scheduler.settling import job_of, settle
from campaign.scheduler.work import Work, begin_attempt, wanted_properties
from campaign.settings import Dispatch
from campaign.settings.budget import Budget
from campaign.store.records import Evaluation
from campaign.store.store import Store

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy

log = logging.getLogger(__name__)


class Launcher:
    """Commits each attempt before its worker starts, so that a driver may die at any moment and lose no job."""

    def __init__(self, store: Store, strategy: Strategy, budget: Budget, dispatch: Dispatch, backend: Backend) -> None:
        self._store = store
        self._strategy = strategy
        self._budget = budget
        self.dispatch, self._cards = with_gpus(dispatch, getattr(strategy.oracle, "device", "cpu"))
        self.backend = backend
        backend.dispatch = self.dispatch
        self.started: set[int] = set()  # the ids of the attempts that this driver began
        self.refusals = Refusals()

    def allowance(self, free_slots: int) -> float:
        """Seconds that the budget gives the next job, when this many may start. Zero if it is used up."""
        return self._budget.allowance(self._store.spend(), free_slots, self.dispatch.cores)

    def start_all(self, waiting: Sequence[Work], free_slots: int) -> bool:
        """Starts a job for each, until the batch system refuses one. Returns whether any started."""
        picks = self._store.everything() if waiting else []
        hints = self._strategy.oracle.hints
        all_guesses = self._strategy.surrogates.guesses(hints, [work.pick for work in waiting], picks)
        started = 0
        for work, guesses in zip(waiting, all_guesses, strict=True):
            if not self.refusals.waiting and self._start(work, guesses, picks, free_slots - started):
                started += 1
        return started > 0

    def _start(self, work: Work, guesses: dict[str, float], picks: Sequence[Evaluation], free_slots: int) -> bool:
        store = self._store
        folder = tasks.folder_for(store, work)
        task = tasks.task_for(store, self._strategy, work, folder, guesses, picks, self.dispatch.memory_mb)
        pickled = cloudpickle.dumps((self._strategy.oracle, task))
        with store.transaction():
            spec = self._spec(work, free_slots)
            if not spec.seconds:
                return False
            reserved = spec.seconds * spec.cores if spec.seconds < math.inf else None
            attempt = begin_attempt(store, self._strategy, work, guesses, folder, reserved)
        self.started.add(attempt.id)
        job = job_of(store, attempt)
        job.prepare(spec, pickled)
        try:
            self.backend.start(job)
        except RefusedError as error:
            if job.bar_workers():  # a submission that timed out may have gone through
                job.withdraw()
                settle(store, attempt, JobResult("refused", str(error)))
                self.refusals.count(error, others_run=bool(store.running()))
                return False
        self.refusals = Refusals()
        log.info("#%d %s started (%s)", work.pick.id, work.pick.label, self._why(work, guesses))
        return True

    def _spec(self, work: Work, free_slots: int) -> JobSpec:
        dispatch = self.dispatch
        spec = JobSpec(dispatch.kind, dispatch.cores, dispatch.seconds, devices=self._idle_cards()[: dispatch.gpus])
        if work.requested:
            return spec
        spec = spec.within_share(self.allowance(free_slots))
        return replace(spec, deadline=time.time() + self._budget.wall_seconds_left(self._store.spend()))

    def _idle_cards(self) -> list[str]:
        """This machine's GPUs, the least used first."""
        if not self._cards:
            return []
        specs = [job_of(self._store, attempt).spec for attempt in self._store.running()]
        used = Counter(card for spec in specs if spec for card in spec.devices)
        return sorted(self._cards, key=lambda card: used[card])

    def _why(self, work: Work, guesses: dict[str, float]) -> str:
        match work.purpose:
            case "addition":
                missing = [name for name in wanted_properties(self._strategy) if name not in work.pick.properties]
                return "to add " + ", ".join(missing)
            case "control":
                return "again, to see whether the oracle still works"
        return work.pick.method + "".join(f", from {name} {value:.3f}" for name, value in guesses.items())
