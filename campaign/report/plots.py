"""What all figures share. Plotly reads tags in text, so whatever a user has named goes through `plain`."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from campaign.commands.display import unit
from oracles.errors import SetupError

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
    section: str
    name: str
    title: str
    caption: str
    figure: go.Figure


def plain(text: Any) -> Any:
    return html.escape(text, quote=False) if isinstance(text, str) else [plain(str(each)) for each in text]


def with_unit(name: str) -> str:
    return f"{name} ({unit(name)})" if unit(name) else name


def figure(traces: Iterable[Any], x: str, y: str, height: int = 340, **layout: Any) -> go.Figure:
    whole = go.Figure(list(traces), {"template": STYLE, "height": height})
    return whole.update_layout(xaxis_title=plain(with_unit(x)), yaxis_title=plain(with_unit(y)), **layout)


def dots(x: Any, y: Any, labels: Any, colour: Any = BLUE, name: str | None = None, **more: Any) -> go.Scatter:
    marker = {"color": colour, "size": 7 if len(x) < 400 else 4} | more.pop("marker", {})
    hover = "%{text}<br>%{x:.4g}, %{y:.4g}<extra></extra>"
    own = {"mode": "markers", "marker": marker, "hovertemplate": hover, "name": name, "showlegend": bool(name)}
    return go.Scatter(x=list(x), y=list(y), text=plain(labels), **own | more)


def diagonal(*columns: Any) -> go.Scatter:
    ends = [min(map(min, columns)), max(map(max, columns))]
    return go.Scatter(x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dot"}, showlegend=False)


def bars(values: Any, colour: str = PALE) -> dict[str, Any]:
    return {"array": list(values), "color": colour, "thickness": 1.2, "width": 0}


def save(figures: Mapping[str, go.Figure], folder: Path, kind: str) -> list[Path]:
    import kaleido
    from kaleido.errors import ChromeNotFoundError

    if kind not in ("svg", "png", "pdf"):
        raise SetupError(f"figures are saved as svg, png or pdf, not {kind!r}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.{kind}" for name in figures]
    orders = [
        {
            "fig": each,
            "path": path,
            "opts": {"width": 640, "height": each.layout.height, "scale": 1 + 2 * (kind == "png")},
        }
        for each, path in zip(figures.values(), paths, strict=True)
    ]
    try:
        # MathJax would be fetched from the network.
        kaleido.write_fig_from_object_sync(orders, kopts={"mathjax": False}, cancel_on_error=True)
    except ChromeNotFoundError:
        raise SetupError("saving figures needs Chrome or Chromium; install one, or run kaleido_get_chrome") from None
    return paths
