"""Recording results that were computed elsewhere."""

import logging
import math
from collections.abc import Sequence

from campaign.space.space import Space
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.table import Row
from oracles.task import Candidate, Outcome

log = logging.getLogger(__name__)


def tell(store: Store, space: Space, source: str, rows: Sequence[Row]) -> int:
    """All or nothing, and harmless when repeated. Returns how many rows were news."""
    news, round_ = 0, None
    with store.transaction():
        for row in rows:
            try:
                candidate = space.find(row.names)
                if row.outcome is None:
                    continue
                if not store.find(candidate.complex.key):
                    round_ = store.add_round("told") if round_ is None else round_
                    store.add_pick(round_, candidate, candidate.complex.key, "user")
                news += _record(store, candidate, row.outcome)
            except SetupError as error:
                raise SetupError(f"{source}, line {row.line}: {error}. Nothing was recorded") from None
    empty = sum(row.outcome is None for row in rows)
    log.info("recorded %d; %d known already; %d left empty", news, len(rows) - news - empty, empty)
    return news


def _record(store: Store, candidate: Candidate, outcome: Outcome) -> bool:
    stored = store.find(candidate.complex.key)
    assert stored
    if stored.status in ("failed", "stopped") and outcome.status in ("ok", "barrierless"):
        store.reopen(stored.id)
    if store.add_result(stored.id, outcome, None):
        return True
    shared = stored.properties.keys() & outcome.properties.keys()
    same = all(math.isclose(stored.properties[name], outcome.properties[name], rel_tol=1e-9) for name in shared)
    if stored.status != outcome.status or not same:
        raise SetupError(f"it conflicts with an earlier row or the stored result, {stored}")
    more = {name: value for name, value in outcome.properties.items() if name not in shared}
    store.add_measurements(stored.id, more)
    return bool(more)
