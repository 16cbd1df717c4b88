"""The campaign's report."""

import os
from datetime import date
from pathlib import Path

from acquisition.criteria import Criterion
from campaign.report.figures import figures
from campaign.report.findings import Findings
from campaign.report.html import write_page
from campaign.report.methods import methods
from campaign.report.shortlist import Shortlists
from campaign.results.formats import channel_text
from oracles.errors import SetupError

VERBS = {"minimize": "the lowest", "maximize": "the highest", "learn": "a model of"}


def page_path(out: Path) -> Path:
    """Where the page goes, given a file or a folder. Raises `SetupError` if it cannot, or should not, be written."""
    path = out.expanduser()
    if path.is_dir():
        path /= "report.html"
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise SetupError(f"{path} exists, and is not named like a page; give --out a name that ends in .html")
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SetupError(f"nothing can be written in {nearest}; name another place for the page with --out")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_report(findings: Findings, path: Path) -> Path:
    """Writes the page, and returns its path."""
    shortlists = Shortlists(findings)
    channel = findings.status["channel"]
    return write_page(
        path,
        "report.html",
        figures(findings),
        findings.oracle.quantities,
        shortlists.structures,
        title=findings.store.folder.name,
        today=date.today(),
        aim=_aim(findings),
        channel=channel_text(channel).replace("`", "") if channel else "",
        findings=findings,
        computed=shortlists.computed,
        predicted=shortlists.predicted,
        methods=methods(findings),
    )


def _aim(findings: Findings) -> str:
    objective = findings.objective
    clauses = [" and ".join(map(_phrase, objective.objectives))]
    clauses += [f"with {name} at least {value:g}" for name, value in objective.at_least.items()]
    clauses += [f"with {name} at most {value:g}" for name, value in objective.at_most.items()]
    return f"Looking for {', '.join(clauses)}, among {findings.strategy.pool.size:,} {findings.space.noun}."


def _phrase(criterion: Criterion) -> str:
    if criterion.kind == "window":
        return f"{criterion.name} from {criterion.low:g} to {criterion.high:g}"
    return f"{VERBS[criterion.kind]} {criterion.name}"
