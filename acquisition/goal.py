"""What is wanted of one property."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Goal:
    name: str
    kind: Literal["minimize", "maximize", "window", "learn"]
    low: float = -math.inf
    high: float = math.inf

    def loss(self, values: Any) -> Any:
        """Lower is better. For numbers or arrays."""
        if self.kind == "window":
            return abs(values - (self.low + self.high) / 2)
        return -values if self.kind == "maximize" else values


def ranking(goals: Sequence[Goal], rows: Sequence[Mapping[str, float]]) -> list[int]:
    """Indices of the rows that hold every property, best first; with several goals, by how many rows beat each."""
    whole = [index for index, row in enumerate(rows) if all(row.get(goal.name) is not None for goal in goals)]
    losses = {index: [goal.loss(rows[index][goal.name]) for goal in goals] for index in whole}
    whole.sort(key=losses.__getitem__)
    if len(goals) == 1 or not whole:
        return whole
    import numpy as np  # only here: `status` starts without it

    table = np.array([losses[index] for index in whole])
    beaten = [((table[:at] <= row).all(1) & (table[:at] < row).any(1)).sum() for at, row in enumerate(table)]
    return [whole[at] for at in np.argsort(beaten, kind="stable")]
