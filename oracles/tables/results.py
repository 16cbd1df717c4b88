"""A table of results, read as an outcome for each row."""

import logging
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from sys import intern

from oracles.errors import SetupError
from oracles.quantities import QUANTITIES, Quantity, check_range
from oracles.tables.headers import Column, property_columns
from oracles.tables.sheets import Faults, Sheet
from oracles.task import Outcome, Status

log = logging.getLogger(__name__)

WITHOUT_NUMBERS: dict[str, Status] = {"failed": "failed", "barrierless": "barrierless", "stopped": "stopped"}


@dataclass(frozen=True)
class ResultSheet:
    """Columns named in `known` must hold numbers. With `others`, any further column of numbers is a property too."""

    sheet: Sheet
    sites: Sequence[str]
    known: Sequence[str]
    others: bool


class ResultTable:
    """It holds columns, and makes a row's outcome when asked, so that millions of rows fit in memory.

    Bad cells are gathered in `faults`, for the caller to add to and `check`. `quantities` are the oracle's
    declarations, which give the units that columns are converted to and the ranges that values must lie in. See
    `property_columns` for `units` and `named`.
    """

    def __init__(
        self,
        source: ResultSheet,
        units: Mapping[str, str] = {},
        named: Sequence[str] = (),
        quantities: Mapping[str, Quantity] = QUANTITIES,
    ) -> None:
        self.quantities = {**QUANTITIES, **quantities}
        self.sheet, self.sites = source.sheet, source.sites
        self.faults = Faults(source.sheet.source)
        known, others = property_columns(self.sheet, self.sites, source.known, units, named, self.quantities)
        self.values = {name: self._joined(name, columns, self.faults) for name, columns in known.items()}
        self.statuses = self._statuses([column for columns in known.values() for column in columns])
        if source.others:
            for name, columns in others.items():
                with suppress(SetupError):  # two columns of that name
                    self._add_other(name, columns)
        if not self.values and "status" not in self.sheet:
            raise SetupError(f"{self.sheet.source} has no column of results; add one named {' or '.join(source.known)}")
        # The units that headers give to properties that had none.
        self.new_units = {
            name: columns[0].unit
            for name, columns in known.items()
            if columns[0].unit and name not in self.quantities and name not in units
        }
        self._costs = self.sheet.floats("core_seconds", self.faults)
        self._reasons = [*map(intern, self.sheet.cells("reason"))]
        self.channels = [*map(intern, self.sheet.cells("channel"))]

    def rows(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """The index and the ligands' names of each row that has anything filled in."""
        for row, names in enumerate(zip(*map(self.sheet.cells, self.sites), strict=True)):
            if any(names) or self.outcome(row):
                yield row, names

    def outcome(self, row: int) -> Outcome | None:
        """None if it has neither a number nor a status."""
        status = self.statuses[row]
        values = {name: column[row] for name, column in self.values.items() if not math.isnan(column[row])}
        if not status and not values:
            return None
        cost = None if math.isnan(self._costs[row]) else max(self._costs[row], 0)
        values = {} if status else values
        return Outcome(status or "ok", values, self._reasons[row], core_seconds=cost, channel=self.channels[row])

    def _joined(self, name: str, columns: Sequence[Column], faults: Faults) -> array[float]:
        """In the property's own unit. Of several columns, the first that is filled in counts."""
        values = array("d", [math.nan]) * len(self.sheet.lines)
        for column in columns:
            for row, value in enumerate(self.sheet.floats(column.header, faults, WITHOUT_NUMBERS)):
                if math.isnan(value) or not math.isnan(values[row]):
                    continue
                try:
                    check_range(name, value * column.factor, self.quantities)
                    values[row] = value * column.factor
                except SetupError as error:
                    self.faults.add(self.sheet.lines[row], error)
        return values

    def _add_other(self, name: str, columns: Sequence[Column]) -> None:
        """A column of text is no property."""
        faults = Faults(self.sheet.source)
        values = self._joined(name, columns, faults)
        numbers = sum(not math.isnan(value) for value in values)
        if numbers and not faults.count:
            self.values[name] = values
        elif numbers and name in self.quantities:
            for line, fault in faults.first:
                self.faults.add(line, fault)
        elif numbers > faults.count:
            log.warning("%s: a column is left out, since on line %d %s", self.sheet.source, *faults.first[0])

    def _statuses(self, columns: Sequence[Column]) -> list[Status | None]:
        """Of the rows without numbers: from the column `status`, or a word in a known property's cell."""
        statuses = []
        words = zip(self.sheet.cells("status"), *(self.sheet.cells(column.header) for column in columns), strict=True)
        for row, (line, cells) in enumerate(zip(self.sheet.lines, words, strict=True)):
            status = next(filter(None, map(WITHOUT_NUMBERS.get, map(str.casefold, cells))), None)
            if cells[0].casefold() not in ("", "ok", "pending", *WITHOUT_NUMBERS):
                self.faults.add(line, f"status is {cells[0]!r}; write ok, failed or barrierless")
            elif status and any(not math.isnan(column[row]) for column in self.values.values()):
                self.faults.add(line, f"a {status} row holds a number; empty it, or make the status ok")
            statuses.append(status)
        return statuses
