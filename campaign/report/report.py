"""The campaign's report."""

from datetime import date
from pathlib import Path
from typing import Any

import ase
from ase.data import covalent_radii
from ase.data.colors import jmol_colors

from campaign import geometries
from campaign.report.analysis import Analysis
from campaign.report.drawings import complex_svg
from campaign.report.figures import figures
from campaign.report.html import write_page
from campaign.report.methods import methods
from oracles.molecules.bonding import bonded
from oracles.units import ANGSTROM

VERBS = {"minimize": "the lowest", "maximize": "the highest", "learn": "a model of"}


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
            analysis.knowledge.candidate_of(each).complex,
            each.ligands,
            list(geometries.found(analysis.store, [each])),
            numbers=each.properties,
        )
        for each in analysis.best
    ]
    predicted = [
        entry((it := space.find([row[site] for site in space.columns])).complex, dict(it), [], numbers=row)
        for row in analysis.predicted.to_dict("records")
    ]
    return write_page(
        path,
        "report.html",
        figures(analysis),
        structures,
        title=analysis.store.folder.name,
        today=date.today(),
        aim=_aim(analysis),
        it=analysis,
        computed=computed,
        predicted=predicted,
        methods=methods(analysis),
    )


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
