"""What there is to compute, and in which order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from campaign.scheduler import additions
from campaign.store.records import Attempt, Evaluation, Purpose
from campaign.store.store import Store

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy


@dataclass(frozen=True)
class Work:
    """A pick that needs a job, and what for."""

    pick: Evaluation
    purpose: Purpose
    requested: bool  # by name, so whatever the budget


def wanted_properties(strategy: Strategy) -> list[str]:
    """Those that a result should have: the objective's, then the oracle's others."""
    return list(dict.fromkeys([*strategy.objective.names, *strategy.oracle.properties]))


def waiting_work(store: Store, strategy: Strategy, only_requests: bool) -> list[Work]:
    """What `evaluate` has named, then properties to add, then the loop's picks. Some may have a job already."""
    pending = store.pending()
    wanted = wanted_properties(strategy)
    waiting = [Work(pick, "result", requested=True) for pick in pending if pick.owner == "request"]
    waiting += [Work(pick, "addition", requested=True) for pick in additions.requested(store, wanted)]
    if not only_requests:
        named = {work.pick.id for work in waiting}
        due = additions.due(store, strategy.objective, wanted)
        waiting += [Work(pick, "addition", requested=False) for pick in due if pick.id not in named]
        waiting += [Work(pick, "result", requested=False) for pick in pending if pick.owner == "loop"]
    return waiting


def begin_attempt(
    store: Store,
    strategy: Strategy,
    work: Work,
    guesses: Mapping[str, float],
    folder: str | None = None,
    reserved: float | None = None,
) -> Attempt:
    """Stores a running attempt at the work, with `reserved` core-seconds of the budget. Call it in a transaction."""
    sought = [] if work.purpose == "control" else wanted_properties(strategy)
    return store.begin_attempt(work.pick, guesses, folder, reserved, work.purpose, sought)
