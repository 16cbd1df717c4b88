"""A campaign's progress, from the store alone."""

import logging
import sqlite3
from typing import Any, TypedDict

from acquisition.criteria import best
from campaign.dispatch.job import Job
from campaign.dispatch.locks import is_held
from campaign.results.ranking import barrierless_leads
from campaign.results.tables import Cell, distinct
from campaign.settings import Dispatch, Objective
from campaign.settings.budget import Budget
from campaign.store.records import Evaluation
from campaign.store.store import FILE, Store
from oracles.errors import SetupError
from oracles.task import gradient_calls

log = logging.getLogger(__name__)

LOCK = "campaign.lock"  # held by the driver
LEVELS = "levels"  # the folder that holds a campaign for each level that `refine` was given


class RunningJob(TypedDict):
    """A job that has been started and not yet recorded."""

    pick: int
    ligands: dict[str, str]
    refining_at: str | None  # the level, for a job of `refine`
    started: str
    alive: bool
    queued: bool
    driver_running: bool
    gradient_calls: int | None
    folder: str


class InDoubt(TypedDict):
    """A result with numbers and a `reason`."""

    pick: int
    ligands: dict[str, str]
    reason: str | None


class Status(TypedDict):
    """What `campaign status --json` prints."""

    driver_running: bool
    objective: dict[str, Any]  # the section's keys
    channel: str | None
    budget: dict[str, float]
    rounds: int
    evaluations: int  # finished ones, which the next four divide
    ok: int
    failed: int
    barrierless: int
    stopped: int
    pending: int
    core_hours: float
    wall_hours: float
    core_hours_to_come: float | None
    wall_hours_to_come: float | None
    best: dict[str, Cell] | None  # under the names of the columns of `results`
    chance_of_better: float | None
    in_doubt: list[InDoubt]
    running: list[RunningJob]


def refinements(store: Store) -> list[Store]:
    """The stores under `LEVELS`. One that is damaged is named and passed over."""
    found = []
    for path in sorted((store.folder / LEVELS).glob(f"*/{FILE}")):
        try:
            refinement = Store(path.parent)
            if refinement.settings():
                found.append(refinement)
        except (SetupError, sqlite3.DatabaseError) as error:
            log.warning("%s is passed over: %s", path.parent, error)
    return found


def status(store: Store, budget: Budget | None = None) -> Status:
    """The campaign's progress against this budget, or else against the one last stored."""
    with store.transaction("DEFERRED"):  # so that the numbers are of one moment, even during a run
        settings = store.settings()
        objective = Objective(**settings["objective"])
        spend = store.spend()
        counts = store.counts()
        outlooks = store.outlooks()
        leader = _leader(store, objective)
        in_doubt = store.evaluations("status = 'ok' AND reason != ''")
        rounds = store.next_round()
        channel = store.channel()
    running = _running(store, None)
    for refinement in refinements(store):
        running += _running(refinement, refinement.settings()["oracle level"])
    budget = budget or Budget(**settings["budget"])
    dispatch = Dispatch(**settings["dispatch"])
    core_hours, wall_hours = budget.hours_to_come(spend, counts.total(), dispatch.slots * dispatch.cores) or (
        None,
        None,
    )
    can_improve = objective.single and not (leader and leader.status == "barrierless")
    return Status(
        driver_running=is_held(store.folder / LOCK),
        objective=settings["objective"],
        channel=channel or None,
        budget=budget.model_dump(exclude_defaults=True),
        rounds=rounds,
        evaluations=counts.total(),
        ok=counts["ok"],
        failed=counts["failed"],
        barrierless=counts["barrierless"],
        stopped=counts["stopped"],
        pending=spend.evaluations - counts.total(),
        core_hours=spend.core_seconds / 3600,
        wall_hours=spend.wall_seconds / 3600,
        core_hours_to_come=core_hours,
        wall_hours_to_come=wall_hours,
        best=_cells(leader) if leader else None,
        chance_of_better=outlooks[-1][1] if outlooks and can_improve else None,
        in_doubt=[InDoubt(pick=pick.id, ligands=pick.ligands, reason=pick.reason) for pick in in_doubt],
        running=running,
    )


def _leader(store: Store, objective: Objective) -> Evaluation | None:
    """As `ranking.best` has it, without reading every pick."""
    if barrierless_leads(objective, store.quantities()):
        barrierless = store.evaluations("status = 'barrierless'")
        if barrierless:
            return barrierless[0]
    numbers = store.numbers(objective.names)
    index = best(objective.criteria, list(numbers.values()))
    return None if index is None else store.evaluations("id = ?", list(numbers)[index])[0]


def _cells(pick: Evaluation) -> dict[str, Cell]:
    cells: list[tuple[str, Cell]] = [*pick.ligands.items(), ("status", pick.status), ("reason", pick.reason)]
    cells += pick.properties.items()
    if pick.channel:
        cells.append(("channel", pick.channel))
    return dict(zip(distinct(name for name, _ in cells), (value for _, value in cells), strict=True))


def _running(store: Store, level: str | None) -> list[RunningJob]:
    with store.transaction("DEFERRED"):
        attempts = [(attempt, store.evaluations("id = ?", attempt.pick)[0]) for attempt in store.running()]
    driver_running = is_held(store.folder / LOCK)
    running = []
    for attempt, pick in attempts:
        job = Job(store.folder / attempt.folder, attempt.id)
        running.append(
            RunningJob(
                pick=attempt.pick,
                ligands=pick.ligands,
                refining_at=level,
                started=attempt.started,
                alive=job.alive,
                queued=job.claim() is None and (job.alive or driver_running),
                driver_running=driver_running,
                gradient_calls=gradient_calls(job.folder) or None,
                folder=str(job.folder),
            )
        )
    return running
