"""A campaign's progress, from the store alone."""

import logging
import sqlite3
from typing import Any

from acquisition.criteria import best
from campaign.dispatch.job import Job
from campaign.dispatch.locks import is_held
from campaign.results.ranking import barrierless_leads
from campaign.results.tables import distinct
from campaign.settings import Dispatch, Objective
from campaign.settings.budget import Budget
from campaign.store.records import Evaluation
from campaign.store.store import FILE, Store
from oracles.errors import SetupError
from oracles.task import gradient_calls

log = logging.getLogger(__name__)

LOCK = "campaign.lock"
LEVELS = "levels"  # the folder that holds a campaign for each level that `refine` was given


def refinements(store: Store) -> list[Store]:
    """Those under `LEVELS`. One that is damaged is named and passed over."""
    found = []
    for path in sorted((store.folder / LEVELS).glob(f"*/{FILE}")):
        try:
            if (refinement := Store(path.parent)).settings():
                found.append(refinement)
        except (SetupError, sqlite3.DatabaseError) as error:
            log.warning("%s is passed over: %s", path.parent, error)
    return found


def status(store: Store, budget: Budget | None = None) -> dict[str, Any]:
    """Against this budget, or else the one last stored."""
    with store.transaction("DEFERRED"):
        settings, spend, counts, outlooks = store.settings(), store.spend(), store.counts(), store.outlooks()
        objective, dispatch = Objective(**settings["objective"]), Dispatch(**settings["dispatch"])
        leader, doubtful = _leader(store, objective), store.evaluations("status = 'ok' AND reason != ''")
        rounds, channel = store.next_round(), store.channel()
    budget, running = budget or Budget(**settings["budget"]), _running(store, None)
    for refinement in refinements(store):
        running += _running(refinement, refinement.settings()["oracle level"])
    forecast = budget.forecast(spend, counts.total(), dispatch.slots * dispatch.cores) or (None, None)
    can_be_beaten = objective.single and not (leader and leader.status == "barrierless")
    return {
        "driver_running": is_held(store.folder / LOCK),
        "objective": settings["objective"],
        "channel": channel or None,
        "budget": budget.model_dump(exclude_defaults=True),
        "rounds": rounds,
        "evaluations": counts.total(),
        **{name: counts[name] for name in ("ok", "failed", "barrierless", "stopped")},
        "pending": spend.evaluations - counts.total(),
        "core_hours": spend.core_seconds / 3600,
        "wall_hours": spend.wall_seconds / 3600,
        "core_hours_to_come": forecast[0],
        "wall_hours_to_come": forecast[1],
        "best": leader and _described(leader),
        "chance_of_better": outlooks[-1][1] if outlooks and can_be_beaten else None,
        "in_doubt": [{"pick": pick.id, "ligands": pick.ligands, "reason": pick.reason} for pick in doubtful],
        "running": running,
    }


def _leader(store: Store, objective: Objective) -> Evaluation | None:
    """As `ranking.best` has it, without reading every pick."""
    if barrierless_leads(objective) and (barrierless := store.evaluations("status = 'barrierless'")):
        return barrierless[0]
    numbers = store.numbers(objective.names)
    index = best(objective.criteria, list(numbers.values()))
    return None if index is None else store.evaluations("id = ?", list(numbers)[index])[0]


def _described(pick: Evaluation) -> dict[str, Any]:
    """Under the names of the columns of `results`."""
    cells = [*pick.ligands.items(), ("status", pick.status), ("reason", pick.reason), *pick.properties.items()]
    if pick.channel:
        cells.append(("channel", pick.channel))
    return dict(zip(distinct(name for name, _ in cells), (value for _, value in cells), strict=True))


def _running(store: Store, level: str | None) -> list[dict[str, Any]]:
    with store.transaction("DEFERRED"):
        attempts = [(attempt, store.evaluations("id = ?", attempt.pick)[0]) for attempt in store.running()]
    running, driving = [], is_held(store.folder / LOCK)
    for attempt, pick in attempts:
        job = Job(store.folder / attempt.folder, attempt.id)
        running.append(
            {
                "pick": attempt.pick,
                "ligands": pick.ligands,
                "refining_at": level,
                "started": attempt.started,
                "alive": job.alive,
                "queued": job.claim() is None and (job.alive or driving),
                "driver_running": driving,
                "gradient_calls": gradient_calls(job.folder) or None,
                "folder": str(job.folder),
            }
        )
    return running
