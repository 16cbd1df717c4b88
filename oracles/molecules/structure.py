"""Structures that come with their coordinates, and the xyz files that hold them."""

import hashlib
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np
from ase.data import atomic_numbers
from ase.io.formats import open_with_compression
from bs4.dammit import UnicodeDammit

from oracles.errors import SetupError
from oracles.molecules.comments import comment_keys, stated_length, stated_species
from oracles.molecules.species import Species
from oracles.units import ANGSTROM, Array

MAX_BYTES = 500_000_000
MAX_FRAMES, MAX_ATOMS = 200_000, 2000
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_ELEMENTS = {
    str(key).lower(): number for symbol, number in atomic_numbers.items() for key in (symbol, number) if number
}


@dataclass(frozen=True, eq=False)
class Structure:
    """It stands in for a complex, and for its only ligand. Equal ones have the same atoms and coordinates."""

    name: str
    species: Species
    positions: Array = field(repr=False)  # bohr
    info: Mapping[str, str] = field(default_factory=dict, repr=False)

    metal = ""

    def canonical(self) -> Structure:
        return self

    @cached_property
    def key(self) -> str:
        spin = [self.species.charge, self.species.multiplicity]
        whole = np.r_[spin, self.numbers, (self.positions.ravel() / ANGSTROM * 1e4 + 0.05).round()].astype("<i8")
        return hashlib.sha256(whole.tobytes()).hexdigest()[:20]

    @property
    def numbers(self) -> Sequence[int]:
        return self.species.numbers

    @property
    def charge(self) -> int:
        return self.species.charge

    @property
    def ligands(self) -> tuple[Structure]:
        return (self,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return self.name


def read_structures(path: str | Path, charge: int | None = None, multiplicity: int | None = None) -> list[Structure]:
    """The frames of an xyz file, plain or extended, in Å. The arguments stand in for what a frame does not say."""
    try:
        with open_with_compression(str(path), "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SetupError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > MAX_BYTES:
        raise SetupError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
    lines = re.split(r"\r\n?|\n", UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "")
    frames, at = list[tuple[Species, Array, dict[str, str]]](), 0
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        if len(frames) == MAX_FRAMES:
            raise SetupError(f"{path} is over the limit of {MAX_FRAMES:,} frames")
        comment = " ".join(lines[at + 1 : at + 2])[:20_000]
        info = comment_keys(comment)
        try:
            numbers, positions = _atoms(lines, at, info.get("properties", ""))
            species = stated_species(comment, numbers, charge, multiplicity)
            frames.append((species, positions * stated_length(comment), info))
        except ValueError as error:
            named = f" ({info['name']})" if "name" in info else ""
            raise SetupError(f"{path}, frame {len(frames) + 1}{named}, from line {at + 1}: {error}") from None
        at += len(numbers) + 2
    if not frames:
        raise SetupError(f"{path} holds no structure")
    stem = Path(path).name.split(".")[0]
    return [
        Structure(info.get("name") or (f"{stem}-{number}" if len(frames) > 1 else stem), species, positions, info)
        for number, (species, positions, info) in enumerate(frames, 1)
    ]


def _atoms(lines: Sequence[str], at: int, columns: str) -> tuple[tuple[int, ...], Array]:
    """Their atomic numbers, and their coordinates as written. `columns` is extended xyz's `Properties`."""
    if not (head := lines[at].strip()).isdecimal() or not 0 < int(head) <= MAX_ATOMS:
        raise ValueError(f"it must begin with its number of atoms, 1 to {MAX_ATOMS}, not {head[:40]!r}")
    starts, width = {"species": 0, "pos": 1}, 0
    for name, count in re.findall(r"(\w+):\w:(\d+)", columns):
        starts[name.lower()], width = width, width + int(count)
    rows = [
        line.replace("\N{MINUS SIGN}", "-").replace(",", ".").split() for line in lines[at + 2 : at + 2 + int(head)]
    ]
    if (whole := len([*takewhile(lambda cells: len(cells) > 1, rows)])) < int(head):
        raise ValueError(f"it ends after {whole} of its {head} atoms; is the file cut short?")
    if not width:
        rows = _without_labels(rows, at + 3)
    numbers, positions = list[int](), []
    for line, cells in enumerate(rows, at + 2):
        try:
            x, y, z = map(float, cells[starts["pos"] :][:3])
            numbers.append(_ELEMENTS[cells[starts["species"]].lower()])
        except ValueError, KeyError, IndexError:
            raise ValueError(f"line {line + 1} is not an element and three coordinates: {lines[line][:60]!r}") from None
        positions.append((x, y, z))
    if not (abs(np.array(positions)) < 1e5).all() or len(set(positions)) < len(positions):
        raise ValueError("two atoms are in one place, or a coordinate is out of all range")
    return tuple(numbers), np.array(positions)


def _without_labels(rows: list[list[str]], first_line: int) -> list[list[str]]:
    """Without what stands between an element and its coordinates: Gaussian's freeze flag, or GAMESS's nuclear charge.

    A fourth number may instead follow the coordinates, as a partial charge does.
    """
    if all(len(cells) < 5 for cells in rows):
        return rows
    numerals = [[*takewhile(_NUMBER.fullmatch, cells[1:])] for cells in rows]
    if len(rows) > 1 and all(cells[0] == str(at) and len(cells) > 4 for at, cells in enumerate(rows, 1)):
        raise ValueError("its atoms are numbered; take that column out, and leave an element and three coordinates")
    long = [at for at, cells in enumerate(numerals) if len(cells) == 4]
    if not long or not all(_is_label(*rows[at][:2]) for at in long):
        return rows
    flags = all(rows[at][1] in ("0", "-1") for at in long)
    in_decimals = all("." in cell for at in long for cell in numerals[at][1:])
    overlapping = len({tuple(map(float, cells[:3])) for cells in numerals}) < len(rows)
    if not (in_decimals or overlapping or (flags and len(long) < len(rows))):
        raise ValueError(
            f"line {first_line + long[0]} has four numbers, of which the first may be a freeze flag or x; "
            "leave only an element and three coordinates"
        )
    return [[cells[0], *cells[2:]] if len(numerals[at]) == 4 else cells for at, cells in enumerate(rows)]


def _is_label(element: str, cell: str) -> bool:
    return cell.lstrip("-").isdecimal() or float(cell) == _ELEMENTS.get(element.lower())
