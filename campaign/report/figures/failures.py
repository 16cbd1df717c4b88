"""How hard the oracle's searches had to work."""

from collections.abc import Iterator

import pandas as pd
import plotly.graph_objects as go

from campaign.report.findings import Findings
from campaign.report.plots import BLUE, GREY, Plot, diagonal, dots, figure, with_unit

MEDIAN_OF = 9  # evaluations; more smooth the line, and hide when it changed


def plots(findings: Findings) -> Iterator[Plot]:
    """Each of the oracle's `hints` as predicted and as converged, and the gradient calls."""
    results = findings.results
    for index, name in enumerate(findings.oracle.hints):
        if name not in findings.names:
            continue
        guessed = results.dropna(subset=[name, f"{name}_guess"])
        if guessed.empty:
            continue
        converged, predicted = guessed[name], guessed[f"{name}_guess"]
        quantity = findings.quantity(name)
        traces = [diagonal(converged, predicted), dots(converged, predicted, guessed.complex)]
        x_title = with_unit(f"converged {quantity.label or name}", quantity)
        drawn = figure(traces, x_title, with_unit("predicted", quantity))
        yield Plot("failed", f"guesses {name}" if index else "guesses", "Where searches began and ended", "", drawn)
    searched = results[results.gradient_calls.astype(float) > 0]
    if not searched.empty:
        yield _gradient_calls(searched)


def _gradient_calls(results: pd.DataFrame) -> Plot:
    median = results.gradient_calls.rolling(MEDIAN_OF, min_periods=1, center=True).median()
    traces = [
        dots(results.evaluations, results.gradient_calls, results.complex, GREY),
        go.Scatter(x=list(results.evaluations), y=list(median), mode="lines", line_color=BLUE, name="running median"),
    ]
    drawn = figure(traces, "evaluations", "gradient calls", yaxis_rangemode="tozero", showlegend=True)
    return Plot("failed", "calls", "Gradient calls for each evaluation", "", drawn)
