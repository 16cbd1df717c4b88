"""Results and progress, from the store alone."""

import json
from collections.abc import Sequence
from typing import Any

from acquisition.goal import best, ranking
from campaign.budget import Budget
from campaign.dispatch.job import Job
from campaign.dispatch.locks import is_held
from campaign.settings import Dispatch, Objective
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.task import gradient_calls

LOCK = "campaign.lock"

Rows = tuple[list[str], list[list[Any]]]  # a header, and rows under it


def ranked(objective: Objective, picks: Sequence[Evaluation]) -> list[Evaluation]:
    """Those with numbers, best first. Under `learn`, lowest first."""
    return [picks[index] for index in ranking(objective.demands, [each.properties for each in picks])]


def property_names(store: Store, picks: Sequence[Evaluation]) -> list[str]:
    return list(dict.fromkeys([*store.settings()["properties"], *(name for each in picks for name in each.properties)]))


def results(store: Store, picks: Sequence[Evaluation] | None = None, provenance: bool = False) -> Rows:
    """A row for each finished evaluation, in the order picked."""
    with store.transaction("DEFERRED"):
        picks = [each for each in store.everything() if each.status] if picks is None else picks
        settings, origins = store.settings(), store.provenance() if provenance else {}
    names = property_names(store, picks)
    header = [*settings["columns"], "round", "status", *names, "core_seconds", "gradient_calls", "reason"]
    rows = [
        [
            *(*each.ligands.values(), each.round, each.status, *map(each.properties.get, names)),
            *(round(each.core_seconds, 2), each.gradient_calls, each.reason),
        ]
        for each in picks
    ]
    if provenance:
        header += ["level", "host", "versions", "recorded", "guesses", "folder"]
        for row, each in zip(rows, picks, strict=True):
            level = settings.get("oracle level", settings["oracle kind"]) if origins[each.id][0] else "told"
            row += [level, *origins[each.id], json.dumps(each.guesses), each.folder]
    return header, rows


def status(store: Store, budget: Budget | None = None) -> dict[str, Any]:
    """Against this budget, or else the one last stored."""
    with store.transaction("DEFERRED"):
        settings, spend, counts, outlooks = store.settings(), store.spend(), store.counts(), store.outlooks()
        objective, dispatch = Objective(**settings["objective"]), Dispatch(**settings["dispatch"])
        numbers = store.numbers(objective.names)
        at = best(objective.demands, list(numbers.values()))
        leader = None if at is None else store.evaluations("id = ?", list(numbers)[at])[0]
        attempts = [(each, store.evaluations("id = ?", each.pick)[0]) for each in store.running()]
        rounds = store.next_round()
    budget, running, driving = budget or Budget(**settings["budget"]), [], is_held(store.folder / LOCK)
    for attempt, pick in attempts:
        job = Job(store.folder / attempt.folder, attempt.id)
        running.append(
            {
                "pick": attempt.pick,
                "ligands": pick.ligands,
                "started": attempt.started,
                "alive": job.alive,
                "queued": job.claim() is None and (job.alive or driving),
                "gradient_calls": gradient_calls(job.folder) or None,
                "folder": str(job.folder),
            }
        )
    forecast = budget.forecast(spend, counts.total(), dispatch.slots * dispatch.cores) or (None, None)
    return {
        "driver_running": driving,
        "objective": settings["objective"],
        "budget": budget.model_dump(exclude_defaults=True),
        "rounds": rounds,
        "evaluations": counts.total(),
        **{name: counts[name] for name in ("ok", "failed", "barrierless", "stopped")},
        "pending": spend.evaluations - counts.total(),
        "core_hours": spend.core_seconds / 3600,
        "wall_hours": spend.wall_seconds / 3600,
        "core_hours_to_come": forecast[0],
        "wall_hours_to_come": forecast[1],
        "best": leader and {**leader.ligands, **leader.properties},
        "chance_of_better": outlooks[-1][1] if outlooks and objective.single else None,
        "running": running,
    }
