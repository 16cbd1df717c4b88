"""The rows of the page's two shortlists, with their structural formulae and 3D structures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ase
from ase.data import covalent_radii
from ase.data.colors import jmol_colors

from acquisition.criteria import miss
from campaign.report.drawings import complex_svg
from campaign.report.findings import Findings
from campaign.results import geometries
from campaign.results.formats import remark
from campaign.store.records import Evaluation
from oracles.molecules.bonding import bonded
from oracles.molecules.complex import Complex
from oracles.molecules.molecule import Molecule
from oracles.molecules.structure import Structure
from oracles.units import ANGSTROM


@dataclass(frozen=True)
class Entry:
    """One row."""

    ligands: Mapping[str, str]
    numbers: Mapping[str, float]
    svg: str  # its structural formula; a library's structure has none
    views: Mapping[str, int]  # by a button's text, an index into `Shortlists.structures`
    barrierless: bool = False
    channel: str = ""
    note: str = ""


class Shortlists:
    """The best that are `computed` and `predicted`, and the `structures` that their 3D buttons open."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.structures: list[dict[str, object]] = []
        self.computed = [self._computed(result) for result in findings.best]
        self.predicted = [self._predicted(row) for row in findings.predicted.to_dict("records")]

    def _computed(self, result: Evaluation) -> Entry:
        findings = self._findings
        molecule = findings.strategy.index.candidate_of(result).complex
        views = self._add_views(molecule, result.ligands, list(geometries.found(findings.store, [result])))
        outside = "outside the window" if miss(findings.objective.objectives, result.properties) else ""
        return Entry(
            result.ligands,
            result.properties,
            _formula(molecule),
            views,
            barrierless=result.status == "barrierless",
            channel=result.channel,
            note="; ".join(filter(None, [outside, remark(result.status, result.reason)])),
        )

    def _predicted(self, row: Mapping[str, str | float]) -> Entry:
        space = self._findings.space
        candidate = space.find([str(row[column]) for column in space.columns])
        numbers = {name: value for name, value in row.items() if not isinstance(value, str)}
        views = self._add_views(candidate.complex, candidate, [])
        return Entry(dict(candidate), numbers, _formula(candidate.complex), views)

    def _add_views(self, molecule: Molecule, names: Mapping[str, str], found: Sequence[ase.Atoms]) -> dict[str, int]:
        """Adds the structures that its job has `found`, or else a library's own. Returns an entry's `views`."""
        if not found and isinstance(molecule, Structure):
            found = [ase.Atoms(molecule.species.numbers, molecule.positions / ANGSTROM, info={"kind": "structure"})]
        views = {}
        label = " ".join(names.values())
        for atoms in found:
            kind = atoms.info["kind"]
            if kind == "ts":
                views["TS"] = len(self.structures)
                view = _view(atoms, f"{label}: transition state", self._findings.oracle.partial_bonds(atoms))
            else:
                views[kind] = len(self.structures)
                view = _view(atoms, f"{label}: {kind}", ())
            self.structures.append(view)
        return views


def _formula(molecule: Molecule) -> str:
    return complex_svg(molecule) if isinstance(molecule, Complex) else ""


def _view(atoms: ase.Atoms, title: str, partial_bonds: Sequence[tuple[int, int]]) -> dict[str, object]:
    """What the page's script needs to draw a structure, in Å."""
    partial = [sorted(map(int, bond)) for bond in partial_bonds]
    bonds = bonded(atoms.numbers, atoms.positions * ANGSTROM).tolist()
    return {
        "title": title,
        "positions": (atoms.positions - atoms.positions.mean(0)).round(3).tolist(),
        "symbols": atoms.get_chemical_symbols(),
        "radii": covalent_radii[atoms.numbers].tolist(),
        "colours": [f"rgb{tuple(colour)}" for colour in (255 * jmol_colors[atoms.numbers]).astype(int).tolist()],
        "bonds": [bond for bond in bonds if bond not in partial],
        "partial": partial,
    }
