"""What explains the results: ligands, their pairs, features and other properties."""

from collections.abc import Iterator

import pandas as pd
import plotly.graph_objects as go

from campaign.report.findings import Findings
from campaign.report.plots import BLUE, GREY, ORANGE, Z90, Plot, bars, dots, figure, groups, plain, plain_all, with_unit


def plots(findings: Findings) -> Iterator[Plot]:
    """For each property of the objective; and each property against the one that it declares as `plot_against`."""
    axes = {name: with_unit(name, findings.quantity(name)) for name in findings.names}
    for (name, set_name), rows in groups(findings.ligand_effects, "set"):
        yield _effects(name, axes[name], set_name, rows)
    interactions = findings.interactions
    for (name, site, other_site), rows in groups(interactions, "site", "other_site"):
        largest = interactions.interaction[interactions.property == name].abs().max()
        yield _pairs(name, axes[name], site, other_site, rows, largest)
    for (name, set_name), rows in groups(findings.with_and_without, "set"):
        yield _violins(name, axes[name], set_name, rows)
    for (name,), rows in groups(findings.importances):
        yield _importances(name, rows)
    for name in findings.names:
        yield from _against_another(findings, name)


def _effects(name: str, axis: str, set_name: str, rows: pd.DataFrame) -> Plot:
    fills = [BLUE if count else "white" for count in rows.results]
    marker = {"color": fills, "line": {"color": BLUE, "width": 1.5}, "size": 9}
    labels = [f"{count} results" for count in rows.results]
    points = dots(rows.effect, plain_all(rows.ligand), labels, marker=marker, error_x=bars(Z90 * rows.sd, BLUE))
    points.hovertemplate = "%{y}: %{x:.3g}, from %{text}<extra></extra>"
    drawn = figure([points], f"change in {axis}", "", _height(rows), yaxis={"type": "category", "dtick": 1})
    caption = "On one site, against the set's average, with 90% intervals. A hollow dot is in no result yet."
    return Plot("effects", f"effects {name} {set_name}", f"Effect of each {set_name} ligand on {name}", caption, drawn)


def _pairs(name: str, axis: str, site: str, other_site: str, rows: pd.DataFrame, largest: float) -> Plot:
    """All of a property's heat maps share one colour scale, which ends at its `largest` interaction."""
    grid = rows.pivot(index="ligand", columns="other_ligand", values="interaction")
    end = max(largest, 1e-9)
    heat_map = go.Heatmap(
        z=grid.to_numpy().tolist(),
        x=plain_all(grid.columns),
        y=plain_all(grid.index),
        name="",
        colorscale="RdBu_r",
        zmin=-end,
        zmax=end,
        colorbar_thickness=10,
        zhoverformat=".2g",
    )
    ligands = {"type": "category", "dtick": 1, "showgrid": False}
    drawn = figure([heat_map], other_site, site, _height(grid) + 50, xaxis=ligands, yaxis=ligands)
    caption = f"What a pair adds to {axis} beyond its two effects, as the model has it."
    return Plot("pairs", f"pairs {name} {site} {other_site}", f"{site} with {other_site}", caption, drawn)


def _violins(name: str, axis: str, set_name: str, rows: pd.DataFrame) -> Plot:
    order = plain_all(rows[rows.holds].groupby("ligand").value.median().sort_values().index)
    violins = []
    for (holds, ligand), half in rows.groupby(["holds", "ligand"]):  # a trace each, so that each is scaled alone
        label = "with" if holds else "without"
        violin = go.Violin(
            x0=plain(ligand),
            y=list(half.value.round(5)),
            side="positive" if holds else "negative",
            line_color=BLUE if holds else GREY,
            name=label,
            legendgroup=label,
            showlegend=plain(ligand) == order[0],
            points=False,
            spanmode="hard",
            width=0.9,
            line_width=1,
            meanline_visible=True,
        )
        violins.append(violin)
    drawn = figure(violins, "", axis, xaxis={"type": "category", "categoryarray": order, "dtick": 1})
    caption = "Computed results only, so it reflects where the search went."
    return Plot("violins", f"violins {name} {set_name}", f"With and without each {set_name} ligand", caption, drawn)


def _importances(name: str, rows: pd.DataFrame) -> Plot:
    colours = [ORANGE if direction == "higher" else BLUE for direction in rows.goes_with]
    drawn = figure(
        [go.Bar(x=list(rows.importance), y=plain_all(rows.feature), orientation="h", marker_color=colours)],
        "importance",
        "",
        _height(rows),
        xaxis={"tickformat": ".0%", "nticks": 4},
        yaxis={"autorange": "reversed", "ticksuffix": " "},
    )
    caption = f"By gradient boosting. More of an orange feature goes with a higher {name}, of a blue one with a lower."
    return Plot("features", f"importances {name}", f"Features that explain {name}", caption, drawn)


def _against_another(findings: Findings, name: str) -> Iterator[Plot]:
    quantity = findings.quantity(name)
    other_name = quantity.plot_against
    if other_name not in findings.names:
        return
    results = findings.results.dropna(subset=[name, other_name])
    if results.empty:
        return
    other = findings.quantity(other_name)
    points = dots(results[other_name], results[name], results.complex)
    drawn = figure([points], with_unit(other_name, other), with_unit(name, quantity))
    title = f"{quantity.label or name} against {other.label or other_name}"
    yield Plot("features", f"{name} {other_name}", title, other.meaning, drawn)


def _height(rows: pd.DataFrame) -> int:
    """In pixels, of a figure with a line for each row."""
    return max(100 + 22 * len(rows), 190)
