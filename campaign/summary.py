"""Results and progress, from the store alone."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from acquisition.goal import ranking
from campaign.dispatch.job import Job
from campaign.dispatch.locks import is_held
from campaign.settings import Objective
from campaign.store.records import Evaluation
from campaign.store.store import Store

LOCK = "campaign.lock"

Rows = tuple[list[str], list[list[Any]]]  # a header, and rows under it


def ranked(objective: Objective, picks: Sequence[Evaluation]) -> list[Evaluation]:
    """Those with numbers, best first. Under `learn`, lowest first."""
    return [picks[index] for index in ranking(objective.goals, [each.properties for each in picks])]


def property_names(store: Store, picks: Sequence[Evaluation]) -> list[str]:
    return list(dict.fromkeys([*store.settings()["properties"], *(name for each in picks for name in each.properties)]))


def results(store: Store, picks: Sequence[Evaluation] | None = None) -> Rows:
    """A row for each finished evaluation, in the order picked."""
    picks = store.evaluations("status IS NOT NULL") if picks is None else picks
    names = property_names(store, picks)
    header = [
        *store.settings()["columns"],
        "round",
        "status",
        *names,
        "core_seconds",
        "gradient_calls",
        "reason",
    ]
    return header, [
        [
            *(*each.ligands.values(), each.round, each.status, *map(each.properties.get, names)),
            *(round(each.core_seconds, 2), each.gradient_calls, each.reason),
        ]
        for each in picks
    ]


def status(store: Store) -> dict[str, Any]:
    with store.transaction("DEFERRED"):
        settings, picks, spend, attempts = (
            store.settings(),
            store.evaluations(),
            store.spend(),
            store.running(),
        )
    by_id, counts = {each.id: each for each in picks}, Counter(each.status for each in picks)
    best = ranked(Objective(**settings["objective"]), picks)
    running = []
    for attempt in attempts:
        job = Job(store.folder / attempt.folder, attempt.id)
        journal = job.folder / "gradients.jsonl"
        running.append(
            {
                "pick": attempt.pick,
                "ligands": by_id[attempt.pick].ligands,
                "started": attempt.started,
                "alive": job.alive,
                "gradient_calls": journal.read_bytes().count(b"\n") if journal.exists() else None,
                "folder": str(job.folder),
            }
        )
    return {
        "driver_running": is_held(store.folder / LOCK),
        "objective": settings["objective"],
        "budget": settings["budget"],
        "rounds": picks[-1].round + 1 if picks else 0,
        "evaluations": len(picks) - counts[None],
        **{name: counts[name] for name in ("ok", "failed", "barrierless", "stopped")},
        "pending": counts[None],
        "core_hours": spend.core_seconds / 3600,
        "wall_hours": spend.wall_seconds / 3600,
        "best": {**best[0].ligands, **best[0].properties} if best else None,
        "running": running,
    }
