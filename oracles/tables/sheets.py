"""Tables as people save them: CSV with any common separator, or xlsx, with the header wherever it is."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, islice
from pathlib import Path
from urllib.request import urlopen

from bs4.dammit import UnicodeDammit

from oracles.errors import SetupError

MAX_BYTES = 200_000_000
HEADER_WITHIN = 100  # rows
FAULTS_SHOWN = 20
MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "\N{EN DASH}", "\N{EM DASH}"}
FORMULA = tuple("=+-@")

# A column is kept as blocks of joined cells, since a string for each cell takes ten times the file's size.
_CELLS_AT_ONCE = 200_000
_JOINT = "\0"
_UNCLEAR = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a decimal to some, and thousands to others
_GROUPED = re.compile(r"[+-]?\d{1,3}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+|\1\d{3})")
_LAST_MARK = re.compile(r"([.,])\d*([eE][+-]?\d+)?$")

type Rows = Iterator[tuple[int, list[str]]]  # each with its line number


def folded(name: str) -> str:
    """What is left of a header when case and spacing are ignored."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run. Reading it back takes the mark off."""
    return f"'{cell}" if cell.startswith(FORMULA) else cell


@dataclass
class Faults:
    """What is wrong with a table's rows, gathered so that all can be mended at once."""

    source: str
    first: list[tuple[int, str]] = field(default_factory=list)
    count: int = 0

    def add(self, line: int, fault: object) -> None:
        self.count += 1
        if len(self.first) < FAULTS_SHOWN:
            self.first.append((line, str(fault)))

    def check(self, advice: str = "") -> None:
        """Raises `SetupError` if there are any, with the advice at the end of its message."""
        listed = [f"line {line}: {fault}" for line, fault in sorted(self.first)]
        if self.count == 1:
            raise SetupError(". ".join(filter(None, [f"{self.source}, {listed[0]}", advice])))
        if self.count > len(listed):
            listed.append(f"and {self.count - len(listed):,} more")
        if listed:
            message = "\n  ".join([f"{self.source} has {self.count:,} faults:", *listed])
            raise SetupError(f"{message}\n{advice}".rstrip())


@dataclass(frozen=True)
class Sheet:
    """A table of text, read by columns. Names of columns match in any letter case and spacing."""

    source: str
    header: list[str]
    lines: Sequence[int]  # of each row
    blocks: list[list[str]] = field(repr=False)  # of each column
    comma_separated: bool

    def __contains__(self, name: str) -> bool:
        return folded(name) in map(folded, self.header)

    def cells(self, name: str) -> Iterator[str]:
        """A column's cells: empty ones, if there is no such column."""
        found = [index for index, title in enumerate(self.header) if title == name]
        found = found or [index for index, title in enumerate(self.header) if folded(title) == folded(name)]
        if len(found) > 1:
            raise SetupError(f"{self.source} has {len(found)} columns named {name!r}; keep one")
        if not found:
            return ("" for _ in self.lines)
        return (cell for block in self.blocks[found[0]] for cell in block.split(_JOINT))

    def text(self, name: str) -> list[str]:
        """`cells`, as a list."""
        return list(self.cells(name))

    def numbers(self, name: str) -> list[float | None]:
        """None for an empty cell."""
        faults = Faults(self.source)
        values = self.floats(name, faults)
        faults.check()
        return [None if math.isnan(value) else value for value in values]

    def floats(self, name: str, faults: Faults, words: Collection[str] = ()) -> array[float]:
        """NaN for an empty cell, for any of `words`, and for what is added to `faults`."""
        marks = self._decimal_marks(name)
        values = array("d")
        for line, cell in zip(self.lines, self.cells(name), strict=True):
            value = math.nan
            word = cell.casefold()
            if word not in MISSING and word not in words:
                try:
                    value = _number(cell, marks)
                except ValueError as error:
                    faults.add(line, f"{name} is {cell[:60]!r}, {error}")
            values.append(value)
        return values

    def _decimal_marks(self, name: str) -> set[str]:
        """Those that the column is seen to use: 1,234 could be either, but 1,23 and 0,938 and 1.234,5 tell."""
        if not any("," in cell for cell in self.cells(name)):
            return {"."}
        clear = (cell for cell in map(_plain, self.cells(name)) if not _UNCLEAR.fullmatch(cell))
        marks = {match[1] for match in map(_LAST_MARK.search, clear) if match}
        return marks or ({"."} if self.comma_separated else set())


def _plain(cell: str) -> str:
    return re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3})", "", cell).replace("\N{MINUS SIGN}", "-")


def _number(cell: str, marks: set[str]) -> float:
    if "," in marks or not cell.lstrip("-").replace(".", "", 1).isdecimal():
        cell = _plain(cell)
        if _UNCLEAR.fullmatch(cell):
            if ("." if "," in cell else ",") in marks:
                raise ValueError("which could be a decimal or thousands; write it with no separator")
        elif grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped[1], "")
        cell = cell.replace(",", ".").replace("_", "?")  # Python would read 1_0 as ten
    try:
        value = float(cell)
    except ValueError:
        raise ValueError("not a number") from None
    if math.isinf(value):
        raise ValueError("not a finite number")
    return value


def read_sheet(source: str | Path, required: Sequence[str]) -> Sheet:
    """The rows under the first row that holds all the `required` headers."""
    wanted = {folded(name) for name in required}
    nearest: set[str] = set()  # the most of them that any row holds
    try:
        for separator, rows in _readings(str(source)):
            for _, header in islice(rows, HEADER_WITHIN):
                present = wanted & set(map(folded, header))
                if present == wanted:
                    return _sheet(str(source), header, rows, separator)
                nearest = max(nearest, present, key=len)
    except (OSError, csv.Error, KeyError, SyntaxError, zipfile.BadZipFile) as error:  # bad XML is a SyntaxError
        raise SetupError(f"cannot read {source} as CSV or xlsx: {getattr(error, 'strerror', None) or error}") from None
    missing = ", ".join(name for name in required if folded(name) not in nearest)
    raise SetupError(f"{source} has no column {missing}; its header must name {', '.join(required)}")


def _sheet(source: str, header: list[str], rows: Rows, separator: str) -> Sheet:
    lines = array("q")
    blocks: list[list[str]] = [[] for _ in header]
    faults = Faults(source)
    body = _body(header, rows, faults, separator)
    for batch in batched(body, _CELLS_AT_ONCE // len(header) + 1, strict=False):
        lines.extend(line for line, _ in batch)
        for column, cells in zip(blocks, zip(*(cells for _, cells in batch), strict=True), strict=True):
            column.append(_JOINT.join(cells))
    faults.check()
    return Sheet(source, header, lines, blocks, separator == ",")


def _body(header: list[str], rows: Rows, faults: Faults, separator: str) -> Rows:
    named = max(index for index, name in enumerate(header, 1) if name)
    for line, cells in rows:
        if separator and any(cells[len(header) :]):  # in a workbook, they are notes beside the table
            faults.add(line, "more cells than the header has; quote any that hold the separator")
        cells = cells[: len(header)] + [""] * (len(header) - len(cells))
        comment = cells[0].startswith(("#", "```")) and not any(cells[1:])
        if any(cells[:named]) and cells != header and not comment:
            yield line, cells


def _readings(source: str) -> Iterator[tuple[str, Rows]]:
    """Each way to split the file into rows, with its separator."""
    if re.search(r"\.(ext)?xyz(\.\w\w\w?)?$", source, re.IGNORECASE):
        yield "", _frames(source)
        return
    with urlopen(source, timeout=60) if re.match("https?://", source) else open(source, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise SetupError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB")
    if zipfile.is_zipfile(io.BytesIO(data)):
        import openpyxl

        for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            page.reset_dimensions()  # the size that a page states may be stale
            yield "", ((line, [*map(_clean, cells)]) for line, cells in enumerate(page.values, 1))
        return
    data = (UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "").encode()
    for separator in ",;\t|":
        yield separator, _split(data, separator)


def _split(data: bytes, separator: str) -> Rows:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [*map(_clean, cells)]


def _frames(source: str) -> Rows:
    """An xyz file as a table of what its comment lines say."""
    from oracles.molecules.structure import read_structures

    frames = read_structures(source)
    line = 2  # of the first comment
    keys = dict.fromkeys(key for frame in frames for key in frame.info)
    header = [key for key in keys if key not in ("name", "charge", "multiplicity")]
    yield 0, ["name", *header]
    for frame in frames:
        yield line, [cell.replace(_JOINT, "") for cell in (frame.name, *(frame.info.get(key, "") for key in header))]
        line += len(frame.numbers) + 2


def _clean(cell: object) -> str:
    text = "" if cell is None else str(cell)
    if not text.isascii():
        text = re.sub(r"\s", " ", unicodedata.normalize("NFC", text)).strip("\ufeff\u200b ")
    text = text.replace(_JOINT, "").strip()
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA) else text
