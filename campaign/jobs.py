"""Starting attempts, and settling them when they end."""

import logging
import math
import re
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from campaign.budget import Budget
from campaign.dispatch import local
from campaign.dispatch.job import Ending, Job
from campaign.dispatch.locks import acquire
from campaign.dispatch.worker import outcome_of
from campaign.picker import Picker
from campaign.settings import Dispatch
from campaign.store.records import Evaluation
from campaign.store.store import Store
from campaign.summary import LOCK
from oracles.errors import PausedError
from oracles.task import Outcome, Task

log = logging.getLogger(__name__)

LOSSES_OF_ONE = 4  # in one run, after which a complex is set aside as failed
LOSSES_IN_A_ROW = 8  # after which the fault is taken to be the machine's
RELATIVES = 20
SHORTLIST = 5  # a job that cannot be among this many best may be stopped early


def settle(store: Store, attempt: int, pick: int, ending: Ending) -> None:
    """Charges an attempt and records its outcome, together."""
    outcome = ending.outcome
    with store.transaction():
        calls = outcome.gradient_calls if outcome else None
        store.end_attempt(
            attempt, ending.state, ending.reason, ending.core_seconds, calls, ending.host, ending.versions
        )
        if outcome:
            store.add_result(pick, outcome, attempt)


def cancel(store: Store) -> int:
    """Stops the live jobs, and charges them unless a driver is there to do so. Returns how many there were."""
    jobs = {each: Job(store.folder / each.folder, each.id) for each in store.running()}
    live = sum(job.alive for job in jobs.values())
    for job in jobs.values():
        job.cancel()
    if lock := acquire(store.folder / LOCK, patience=0):
        with lock:
            for attempt in set(store.running()) & jobs.keys():
                if ending := jobs[attempt].ending():
                    settle(store, attempt.id, attempt.pick, ending)
    return live


@dataclass
class Jobs:
    """Use it only while holding the campaign's lock."""

    picker: Picker
    budget: Budget
    dispatch: Dispatch
    _children: dict[int, subprocess.Popen] = field(default_factory=dict)
    _losses: Counter[int] = field(default_factory=Counter)
    _losses_in_a_row: int = 0

    @property
    def store(self) -> Store:
        return self.picker.store

    def free_slots(self) -> int:
        return 1 if self.picker.oracle.instant else self.dispatch.slots - len(self.store.running())

    def allowance(self) -> float:
        """Seconds that a job started now may run; zero if none can start."""
        free = self.free_slots()
        return self.budget.allowance(self.store.spend(), free, self.dispatch.cores) if free > 0 else 0.0

    def start_waiting(self, only_requests: bool = False) -> bool:
        """Starts picks that have no job, those named in `evaluate` first. Returns whether any started."""
        busy = {attempt.pick for attempt in self.store.running()}
        owners = ["request"] if only_requests else ["request", "loop"]
        idle = [each for each in self.store.pending() if each.id not in busy]
        waiting = [each for owner in owners for each in idle if each.owner == owner]
        if self.picker.oracle.instant:
            self._look_up(waiting)
            return bool(waiting)
        started = False
        for pick in waiting[: max(self.free_slots(), 0)]:
            if pick.owner == "request" or self.allowance():
                started |= self._start(pick)
        return started

    def collect(self, adopting: bool = False) -> bool:
        """Settles the attempts that have ended. Returns whether there were any.

        A cancelled one stops the driver, unless that is only now `adopting` what an earlier one left.
        """
        ended, halt = False, ""
        for attempt in self.store.running():
            job = Job(self.store.folder / attempt.folder, attempt.id)
            if (ending := job.ending()) is None:
                continue
            ended, child = True, self._children.pop(attempt.id, None)
            if child:
                child.wait()
            settle(self.store, attempt.id, attempt.pick, ending)
            self._losses_in_a_row = self._losses_in_a_row + 1 if ending.state == "lost" and child else 0
            if ending.state == "lost" and child:
                self._count_loss(attempt.pick, attempt.id, f"{ending.reason}; see {job.log}")
                if self._losses_in_a_row >= LOSSES_IN_A_ROW:
                    halt = f"{LOSSES_IN_A_ROW} workers in a row were lost. Last: {ending.reason}; see {job.log}"
            if ending.state == "cancelled" and not adopting:
                halt = "its jobs were cancelled"
            self._report(attempt.pick, ending)
        if halt:
            raise PausedError(halt)
        return ended

    def _count_loss(self, pick: int, attempt: int, reason: str) -> None:
        self._losses[pick] += 1
        if self._losses[pick] >= LOSSES_OF_ONE:
            with self.store.transaction():
                outcome = Outcome("failed", reason=f"set aside after {self._losses.pop(pick)} lost attempts: {reason}")
                self.store.add_result(pick, outcome, attempt)

    def _report(self, pick: int, ending: Ending) -> None:
        each = self.store.evaluations("id = ?", pick)[0]
        if each.status is None:
            log.info("#%d %s: %s (%s)", each.id, each.label, ending.state, ending.reason or "it stays pending")
        else:
            calls = f"{each.gradient_calls} gradients, " if each.gradient_calls else ""
            log.info("#%d %s  [%s%.0f core-s]", each.id, each, calls, each.core_seconds)

    def _look_up(self, picks: Sequence[Evaluation]) -> None:
        if not picks:
            return
        with self.store.transaction():
            for pick in picks:
                began = time.perf_counter()
                outcome = outcome_of(self.picker.oracle, Task(self.picker.candidate_of(pick), self.store.folder))
                ending = Ending(
                    outcome.status, outcome.reason, time.perf_counter() - began, socket.gethostname(), outcome
                )
                settle(self.store, self.store.begin_attempt(pick, {}, None, None), pick.id, ending)
        for pick in picks:
            log.info("#%d %s", pick.id, self.store.find(pick.key))

    def _start(self, pick: Evaluation) -> bool:
        picks, cores = self.store.evaluations(), self.dispatch.cores
        folder = f"jobs/{pick.id:04d}-{re.sub(r'[^A-Za-z0-9]+', '-', pick.label)[:80].strip('-')}"
        folder += f"-try{pick.try_}" * (pick.try_ > 1)
        task = Task(
            self.picker.candidate_of(pick),
            self.store.folder / folder,
            self.picker.guesses(pick, picks),
            [self.store.folder / each for each in _relatives(pick, picks)],
            self.dispatch.memory_mb,
            seed=pick.try_ - 1,
            contention=self._contention(picks) if self.picker.loop.stop_early and pick.owner == "loop" else {},
        )
        # A folder that this campaign has not used may be left from a deleted database, at another level of theory.
        if task.folder.exists() and not self.store.has_used(folder):
            task.folder.rename(f"{task.folder}-old{time.time_ns()}")
        with self.store.transaction():
            seconds = math.inf if pick.owner == "request" else self.allowance()
            if not seconds:
                return False
            attempt = self.store.begin_attempt(
                pick, task.hints, folder, seconds * cores if seconds < math.inf else None
            )
        self._children[attempt] = local.start(Job(task.folder, attempt), self.picker.oracle, task, cores, seconds)
        guesses = "".join(f", from {name} {value:.3f}" for name, value in task.hints.items())
        log.info("#%d %s started (%s%s)", pick.id, pick.label, pick.method, guesses)
        return True

    def _contention(self, picks: Sequence[Evaluation]) -> dict[str, tuple[float, float]]:
        goal = self.picker.objective.goals[0]
        if goal.kind == "window":
            return {goal.name: (goal.low, goal.high)}
        values = sorted(each.properties[goal.name] for each in picks if goal.name in each.properties)
        return {goal.name: (-math.inf, values[SHORTLIST - 1])} if len(values) >= SHORTLIST else {}


def _relatives(pick: Evaluation, picks: Sequence[Evaluation]) -> list[str]:
    """The folders of finished jobs: in turn for each of the pick's ligands, the most alike that has it."""
    own = set(pick.key.split())
    finished = [(set(each.key.split()), each.folder) for each in reversed(picks) if each.status == "ok" and each.folder]
    finished.sort(key=lambda each: -len(own & each[0]))
    queues = [[folder for ligands, folder in finished if smiles in ligands][:RELATIVES] for smiles in sorted(own)]
    in_turn = [queue[rank] for rank in range(RELATIVES) for queue in queues if rank < len(queue)]
    by_likeness = [folder for _, folder in finished]
    return list(dict.fromkeys(by_likeness[:1] + in_turn + by_likeness))[:RELATIVES]
