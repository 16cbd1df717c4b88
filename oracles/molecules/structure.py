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
MAX_COMMENT = 20_000  # characters of a comment line that are read
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_ELEMENTS = {
    str(key).lower(): number for symbol, number in atomic_numbers.items() for key in (symbol, number) if number
}


@dataclass(frozen=True, eq=False)
class Structure:
    """A molecule that is given atom by atom. Equal ones have the same atoms, charge, spin and coordinates."""

    name: str
    species: Species
    positions: Array = field(repr=False)  # (atoms, 3) in bohr
    info: Mapping[str, str] = field(default_factory=dict, repr=False)  # the keys of its comment line

    def canonical(self) -> Structure:
        """Itself: unlike a complex, it can be written in only one way."""
        return self

    @cached_property
    def key(self) -> str:
        """A hash of its charge, multiplicity, elements and coordinates to 1e-4 Å. Databases store it."""
        # The offset keeps a coordinate that ends in 5 from rounding either way, by the noise of changing units.
        coordinates = (self.positions.ravel() / ANGSTROM * 1e4 + 0.05).round()
        whole = np.r_[self.species.charge, self.species.multiplicity, self.numbers, coordinates].astype("<i8")
        return hashlib.sha256(whole.tobytes()).hexdigest()[:20]

    @property
    def numbers(self) -> Sequence[int]:
        """The atomic number of each atom."""
        return self.species.numbers

    @property
    def charge(self) -> int:
        """The total, in elementary charges."""
        return self.species.charge

    @property
    def names(self) -> tuple[str]:
        """What a candidate's columns hold."""
        return (self.name,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return self.name


def read_structures(path: str | Path, charge: int | None = None, multiplicity: int | None = None) -> list[Structure]:
    """The frames of an xyz file, plain or extended, whose coordinates are in Å unless a frame says bohr.

    `charge` and `multiplicity` stand in for what a frame does not say. A frame without a `name` is named after the
    file. Raises `SetupError`, with the frame and line, for whatever cannot be read in just one way.
    """
    lines = _lines(path)
    frames: list[tuple[Species, Array, dict[str, str]]] = []
    start = 0
    while start < len(lines):
        if not lines[start].strip():
            start += 1
            continue
        if len(frames) == MAX_FRAMES:
            raise SetupError(f"{path} is over the limit of {MAX_FRAMES:,} frames")
        comment = " ".join(lines[start + 1 : start + 2])[:MAX_COMMENT]
        info = comment_keys(comment)
        try:
            numbers, positions = _atoms(lines, start, info.get("properties", ""))
            species = stated_species(comment, numbers, charge, multiplicity)
            frames.append((species, positions * stated_length(comment), info))
        except ValueError as error:
            named = f" ({info['name']})" if "name" in info else ""
            raise SetupError(f"{path}, frame {len(frames) + 1}{named}, from line {start + 1}: {error}") from None
        start += len(numbers) + 2
    if not frames:
        raise SetupError(f"{path} holds no structure")
    stem = Path(path).name.split(".")[0]
    return [
        Structure(info.get("name") or (f"{stem}-{number}" if len(frames) > 1 else stem), species, positions, info)
        for number, (species, positions, info) in enumerate(frames, 1)
    ]


def _lines(path: str | Path) -> list[str]:
    try:
        with open_with_compression(str(path), "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SetupError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > MAX_BYTES:
        raise SetupError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
    return re.split(r"\r\n?|\n", UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "")


def _atoms(lines: Sequence[str], start: int, columns: str) -> tuple[tuple[int, ...], Array]:
    """The atomic numbers and the coordinates, as written, of the frame that begins at the line `start`.

    `columns` is extended xyz's `Properties`, or empty.
    """
    head = lines[start].strip()
    if not head.isdecimal() or not 0 < int(head) <= MAX_ATOMS:
        raise ValueError(f"it must begin with its number of atoms, 1 to {MAX_ATOMS}, not {head[:40]!r}")
    column_of = {"species": 0, "pos": 1}
    width = 0
    for name, count in re.findall(r"(\w+):\w:(\d+)", columns):
        column_of[name.lower()] = width
        width += int(count)
    rows = [
        line.replace("\N{MINUS SIGN}", "-").replace(",", ".").split()
        for line in lines[start + 2 : start + 2 + int(head)]
    ]
    whole = len(list(takewhile(lambda cells: len(cells) > 1, rows)))
    if whole < int(head):
        raise ValueError(f"it ends after {whole} of its {head} atoms; is the file cut short?")
    if not width:
        rows = _without_labels(rows, start + 3)
    numbers = []
    positions = []
    for line, cells in enumerate(rows, start + 2):
        try:
            x, y, z = map(float, cells[column_of["pos"] :][:3])
            numbers.append(_ELEMENTS[cells[column_of["species"]].lower()])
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
    if len(rows) > 1 and all(cells[0] == str(row) and len(cells) > 4 for row, cells in enumerate(rows, 1)):
        raise ValueError("its atoms are numbered; take that column out, and leave an element and three coordinates")
    with_four = [row for row, cells in enumerate(numerals) if len(cells) == 4]
    if not with_four or not all(_is_label(*rows[row][:2]) for row in with_four):
        return rows
    flags = all(rows[row][1] in ("0", "-1") for row in with_four)
    in_decimals = all("." in cell for row in with_four for cell in numerals[row][1:])
    overlapping = len({tuple(map(float, cells[:3])) for cells in numerals}) < len(rows)
    if not (in_decimals or overlapping or (flags and len(with_four) < len(rows))):
        raise ValueError(
            f"line {first_line + with_four[0]} has four numbers, of which the first may be a freeze flag or x; "
            "leave only an element and three coordinates"
        )
    return [[cells[0], *cells[2:]] if len(numerals[row]) == 4 else cells for row, cells in enumerate(rows)]


def _is_label(element: str, cell: str) -> bool:
    """Whether a cell could be a freeze flag, or this element's nuclear charge."""
    return cell.lstrip("-").isdecimal() or float(cell) == _ELEMENTS.get(element.lower())
