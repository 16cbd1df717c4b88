"""The report's figures, section by section."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

import pandas as pd
import plotly.graph_objects as go

from acquisition.criteria import sought
from campaign.report import atlas, trust
from campaign.report.plots import BLUE, GREY, ORANGE, PALE, Plot, bars, diagonal, dots, figure, plain, with_unit

if TYPE_CHECKING:
    from campaign.report.analysis import Analysis

Z90 = 1.645
PERCENT = {"tickformat": ".0%", "range": [0, 1.02]}


def figures(analysis: Analysis) -> list[Plot]:
    """Named so that each name can be a file's."""
    plots = [plot for part in (_progress, _trust, _why, _looked, _failed) for plot in part(analysis)]
    names = [re.sub(r"\W+", "-", each.name).strip("-") for each in plots]
    names = [f"{name}-{at}" if name in names[:at] else name for at, name in enumerate(names)]
    return [replace(plot, name=name) for plot, name in zip(plots, names, strict=True)]


def _groups(table: pd.DataFrame, *keys: str) -> Any:
    return [] if table.empty else table.groupby(["property", *keys], sort=False)


def _progress(analysis: Analysis) -> Iterator[Plot]:
    results, goals = analysis.results, analysis.objective.goals
    if not len(kept := results[results.within_limits.astype(bool) & (results.status == "ok")]):
        return
    aims, barrierless = sought(goals), analysis.status["barrierless"]
    caption = f"Barrierless complexes have no number to plot; there are {barrierless}." if barrierless else ""
    for goal in goals:
        # The best so far lies inside the windows, unless they are all that is sought.
        counted = kept[goal.name] if goal.kind == "window" else kept[goal.name].where(kept.within_windows)
        losses = goal.loss(counted)
        best = counted.where(losses == losses.cummin()).ffill()
        for x in ["evaluations", "core_hours"] if kept.core_hours.max() > 0.001 else ["evaluations"]:
            traces = [dots(kept[x], kept[goal.name], kept.complex, GREY, "result")]
            if goal in aims and goal.kind != "learn":
                line = {"shape": "hv", "color": BLUE}
                label = "best number so far" if barrierless else "best so far"
                traces.append(go.Scatter(x=[*kept[x]], y=[*best], mode="lines", line=line, name=label))
            whole = figure(traces, x.replace("_", "-"), goal.name)
            if goal.kind == "window":
                whole.add_hrect(goal.low, goal.high, fillcolor=BLUE, opacity=0.1, line_width=0)
            title = f"{goal.name} against {x.replace('_', '-')}"
            yield Plot("progress", f"progress {goal.name} {x}", title, caption, whole)
    for x, y in islice(combinations([goal.name for goal in aims], 2), 0 if analysis.objective.learn else 6):
        front = kept[kept.on_front].sort_values(x)
        traces = [
            dots(kept[x], kept[y], kept.complex, PALE, "beaten"),
            dots(front[x], front[y], front.complex, name="front"),
        ]
        caption = "No result is better than one on the front in every goal."
        if analysis.objective.window:
            caption += " Only results inside the windows count."
        yield Plot("progress", f"pareto {x} {y}", "Pareto front", caption, figure(traces, x, y))
    if analysis.objective.single and len(outlooks := analysis.store.outlooks()) > 1:
        counts, chances = zip(*outlooks, strict=True)
        whole = figure([go.Scatter(x=counts, y=chances, mode="lines+markers")], "results", "chance", yaxis=PERCENT)
        caption = "As the model saw it before each round. It errs towards going on."
        yield Plot("progress", "outlook", "Chance that anything left is better", caption, whole)


def _trust(analysis: Analysis) -> Iterator[Plot]:
    for (name,), own in _groups(analysis.cross_validation):
        points = dots(own.computed, own.predicted, own.complex, error_y=bars(Z90 * own.sd))
        whole = figure(
            [diagonal(own.computed, own.predicted), points],
            f"computed {with_unit(name)}",
            f"predicted {with_unit(name)}",
        )
        caption = (
            f"Each of {len(own)} results, predicted by a model that has not seen it ({trust.FOLDS} folds), with its "
            f"90% interval. The mean error is {own.error.mean():.2g}; always guessing the median would give "
            f"{abs(own.computed - own.computed.median()).mean():.2g}."
        )
        yield Plot("trust", f"parity {name}", f"Predicted against computed {name}", caption, whole)
    for (name,), own in _groups(analysis.coverage):
        line = go.Scatter(x=[*own.claimed], y=[*own.held], mode="lines+markers", line_color=BLUE, showlegend=False)
        whole = figure([diagonal([0, 1]), line], "interval", "results inside it", xaxis=PERCENT, yaxis=PERCENT)
        held = own.held[own.claimed == 0.9].iloc[0]
        caption = f"The 90% intervals hold {held:.0%}. Below the diagonal, the model is too sure."
        yield Plot("trust", f"coverage {name}", f"Interval coverage of {name}", caption, whole)
    for (name,), own in _groups(analysis.learning_curve):
        line = go.Scatter(x=[*own["size"]], y=[*own.mae], error_y=bars(own.se, BLUE), mode="lines+markers")
        axes: dict[str, Any] = {"xaxis": {"type": "log", "tickvals": [*own["size"]]}, "yaxis_rangemode": "tozero"}
        whole = figure([line], "results trained on", f"mean error of {with_unit(name)}", **axes)
        caption = "Tested on this campaign's results. Elsewhere in the space, errors can be larger."
        yield Plot("trust", f"learning {name}", f"Learning curve of {name}", caption, whole)


def _why(analysis: Analysis) -> Iterator[Plot]:
    for (name, group), own in _groups(analysis.ligand_effects, "set"):
        marker = {"color": [BLUE if count else "white" for count in own.results], "line": {"color": BLUE, "width": 1.5}}
        labels = [f"{count} results" for count in own.results]
        points = dots(
            own.effect, plain(own.ligand), labels, error_x=bars(Z90 * own.sd, BLUE), marker=marker | {"size": 9}
        )
        points.hovertemplate = "%{y}: %{x:.3g}, from %{text}<extra></extra>"
        whole = figure([points], f"change in {with_unit(name)}", "", _tall(own), yaxis={"type": "category", "dtick": 1})
        caption = "On one site, against the set's average, with 90% intervals. A hollow dot is in no result yet."
        yield Plot("effects", f"effects {name} {group}", f"Effect of each {group} ligand on {name}", caption, whole)
    for (name, site, other), own in _groups(analysis.interactions, "site", "other_site"):
        grid = own.pivot(index="ligand", columns="other_ligand", values="interaction")
        reach = max(abs(analysis.interactions.interaction[analysis.interactions.property == name]).max(), 1e-9)
        scale = {"colorscale": "RdBu_r", "zmin": -reach, "zmax": reach, "colorbar_thickness": 10, "zhoverformat": ".2g"}
        heat = go.Heatmap(z=grid.to_numpy().tolist(), x=plain(grid.columns), y=plain(grid.index), name="", **scale)
        axis = {"type": "category", "dtick": 1, "showgrid": False}
        whole = figure([heat], other, site, _tall(grid) + 50, xaxis=axis, yaxis=axis)
        caption = f"What a pair adds to {with_unit(name)} beyond its two effects, as the model has it."
        yield Plot("pairs", f"pairs {name} {site} {other}", f"{site} with {other}", caption, whole)
    for (name, group), own in _groups(analysis.with_and_without, "set"):
        order = plain(own[own.holds].groupby("ligand").value.median().sort_values().index)
        shape = {"points": False, "spanmode": "hard", "width": 0.9, "line_width": 1, "meanline_visible": True}
        violins = []
        for (holds, ligand), it in own.groupby(["holds", "ligand"]):  # a trace each, so that each is scaled alone
            label, side, colour = ("with", "positive", BLUE) if holds else ("without", "negative", GREY)
            look = {"name": label, "legendgroup": label, "showlegend": plain(ligand) == order[0], "line_color": colour}
            violins.append(go.Violin(x0=plain(ligand), y=[*it.value.round(5)], side=side, **look, **shape))
        whole = figure(violins, "", name, xaxis={"type": "category", "categoryarray": order, "dtick": 1})
        caption = "Computed results only, so it reflects where the search went."
        yield Plot("violins", f"violins {name} {group}", f"With and without each {group} ligand", caption, whole)
    for (name,), own in _groups(analysis.importances):
        colours = [ORANGE if each == "higher" else BLUE for each in own.goes_with]
        bar = go.Bar(x=[*own.importance], y=plain(own.feature), orientation="h", marker_color=colours)
        whole = figure(
            [bar],
            "importance",
            "",
            _tall(own),
            xaxis={"tickformat": ".0%", "nticks": 4},
            yaxis={"autorange": "reversed", "ticksuffix": " "},
        )
        caption = (
            f"By gradient boosting. More of an orange feature goes with a higher {name}, of a blue one with a lower."
        )
        yield Plot("features", f"importances {name}", f"Features that explain {name}", caption, whole)
    if {"barrier", "d_hh"} <= set(analysis.results) and len(own := analysis.results.dropna(subset=["barrier", "d_hh"])):
        whole = figure([dots(own.d_hh, own.barrier, own.complex)], "d_hh", "barrier")
        caption = "A short H-H distance marks an early transition state."
        yield Plot("features", "barrier d_hh", "Barrier against H-H distance", caption, whole)


def _looked(analysis: Analysis) -> Iterator[Plot]:
    if (places := analysis.map).empty:
        return
    seeds = places.why.map(str).str.endswith(atlas.SEED)
    rest, later = places[places.why.isna()], places[places.why.notna() & ~seeds]
    by_round = {"colorscale": "Viridis", "colorbar": {"title": "round", "thickness": 10}, "size": 9}
    traces = [dots(rest.x, rest.y, rest.complex, PALE, "not picked", hovertemplate="%{text}<extra></extra>")]
    for own, name, colour, marker in [
        (later, "later picks", [*later["round"]], by_round),
        (places[seeds], "seeds", ORANGE, {"symbol": "diamond", "size": 10}),
    ]:
        hover = {"customdata": plain(own.why), "hovertemplate": "%{text}<br>%{customdata}<extra></extra>"}
        traces += [dots(own.x, own.y, own.complex, colour, name, marker=marker, **hover)] * bool(len(own))
    whole = figure(traces, "", "", 480, xaxis_visible=False, yaxis_visible=False)
    caption = "t-SNE of the picks and a sample of the rest: neighbours are alike. Point at a pick for its reason."
    yield Plot("map", "map", "Map of the space", caption, whole)


def _failed(analysis: Analysis) -> Iterator[Plot]:
    results = analysis.results
    if "d_hh" in results and len(own := results.dropna(subset=["d_hh", "d_hh_guess"])):
        traces = [diagonal(own.d_hh, own.d_hh_guess), dots(own.d_hh, own.d_hh_guess, own.complex)]
        whole = figure(traces, "converged H-H distance (Å)", "predicted (Å)")
        yield Plot("failed", "guesses", "Where searches began and ended", "", whole)
    if len(own := results[results.gradient_calls.astype(float) > 0]):
        median = own.gradient_calls.rolling(9, min_periods=1, center=True).median()
        line = go.Scatter(x=[*own.evaluations], y=[*median], mode="lines", line_color=BLUE, name="running median")
        traces = [dots(own.evaluations, own.gradient_calls, own.complex, GREY), line]
        whole = figure(traces, "evaluations", "gradient calls", yaxis_rangemode="tozero", showlegend=True)
        yield Plot("failed", "calls", "Gradient calls for each evaluation", "", whole)


def _tall(rows: pd.DataFrame) -> int:
    return max(100 + 22 * len(rows), 190)
