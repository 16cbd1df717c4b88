"""Structures that come with their coordinates, and the xyz files that hold them."""

import hashlib
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from ase.data import atomic_numbers
from ase.io.formats import open_with_compression
from bs4.dammit import UnicodeDammit

from oracles.errors import SetupError
from oracles.molecules.species import Species
from oracles.units import ANGSTROM, Array

MAX_BYTES = 500_000_000
MAX_FRAMES, MAX_ATOMS = 200_000, 2000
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
        info = _keys(" ".join(lines[at + 1 : at + 2]))
        try:
            numbers, positions = _atoms(lines, at, info.get("properties", ""))
            spin = _whole(info, "multiplicity", multiplicity or 1, "mult", "spin_multiplicity")
            frames.append(
                (Species(numbers, _whole(info, "charge", charge or 0, "total_charge", "q"), spin), positions, info)
            )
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


def _keys(comment: str) -> dict[str, str]:
    """As text: ASE's reader would make numbers of names such as 007."""
    pairs = re.findall(r"""([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", comment[:20_000])
    return {key.lower(): "".join(value).rstrip(",;") for key, *value in pairs}


def _whole(info: Mapping[str, str], key: str, default: int, *synonyms: str) -> int:
    text = next((info[each] for each in (key, *synonyms) if each in info), str(default))
    if not re.fullmatch(r"[+-]?\d{1,2}(\.0*)?", text) or (key == "multiplicity" and float(text) < 1):
        raise ValueError(f"its {key} is {text!r}; write a whole number")
    return int(float(text))


def _atoms(lines: Sequence[str], at: int, columns: str) -> tuple[tuple[int, ...], Array]:
    if not (head := lines[at].strip()).isdecimal() or not 0 < int(head) <= MAX_ATOMS:
        raise ValueError(f"it must begin with its number of atoms, 1 to {MAX_ATOMS}, not {head[:40]!r}")
    starts, width = {"species": 0, "pos": 1}, 0
    for name, count in re.findall(r"(\w+):\w:(\d+)", columns):
        starts[name.lower()], width = width, width + int(count)
    numbers, positions = list[int](), []
    for line in range(at + 2, at + 2 + int(head)):
        cells = lines[line].replace("\N{MINUS SIGN}", "-").split() if line < len(lines) else []
        if len(cells) < 2:
            raise ValueError(f"it ends after {len(numbers)} of its {head} atoms; is the file cut short?")
        try:
            x, y, z = (float(each.replace(",", ".")) for each in cells[starts["pos"] :][:3])
            numbers.append(_ELEMENTS[cells[starts["species"]].lower()])
        except ValueError, KeyError, IndexError:
            raise ValueError(f"line {line + 1} is not an element and three coordinates: {lines[line][:60]!r}") from None
        positions.append((x, y, z))
    if not (abs(np.array(positions)) < 1e5).all() or len(set(positions)) < len(positions):
        raise ValueError("two atoms are in one place, or a coordinate is out of all range")
    return tuple(numbers), np.array(positions) * ANGSTROM
