"""A table of results, replayed as an oracle."""

import logging
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from oracles.citations import Citations
from oracles.errors import SetupError
from oracles.molecules.complex import Complex
from oracles.molecules.molecule import Molecule
from oracles.tables.channels import lowest_of, same_channel, spelt_channel, turn_between
from oracles.tables.repeats import NO_VALUE, check_repeats, mean_of
from oracles.tables.results import ResultSheet, ResultTable
from oracles.tables.sheets import read_sheet
from oracles.task import LOWEST, Oracle, Outcome, Task

log = logging.getLogger(__name__)

MAX_COMPLEXES = 2_000_000


def read_outcomes(source: str | Path, sites: Sequence[str], known: Sequence[str], others: bool) -> ResultSheet:
    """Columns named in `known` must hold numbers. With `others`, any further column of numbers is a property too."""
    return ResultSheet(read_sheet(source, sites), sites, known, others)


class Table(Oracle):
    """Its rows are the candidates. Repeats are averaged, the lowest channel counts, and a row without a number fails.

    Held to a `channel`, it leaves out the rows of the others.
    """

    instant = True

    def __init__(self, path: str | Path, channel: str | None = None) -> None:
        self.path, self.channel = path, channel
        self.path_in_campaign: str | None = None  # from the campaign's folder, where that is known
        self._rows: _Rows | None = None

    @property
    def outcomes(self) -> Mapping[str, Outcome]:
        """By the key of each complex that `select` found."""
        return _Outcomes(self._rows, self._held) if self._rows else {}

    @property
    def _held(self) -> str:
        channel = spelt_channel(self.channel or "", self._rows.table.sites if self._rows else ())
        return "" if channel == LOWEST else same_channel(channel, self._rows.channels if self._rows else ())

    def identity(self) -> dict[str, Any]:
        # A full path would not survive moving the campaign.
        is_url = re.match("https?://", str(self.path))
        identity = {"kind": "table", "table": str(self.path) if is_url else Path(self.path).name}
        return identity | ({"path": self.path_in_campaign} if self.path_in_campaign else {})

    def channels(self, sites: Sequence[str], symmetries: Sequence[Sequence[int]]) -> Sequence[str]:
        names = [*(self._rows.channels if self._rows else ()), self._held]
        return [name for name in dict.fromkeys(names) if name]

    def select(
        self, sites: Sequence[str], wanted: Sequence[str], find: Callable[[Sequence[str]], Molecule]
    ) -> list[Molecule]:
        table = ResultTable(read_outcomes(self.path, sites, wanted, others=True), quantities=self.quantities)
        rows = _Rows(table, wanted, find)
        self._rows = rows
        held = self._held
        check_repeats(table, [group for key in rows.complexes for group in rows.by_channel(key, held).values()], wanted)
        table.faults.check()
        self.properties = [name for name, column in table.values.items() if not all(map(math.isnan, column))]
        if missing := [name for name in wanted if name not in self.properties]:
            raise SetupError(
                f"{self.path} has no numbers for {missing[0]!r}; it has {', '.join(self.properties) or 'none'}"
            )
        complexes = [complex_ for key, complex_ in rows.complexes.items() if not held or rows.by_channel(key, held)]
        if not complexes:
            raise SetupError(f"{self.path} has no row of the channel {held!r}; it has {', '.join(rows.channels)}")
        return complexes

    def methods(self, molecules: Sequence[Molecule], outcomes: Sequence[Outcome], cite: Citations) -> str:
        return "Results were read from a table."

    def __call__(self, task: Task) -> Outcome:
        complex_ = task.candidate.complex
        if not self._rows or complex_.key not in self._rows.complexes:
            return Outcome("failed", reason="it is not in the table")
        return self._rows.outcome(complex_, self._held)


class _Rows:
    """A table's rows by complex. Their channels are named for the complex as its first row has it."""

    def __init__(self, table: ResultTable, wanted: Sequence[str], find: Callable[[Sequence[str]], Molecule]) -> None:
        self.table, self.wanted = table, wanted
        self.complexes: dict[str, Molecule] = {}
        self.rows_of: dict[str, array[int]] = defaultdict(lambda: array("l"))
        self.channels: list[str] = []
        source = table.sheet.source
        outside = 0  # rows that name no complex of the space
        first_outside = ""
        find = lru_cache(100_000)(find)
        for row, names in table.rows():
            try:
                complex_ = find(names)
            except SetupError as error:
                outside += 1
                first_outside = first_outside or f"line {table.sheet.lines[row]}: {error}"
                continue
            key = complex_.key
            complex_ = self.complexes.setdefault(key, complex_)
            self.rows_of[key].append(row)
            if table.channels[row]:
                table.channels[row] = self._named(table.channels[row], _turn(names, complex_))
            if len(self.complexes) > MAX_COMPLEXES:
                raise SetupError(f"{source} is over the limit of {MAX_COMPLEXES:,} complexes")
        if not self.complexes:
            raise SetupError(f"{source} has no complex of the space; {first_outside}".removesuffix("; "))
        if outside:
            log.warning("%s: %d rows outside the space are left out, the first on %s", source, outside, first_outside)

    def by_channel(self, key: str, held: str, turn: Sequence[int] | None = None) -> Mapping[str, Sequence[int]]:
        """Rows that name no channel are of the one that is `held`, if any, and then the others are left out."""
        if not self.channels:
            return {held: self.rows_of[key]}
        found = defaultdict(list)
        for row in self.rows_of[key]:
            found[spelt_channel(self.table.channels[row], self.table.sites, turn) or held].append(row)
        return {name: rows for name, rows in found.items() if name == held or not held}

    def outcome(self, complex_: Molecule, held: str) -> Outcome:
        """With its channels named for the complex as it is turned here."""
        turn = _turn(self.complexes[complex_.key].names, complex_)
        channels = {}
        for name, rows in self.by_channel(complex_.key, held, turn).items():
            channels[name] = mean_of([self.table.outcome(row) or NO_VALUE for row in rows], self.wanted)
        if not channels:
            return Outcome("failed", reason=f"the table has no row of it along {held}")
        return lowest_of(channels, self.wanted, self.table.quantities)

    def _named(self, text: str, turn: Sequence[int]) -> str:
        name = spelt_channel(text, self.table.sites, turn)
        if name not in self.channels:
            name = same_channel(name, self.channels)
        if name not in self.channels:
            self.channels.append(name)
        return name


@dataclass(frozen=True, eq=False)
class _Outcomes(Mapping[str, Outcome]):
    rows: _Rows
    held: str

    def __getitem__(self, key: str) -> Outcome:
        return self.rows.outcome(self.rows.complexes[key], self.held)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows.complexes)

    def __len__(self) -> int:
        return len(self.rows.complexes)


def _turn(names: Sequence[str], complex_: Molecule) -> Sequence[int]:
    """The rotation from this order of its ligands to its own."""
    if not isinstance(complex_, Complex):  # a library's structure
        return (0,)
    kept = [name.casefold() for name in complex_.names]
    return turn_between([name.casefold() for name in names], kept, complex_.geometry.keeping(complex_.chelates))
