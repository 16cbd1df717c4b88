"""How the results have improved as the budget was spent."""

from collections.abc import Iterator
from itertools import combinations, islice

import pandas as pd
import plotly.graph_objects as go

from acquisition.criteria import Criterion, sought
from campaign.report.findings import Findings
from campaign.report.plots import BLUE, GREY, LEAST_CORE_HOURS, PALE, PERCENT, Plot, dots, figure, with_unit

MOST_FRONTS = 6  # all the pairs of four objectives


def plots(findings: Findings) -> Iterator[Plot]:
    """Each objective against the spend, the Pareto fronts, and the chance of a better result."""
    results, objective = findings.results, findings.objective
    feasible = results[results.within_constraints.astype(bool) & (results.status == "ok")]
    if feasible.empty:
        return
    spends = ["evaluations", "core_hours"] if feasible.core_hours.max() > LEAST_CORE_HOURS else ["evaluations"]
    for criterion in objective.objectives:
        for spend in spends:
            yield _against_spend(findings, feasible, criterion, spend)
    if not objective.learn:
        names = [criterion.name for criterion in sought(objective.objectives)]
        for x, y in islice(combinations(names, 2), MOST_FRONTS):
            yield _pareto_front(findings, feasible, x, y)
    outlooks = findings.store.outlooks()
    if objective.single and len(outlooks) > 1:
        counts, chances = zip(*outlooks, strict=True)
        drawn = figure([go.Scatter(x=counts, y=chances, mode="lines+markers")], "results", "chance", yaxis=PERCENT)
        caption = "As the model saw it before each round. It errs towards going on."
        yield Plot("progress", "outlook", "Chance that anything left is better", caption, drawn)


def _against_spend(findings: Findings, results: pd.DataFrame, criterion: Criterion, spend: str) -> Plot:
    name, barrierless = criterion.name, findings.status["barrierless"]
    traces = [dots(results[spend], results[name], results.complex, GREY, "result")]
    if criterion in sought(findings.objective.objectives) and criterion.kind != "learn":
        # The best so far lies inside the windows, unless they are all that is sought.
        counted = results[name] if criterion.kind == "window" else results[name].where(results.within_windows)
        losses = criterion.loss(counted)
        best = counted.where(losses == losses.cummin()).ffill()
        label = "best number so far" if barrierless else "best so far"
        line = {"shape": "hv", "color": BLUE}
        traces.append(go.Scatter(x=list(results[spend]), y=list(best), mode="lines", line=line, name=label))
    spend_title = spend.replace("_", "-")
    drawn = figure(traces, spend_title, with_unit(name, findings.quantity(name)))
    if criterion.kind == "window":
        drawn.add_hrect(criterion.low, criterion.high, fillcolor=BLUE, opacity=0.1, line_width=0)
    caption = f"Barrierless complexes have no number to plot; there are {barrierless}." if barrierless else ""
    return Plot("progress", f"progress {name} {spend}", f"{name} against {spend_title}", caption, drawn)


def _pareto_front(findings: Findings, results: pd.DataFrame, x: str, y: str) -> Plot:
    front = results[results.on_front].sort_values(x)
    traces = [
        dots(results[x], results[y], results.complex, PALE, "dominated"),
        dots(front[x], front[y], front.complex, name="front"),
    ]
    caption = "No result is better than one on the front in every objective."
    if findings.objective.window:
        caption += " Only results inside the windows count."
    drawn = figure(traces, with_unit(x, findings.quantity(x)), with_unit(y, findings.quantity(y)))
    return Plot("progress", f"pareto {x} {y}", "Pareto front", caption, drawn)
