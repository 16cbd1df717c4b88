"""Rows of a table that name one complex: whether they are repeats, and their mean."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from oracles.quantities import quantity_of
from oracles.tables.headers import STATE_COLUMNS
from oracles.tables.results import ResultTable
from oracles.tables.sheets import folded
from oracles.task import Outcome

NO_VALUE = Outcome("failed", reason="the table has no value for it")
# Rows that differ in one of these, and in their result, are of different things.
CONDITIONS = (*STATE_COLUMNS, "solvent", "temperature", "substrate", "level", "method", "functional", "basis")


def check_repeats(table: ResultTable, groups: Collection[Sequence[int]], wanted: Sequence[str]) -> None:
    """Adds a fault for each group of rows that cannot be repeats. Without `wanted`, declared properties tell."""
    repeated = [rows for rows in groups if len(rows) > 1]
    if not repeated:
        return
    conditions = {
        name: np.array(table.sheet.text(name), np.dtypes.StringDType())
        for name in table.sheet.header
        if folded(name) in CONDITIONS and name not in [*table.sites, *wanted]
    }
    names = wanted or [name for name in table.values if name in table.quantities] or list(table.values)[:1]
    columns = {name: np.asarray(table.values[name]) for name in names if name in table.values}
    spreads = {name: _spread(column, groups) for name, column in columns.items()}
    for group in repeated:
        for name, column in columns.items():
            rows = np.asarray(group)[~np.isnan(column[group])]
            if len(rows) < 2:
                continue
            low, high = column[rows].min(), column[rows].max()
            if math.isclose(low, high, rel_tol=1e-6):
                continue
            unlike = [key for key, cells in conditions.items() if len({*np.strings.lower(cells[rows])} - {""}) > 1]
            if unlike or _too_far_apart(low, high, spreads[name], quantity_of(name, table.quantities).scatter):
                lines = [table.sheet.lines[row] for row in rows[:6]]
                cause = f"they differ in {' and '.join(unlike)}" if unlike else "that is more than repeats differ by"
                table.faults.add(
                    lines[0],
                    f"{len(rows)} rows name this complex (lines {', '.join(map(str, lines))}), with {name} from "
                    f"{low:g} to {high:g}, and {cause}. Keep only the rows of this campaign, or give their mean",
                )
                break


def _spread(column: np.ndarray, groups: Collection[Sequence[int]]) -> float:
    """The standard deviation from one complex to the next."""
    filled = ([column[row] for row in rows if not math.isnan(column[row])] for rows in groups)
    return float(np.std([fmean(values) for values in filled if values] or [0]))


def _too_far_apart(low: float, high: float, spread: float, scatter: float | None) -> bool:
    """By the property's declared `scatter`, or else by its size; and compared with the `spread` between complexes.

    The thresholds are our own. Without a `scatter` they are wide, since refusing sound repeats is the worse mistake.
    """
    if scatter:
        return high - low > max(scatter, spread)
    return high - low > max(0.5 * max(abs(low), abs(high)), 3 * spread)


def mean_of(outcomes: Sequence[Outcome], wanted: Sequence[str]) -> Outcome:
    """The mean of those with numbers. It keeps the reasons why any is in doubt."""
    values = defaultdict(list)
    for outcome in outcomes:
        for name, value in outcome.properties.items():
            values[name].append(value)
    if values.keys() & set(wanted or values):
        doubts = dict.fromkeys(outcome.reason for outcome in outcomes if outcome.status == "ok" and outcome.reason)
        means = {name: fmean(repeats) for name, repeats in values.items()}
        return Outcome("ok", means, "; ".join(doubts), core_seconds=outcomes[0].core_seconds)
    without = [outcome for outcome in outcomes if outcome.status != "ok"]
    return replace(min(without, key=lambda outcome: outcome.status != "barrierless", default=NO_VALUE), channel="")
