"""Reading the ligand table."""

from collections.abc import Sequence
from pathlib import Path

from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand
from oracles.sheets import read_sheet

MAX_LIGANDS = 100_000


def read_ligands(path: str | Path) -> dict[str, list[Ligand]]:
    """Each set's ligands, in the file's order."""
    sheet = read_sheet(path, ["name", "set", "smiles"])
    if len(sheet.rows) > MAX_LIGANDS:
        raise SetupError(f"{path} has {len(sheet.rows):,} ligands; the limit is {MAX_LIGANDS:,}")
    sets: dict[str, list[Ligand]] = {}
    named: dict[str, Ligand] = {}
    for (line, _), *cells in zip(sheet.rows, *map(sheet.text, ["name", "set", "smiles"]), strict=True):
        name, group, smiles = cells
        try:
            if not all(cells):
                raise SetupError(f"its {['name', 'set', 'smiles'][cells.index('')]} is empty; fill it in")
            ligand = Ligand(name, smiles)
            if named.setdefault(name, ligand) != ligand:
                raise SetupError(f"{name!r} is already the name of {named[name].smiles}; rename one of the two")
        except SetupError as error:
            raise SetupError(f"{path}, line {line}: {error}") from None
        sets.setdefault(group, []).append(ligand)
    return sets


def read_descriptors(path: str | Path, columns: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each of these columns, the number of every ligand that has one."""
    sheet = read_sheet(path, ["name", "set", "smiles", *columns])
    cells = {column: zip(sheet.text("name"), sheet.numbers(column), strict=True) for column in columns}
    return {column: {name: value for name, value in each if value is not None} for column, each in cells.items()}
