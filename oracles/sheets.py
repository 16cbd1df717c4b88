"""Tables as people save them: CSV with any common separator, or xlsx, with the header wherever it is."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from bs4.dammit import UnicodeDammit

from oracles.errors import SetupError

MAX_BYTES = 200_000_000
HEADER_WITHIN = 100  # rows
MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "\N{EN DASH}", "\N{EM DASH}"}
FORMULA = tuple("=+-@")

Rows = list[tuple[int, list[str]]]  # each with its line number


def folded(name: str) -> str:
    """What is left of a header when case and spacing are ignored."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run. Reading it back takes the mark off."""
    return f"'{cell}" if cell.startswith(FORMULA) else cell


@dataclass(frozen=True)
class Sheet:
    source: str
    header: list[str]
    rows: Rows
    comma_separated: bool

    def __contains__(self, name: str) -> bool:
        return folded(name) in map(folded, self.header)

    def text(self, name: str) -> list[str]:
        found = [index for index, each in enumerate(self.header) if each == name]
        found = found or [index for index, each in enumerate(self.header) if folded(each) == folded(name)]
        if len(found) > 1:
            raise SetupError(f"{self.source} has {len(found)} columns named {name!r}; keep one")
        return [cells[found[0]] if found else "" for _, cells in self.rows]

    def numbers(self, name: str, words: Sequence[str] = ()) -> list[float | None]:
        """None for an empty cell and for any of `words`."""
        cells = [re.sub(r"(?<=\d)[ '](?=\d{3})", "", cell).replace("\N{MINUS SIGN}", "-") for cell in self.text(name)]
        # 1,234 could be either; 1,23 and 0,938 and 1.234,5 show what the column's decimal mark is.
        unclear = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
        last = [re.search(r"([.,])\d*([eE][+-]?\d+)?$", cell) for cell in cells if not unclear.fullmatch(cell)]
        marks = {match[1] for match in last if match}
        values: list[float | None] = []
        for (line, _), cell in zip(self.rows, cells, strict=True):
            where = f"{self.source}, line {line}: {name} is {cell!r}"
            if cell.casefold() in MISSING or cell.casefold() in words:
                values.append(None)
                continue
            if unclear.fullmatch(cell):
                other = "." if "," in cell else ","
                if other in marks or (other == "." and self.comma_separated and not marks):
                    raise SetupError(f"{where}, which could be a decimal or thousands; write it with no separator")
            elif grouped := re.fullmatch(r"[+-]?\d{1,3}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+|\1\d{3})", cell):
                cell = cell.replace(grouped[1], "")
            try:
                values.append(float(cell.replace(",", ".").replace("_", "?")))
            except ValueError:
                raise SetupError(f"{where}, not a number") from None
            if math.isinf(values[-1] or 0):
                raise SetupError(f"{where}, not a finite number")
        return values


def read_sheet(source: str | Path, required: Sequence[str]) -> Sheet:
    """The rows under the first row that holds all the `required` headers."""
    wanted, nearest = {folded(name) for name in required}, set[str]()
    for separator, rows in _readings(str(source)):
        for index, (_, header) in enumerate(rows[:HEADER_WITHIN]):
            present = wanted & set(map(folded, header))
            if present == wanted:
                return Sheet(str(source), header, _body(source, header, rows[index + 1 :]), separator == ",")
            nearest = max(nearest, present, key=len)
    missing = ", ".join(name for name in required if folded(name) not in nearest)
    raise SetupError(f"{source} has no column {missing}; its header must name {', '.join(required)}")


def _body(source: str | Path, header: list[str], rows: Rows) -> Rows:
    width, body = max(index for index, name in enumerate(header, 1) if name), []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise SetupError(
                f"{source}, line {line}: more cells than the header has; quote any that hold the separator"
            )
        cells = (cells + [""] * width)[: len(header)] + [""] * (len(header) - len(cells) - width)
        comment = cells[0].startswith("#") and not any(cells[1:])
        if any(cells[:width]) and cells != header and not comment:
            body.append((line, cells))
    return body


def _readings(source: str) -> Iterator[tuple[str, Rows]]:
    if re.search(r"\.(ext)?xyz(\.\w\w\w?)?$", source, re.IGNORECASE):
        yield "", _frames(source)
        return
    try:
        with urlopen(source, timeout=60) if re.match("https?://", source) else open(source, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise SetupError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB")
        if zipfile.is_zipfile(io.BytesIO(data)):
            import openpyxl

            for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
                yield "", [(line, [*map(_clean, cells)]) for line, cells in enumerate(page.values, 1)]
            return
        text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
            yield separator, [(reader.line_num, [*map(_clean, cells)]) for cells in reader]
    except (OSError, csv.Error, KeyError, zipfile.BadZipFile) as error:
        raise SetupError(f"cannot read {source} as CSV or xlsx: {getattr(error, 'strerror', None) or error}") from None


def _frames(source: str) -> Rows:
    """An xyz file as a table of what its comment lines say."""
    from oracles.molecules.structure import read_structures

    frames, rows, line = read_structures(source), [], 2
    keys = dict.fromkeys(key for each in frames for key in each.info)
    header = [key for key in keys if key not in ("name", "charge", "multiplicity")]
    for each in frames:
        rows.append((line, [each.name, *(each.info.get(key, "") for key in header)]))
        line += len(each.numbers) + 2
    return [(0, ["name", *header]), *rows]


def _clean(cell: object) -> str:
    text = "" if cell is None else str(cell)
    if not text.isascii():
        text = re.sub(r"\s", " ", unicodedata.normalize("NFC", text)).strip("\ufeff\u200b ")
    text = text.strip()
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA) else text
