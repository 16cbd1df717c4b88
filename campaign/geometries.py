"""Structures going out: start geometries for the user's own pipeline, and those that the oracle found."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import ase.io

from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import CalculationError
from oracles.molecules.xyz import read_structure

if TYPE_CHECKING:
    from campaign.picking.strategy import Strategy

log = logging.getLogger(__name__)


def write_starts(strategy: Strategy, store: Store, picks: Sequence[Evaluation], folder: Path) -> None:
    oracle, knowledge = strategy.oracle, strategy.knowledge
    square = knowledge.space.identity().get("geometry") == "square-planar"
    if not oracle.hints and square and "barrier" in strategy.objective.names:
        from oracles import H2Activation

        oracle = H2Activation()
    for pick, guesses in zip(picks, knowledge.guesses(oracle.hints, picks, store.everything()), strict=True):
        try:
            for kind, atoms in oracle.starts(knowledge.candidate_of(pick).complex, guesses).items():
                ase.io.write(folder / f"{pick.id:04d}-{pick.slug}-{kind}.xyz", _labelled(atoms, pick, kind))
        except CalculationError as error:
            log.warning("%s has no start geometry: %s", pick.label, error)


def found(store: Store, picks: Sequence[Evaluation], kind: str | None = None) -> Iterator[ase.Atoms]:
    """Of the results with numbers, each structure that their jobs left."""
    for pick in picks:
        for path in sorted((store.folder / pick.folder).glob("*.xyz")) if pick.folder and pick.properties else []:
            if kind in (None, path.stem):
                atoms = _labelled(read_structure(path), pick, path.stem)
                atoms.info |= {"_".join(name.split()): value for name, value in pick.properties.items()}
                yield atoms


def _labelled(atoms: ase.Atoms, pick: Evaluation, kind: str) -> ase.Atoms:
    atoms.info |= {"name": f"{pick.id:04d}-{pick.slug}-{kind}", "complex": " ".join(pick.label.split()), "kind": kind}
    return atoms
