"""What is wanted of each property, and the order that this puts results in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Rows = Sequence[Mapping[str, float]]


@dataclass(frozen=True)
class Criterion:
    """A `limit` is not sought: it only rules out what lies beyond `low` and `high`."""

    name: str
    kind: Literal["minimize", "maximize", "window", "learn", "constraint", "limit"]  # "limit" is going
    low: float = -math.inf
    high: float = math.inf

    def loss(self, values: Any) -> Any:
        """Lower is better. For numbers or arrays."""
        if self.kind == "window":
            return abs(values - (self.low + self.high) / 2)
        return -values if self.kind == "maximize" else values


def sought(goals: Sequence[Criterion]) -> list[Criterion]:
    """The goals that are traded against each other. Beside another goal, a window only constrains."""
    windows = [goal for goal in goals if goal.kind == "window"]
    return [goal for goal in goals if goal.kind not in ("window", "constraint", "limit")] or windows


def constraints(goals: Sequence[Criterion]) -> list[Criterion]:
    """The limits, and the windows that stand beside another goal."""
    return [goal for goal in goals if goal not in sought(goals)]


def miss(goals: Sequence[Criterion], row: Mapping[str, Any]) -> Any:
    """How far a row lies outside the windows, in their widths; zero inside them all. For numbers or arrays."""
    total = 0.0
    for goal in goals:
        if goal.kind == "window":
            below, above = goal.low - row[goal.name], row[goal.name] - goal.high
            total += (below * (below > 0) + above * (above > 0)) / (goal.high - goal.low)
    return total


def eligible(goals: Sequence[Criterion], rows: Rows) -> dict[int, list[float]]:
    """The rows that hold every property and keep every limit, each with its losses in the `sought` goals."""
    names, aims = {goal.name for goal in goals}, sought(goals)
    limits = [goal for goal in goals if goal.kind in ("constraint", "limit")]
    return {
        index: [goal.loss(row[goal.name]) for goal in aims]
        for index, row in enumerate(rows)
        if row.keys() >= names and all(goal.low <= row[goal.name] <= goal.high for goal in limits)
    }


def best(goals: Sequence[Criterion], rows: Rows) -> int | None:
    """The first of the `ranking`."""
    losses = eligible(goals, rows)
    return min(losses, key=lambda index: (miss(goals, rows[index]), losses[index]), default=None)


def dominated_by(goals: Sequence[Criterion], rows: Rows) -> dict[int, int]:
    """For each eligible row inside the windows, how many such rows are as good in every goal and better in one.

    The Pareto front has none.
    """
    import numpy as np  # only here: `status` starts without it

    losses = eligible(goals, rows)
    order = sorted((index for index in losses if not miss(goals, rows[index])), key=losses.__getitem__)
    table = np.array([losses[index] for index in order]).T
    return {
        index: int(((table[:, :at] <= row).all(0) & (table[:, :at] < row).any(0)).sum())
        for at, (index, row) in enumerate(zip(order, table.T[..., None], strict=True))
    }


def ranking(goals: Sequence[Criterion], rows: Rows) -> list[int]:
    """Indices of the eligible rows, best first.

    Those inside the windows lead: with several goals, by how many rows beat each. The rest follow, the nearest first.
    """
    losses = eligible(goals, rows)
    ahead = dominated_by(goals, rows) if len(sought(goals)) > 1 else {}
    return sorted(losses, key=lambda index: (miss(goals, rows[index]), ahead.get(index, 0), losses[index]))
