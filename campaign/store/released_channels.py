"""Which channel each barrier in a database of format 1 or 2 belongs to. Only the migration to format 3 needs it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from oracles.errors import DamagedFileError
from oracles.molecules.ligand import Ligand
from oracles.molecules.xyz import read_structure
from oracles.reactions.h2_activation.channels import AXES, channel_names
from oracles.reactions.h2_activation.structures import StoredTs


def channel_used(ligands: str, key: str, smiles: Mapping[str, str], folder: Path | None) -> str:
    """That of the pick's stored TS or, without one, that which those releases chose. Empty if neither tells.

    `ligands` and `key` are the pick's columns of those names, and `smiles` has the SMILES of each ligand's name.
    """
    named = json.loads(ligands)
    on_sites = [smiles[name] for name in named.values()]
    try:
        bent = _bent_pair(folder / "ts.xyz", key.split()) if folder else _favoured_pair(on_sites)
    except DamagedFileError:
        bent = _favoured_pair(on_sites)
    for name, axis in zip(channel_names(list(named)), AXES, strict=True):
        if sorted(on_sites[site] for site in axis) == sorted(bent):
            return name
    return ""


def _bent_pair(path: Path, on_sites: Sequence[str]) -> list[str]:
    """The trans ligands that H2 lies along."""
    return [on_sites[site] for site in StoredTs(read_structure(path)).bent]


def _favoured_pair(on_sites: Sequence[str]) -> list[str]:
    """The trans pair with the anions and end-on acceptors. In a tie both were computed, so there is none."""
    ligands = [Ligand(smiles, smiles) for smiles in on_sites]
    scores = [(ligand.charge < 0) + 1.5 * ligand.binds_end_on for ligand in ligands]
    pairs = {tuple(sorted(on_sites[site] for site in axis)): sum(scores[site] for site in axis) for axis in AXES}
    highest = [pair for pair, score in pairs.items() if score == max(pairs.values())]
    return list(highest[0]) if len(highest) == 1 else []
