"""Where the search looked."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from campaign.report.atlas import SEED
from campaign.report.findings import Findings
from campaign.report.plots import ORANGE, PALE, Plot, dots, figure, plain_all

BY_ROUND = {"colorscale": "Viridis", "colorbar": {"title": "round", "thickness": 10}, "size": 9}
DIAMOND = {"symbol": "diamond", "size": 10}


def plots(findings: Findings) -> Iterator[Plot]:
    """The map, with the seeds and the later picks on it."""
    places = findings.map
    if places.empty:
        return
    is_seed = places.why.map(str).str.endswith(SEED)
    seeds = places[is_seed]
    later = places[places.why.notna() & ~is_seed]
    rest = places[places.why.isna()]
    traces = [dots(rest.x, rest.y, rest.complex, PALE, "not picked", hovertemplate="%{text}<extra></extra>")]
    if not later.empty:
        traces.append(_picks(later, "later picks", list(later["round"]), BY_ROUND))
    if not seeds.empty:
        traces.append(_picks(seeds, "seeds", ORANGE, DIAMOND))
    drawn = figure(traces, "", "", 480, xaxis_visible=False, yaxis_visible=False)
    caption = "t-SNE of the picks and a sample of the rest: neighbours are alike. Point at a pick for its reason."
    yield Plot("map", "map", "Map of the space", caption, drawn)


def _picks(places: pd.DataFrame, name: str, colour: str | Sequence[float], marker: Mapping[str, object]) -> go.Scatter:
    points = dots(places.x, places.y, places.complex, colour, name, marker)
    return points.update(customdata=plain_all(places.why), hovertemplate="%{text}<br>%{customdata}<extra></extra>")
