"""Start geometries for the user's own pipeline."""

import logging
from collections.abc import Sequence
from pathlib import Path

from campaign.picking.strategy import Strategy
from campaign.results.geometries import labels
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import CalculationError
from oracles.molecules.xyz import write_atoms
from oracles.starts import oracle_for_starts

log = logging.getLogger(__name__)


def write_starts(strategy: Strategy, store: Store, picks: Sequence[Evaluation], folder: Path) -> None:
    """Writes an xyz file for each start structure of each pick. One that cannot be built is named and passed over."""
    if not picks:
        return
    candidates = [strategy.index.candidate_of(pick) for pick in picks]
    oracle = oracle_for_starts(strategy.oracle, candidates[0].complex, strategy.objective.names, store.channel())
    guesses = strategy.surrogates.guesses(oracle.hints, picks, store.everything())
    for pick, candidate, hints in zip(picks, candidates, guesses, strict=True):
        try:
            for kind, atoms in oracle.starts_of(candidate, hints).items():
                atoms.info |= labels(pick, kind)
                write_atoms(folder / f"{atoms.info['name']}.xyz", atoms)
        except CalculationError as error:
            log.warning("%s has no start geometry: %s", pick.label, error)
