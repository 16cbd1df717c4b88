"""What informs the models without counting as results: other tables and campaigns, and the user's descriptors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from campaign.space.ligand_table import read_descriptors
from campaign.space.protocol import SearchSpace
from campaign.space.space import Space
from campaign.store.store import FILE, Store
from oracles.errors import SetupError
from oracles.tables.oracle import Table

type Evidence = list[tuple[list[str], Mapping[str, float]]]  # for each result, the key on each site, and its properties
type Descriptors = Mapping[str, Mapping[str, float]]  # by column, and then by the ligand's name


def read_evidence(path: Path, space: SearchSpace) -> Evidence:
    """A campaign's folder may have other ligands, another metal or another level; a table uses this space's names."""
    results = _of_campaign(path, space) if path.is_dir() else _of_table(path, space)
    results = [(keys, properties) for keys, properties in results if properties]
    if len(results) < 2:
        raise SetupError(f"[model] evidence: {path} has fewer than two results")
    return results


def _of_campaign(folder: Path, space: SearchSpace) -> Evidence:
    if not (folder / FILE).exists():
        raise SetupError(f"[model] evidence: {folder} has no {FILE}; name a campaign that has run, or a table")
    store = Store(folder)
    settings = store.settings()
    if settings.get("geometry") != space.identity().get("geometry") or len(settings["columns"]) != len(space.columns):
        raise SetupError(f"[model] evidence: {folder / FILE} is a campaign on another geometry")
    keys = store.ligands()
    return [([keys[name] for name in pick.ligands.values()], pick.properties) for pick in store.everything()]


def _of_table(path: Path, space: SearchSpace) -> Evidence:
    table = Table(path)
    molecules = table.select(space.columns, (), lambda names: space.find(names).complex)
    return [
        ([space.parts[index].key for index in space.row_of(molecule)], table.outcomes[molecule.key].properties)
        for molecule in molecules
    ]


def user_descriptors(space: SearchSpace, given: Sequence[str] | Descriptors, ligands: int) -> NDArray:
    """(ligands, descriptors), NaN where unknown. `given` is `[model] descriptors`: the numbers, or columns' names."""
    descriptors = given if isinstance(given, Mapping) else _from_ligand_table(space, given)
    table = np.full((ligands, len(descriptors)), np.nan)
    for position, (column, values) in enumerate(descriptors.items()):
        if not values:
            raise SetupError(f"[model] descriptors: no ligand has a number for {column!r}")
        for name, value in values.items():
            table[space.index_of(name), position] = value
    return table


def _from_ligand_table(space: SearchSpace, columns: Sequence[str]) -> Descriptors:
    if not columns:
        return {}
    if not isinstance(space, Space) or not space.table:
        raise SetupError("descriptors names columns, but there is no ligand table; give {column: {ligand: number}}")
    return {
        column: {name: value for name, value in values.items() if name in space.named}
        for column, values in read_descriptors(space.table, columns).items()
    }
