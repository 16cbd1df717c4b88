"""What the oracle is given for a piece of work: a folder, what is known, like complexes, and when it may stop."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from acquisition.criteria import eligible
from campaign.scheduler.work import Work
from campaign.settings import Objective
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.task import Outcome, Task

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy

RELATIVES = 20  # finished jobs that a job may learn from; more would cover more ligands, and take longer to read
RELATIVES_AMONG = 2000  # the latest picks that are searched for them, which bounds the time to start a job
SHORTLIST = 5  # a job that cannot be among this many best may be stopped early; fewer would stop more of them


def folder_for(store: Store, work: Work) -> str:
    """Relative to the campaign's. If another's work lies there, that is moved aside."""
    pick = work.pick
    folder = f"jobs/{pick.id:04d}-{pick.slug}"
    if work.purpose == "control":  # always a new one, since a journal would spare it the calculation
        return f"{folder}-control{time.time_ns()}"
    if used := store.folder_of(pick):
        return used
    if pick.try_ > 1:
        folder += f"-try{pick.try_}"
    # After a database is restored from a backup, a folder that it has not used may hold another complex's work.
    path = store.folder / folder
    if path.exists():
        path.rename(f"{path}-old{time.time_ns()}")
    return folder


def task_for(
    store: Store,
    strategy: Strategy,
    work: Work,
    folder: str,
    guesses: Mapping[str, float],
    picks: Sequence[Evaluation],
    memory_mb: float,
) -> Task:
    """For a job in this folder. `guesses` are the predicted hints, and `picks` are all of the campaign's."""
    known = known_channels(store, work)
    may_stop = strategy.loop.stop_early and work.purpose == "result" and not (work.requested or known)
    return Task(
        strategy.index.candidate_of(work.pick),
        store.folder / folder,
        guesses,
        [store.folder / relative for relative in relatives(work.pick, picks[-RELATIVES_AMONG:])],
        memory_mb,
        seed=work.pick.try_ - 1,
        contention=_contention(strategy.objective, picks) if may_stop else {},
        known=known,
    )


def known_channels(store: Store, work: Work) -> dict[str, Outcome]:
    """What the oracle need not compute again. A control is told nothing, so that it does compute."""
    return {} if work.purpose == "control" else store.channels(work.pick.id)


def relatives(pick: Evaluation, picks: Sequence[Evaluation]) -> list[str]:
    """The folders of finished jobs: in turn for each of the pick's ligands, the most alike that has it."""
    ligands = set(pick.key.split())
    finished = [
        (set(other.key.split()), other.folder) for other in reversed(picks) if other.status == "ok" and other.folder
    ]
    finished.sort(key=lambda job: -len(ligands & job[0]))
    queues = [[folder for held, folder in finished if smiles in held][:RELATIVES] for smiles in sorted(ligands)]
    in_turn = [queue[rank] for rank in range(RELATIVES) for queue in queues if rank < len(queue)]
    by_likeness = [folder for _, folder in finished]
    return list(dict.fromkeys(by_likeness[:1] + in_turn + by_likeness))[:RELATIVES]


def _contention(objective: Objective, picks: Sequence[Evaluation]) -> dict[str, tuple[float, float]]:
    """The range of the objective in which a result is still of interest: its window, or that of the shortlist."""
    criterion = objective.objectives[0]
    if criterion.kind == "window":
        return {criterion.name: (criterion.low, criterion.high)}
    losses = eligible(objective.criteria, [pick.properties for pick in picks])
    values = sorted(loss[0] for loss in losses.values())
    if len(values) < SHORTLIST:
        return {}
    return {criterion.name: (-math.inf, values[SHORTLIST - 1])}
