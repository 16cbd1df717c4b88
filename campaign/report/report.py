"""The campaign's report."""

import os
from datetime import date
from pathlib import Path
from typing import Any

import ase
from ase.data import covalent_radii
from ase.data.colors import jmol_colors

from acquisition.criteria import miss
from campaign.commands.display import channel_text, remark
from campaign.report.analysis import Analysis
from campaign.report.drawings import complex_svg
from campaign.report.figures import figures
from campaign.report.html import write_page
from campaign.report.methods import methods
from campaign.results import geometries
from campaign.results.ranking import BARRIERS
from campaign.store.records import Evaluation
from oracles.errors import SetupError
from oracles.molecules.bonding import bonded
from oracles.units import ANGSTROM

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


def write_report(analysis: Analysis, path: Path) -> Path:
    space, structures = analysis.space, list[dict[str, Any]]()

    def entry(complex_: Any, ligands: dict[str, str], found: list[ase.Atoms], **more: Any) -> dict[str, Any]:
        if not space.of_ligands and not found:
            found = [ase.Atoms(complex_.species.numbers, complex_.positions / ANGSTROM, info={"kind": "structure"})]
        views = {each.info["kind"].replace("ts", "TS"): len(structures) + at for at, each in enumerate(found)}
        structures.extend(_model(each, " ".join(ligands.values())) for each in found)
        return {"ligands": ligands, "svg": space.of_ligands and complex_svg(complex_), "views": views, **more}

    computed = [
        entry(
            analysis.surrogates.candidate_of(each).complex,
            each.ligands,
            list(geometries.found(analysis.store, [each])),
            numbers=each.properties,
            status=each.status,
            channel=each.channel,
            note=_note(analysis, each),
        )
        for each in analysis.best
    ]
    predicted = [
        entry((it := space.find([row[site] for site in space.columns])).complex, dict(it), [], numbers=row)
        for row in analysis.predicted.to_dict("records")
    ]
    channel = analysis.status["channel"]
    return write_page(
        path,
        "report.html",
        figures(analysis),
        structures,
        title=analysis.store.folder.name,
        today=date.today(),
        aim=_aim(analysis),
        channel=channel_text(channel).replace("`", "") if channel else "",
        barriers=BARRIERS,
        it=analysis,
        computed=computed,
        predicted=predicted,
        methods=methods(analysis),
    )


def _note(analysis: Analysis, pick: Evaluation) -> str:
    outside = "outside the window" if miss(analysis.objective.goals, pick.properties) else ""
    return "; ".join(filter(None, [outside, remark(pick.status, pick.reason)]))


def _aim(analysis: Analysis) -> str:
    goals = [
        f"{goal.name} from {goal.low:g} to {goal.high:g}"
        if goal.kind == "window"
        else f"{VERBS[goal.kind]} {goal.name}"
        for goal in analysis.objective.goals
    ]
    limits = [f", with {name} at least {value:g}" for name, value in analysis.objective.at_least.items()]
    limits += [f", with {name} at most {value:g}" for name, value in analysis.objective.at_most.items()]
    space = analysis.space
    among = f"{space.geometry.name} {space.metal} complexes" if space.of_ligands else "structures"
    return f"Looking for {' and '.join(goals)}{''.join(limits)}, among {analysis.strategy.pool.size:,} {among}."


def _model(atoms: ase.Atoms, label: str) -> dict[str, Any]:
    """For the 3D view."""
    top, last = atoms.info["kind"] == "ts", len(atoms) - 1
    partial = [[0, last], [0, last - 1], [last - 1, last]] * top
    return {
        "title": f"{label}: {'transition state' if top else atoms.info['kind']}",
        "positions": (atoms.positions - atoms.positions.mean(0)).round(3).tolist(),
        "symbols": atoms.get_chemical_symbols(),
        "radii": covalent_radii[atoms.numbers].tolist(),
        "colours": [f"rgb{tuple(each)}" for each in (255 * jmol_colors[atoms.numbers]).astype(int).tolist()],
        "bonds": [each for each in bonded(atoms.numbers, atoms.positions * ANGSTROM).tolist() if each not in partial],
        "partial": partial,
    }
