"""Reading the ligand table."""

import math
from collections.abc import Sequence
from pathlib import Path

from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand
from oracles.tables.sheets import MISSING, Faults, read_sheet

MAX_LIGANDS = 100_000
COLUMNS = ["name", "set", "smiles"]
YES = {"yes", "y", "true", "x", "1", "1.0"}
NO = {"no", "n", "false", "0", "0.0", *MISSING}


def read_ligands(path: str | Path) -> dict[str, list[Ligand]]:
    """Each set's ligands, in the file's order."""
    sheet = read_sheet(path, COLUMNS)
    if len(sheet.lines) > MAX_LIGANDS:
        raise SetupError(f"{path} has {len(sheet.lines):,} ligands; the limit is {MAX_LIGANDS:,}")
    sets: dict[str, list[Ligand]] = {}
    named: dict[str, Ligand] = {}
    faults = Faults(str(path))
    for line, *cells, declared in zip(sheet.lines, *map(sheet.cells, [*COLUMNS, "as_written"]), strict=True):
        name, set_name, smiles = cells
        try:
            if not all(cells):
                raise SetupError(f"its {COLUMNS[cells.index('')]} is empty; fill it in")
            if declared.casefold() not in YES | NO:
                raise SetupError(f"as_written is {declared!r}; write yes, or leave it empty")
            ligand = Ligand(name, smiles, as_written=declared.casefold() in YES)
            ligand.check_meant()
            if named.setdefault(name, ligand) != ligand:
                raise SetupError(f"{name!r} is already the name of {named[name].smiles}; rename one of the two")
            sets.setdefault(set_name, []).append(ligand)
        except SetupError as error:
            faults.add(line, error)
    faults.check()
    return sets


def read_descriptors(path: str | Path, columns: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each of these columns, the number of every ligand that has one."""
    sheet = read_sheet(path, [*COLUMNS, *columns])
    faults = Faults(str(path))
    descriptors = {}
    for column in columns:
        cells = zip(sheet.cells("name"), sheet.floats(column, faults), strict=True)
        descriptors[column] = {name: value for name, value in cells if not math.isnan(value)}
    faults.check()
    return descriptors
