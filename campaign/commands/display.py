"""What the command line shows people. Their own text is never taken for markup or a formula."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from rich.table import Table
from rich.text import Text

from campaign.store.records import MIXED, Evaluation
from oracles.quantities import QUANTITIES
from oracles.tables.sheets import as_text
from oracles.task import LOWEST

SHOWN, DOUBTS_SHOWN = 15, 5


def unit(name: str) -> str:
    return QUANTITIES[name].unit if name in QUANTITIES else ""


def formatted(name: str, value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:.7g}"
    return format(value, {"kcal/mol": ".2f", "Å": ".3f"}.get(unit(name), ".4g"))


def write_csv(header: Iterable[str], rows: Iterable[Iterable[Any]], file: TextIO | None = None) -> None:
    writer = csv.writer(file or sys.stdout, lineterminator="\n")
    for row in [header], rows:
        writer.writerows(
            [as_text(cell) if isinstance(cell, str) else "" if cell != cell else cell for cell in each] for each in row
        )


def remark(status: str | None, reason: str | None) -> str:
    """What must be said beside a result in a ranking."""
    if status == "ok":
        return f"in doubt: {reason}" if reason else ""
    return ": ".join(filter(None, [status, reason]))


def channel_text(channel: str) -> str:
    """What a campaign's results stand for, from `Store.channel`."""
    if channel == MIXED:
        return "mixed, so the barriers are not comparable until `campaign widen` has all channels weighed"
    return "the lowest of each complex" if channel == LOWEST else f"{channel} alone"


def ranking_table(best: Sequence[Evaluation], names: Sequence[str]) -> Table:
    shown = best[:SHOWN]
    words = {
        "channel": [pick.channel for pick in shown],
        "picked by": [pick.method for pick in shown],
        "note": [remark(pick.status, pick.reason) for pick in shown],
    }
    words = {title: cells for title, cells in words.items() if any(cells)}
    table = Table(box=None, title=f"The best {len(shown)} of {len(best)}", title_justify="left")
    table.add_column("rank", justify="right")
    for site in best[0].ligands:
        table.add_column(Text(site), overflow="fold")
    for name in names:
        table.add_column(Text(f"{name}\n{unit(name)}" if unit(name) else name), justify="right")
    for title in words:
        table.add_column(title, overflow="fold")
    for rank, (pick, *cells) in enumerate(zip(shown, *words.values(), strict=True), 1):
        numbers = [formatted(name, pick.properties[name]) if name in pick.properties else "" for name in names]
        table.add_row(*map(Text, [str(rank), *pick.ligands.values(), *numbers, *cells]))
    return table


def status_text(status: dict[str, Any]) -> str:
    def spent(key: str, style: str) -> str:
        limit = status["budget"].get(key)
        return f"{status[key]:{style}}{f' of {limit:g}' if limit else ''} {key.replace('_', '-')}"

    counts = ", ".join(
        f"{status[key]} {key}" for key in ("ok", "barrierless", "stopped", "failed", "pending") if status[key]
    )
    lines = [
        spent("evaluations", "d") + (f" ({counts})" if counts else ""),
        f"{spent('core_hours', '.3g')}, {spent('wall_hours', '.3g')}",
    ]
    if (hours := status["core_hours_to_come"] or 0) >= 0.001:
        lines.append(f"to come: about {hours:.3g} core-hours, in {status['wall_hours_to_come']:.3g} hours")
    if status["channel"]:
        lines.append(f"channel: {channel_text(status['channel'])}")
    if status["best"]:
        lines.append(f"best: {_best_text(status['best'])}")
    if (chance := status["chance_of_better"]) is not None:
        lines.append(f"chance that anything left is better, as of the last pick: {chance:.0%}")
    for doubt in status["in_doubt"][:DOUBTS_SHOWN]:
        lines.append(f"#{doubt['pick']} {' '.join(doubt['ligands'].values())} is {remark('ok', doubt['reason'])}")
    if len(status["in_doubt"]) > DOUBTS_SHOWN:
        lines.append(f"and {len(status['in_doubt']) - DOUBTS_SHOWN} more in doubt; `campaign results` has the reasons")
    return "\n".join([*lines, *_job_lines(status["running"])])


def _best_text(best: dict[str, Any]) -> str:
    cells = dict(best)
    note = remark(cells.pop("status"), cells.pop("reason"))
    channel = cells.pop("channel") if isinstance(cells.get("channel"), str) else ""
    words = [value if isinstance(value, str) else f"{name} {value:.4g}" for name, value in cells.items()][:10]
    return " ".join(words) + (f" along {channel}" if channel else "") + (f" ({note})" if note else "")


def _job_lines(jobs: Sequence[dict[str, Any]]) -> Iterator[str]:
    for job in jobs[:SHOWN]:
        level = f", refining at {job['refining_at']}" if job["refining_at"] else ""
        calls = f", {job['gradient_calls']} gradients so far" if job["gradient_calls"] else ""
        state = "queued" if job["queued"] else "running" if job["alive"] else "ended, not yet recorded"
        yield f"#{job['pick']} {' '.join(job['ligands'].values())}{level}: {state}{calls}"
    if len(jobs) > SHOWN:
        yield f"and {len(jobs) - SHOWN} more jobs"
    for level in dict.fromkeys(job["refining_at"] for job in jobs if not job["driver_running"]):
        command = f"refine --level {level}" if level else "run"
        yield f"no driver is running: `campaign {command}` takes these jobs over"
