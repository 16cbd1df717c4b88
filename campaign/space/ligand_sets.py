"""The ligands that may stand on each site."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from campaign.space.ligand_table import read_ligands
from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand
from oracles.tables.sheets import FAULTS_SHOWN

type LigandSets = Mapping[str, Sequence[Ligand] | Mapping[str, str]]


def sets_on(sites: Sequence[str], ligands: str | Path | LigandSets) -> dict[str, list[Ligand]]:
    """The checked ligands of each set that `sites` names, from a table's path or from Python, in the user's order."""
    if isinstance(ligands, str | Path):
        table = read_ligands(ligands)  # which checks them, where their lines are known
        return {site: _members(table, site, sites) for site in sites}
    sets = {site: _members(ligands, site, sites) for site in sites}
    _check_meant(ligand for members in sets.values() for ligand in members)
    return sets


def _members(sets: LigandSets, site: str, sites: Sequence[str]) -> list[Ligand]:
    """Letter case tells sets apart only where `sites` uses both."""
    members: list[Ligand] = []
    for name, ligands in sets.items():
        if name == site or (name not in sites and name.casefold() == site.casefold()):
            members += [Ligand(*item) for item in ligands.items()] if isinstance(ligands, Mapping) else ligands
    if not members:
        raise SetupError(f"sites names the set {site!r}, but no ligand is in it; the sets are {', '.join(sets)}")
    return members


def _check_meant(ligands: Iterable[Ligand]) -> None:
    faults = []
    for ligand in ligands:
        try:
            ligand.check_meant()
        except SetupError as error:
            faults.append(str(error))
    if faults:
        raise SetupError("\n".join(faults[:FAULTS_SHOWN]))
