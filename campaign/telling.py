"""Recording results that were computed elsewhere, and taking back wrong ones."""

import logging
import math
from collections.abc import Sequence

from campaign.space.space import Space
from campaign.store.records import RETRACTED, Evaluation
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.table import Row
from oracles.task import Outcome

log = logging.getLogger(__name__)


def tell(store: Store, space: Space, source: str, rows: Sequence[Row]) -> int:
    """All or nothing, and harmless when repeated. Returns how many rows were news."""
    news, round_ = 0, None
    with store.transaction():
        for row in rows:
            try:
                stored = stored_pick(store, space, row.names)
                if row.outcome is None:
                    continue
                if not stored:
                    round_, candidate = store.add_round("told") if round_ is None else round_, space.find(row.names)
                    store.add_result(
                        store.add_pick(round_, candidate, candidate.complex.key, "user"), row.outcome, None
                    )
                    news += 1
                elif any(_agree(each, row.outcome) for each in store.retractions(stored.id)):
                    log.warning(
                        "%s, line %d is left out: it was retracted; see `campaign retract --undo`", source, row.line
                    )
                else:
                    news += _record(store, stored, row.outcome)
            except SetupError as error:
                raise SetupError(f"{source}, line {row.line}: {error}. Nothing was recorded") from None
    empty = sum(row.outcome is None for row in rows)
    log.info("recorded %d; %d known already; %d left empty", news, len(rows) - news - empty, empty)
    return news


def retract(store: Store, space: Space, names: Sequence[str], why: str, undo: bool) -> Evaluation:
    with store.transaction():
        if not (stored := stored_pick(store, space, names)) or not stored.status:
            raise SetupError(f"{' '.join(names)} has no result")
        retracted = stored.status == "failed" and (stored.reason or "").startswith(RETRACTED)
        if undo and not (retracted and store.retractions(stored.id)):
            raise SetupError(f"{stored} does not stand as retracted")
        if undo:
            store.restore(stored.id)
        elif not retracted:
            store.retract(stored, why)
        return store.evaluations("id = ?", stored.id)[0]


def stored_pick(store: Store, space: Space, names: Sequence[str]) -> Evaluation | None:
    """Also one whose ligand has since been withdrawn."""
    try:
        return store.find(space.find(names).complex.key)
    except SetupError:
        for pick in (each for each in store.everything() if tuple(each.ligands.values()) == tuple(names)):
            return pick
        raise


def _agree(one: Evaluation | Outcome, other: Outcome) -> bool:
    shared = one.properties.keys() & other.properties.keys()
    same = all(math.isclose(one.properties[name], other.properties[name], rel_tol=1e-9) for name in shared)
    return same and one.status == other.status


def _record(store: Store, stored: Evaluation, outcome: Outcome) -> bool:
    if stored.status in ("failed", "stopped") and outcome.status in ("ok", "barrierless"):
        store.reopen(stored.id)
    if store.add_result(stored.id, outcome, None):
        return True
    if not _agree(stored, outcome):
        raise SetupError(f"it conflicts with an earlier row or the stored result, {stored}; see `campaign retract`")
    more = {name: value for name, value in outcome.properties.items() if name not in stored.properties}
    store.add_measurements(stored.id, more)
    return bool(more)
