"""Starting attempts, and settling them when they end."""

import logging
import math
import os
import socket
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import cloudpickle

from acquisition.goal import eligible
from campaign.budget import Budget
from campaign.dispatch import Backend
from campaign.dispatch.job import HEARTBEAT, TIME_LIMIT, Ending, Job, Order
from campaign.dispatch.locks import acquire
from campaign.dispatch.worker import outcome_of
from campaign.settings import Dispatch
from campaign.store.records import SET_ASIDE, Attempt, Evaluation
from campaign.store.store import Store
from campaign.summary import LOCK
from oracles.errors import PausedError
from oracles.task import Oracle, Outcome, Task

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy

log = logging.getLogger(__name__)

LOSSES_OF_ONE = 4  # in one run and without a step gained, after which a complex is set aside as failed
LOSSES_IN_A_ROW = 8  # after which the fault is taken to be the machine's
RELATIVES, RELATIVES_AMONG = 20, 2000  # the second counts the latest picks
SHORTLIST = 5  # a job that cannot be among this many best may be stopped early


def settle(store: Store, attempt: Attempt, ending: Ending) -> None:
    """Charges an attempt and records its outcome, together."""
    outcome = ending.outcome
    with store.transaction():
        calls = outcome.gradient_calls if outcome else None
        store.end_attempt(
            attempt, ending.state, ending.reason, ending.core_seconds, calls, ending.host, ending.versions
        )
        if outcome:
            store.add_result(attempt.pick, outcome, attempt.id)


def cancel(store: Store) -> int:
    """Stops the live jobs, and charges them unless a driver is there to do so. Returns how many there were."""
    jobs = {each: Job(store.folder / each.folder, each.id) for each in store.running()}
    live = [job for job in jobs.values() if job.alive]
    for job in jobs.values():  # one that waits in another driver's Dask queue does not look alive from here
        job.cancel()
    patience = time.monotonic() + 4 * HEARTBEAT
    while any(job.alive for job in live) and time.monotonic() < patience:
        time.sleep(0.1)
    if lock := acquire(store.folder / LOCK, patience=0):
        with lock:
            for attempt in set(store.running()) & jobs.keys():
                if ending := jobs[attempt].ending():
                    settle(store, attempt, ending)
    return len(live)


@dataclass
class Jobs:
    """Use it only while holding the campaign's lock."""

    store: Store
    strategy: Strategy
    budget: Budget
    dispatch: Dispatch
    backend: Backend
    _own: set[int] = field(default_factory=set)  # attempts that this driver started
    _losses: Counter[int] = field(default_factory=Counter)
    _losses_in_a_row: int = 0

    @property
    def oracle(self) -> Oracle:
        return self.strategy.oracle

    @property
    def slots(self) -> int:
        return 1 if self.oracle.instant else self.dispatch.slots

    def close(self) -> None:
        self.backend.close()

    def start_waiting(self, only_requests: bool = False) -> bool:
        """Starts picks that have no job, those named in `evaluate` first. Returns whether any started."""
        busy = {attempt.pick for attempt in self.store.running()}
        if (free := self.slots - len(busy)) <= 0:
            return False
        owners = ["request"] if only_requests else ["request", "loop"]
        idle = [each for each in self.store.pending() if each.id not in busy]
        waiting = [each for owner in owners for each in idle if each.owner == owner]
        if self.oracle.instant:
            return bool(waiting) and self._look_up(waiting)
        if not self._allowance(free):
            waiting = [each for each in waiting if each.owner == "request"]
        picks = self.store.everything() if waiting else []
        guesses = self.strategy.knowledge.guesses(self.oracle.hints, waiting[:free], picks)
        return sum(self._start(waiting[at], each, picks, free - at) for at, each in enumerate(guesses)) > 0

    def collect(self, adopting: bool = False) -> bool:
        """Settles the attempts that have ended. Returns whether there were any.

        A cancelled one stops the driver, unless that is only now `adopting` what an earlier one left.
        """
        ended, halt = False, ""
        for attempt in self.store.running():
            job = Job(self.store.folder / attempt.folder, attempt.id)
            if (ending := job.ending()) is None:
                continue
            ended = True
            settle(self.store, attempt, ending)
            if (
                (ending.state == "lost" or ending.reason == TIME_LIMIT)
                and attempt.id in self._own
                and not job.progressed
            ):
                self._count_loss(attempt.pick, attempt.id, f"{ending.reason}; see {job.log}")
                if self._losses_in_a_row >= LOSSES_IN_A_ROW:
                    halt = f"{LOSSES_IN_A_ROW} workers in a row were lost. Last: {ending.reason}; see {job.log}"
            else:
                self._losses_in_a_row = 0
            if ending.state == "cancelled" and not adopting:
                halt = "its jobs were cancelled"
            self._report(attempt.pick, ending)
        if halt:
            raise PausedError(halt)
        return ended

    def _allowance(self, free: int) -> float:
        return self.budget.allowance(self.store.spend(), free, self.dispatch.cores)

    def _count_loss(self, pick: int, attempt: int, reason: str) -> None:
        self._losses[pick] += 1
        self._losses_in_a_row += 1
        if self._losses[pick] >= LOSSES_OF_ONE:
            with self.store.transaction():
                outcome = Outcome(
                    "failed", reason=f"{SET_ASIDE} after {self._losses.pop(pick)} lost attempts: {reason}"
                )
                self.store.add_result(pick, outcome, attempt)

    def _report(self, pick: int, ending: Ending) -> None:
        each = self.store.evaluations("id = ?", pick)[0]
        if each.status is None:
            log.info("#%d %s: %s (%s)", each.id, each.label, ending.state, ending.reason or "it stays pending")
        else:
            calls = f"{each.gradient_calls} gradients, " if each.gradient_calls else ""
            log.info("#%d %s  [%s%.0f core-s]", each.id, each, calls, each.core_seconds)

    def _look_up(self, picks: Sequence[Evaluation]) -> bool:
        done = []
        with self.store.transaction():
            left = self.budget.core_seconds_left(self.store.spend())
            for pick in picks:
                began = time.perf_counter()
                outcome = outcome_of(self.oracle, Task(self.strategy.knowledge.candidate_of(pick), self.store.folder))
                cost = outcome.core_seconds or time.perf_counter() - began
                if (left := left - cost) >= 0 or pick.owner == "request":
                    ending = Ending(outcome.status, outcome.reason, cost, socket.gethostname(), outcome)
                    settle(self.store, self.store.begin_attempt(pick, {}, None, None), ending)
                    done.append(pick)
        for pick in done if log.isEnabledFor(logging.INFO) else ():
            log.info("#%d %s", pick.id, self.store.find(pick.key))
        return bool(done)

    def _start(self, pick: Evaluation, guesses: dict[str, float], picks: Sequence[Evaluation], free: int) -> bool:
        folder = f"jobs/{pick.id:04d}-{pick.slug}" + f"-try{pick.try_}" * (pick.try_ > 1)
        task = Task(
            self.strategy.knowledge.candidate_of(pick),
            self.store.folder / folder,
            guesses,
            [self.store.folder / each for each in relatives(pick, picks[-RELATIVES_AMONG:])],
            self.dispatch.memory_mb,
            seed=pick.try_ - 1,
            contention=self._contention(picks) if self.strategy.loop.stop_early and pick.owner == "loop" else {},
            known=self.store.channels(pick.id),
        )
        work = cloudpickle.dumps((self.oracle, task))
        # A folder that this campaign has not used may be left from a deleted database, at another level of theory.
        if task.folder.exists() and not self.store.folder_of(pick):
            task.folder.rename(f"{task.folder}-old{time.time_ns()}")
        with self.store.transaction():
            if not (order := self._order(pick, free)).seconds:
                return False
            reserved = order.seconds * order.cores if order.seconds < math.inf else None
            job = Job(task.folder, self.store.begin_attempt(pick, guesses, folder, reserved).id)
        self._own.add(job.attempt)
        job.prepare(order, work)
        self.backend.start(job)
        said = "".join(f", from {name} {value:.3f}" for name, value in guesses.items())
        log.info("#%d %s started (%s%s)", pick.id, pick.label, pick.method, said)
        return True

    def _order(self, pick: Evaluation, free: int) -> Order:
        dispatch, devices = self.dispatch, []
        if dispatch.gpus and not dispatch.remote:
            orders = [Job(self.store.folder / each.folder, each.id).order for each in self.store.running()]
            used = Counter(device for order in orders if order for device in order.devices)
            visible = os.environ.get("CUDA_VISIBLE_DEVICES")
            every = visible.split(",") if visible else map(str, range(dispatch.gpus * dispatch.slots))
            devices = sorted(every, key=used.__getitem__)[: dispatch.gpus]
        order = Order(dispatch.kind, dispatch.cores, dispatch.seconds, devices=devices)
        if pick.owner == "request":
            return order
        if (share := self._allowance(free)) < order.seconds:
            order = replace(order, seconds=share, when_out="its share of the budget ran out")
        return replace(order, deadline=time.time() + self.budget.wall_seconds_left(self.store.spend()))

    def _contention(self, picks: Sequence[Evaluation]) -> dict[str, tuple[float, float]]:
        goal = self.strategy.objective.goals[0]
        if goal.kind == "window":
            return {goal.name: (goal.low, goal.high)}
        losses = eligible(self.strategy.objective.demands, [each.properties for each in picks])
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
