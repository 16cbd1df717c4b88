"""What the command line shows people. Their own text is never taken for markup or a formula."""

import csv
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TextIO

from rich.table import Table
from rich.text import Text

from campaign.results.formats import channel_text, formatted, remark, unit
from campaign.results.summary import RunningJob, Status
from campaign.results.tables import Cell
from campaign.store.records import Evaluation
from oracles.quantities import Quantity
from oracles.tables.sheets import as_text

SHOWN = 15  # rows of a ranking, and running jobs
IN_DOUBT_SHOWN = 5
CELLS_SHOWN = 10  # of the best result, in a status


def write_csv(header: Iterable[str], rows: Iterable[Iterable[Cell]], file: TextIO | None = None) -> None:
    """Writes a table, by default to stdout, so that a spreadsheet runs none of its text. NaN is an empty cell."""
    writer = csv.writer(file or sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return as_text(cell)
    return "" if cell is None or math.isnan(cell) else cell


def ranking_table(ranked: Sequence[Evaluation], names: Sequence[str], quantities: Mapping[str, Quantity]) -> Table:
    """The first few results, with the properties of these names in their units."""
    shown = ranked[:SHOWN]
    notes = {
        "channel": [pick.channel for pick in shown],
        "picked by": [pick.method for pick in shown],
        "note": [remark(pick.status, pick.reason) for pick in shown],
    }
    notes = {title: cells for title, cells in notes.items() if any(cells)}
    table = Table(box=None, title=f"The best {len(shown)} of {len(ranked)}", title_justify="left")
    table.add_column("rank", justify="right")
    for column in ranked[0].ligands:
        table.add_column(Text(column), overflow="fold")
    for name in names:
        table.add_column(Text("\n".join(filter(None, [name, unit(name, quantities)]))), justify="right")
    for title in notes:
        table.add_column(title, overflow="fold")
    for index, pick in enumerate(shown):
        values = pick.properties
        numbers = [formatted(name, values[name], quantities) if name in values else "" for name in names]
        row = [str(index + 1), *pick.ligands.values(), *numbers, *(cells[index] for cells in notes.values())]
        table.add_row(*map(Text, row))
    return table


def status_text(status: Status) -> str:
    """What `campaign status` prints."""
    return "\n".join([*_spend_lines(status), *_result_lines(status), *_job_lines(status["running"])])


def _spend_lines(status: Status) -> Iterator[str]:
    def of_budget(key: str) -> str:
        return f" of {status['budget'][key]:g}" if status["budget"].get(key) else ""

    counts = ", ".join(
        f"{status[key]} {key}" for key in ("ok", "barrierless", "stopped", "failed", "pending") if status[key]
    )
    evaluations = f"{status['evaluations']}{of_budget('evaluations')} evaluations"
    yield f"{evaluations} ({counts})" if counts else evaluations
    yield (
        f"{status['core_hours']:.3g}{of_budget('core_hours')} core-hours, "
        f"{status['wall_hours']:.3g}{of_budget('wall_hours')} wall-hours"
    )
    core_hours = status["core_hours_to_come"] or 0
    if core_hours >= 0.001:
        yield f"to come: about {core_hours:.3g} core-hours, in {status['wall_hours_to_come']:.3g} hours"


def _result_lines(status: Status) -> Iterator[str]:
    if status["channel"]:
        yield f"channel: {channel_text(status['channel'])}"
    if status["best"]:
        yield f"best: {_best_text(status['best'])}"
    if status["chance_of_better"] is not None:
        yield f"chance that anything left is better, as of the last pick: {status['chance_of_better']:.0%}"
    in_doubt = status["in_doubt"]
    for result in in_doubt[:IN_DOUBT_SHOWN]:
        yield f"#{result['pick']} {' '.join(result['ligands'].values())} is {remark('ok', result['reason'])}"
    if len(in_doubt) > IN_DOUBT_SHOWN:
        yield f"and {len(in_doubt) - IN_DOUBT_SHOWN} more in doubt; `campaign results` has the reasons"


def _best_text(best: Mapping[str, Cell]) -> str:
    cells = dict(best)
    note = remark(str(cells.pop("status")), str(cells.pop("reason") or ""))
    channel = cells.pop("channel") if isinstance(cells.get("channel"), str) else ""  # a number is the user's property
    words = [value if isinstance(value, str) else f"{name} {value:.4g}" for name, value in cells.items()][:CELLS_SHOWN]
    if channel:
        words.append(f"along {channel}")
    if note:
        words.append(f"({note})")
    return " ".join(words)


def _job_lines(jobs: Sequence[RunningJob]) -> Iterator[str]:
    for job in jobs[:SHOWN]:
        refining = f", refining at {job['refining_at']}" if job["refining_at"] else ""
        calls = f", {job['gradient_calls']} gradients so far" if job["gradient_calls"] else ""
        yield f"#{job['pick']} {' '.join(job['ligands'].values())}{refining}: {_state(job)}{calls}"
    if len(jobs) > SHOWN:
        yield f"and {len(jobs) - SHOWN} more jobs"
    for level in dict.fromkeys(job["refining_at"] for job in jobs if not job["driver_running"]):
        command = f"refine --level {level}" if level else "run"
        yield f"no driver is running: `campaign {command}` takes these jobs over"


def _state(job: RunningJob) -> str:
    if job["queued"]:
        return "queued"
    return "running" if job["alive"] else "ended, not yet recorded"
