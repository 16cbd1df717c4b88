"""Results from a table: replayed as an oracle, or told."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from oracles.errors import SetupError
from oracles.molecules.complex import Complex
from oracles.sheets import folded, read_sheet
from oracles.task import Oracle, Outcome, Status, Task

log = logging.getLogger(__name__)

BOOKKEEPING = {
    "",
    "round",
    "status",
    "reason",
    "core_seconds",
    "gradient_calls",
    *("level", "host", "versions", "guesses", "recorded", "folder"),
    "id",
    "index",
    "no",
    "no.",
    "#",
}
WITHOUT_NUMBERS: dict[str, Status] = {"failed": "failed", "barrierless": "barrierless", "stopped": "stopped"}


@dataclass(frozen=True)
class Row:
    line: int
    names: tuple[str, ...]
    outcome: Outcome | None  # None if nothing is filled in


def read_outcomes(source: str | Path, sites: Sequence[str], known: Sequence[str], others: bool) -> list[Row]:
    """Columns named in `known` must hold numbers. With `others`, any further column of numbers is a property too."""
    sheet = read_sheet(source, sites)
    columns = {name: sheet.numbers(name, list(WITHOUT_NUMBERS)) for name in known if name in sheet}
    taken = BOOKKEEPING | {folded(name) for name in [*sites, *known]}
    for name in map(folded, sheet.header if others else []):
        if name not in taken and not name.endswith(("_mean", "_sd")):
            with suppress(SetupError):
                columns[name] = sheet.numbers(name)
    if not any(name in sheet for name in [*known, *columns, "status"]):
        raise SetupError(f"{source} has no column of results; add one named {' or '.join(known)}")
    words = zip(*(sheet.text(name) for name in ["status", *known]), strict=True)
    names = zip(*(sheet.text(site) for site in sites), strict=True)
    rows, costs = [], sheet.numbers("core_seconds")
    for index, (each, said, reason) in enumerate(zip(names, words, sheet.text("reason"), strict=True)):
        line = sheet.rows[index][0]
        values = {name: value for name, column in columns.items() if (value := column[index]) is not None}
        status = next(filter(None, (WITHOUT_NUMBERS.get(word.casefold()) for word in said)), None)
        if said[0].casefold() not in ("", "ok", "pending", *WITHOUT_NUMBERS):
            raise SetupError(f"{source}, line {line}: status is {said[0]!r}; write ok, failed or barrierless")
        if status and values.keys() & set(known):
            raise SetupError(f"{source}, line {line}: a {status} row holds a number; empty it, or make the status ok")
        cost, outcome = costs[index] and max(costs[index] or 0, 0), None
        if status or values:
            outcome = Outcome(status or "ok", {} if status else values, reason * bool(status), core_seconds=cost)
        if outcome or any(each):
            rows.append(Row(line, each, outcome))
    return rows


class Table(Oracle):
    """Its rows are the candidates. Repeats of one complex are averaged; a row without a number fails."""

    instant = True

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self.outcomes: dict[str, Outcome] = {}

    def identity(self) -> dict[str, Any]:
        return {"kind": "table"}

    def select(
        self, sites: Sequence[str], wanted: Sequence[str], find: Callable[[Sequence[str]], Complex]
    ) -> list[Complex]:
        rows = read_outcomes(self.path, sites, wanted, others=True)
        complexes: dict[str, Complex] = {}
        repeats, strangers = defaultdict(list), []
        for row in rows:
            try:
                complex_ = find(row.names)
            except SetupError as error:
                strangers.append(f"line {row.line}: {error}")
                continue
            complexes.setdefault(complex_.key, complex_)
            repeats[complex_.key].append(row.outcome or Outcome("failed", reason="the table has no value for it"))
        if not complexes:
            raise SetupError(
                f"{self.path} has no complex of the space" + "".join(f"; {each}" for each in strangers[:1])
            )
        if strangers:
            log.warning(
                "%s: %d rows outside the space are left out, the first on %s", self.path, len(strangers), strangers[0]
            )
        self.outcomes = {key: _merged(outcomes, wanted) for key, outcomes in repeats.items()}
        self.properties = list(dict.fromkeys(name for row in rows if row.outcome for name in row.outcome.properties))
        for name in set(wanted) - set(self.properties):
            raise SetupError(f"{self.path} has no numbers for {name!r}; it has {', '.join(self.properties) or 'none'}")
        return list(complexes.values())

    def __call__(self, task: Task) -> Outcome:
        return self.outcomes.get(task.candidate.complex.key, Outcome("failed", reason="it is not in the table"))


def _merged(outcomes: Sequence[Outcome], wanted: Sequence[str]) -> Outcome:
    values = defaultdict(list)
    for outcome in outcomes:
        for name, value in outcome.properties.items():
            values[name].append(value)
    if values.keys() & set(wanted or values):
        means = {name: fmean(each) for name, each in values.items()}
        return Outcome("ok", means, core_seconds=outcomes[0].core_seconds)
    return outcomes[0] if outcomes[0].status != "ok" else Outcome("failed", reason="the table has no value for it")
