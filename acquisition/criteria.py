"""What is wanted of each property, and the order that this puts results in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:  # `status` starts without NumPy
    from numpy.typing import NDArray

type Rows = Sequence[Mapping[str, float]]  # the properties of each result


@dataclass(frozen=True)
class Criterion:
    """An objective or a constraint on the property `name`.

    `low` and `high`, in the property's units, bound a window or a constraint. A window's centre is sought; a
    constraint only rules out what lies beyond it.
    """

    name: str
    kind: Literal["minimize", "maximize", "window", "learn", "constraint"]
    low: float = -math.inf
    high: float = math.inf

    def loss[T: (float, NDArray)](self, values: T) -> T:
        """What is to be made small: the value, its negative, or its distance from the window's centre."""
        if self.kind == "window":
            return abs(values - (self.low + self.high) / 2)
        return -values if self.kind == "maximize" else values


def sought(criteria: Sequence[Criterion]) -> list[Criterion]:
    """The objectives that are traded against each other. Beside another objective, a window only constrains."""
    windows = [criterion for criterion in criteria if criterion.kind == "window"]
    directed = [criterion for criterion in criteria if criterion.kind in ("minimize", "maximize", "learn")]
    return directed or windows


def constraints(criteria: Sequence[Criterion]) -> list[Criterion]:
    """The constraints, and the windows that stand beside another objective."""
    return [criterion for criterion in criteria if criterion not in sought(criteria)]


def miss[T: (float, NDArray)](criteria: Sequence[Criterion], row: Mapping[str, T]) -> T | float:
    """How far a row lies outside the windows, summed in units of their widths; zero inside them all."""
    total: T | float = 0.0
    for window in criteria:
        if window.kind == "window":
            below = window.low - row[window.name]
            above = row[window.name] - window.high
            total = total + (below * (below > 0) + above * (above > 0)) / (window.high - window.low)
    return total


def eligible(criteria: Sequence[Criterion], rows: Rows) -> dict[int, list[float]]:
    """By index, the rows that hold every property and keep every constraint: their losses in the `sought`."""
    names = {criterion.name for criterion in criteria}
    objectives = sought(criteria)
    bounds = [criterion for criterion in criteria if criterion.kind == "constraint"]
    return {
        index: [objective.loss(row[objective.name]) for objective in objectives]
        for index, row in enumerate(rows)
        if row.keys() >= names and all(bound.low <= row[bound.name] <= bound.high for bound in bounds)
    }


def best(criteria: Sequence[Criterion], rows: Rows) -> int | None:
    """The index of the first row of the `ranking`; None if no row is eligible."""
    losses = eligible(criteria, rows)
    return min(losses, key=lambda index: (miss(criteria, rows[index]), losses[index]), default=None)


def dominated_by(criteria: Sequence[Criterion], rows: Rows) -> dict[int, int]:
    """For each eligible row inside the windows, how many such rows dominate it. The Pareto front has none.

    A row dominates another if it is as good in every objective and better in one.
    """
    import numpy as np

    losses = eligible(criteria, rows)
    inside = [index for index in losses if not miss(criteria, rows[index])]
    inside.sort(key=losses.__getitem__)  # so that a row can be dominated only by those before it
    table = np.array([losses[index] for index in inside]).T  # (objectives, rows)
    counts = {}
    for position, index in enumerate(inside):
        earlier, row = table[:, :position], table[:, position, None]
        counts[index] = int(((earlier <= row).all(0) & (earlier < row).any(0)).sum())
    return counts


def ranking(criteria: Sequence[Criterion], rows: Rows) -> list[int]:
    """Indices of the eligible rows, best first.

    Those inside the windows lead: with several objectives, by how many rows dominate each. The rest follow, the
    nearest first.
    """
    losses = eligible(criteria, rows)
    dominating = dominated_by(criteria, rows) if len(sought(criteria)) > 1 else {}
    return sorted(losses, key=lambda index: (miss(criteria, rows[index]), dominating.get(index, 0), losses[index]))
