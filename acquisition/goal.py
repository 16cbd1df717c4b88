"""What is wanted of one property."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Rows = Sequence[Mapping[str, float]]


@dataclass(frozen=True)
class Goal:
    """A `limit` is not sought: it only rules out what lies beyond `low` and `high`."""

    name: str
    kind: Literal["minimize", "maximize", "window", "learn", "limit"]
    low: float = -math.inf
    high: float = math.inf

    def loss(self, values: Any) -> Any:
        """Lower is better. For numbers or arrays."""
        if self.kind == "window":
            return abs(values - (self.low + self.high) / 2)
        return -values if self.kind == "maximize" else values


def eligible(goals: Sequence[Goal], rows: Rows) -> dict[int, list[float]]:
    """The rows that hold every property and keep every limit, each with its losses."""
    names = {goal.name for goal in goals}
    limits, sought = ([goal for goal in goals if (goal.kind == "limit") == side] for side in (True, False))
    return {
        index: [goal.loss(row[goal.name]) for goal in sought]
        for index, row in enumerate(rows)
        if row.keys() >= names and all(goal.low <= row[goal.name] <= goal.high for goal in limits)
    }


def best(goals: Sequence[Goal], rows: Rows) -> int | None:
    """The first of the `ranking`."""
    losses = eligible(goals, rows)
    return min(losses, key=losses.__getitem__, default=None)


def beaten(goals: Sequence[Goal], rows: Rows) -> dict[int, int]:
    """For each eligible row, how many are as good in every goal and better in one. The Pareto front has none."""
    import numpy as np  # only here: `status` starts without it

    losses = eligible(goals, rows)
    order = sorted(losses, key=losses.__getitem__)
    table = np.array([losses[index] for index in order]).T
    return {
        index: int(((table[:, :at] <= row).all(0) & (table[:, :at] < row).any(0)).sum())
        for at, (index, row) in enumerate(zip(order, table.T[..., None], strict=True))
    }


def ranking(goals: Sequence[Goal], rows: Rows) -> list[int]:
    """Indices of the eligible rows, best first; with several goals, by how many rows beat each."""
    order: Mapping[int, Any] = (beaten if sum(goal.kind != "limit" for goal in goals) > 1 else eligible)(goals, rows)
    return sorted(order, key=order.__getitem__)
