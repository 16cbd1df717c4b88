"""The order of a campaign's results, those without a barrier included."""

import math
from collections.abc import Sequence

from acquisition import criteria as goal
from campaign.settings import Objective
from campaign.store.records import Evaluation

BARRIERS = ("barrier", "free_barrier")  # a barrierless complex lies below any number of these


def barrierless_leads(objective: Objective) -> bool:
    """Whether a barrier is minimised, and having none is known to keep every window and limit.

    Such a complex has no other property. Nothing beats it in the barrier, so it is on any Pareto front.
    """
    constraints = goal.constraints(objective.criteria)
    kept = all(constraint.name in BARRIERS and constraint.low == -math.inf for constraint in constraints)
    return kept and any(name in BARRIERS for name in objective.minimize)


def order(objective: Objective, picks: Sequence[Evaluation]) -> list[int]:
    """Indices of the picks that can be ranked, best first. Under `learn`, lowest first."""
    return leading_barrierless(objective, picks) + goal.ranking(objective.criteria, [pick.properties for pick in picks])


def ranked(objective: Objective, picks: Sequence[Evaluation]) -> list[Evaluation]:
    return [picks[index] for index in order(objective, picks)]


def best(objective: Objective, picks: Sequence[Evaluation]) -> Evaluation | None:
    """The first of `ranked`, without the cost of a Pareto ranking."""
    if leaders := leading_barrierless(objective, picks):
        return picks[leaders[0]]
    index = goal.best(objective.criteria, [pick.properties for pick in picks])
    return None if index is None else picks[index]


def leading_barrierless(objective: Objective, picks: Sequence[Evaluation]) -> list[int]:
    """Indices of the barrierless picks, if they lead."""
    if not barrierless_leads(objective):
        return []
    return [index for index, pick in enumerate(picks) if pick.status == "barrierless"]
