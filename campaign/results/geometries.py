"""Structures going out: start geometries for the user's own pipeline, and those that the oracle found."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import ase

from campaign.results.tables import distinct
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import CalculationError, DamagedFileError
from oracles.molecules.xyz import read_structure, write_atoms

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy

log = logging.getLogger(__name__)

OWN_KEYS = ["name", "complex", "kind", "charge", "multiplicity", "reason"]  # that no property may overwrite


def write_starts(strategy: Strategy, store: Store, picks: Sequence[Evaluation], folder: Path) -> None:
    oracle, surrogates = strategy.oracle, strategy.surrogates
    square = surrogates.space.identity().get("geometry") == "square-planar"
    if not oracle.hints and square and "barrier" in strategy.objective.names:
        from oracles import H2Activation

        oracle = H2Activation(channel=store.channel() or None)
    for pick, guesses in zip(picks, surrogates.guesses(oracle.hints, picks, store.everything()), strict=True):
        try:
            for kind, atoms in oracle.starts_of(surrogates.candidate_of(pick), guesses).items():
                write_atoms(folder / f"{pick.id:04d}-{pick.slug}-{kind}.xyz", _labelled(atoms, pick, kind))
        except CalculationError as error:
            log.warning("%s has no start geometry: %s", pick.label, error)


def found(store: Store, picks: Sequence[Evaluation], kind: str | None = None) -> Iterator[ase.Atoms]:
    """Of the results with numbers, each structure that their jobs left. A damaged one is named and passed over."""
    for pick in picks:
        if not (pick.folder and pick.properties):
            continue
        for path in sorted((store.folder / pick.folder).glob("*.xyz")):
            if kind not in (None, path.stem):
                continue
            try:
                atoms = read_structure(path)
            except DamagedFileError as error:
                log.warning("%s; it is passed over", error)
                continue
            atoms.info |= _result_info(pick)
            yield _labelled(atoms, pick, path.stem)


def _result_info(pick: Evaluation) -> dict[str, float | str]:
    """Fit for a comment line."""
    cells: list[tuple[str, float | str]] = [("_".join(name.split()), value) for name, value in pick.properties.items()]
    if pick.channel:
        cells.append(("channel", pick.channel))
    keys = distinct([*OWN_KEYS, *(name for name, _ in cells)])[len(OWN_KEYS) :]
    info = dict(zip(keys, (value for _, value in cells), strict=True))
    if pick.reason:
        info["reason"] = " ".join(pick.reason.split())
    return info


def _labelled(atoms: ase.Atoms, pick: Evaluation, kind: str) -> ase.Atoms:
    atoms.info |= {"name": f"{pick.id:04d}-{pick.slug}-{kind}", "complex": " ".join(pick.label.split()), "kind": kind}
    return atoms
