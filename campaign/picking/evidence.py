"""What informs the models without counting as results: other tables and campaigns, and the user's descriptors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from campaign.space.ligand_table import read_descriptors
from campaign.space.space import Space
from campaign.store.store import FILE, Store
from oracles.errors import SetupError
from oracles.tables.oracle import Table

Evidence = list[tuple[list[str], Mapping[str, float]]]  # the SMILES on each site, and the properties


def read_evidence(path: Path, space: Space) -> Evidence:
    """A campaign's folder may have other ligands, another metal or another level; a table uses this space's names."""
    found: Evidence
    if path.is_dir():
        if not (path / FILE).exists():
            raise SetupError(f"[model] evidence: {path} has no {FILE}; name a campaign that has run, or a table")
        store = Store(path)
        settings, smiles = store.settings(), store.ligands()
        if (settings.get("geometry"), len(settings["columns"])) != (space.identity().get("geometry"), len(space.sites)):
            raise SetupError(f"[model] evidence: {path / FILE} is a campaign on another geometry")
        found = [([smiles[name] for name in each.ligands.values()], each.properties) for each in store.everything()]
    else:
        table = Table(path)
        complexes = table.select(space.columns, (), lambda names: space.find(names).complex)
        found = [([it.key for it in each.ligands], table.outcomes[each.key].properties) for each in complexes]
    if sum(bool(properties) for _, properties in found) < 2:
        raise SetupError(f"[model] evidence: {path} has fewer than two results")
    return [each for each in found if each[1]]


def own_descriptors(space: Space, given: Sequence[str] | Mapping[str, Mapping[str, float]], ligands: int) -> NDArray:
    """(ligands, descriptors), NaN where unknown."""
    if given and not isinstance(given, Mapping):
        if not space.table:
            raise SetupError("descriptors names columns, but there is no ligand table; give {column: {ligand: number}}")
        every = read_descriptors(space.table, given).items()
        given = {column: {name: own[name] for name in own.keys() & space.named} for column, own in every}
    table, index = np.full((ligands, len(given)), np.nan), {each: at for at, each in enumerate(space.ligands)}
    for at, (column, values) in enumerate(given.items() if isinstance(given, Mapping) else ()):
        if not values:
            raise SetupError(f"[model] descriptors: no ligand has a number for {column!r}")
        for name, value in values.items():
            table[index[space.ligand(name)], at] = value
    return table
