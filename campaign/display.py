"""What the command line shows people. Their own text is never taken for markup or a formula."""

import csv
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from rich.table import Table
from rich.text import Text

from campaign.store.records import Evaluation
from oracles.sheets import as_text

UNITS = {"barrier": "kcal/mol", "free_barrier": "kcal/mol", "reaction_energy": "kcal/mol", "d_hh": "Å"}
UNITS["coupling"] = "cm⁻¹"
SHOWN = 15


def formatted(name: str, value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:.7g}"
    return format(value, {"kcal/mol": ".2f", "Å": ".3f"}.get(UNITS.get(name, ""), ".4g"))


def write_csv(header: Iterable[str], rows: Iterable[Iterable[Any]], file: TextIO | None = None) -> None:
    writer = csv.writer(file or sys.stdout, lineterminator="\n")
    for row in [header], rows:
        writer.writerows(
            [as_text(cell) if isinstance(cell, str) else "" if cell != cell else cell for cell in each] for each in row
        )


def ranking_table(best: Sequence[Evaluation], names: Sequence[str]) -> Table:
    table = Table(box=None, title=f"The best {min(len(best), SHOWN)} of {len(best)}", title_justify="left")
    table.add_column("rank", justify="right")
    for site in best[0].ligands:
        table.add_column(Text(site), overflow="fold")
    for name in names:
        table.add_column(Text(f"{name}\n{UNITS[name]}" if name in UNITS else name), justify="right")
    table.add_column("picked by")
    for rank, each in enumerate(best[:SHOWN], 1):
        values = [each.properties.get(name) for name in names]
        numbers = ["" if value is None else formatted(name, value) for name, value in zip(names, values, strict=True)]
        table.add_row(*map(Text, [str(rank), *each.ligands.values(), *numbers, each.method]))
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
    if best := status["best"]:
        cells = (value if isinstance(value, str) else f"{key} {value:.4g}" for key, value in list(best.items())[:10])
        lines.append(f"best: {' '.join(cells)}")
    if (chance := status["chance_of_better"]) is not None:
        lines.append(f"chance that anything left is better, as of the last pick: {chance:.0%}")
    for job in status["running"][:SHOWN]:
        calls = f", {job['gradient_calls']} gradients so far" if job["gradient_calls"] else ""
        state = "queued" if job["queued"] else "running" if job["alive"] else "ended, not yet recorded"
        lines.append(f"#{job['pick']} {' '.join(job['ligands'].values())}: {state}{calls}")
    if len(status["running"]) > SHOWN:
        lines.append(f"and {len(status['running']) - SHOWN} more jobs")
    if status["running"] and not status["driver_running"]:
        lines.append("no driver is running: `campaign run` takes these jobs over")
    return "\n".join(lines)
