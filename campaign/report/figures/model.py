"""Whether the model can be trusted."""

from collections.abc import Iterator

import pandas as pd
import plotly.graph_objects as go

from campaign.report.findings import Findings
from campaign.report.plots import BLUE, PERCENT, Z90, Plot, bars, diagonal, dots, figure, groups, with_unit
from campaign.report.trust import FOLDS


def plots(findings: Findings) -> Iterator[Plot]:
    """Parity, interval coverage and the learning curve of each property of the objective."""
    for (name,), rows in groups(findings.cross_validation):
        yield _parity(name, with_unit(name, findings.quantity(name)), rows)
    for (name,), rows in groups(findings.coverage):
        yield _coverage(name, rows)
    for (name,), rows in groups(findings.learning_curve):
        yield _learning_curve(name, with_unit(name, findings.quantity(name)), rows)


def _parity(name: str, axis: str, rows: pd.DataFrame) -> Plot:
    points = dots(rows.computed, rows.predicted, rows.complex, error_y=bars(Z90 * rows.sd))
    drawn = figure([diagonal(rows.computed, rows.predicted), points], f"computed {axis}", f"predicted {axis}")
    caption = (
        f"Each of {len(rows)} results, predicted by a model that has not seen it ({FOLDS} folds), with its "
        f"90% interval. The mean error is {rows.error.mean():.2g}; always guessing the median would give "
        f"{abs(rows.computed - rows.computed.median()).mean():.2g}."
    )
    return Plot("trust", f"parity {name}", f"Predicted against computed {name}", caption, drawn)


def _coverage(name: str, rows: pd.DataFrame) -> Plot:
    line = go.Scatter(x=list(rows.claimed), y=list(rows.held), mode="lines+markers", line_color=BLUE, showlegend=False)
    drawn = figure([diagonal([0, 1]), line], "interval", "results inside it", xaxis=PERCENT, yaxis=PERCENT)
    held = rows.held[rows.claimed == 0.9].iloc[0]
    caption = f"The 90% intervals hold {held:.0%}. Below the diagonal, the model is too sure."
    return Plot("trust", f"coverage {name}", f"Interval coverage of {name}", caption, drawn)


def _learning_curve(name: str, axis: str, rows: pd.DataFrame) -> Plot:
    sizes = list(rows["size"])
    line = go.Scatter(x=sizes, y=list(rows.mae), error_y=bars(rows.se, BLUE), mode="lines+markers")
    xaxis = {"type": "log", "tickvals": sizes}
    drawn = figure([line], "results trained on", f"mean error of {axis}", xaxis=xaxis, yaxis_rangemode="tozero")
    caption = "Tested on this campaign's results. Elsewhere in the space, errors can be larger."
    return Plot("trust", f"learning {name}", f"Learning curve of {name}", caption, drawn)
