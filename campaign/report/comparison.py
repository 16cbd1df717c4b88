"""The page that `campaign compare` writes."""

from collections.abc import Sequence
from itertools import cycle, permutations
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from campaign import representations
from campaign.features import SPLIT
from campaign.report.html import write_page
from campaign.report.plots import COLOURS, Plot, bars, dots, figure, plain, with_unit

if TYPE_CHECKING:
    from campaign.commands.compare import Replay

MOST = 1000  # results that representations are compared on


def representation_plots(replay: Replay, named: Sequence[str]) -> list[Plot]:
    """For the campaign's own representations and those named, if they are vectors of structures."""
    surrogates, target = replay.own.surrogates, replay.own.objective.names[0]
    names = [each for each in dict.fromkeys([*surrogates.features.names, *named]) if each in SPLIT]
    known = [each for each in replay.known if target in each.properties]
    known = known[:: len(known) // MOST + 1]
    rows, values, labels = (
        surrogates.rows_of(known),
        [it.properties[target] for it in known],
        [it.label for it in known],
    )
    tables = {
        name: pd.DataFrame(
            surrogates.features.described(name, rows), labels, surrogates.features.structural(name).labels
        )
        for name in names
    }
    plots = []

    def add(name: str, title: str, caption: str, whole: go.Figure) -> None:
        plots.append(Plot("representations", name, title, caption, whole))

    for name, table in tables.items():
        shares = representations.shares(table, values, surrogates.settings.kernel)
        colours = [COLOURS[at] for at in representations.clusters(table, 5, shares, surrogates.settings.kernel)]
        weights = ", ".join(f"{share:.0%} {part}" for part, share in shares.items())
        caption = f"On the split kernel, whose fitted weights are {weights}."
        add(
            f"clusters-{name}",
            f"Clusters of {name}",
            caption,
            figure([dots(range(len(rows)), values, labels, colours)], "result", target),
        )
        spread = representations.variance_and_covariance(table, values).head(20)
        whole = figure(
            [dots(spread.variance, abs(spread.covariance), spread.index)], "variance", f"|covariance| with {target}"
        )
        add(
            f"spread-{name}",
            f"What varies in {name}",
            "Its twenty most varying features: do they follow the target?",
            whole,
        )
    for source, aim in permutations(tables, 2):
        whole_error, each = representations.reconstruction_error(tables[source], tables[aim])
        caption = f"The global error is {whole_error:.2g}: 0 if {source} holds all that {aim} does, 1 if nothing."
        add(
            f"gfre-{source}-{aim}",
            f"{aim} rebuilt from {source}",
            caption,
            figure([dots(range(len(rows)), each, labels)], "result", "error"),
        )
    return plots


def write_comparison(path: Path, replay: Replay, curves: pd.DataFrame, more: list[Plot]) -> Path:
    def plot(x: str, y: str, title: str, caption: str, axis: str, **layout: str) -> Plot:
        lines = [
            go.Scatter(
                x=[*own[x]], y=[*own[y]], error_y=bars(own[f"{y}_se"], colour), name=plain(name), line_color=colour
            )
            for (name, own), colour in zip(curves.groupby("strategy", sort=False), cycle(COLOURS), strict=False)
        ]
        whole = figure(lines, x.replace("_", "-"), axis, 420, yaxis_rangemode="tozero", **layout)
        return Plot("curves", f"{y}-{x}", title, caption, whole.update_traces(mode="lines"))

    name, plots = replay.own.objective.names[0], []
    for x in ["evaluations", *["core_hours"] * bool(curves.core_hours.max() > 0.001)] if replay.top else []:
        caption = f"The share found of the best {len(replay.top)}."
        plots.append(plot(x, "top_found", "Discovery", caption, "found", yaxis_tickformat=".0%"))
    caption = "On the candidates that a replay has not picked."
    plots.append(plot("evaluations", "mae", "Learning", caption, f"mean error of {with_unit(name)}"))
    return write_page(path, "compare.html", plots + more, title=path.parent.name, known=len(replay.known))
