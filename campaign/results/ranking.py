"""The order of a campaign's results, those without a barrier included.

`quantities` are the oracle's declarations, from `Store.quantities` or `Oracle.quantities`. They say which properties
are barriers (`Quantity.activation`), so that a barrierless result lies below any number of them.
"""

import math
from collections.abc import Mapping, Sequence

from acquisition import criteria
from campaign.settings import Objective
from campaign.store.records import Evaluation
from oracles.quantities import Quantity, quantity_of

type Quantities = Mapping[str, Quantity]


def barrierless_leads(objective: Objective, quantities: Quantities) -> bool:
    """Whether a barrier is minimised, and having none is known to keep every window and constraint.

    Such a complex has no other property. Nothing is lower in the barrier, so it is on any Pareto front.
    """
    barriers = {name for name in objective.names if quantity_of(name, quantities).activation}
    constraints = criteria.constraints(objective.criteria)
    kept = all(constraint.name in barriers and constraint.low == -math.inf for constraint in constraints)
    return kept and not barriers.isdisjoint(objective.minimize)


def leading_barrierless(objective: Objective, picks: Sequence[Evaluation], quantities: Quantities) -> list[int]:
    """Indices of the barrierless picks, if they lead."""
    if not barrierless_leads(objective, quantities):
        return []
    return [index for index, pick in enumerate(picks) if pick.status == "barrierless"]


def order(objective: Objective, picks: Sequence[Evaluation], quantities: Quantities) -> list[int]:
    """Indices of the picks that can be ranked, best first. Under `learn`, lowest first."""
    with_numbers = criteria.ranking(objective.criteria, [pick.properties for pick in picks])
    return leading_barrierless(objective, picks, quantities) + with_numbers


def ranked(objective: Objective, picks: Sequence[Evaluation], quantities: Quantities) -> list[Evaluation]:
    """The picks that can be ranked, best first."""
    return [picks[index] for index in order(objective, picks, quantities)]


def best(objective: Objective, picks: Sequence[Evaluation], quantities: Quantities) -> Evaluation | None:
    """The first of `ranked`, without the cost of a Pareto ranking."""
    if leaders := leading_barrierless(objective, picks, quantities):
        return picks[leaders[0]]
    index = criteria.best(objective.criteria, [pick.properties for pick in picks])
    return None if index is None else picks[index]
