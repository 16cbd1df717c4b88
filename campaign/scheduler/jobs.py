"""Starting attempts, and settling them when they end."""

import logging
import math
import socket
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cloudpickle

from acquisition.criteria import eligible
from campaign.dispatch.backends import Backend, RefusedError
from campaign.dispatch.calling import call
from campaign.dispatch.gpus import with_gpus
from campaign.dispatch.job import HEARTBEAT, Job
from campaign.dispatch.locks import acquire
from campaign.dispatch.messages import JobResult, JobSpec
from campaign.results.summary import LOCK
from campaign.scheduler import additions
from campaign.scheduler.faults import Exceptions, Losses, Refusals
from campaign.scheduler.settling import settle
from campaign.settings import Dispatch
from campaign.settings.budget import Budget
from campaign.store.records import Attempt, Evaluation, Purpose
from campaign.store.store import Store
from oracles.errors import PausedError
from oracles.task import Oracle, Outcome, Task

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy

log = logging.getLogger(__name__)

RELATIVES, RELATIVES_AMONG = 20, 2000  # the second counts the latest picks
SHORTLIST = 5  # a job that cannot be among this many best may be stopped early


@dataclass(frozen=True)
class Work:
    pick: Evaluation
    purpose: Purpose
    requested: bool  # by name, so whatever the budget


def cancel(store: Store) -> int:
    """Stops the live jobs, and charges them unless a driver is there to do so. Returns how many there were."""
    store.check_writable()
    jobs = {attempt: Job(store.folder / attempt.folder, attempt.id) for attempt in store.running()}
    live = [job for job in jobs.values() if job.alive]
    for job in jobs.values():  # one that waits in another driver's Dask queue does not look alive from here
        job.cancel()
    patience = time.monotonic() + 4 * HEARTBEAT
    while any(job.alive for job in live) and time.monotonic() < patience:
        time.sleep(0.1)
    if lock := acquire(store.folder / LOCK, patience=0):
        with lock:
            for attempt in set(store.running()) & jobs.keys():
                if result := jobs[attempt].result():
                    settle(store, attempt, result)
    return len(live)


class Jobs:
    """Use it only while holding the campaign's lock."""

    def __init__(self, store: Store, strategy: Strategy, budget: Budget, dispatch: Dispatch, backend: Backend) -> None:
        self.store, self.strategy, self.budget, self.backend = store, strategy, budget, backend
        self.dispatch, self._cards = with_gpus(dispatch, getattr(self.oracle, "device", "cpu"))
        backend.dispatch = self.dispatch
        self.own: set[int] = set()  # attempts that this driver started
        self.refusals = Refusals()
        self._exceptions, self._losses = Exceptions(store), Losses(store)

    @property
    def oracle(self) -> Oracle:
        return self.strategy.oracle

    @property
    def slots(self) -> int:
        return 1 if self.oracle.instant else self.dispatch.slots

    @property
    def wanted(self) -> list[str]:
        """The properties that a result should have."""
        return list(dict.fromkeys([*self.strategy.objective.names, *self.oracle.properties]))

    @property
    def hold_up_picking(self) -> bool:
        """While results are about to gain a property, or failures may be taken back, the model would be misled."""
        return self._exceptions.are_too_many() or bool(self.store.lacking(self.wanted))

    def close(self) -> None:
        self.backend.close()

    def adopt(self) -> None:
        """Settles what an earlier driver left. The user may have stopped that one to mend the oracle."""
        self.collect(adopting=True)
        if self._exceptions.are_suspect():
            self._exceptions.take_back()

    def start_waiting(self, only_requests: bool = False) -> bool:
        """Starts the work that has no job. Returns whether any started."""
        if self._exceptions.are_too_many() and self._test_set_up(only_requests):
            return self.oracle.instant  # whose control is over already
        busy = {attempt.pick for attempt in self.store.running()}
        if (free := self.slots - len(busy)) <= 0 or self.refusals.waiting:
            return False
        waiting = [work for work in self._waiting(only_requests) if work.pick.id not in busy]
        if self.oracle.instant:
            return bool(waiting) and self._look_up(waiting)
        if not self._allowance(free):
            waiting = [work for work in waiting if work.requested]
        return self._start_all(waiting[:free], free)

    def conclude(self, only_requests: bool = False) -> bool:
        """For when no work is left. False while the last exceptions wait for their control."""
        if self._exceptions.are_suspect() and self._test_set_up(only_requests):
            return False
        self._exceptions.confirm()
        return True

    def collect(self, adopting: bool = False) -> bool:
        """Settles the attempts that have ended. Returns whether there were any.

        A cancelled one stops the driver, unless that is only now `adopting` what an earlier one left.
        """
        states = []
        for attempt in self.store.running():
            job = self._job(attempt)
            if result := job.result():
                states.append(result.state)
                self.backend.release(job)
                self._record(attempt, result, job)
        if "cancelled" in states and not adopting:
            raise PausedError("its jobs were cancelled")
        return bool(states)

    def _job(self, attempt: Attempt) -> Job:
        return Job(self.store.folder / attempt.folder, attempt.id)

    def _allowance(self, free: int) -> float:
        return self.budget.allowance(self.store.spend(), free, self.dispatch.cores)

    def _waiting(self, only_requests: bool) -> list[Work]:
        """What `evaluate` has named, then properties to add, then the loop's picks. Those that lose workers go last."""
        store, pending = self.store, self.store.pending()
        waiting = [Work(pick, "result", True) for pick in pending if pick.owner == "request"]
        waiting += [Work(pick, "addition", True) for pick in additions.requested(store, self.wanted)]
        if not only_requests:
            named = {work.pick.id for work in waiting}
            due = additions.due(store, self.strategy.objective, self.wanted)
            waiting += [Work(pick, "addition", False) for pick in due if pick.id not in named]
            waiting += [Work(pick, "result", False) for pick in pending if pick.owner == "loop"]
        return sorted(waiting, key=lambda work: self._losses.by_pick[work.pick.id])

    def _test_set_up(self, requested: bool) -> bool:
        """Starts a control or waits for one, and pauses if the set-up fails it. False if the exceptions stand."""
        running = self.store.running()
        if self._exceptions.control_has_raised():
            self._exceptions.pause()
        if self.refusals.waiting or len(running) >= self.slots or any(it.purpose == "control" for it in running):
            return True
        if control := self.store.cheapest_computed():
            work = [Work(control, "control", requested)]
            if self._look_up(work) if self.oracle.instant else (self._start_all(work, 1) or self.refusals.waiting):
                return True
        if running:  # any of them may yet succeed
            return True
        if not (control and self._exceptions.succeeded):  # else only the budget for a control is lacking
            self._exceptions.pause()
        self._exceptions.confirm()
        return False

    def _record(self, attempt: Attempt, result: JobResult, job: Job | None) -> None:
        result = settle(self.store, attempt, result)
        if result.state in ("ok", "barrierless", "stopped"):
            self._exceptions.succeeded = True
        if attempt.purpose == "control" and not result.fault and result.state in ("failed", "out of time"):
            self._exceptions.confirm()  # it raised no exception
        lost = result.state == "lost" or (
            result.state == "out of time" and not (job and job.spec and job.spec.cut_by_budget)
        )
        if lost and not job:
            self._losses.count(attempt, result, None)
        elif lost and job and attempt.id in self.own and not job.progressed:
            in_queue = job.queue_log.exists() and not job.claim()
            self._losses.count(attempt, result, job.queue_log if in_queue else job.log)
        else:
            self._losses.end_row()
        if log.isEnabledFor(logging.INFO):
            self._report(attempt, result)

    def _report(self, attempt: Attempt, result: JobResult) -> None:
        pick = self.store.evaluations("id = ?", attempt.pick)[0]
        if attempt.purpose == "control":
            log.info("#%d %s, as a control: %s", pick.id, pick.label, result)
        elif attempt.purpose == "addition" and result.state != "ok":
            log.info("#%d %s keeps its result and gains nothing: %s", pick.id, pick.label, result)
        elif pick.status is None:
            log.info("#%d %s: %s (%s)", pick.id, pick.label, result.state, result.reason or "it stays pending")
        elif self.oracle.instant:
            log.info("#%d %s", pick.id, pick)
        else:
            calls = f"{pick.gradient_calls} gradients, " if pick.gradient_calls else ""
            log.info("#%d %s  [%s%.0f core-s]", pick.id, pick, calls, pick.core_seconds)

    def _begin(self, work: Work, guesses: dict[str, float], folder: str | None, reserved: float | None) -> Attempt:
        sought = [] if work.purpose == "control" else self.wanted
        return self.store.begin_attempt(work.pick, guesses, folder, reserved, work.purpose, sought)

    def _look_up(self, waiting: Sequence[Work]) -> bool:
        done, pause = False, None
        with self.store.transaction():
            left = self.budget.core_seconds_left(self.store.spend())
            for work in waiting:
                began, pick = time.perf_counter(), work.pick
                task = Task(self.strategy.surrogates.candidate_of(pick), self.store.folder, known=self._known(work))
                result = call(self.oracle, task)
                cost = time.perf_counter() - began
                if work.purpose == "result" and result.outcome:  # a table's own cost is charged once
                    cost = result.outcome.core_seconds or cost
                if (left := left - cost) < 0 and not work.requested:
                    continue
                done, result = True, replace(result, core_seconds=cost, host=socket.gethostname())
                try:
                    self._record(self._begin(work, {}, None, None), result, None)
                except PausedError as error:  # raised after the commit
                    pause = error
                if pause or (result.fault and self._exceptions.are_too_many()):
                    break
        if pause:
            raise pause
        return done

    def _start_all(self, waiting: Sequence[Work], free: int) -> bool:
        picks = self.store.everything() if waiting else []
        guesses = self.strategy.surrogates.guesses(self.oracle.hints, [work.pick for work in waiting], picks)
        started = 0
        for work, guess in zip(waiting, guesses, strict=True):
            if not self.refusals.waiting and self._start(work, guess, picks, free - started):
                started += 1
        return started > 0

    def _start(self, work: Work, guesses: dict[str, float], picks: Sequence[Evaluation], free: int) -> bool:
        pick, folder, known = work.pick, self._folder(work), self._known(work)
        may_stop = self.strategy.loop.stop_early and work.purpose == "result" and not (work.requested or known)
        task = Task(
            self.strategy.surrogates.candidate_of(pick),
            self.store.folder / folder,
            guesses,
            [self.store.folder / relative for relative in relatives(pick, picks[-RELATIVES_AMONG:])],
            self.dispatch.memory_mb,
            seed=pick.try_ - 1,
            contention=self._contention(picks) if may_stop else {},
            known=known,
        )
        pickled = cloudpickle.dumps((self.oracle, task))
        with self.store.transaction():
            if not (spec := self._order(work, free)).seconds:
                return False
            reserved = spec.seconds * spec.cores if spec.seconds < math.inf else None
            attempt = self._begin(work, guesses, folder, reserved)
        self.own.add(attempt.id)
        job = self._job(attempt)
        job.prepare(spec, pickled)
        try:
            self.backend.start(job)
        except RefusedError as error:
            if job.bar_workers():  # a submission that timed out may have gone through
                job.withdraw()
                settle(self.store, attempt, JobResult("refused", str(error)))
                self.refusals.count(error, others_run=bool(self.store.running()))
                return False
        self.refusals = Refusals()
        log.info("#%d %s started (%s)", pick.id, pick.label, self._why(work, guesses))
        return True

    def _why(self, work: Work, guesses: dict[str, float]) -> str:
        match work.purpose:
            case "addition":
                return "to add " + ", ".join(name for name in self.wanted if name not in work.pick.properties)
            case "control":
                return "again, to see whether the oracle still works"
        return work.pick.method + "".join(f", from {name} {value:.3f}" for name, value in guesses.items())

    def _known(self, work: Work) -> dict[str, Outcome]:
        return {} if work.purpose == "control" else self.store.channels(work.pick.id)

    def _folder(self, work: Work) -> str:
        pick = work.pick
        folder = f"jobs/{pick.id:04d}-{pick.slug}"
        if work.purpose == "control":  # always a new one, since a journal would spare it the calculation
            return f"{folder}-control{time.time_ns()}"
        if used := self.store.folder_of(pick):
            return used
        if pick.try_ > 1:
            folder += f"-try{pick.try_}"
        # After a database is restored from a backup, a folder that it has not used may hold another complex's work.
        if (path := self.store.folder / folder).exists():
            path.rename(f"{path}-old{time.time_ns()}")
        return folder

    def _order(self, work: Work, free: int) -> JobSpec:
        dispatch = self.dispatch
        spec = JobSpec(dispatch.kind, dispatch.cores, dispatch.seconds, devices=self._idle_cards()[: dispatch.gpus])
        if work.requested:
            return spec
        spec = spec.within_share(self._allowance(free))
        return replace(spec, deadline=time.time() + self.budget.wall_seconds_left(self.store.spend()))

    def _idle_cards(self) -> list[str]:
        """This machine's GPUs, the least used first."""
        if not self._cards:
            return []
        orders = [self._job(attempt).spec for attempt in self.store.running()]
        used = Counter(card for spec in orders if spec for card in spec.devices)
        return sorted(self._cards, key=used.__getitem__)

    def _contention(self, picks: Sequence[Evaluation]) -> dict[str, tuple[float, float]]:
        goal = self.strategy.objective.goals[0]
        if goal.kind == "window":
            return {goal.name: (goal.low, goal.high)}
        losses = eligible(self.strategy.objective.criteria, [each.properties for each in picks])
        values = sorted(each[0] for each in losses.values())
        return {goal.name: (-math.inf, values[SHORTLIST - 1])} if len(values) >= SHORTLIST else {}


def relatives(pick: Evaluation, picks: Sequence[Evaluation]) -> list[str]:
    """The folders of finished jobs: in turn for each of the pick's ligands, the most alike that has it."""
    own = set(pick.key.split())
    finished = [(set(each.key.split()), each.folder) for each in reversed(picks) if each.status == "ok" and each.folder]
    finished.sort(key=lambda each: -len(own & each[0]))
    queues = [[folder for ligands, folder in finished if smiles in ligands][:RELATIVES] for smiles in sorted(own)]
    in_turn = [queue[rank] for rank in range(RELATIVES) for queue in queues if rank < len(queue)]
    by_likeness = [folder for _, folder in finished]
    return list(dict.fromkeys(by_likeness[:1] + in_turn + by_likeness))[:RELATIVES]
