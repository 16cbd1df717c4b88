"""The page that `campaign compare` writes."""

from collections.abc import Sequence
from itertools import cycle, permutations
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from campaign import representations
from campaign.features import SPLIT
from campaign.picking.replay import Replay
from campaign.report.html import write_page
from campaign.report.plots import COLOURS, LEAST_CORE_HOURS, Plot, bars, dots, figure, plain, with_unit
from oracles.quantities import quantity_of

MOST = 1000  # results that representations are compared on; the kernel's cost grows with the cube of their number
CLUSTERS = 5
FEATURES_SHOWN = 20


def write_comparison(path: Path, replay: Replay, curves: pd.DataFrame, more: Sequence[Plot]) -> Path:
    """Draws the table of `Replay.curves`, and then `more`."""
    plots = []
    if replay.top:
        caption = f"The share found of the best {len(replay.top)}."
        for spend in ["evaluations", "core_hours"] if curves.core_hours.max() > LEAST_CORE_HOURS else ["evaluations"]:
            drawn = _curves(curves, spend, "top_found", "found").update_layout(yaxis_tickformat=".0%")
            plots.append(Plot("curves", f"top_found-{spend}", "Discovery", caption, drawn))
    drawn = _curves(curves, "evaluations", "mae", f"mean error of {_target_axis(replay)}")
    caption = "On the candidates that a replay has not picked."
    plots.append(Plot("curves", "mae-evaluations", "Learning", caption, drawn))
    quantities = replay.strategy.oracle.quantities
    return write_page(
        path, "compare.html", [*plots, *more], quantities, title=path.parent.name, known=len(replay.known)
    )


def representation_plots(replay: Replay, named: Sequence[str]) -> list[Plot]:
    """For the campaign's own representations and those named, if they are vectors of structures."""
    features, target = replay.strategy.features, replay.strategy.objective.names[0]
    results = [result for result in replay.known if target in result.properties]
    results = results[:: len(results) // MOST + 1]
    rows = replay.strategy.index.rows_of(results)
    values = [result.properties[target] for result in results]
    labels = [result.label for result in results]
    tables = {
        name: pd.DataFrame(features.described(name, rows), labels, features.structural(name).labels)
        for name in dict.fromkeys([*features.names, *named])
        if isinstance(name, str) and name in SPLIT
    }
    plots = []
    for name, table in tables.items():
        plots.append(_clusters(name, table, values, _target_axis(replay), features.settings.kernel))
        plots.append(_spread(name, table, values, target))
    for source, rebuilt in permutations(tables, 2):
        global_error, errors = representations.reconstruction_error(tables[source], tables[rebuilt])
        drawn = figure([dots(range(len(rows)), errors, labels)], "result", "error")
        caption = f"The global error is {global_error:.2g}: 0 if {source} holds all that {rebuilt} does, 1 if nothing."
        title = f"{rebuilt} rebuilt from {source}"
        plots.append(Plot("representations", f"gfre-{source}-{rebuilt}", title, caption, drawn))
    return plots


def _target_axis(replay: Replay) -> str:
    name = replay.strategy.objective.names[0]
    return with_unit(name, quantity_of(name, replay.strategy.oracle.quantities))


def _curves(curves: pd.DataFrame, x: str, y: str, y_title: str) -> go.Figure:
    """A line for each strategy, with standard errors."""
    lines = [
        go.Scatter(
            x=list(rows[x]),
            y=list(rows[y]),
            error_y=bars(rows[f"{y}_se"], colour),
            mode="lines",
            name=plain(strategy),
            line_color=colour,
        )
        for (strategy, rows), colour in zip(curves.groupby("strategy", sort=False), cycle(COLOURS), strict=False)
    ]
    return figure(lines, x.replace("_", "-"), y_title, 420, yaxis_rangemode="tozero")


def _clusters(name: str, table: pd.DataFrame, values: Sequence[float], axis: str, kernel: str) -> Plot:
    shares = representations.shares(table, values, kernel)
    colours = [COLOURS[cluster] for cluster in representations.clusters(table, CLUSTERS, shares, kernel)]
    weights = ", ".join(f"{share:.0%} {part}" for part, share in shares.items())
    drawn = figure([dots(range(len(table)), values, table.index, colours)], "result", axis)
    caption = f"On the split kernel, whose fitted weights are {weights}."
    return Plot("representations", f"clusters-{name}", f"Clusters of {name}", caption, drawn)


def _spread(name: str, table: pd.DataFrame, values: Sequence[float], target: str) -> Plot:
    spread = representations.variance_and_covariance(table, values).head(FEATURES_SHOWN)
    points = dots(spread.variance, abs(spread.covariance), spread.index)
    drawn = figure([points], "variance", f"|covariance| with {target}")
    caption = f"Its {FEATURES_SHOWN} most varying features: do they follow the target?"
    return Plot("representations", f"spread-{name}", f"What varies in {name}", caption, drawn)
