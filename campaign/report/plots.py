"""What all figures share. Plotly reads tags in text, so whatever a user has named goes through `plain`."""

import html
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
from plotly.basedatatypes import BaseTraceType

from oracles.errors import SetupError
from oracles.quantities import Quantity

Z90 = 1.645  # standard deviations to either end of a central 90% interval
LEAST_CORE_HOURS = 0.001  # that get an axis of their own
CROWDED = 400  # points, from which on they are drawn smaller
PERCENT = {"tickformat": ".0%", "range": [0, 1.02]}
BLUE, ORANGE, GREY, PALE = "#1f62a8", "#c8590a", "#7a828c", "#cfd4da"
COLOURS = [BLUE, GREY, ORANGE, "#1b8a6b", "#9a4fb5", "#b8950b", "#c2334d", "#2aa3c7"]
AXIS = {
    "gridcolor": "#eceef1",
    "linecolor": PALE,
    "zerolinecolor": PALE,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
}
STYLE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, Helvetica, Arial, sans-serif", "size": 13, "color": "#22272e"},
        "margin": {"l": 10, "r": 10, "t": 26, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
        "xaxis": AXIS,
        "yaxis": AXIS,
        "colorway": COLOURS,
        "hovermode": "closest",
    }
)


@dataclass(frozen=True)
class Plot:
    """A figure, and where and how the page shows it."""

    section: str
    name: str
    title: str
    caption: str
    figure: go.Figure


def plain(text: str) -> str:
    """The user's text, in which Plotly will find no tags."""
    return html.escape(text, quote=False)


def plain_all(labels: Iterable[object]) -> list[str]:
    """Each as `plain` text."""
    return [plain(str(label)) for label in labels]


def with_unit(title: str, quantity: Quantity) -> str:
    """An axis's or a column's title, such as `gap (eV)`."""
    return f"{title} ({quantity.unit})" if quantity.unit else title


def groups(table: pd.DataFrame, *columns: str) -> list[tuple[tuple[str, ...], pd.DataFrame]]:
    """The rows of each property and each value of these columns. An empty table has no columns to group by."""
    return [] if table.empty else list(table.groupby(["property", *columns], sort=False))


def figure(
    traces: Iterable[BaseTraceType], x_title: str, y_title: str, height: int = 340, **layout: object
) -> go.Figure:
    """In the report's style, `height` pixels high. `layout` takes Plotly's keys."""
    drawn = go.Figure(list(traces), {"template": STYLE, "height": height})
    return drawn.update_layout(xaxis_title=plain(x_title), yaxis_title=plain(y_title), **layout)


def dots(
    x: Collection[float],
    y: Iterable[float | str],
    labels: Iterable[object],
    colour: str | Sequence[str | float] = BLUE,
    name: str | None = None,
    marker: Mapping[str, object] = {},
    **trace: object,
) -> go.Scatter:
    """Points that show their `labels` under the pointer. With a `name`, they are in the legend.

    `marker` and `trace` take Plotly's keys.
    """
    defaults = {
        "mode": "markers",
        "marker": {"color": colour, "size": 7 if len(x) < CROWDED else 4, **marker},
        "hovertemplate": "%{text}<br>%{x:.4g}, %{y:.4g}<extra></extra>",
        "name": name,
        "showlegend": bool(name),
    }
    return go.Scatter(x=list(x), y=list(y), text=plain_all(labels), **(defaults | trace))


def diagonal(*columns: Collection[float]) -> go.Scatter:
    """The line y = x, over the range of these values."""
    ends = [min(map(min, columns)), max(map(max, columns))]
    return go.Scatter(x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dot"}, showlegend=False)


def bars(half_lengths: Iterable[float], colour: str = PALE) -> dict[str, object]:
    """Error bars, for a trace's `error_x` or `error_y`."""
    return {"array": list(half_lengths), "color": colour, "thickness": 1.2, "width": 0}


def save(figures: Mapping[str, go.Figure], folder: Path, kind: str) -> list[Path]:
    """Writes a file for each, under its name, through Chrome. Returns their paths."""
    import kaleido
    from kaleido.errors import ChromeNotFoundError

    if kind not in ("svg", "png", "pdf"):
        raise SetupError(f"figures are saved as svg, png or pdf, not {kind!r}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.{kind}" for name in figures]
    scale = 3 if kind == "png" else 1  # enough pixels to print
    exports = [
        {"fig": drawn, "path": path, "opts": {"width": 640, "height": drawn.layout.height, "scale": scale}}
        for drawn, path in zip(figures.values(), paths, strict=True)
    ]
    try:
        # MathJax would be fetched from the network.
        kaleido.write_fig_from_object_sync(exports, kopts={"mathjax": False}, cancel_on_error=True)
    except ChromeNotFoundError:
        raise SetupError("saving figures needs Chrome or Chromium; install one, or run kaleido_get_chrome") from None
    return paths
