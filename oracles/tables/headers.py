"""What the headers of a result table stand for: a property in some unit, or only a record's label."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from oracles.errors import SetupError
from oracles.quantities import Quantity
from oracles.tables.sheets import Sheet, folded
from oracles.units import ANGSTROM, KCAL, WAVENUMBER

# What `campaign results` prints beside the sites and the properties.
_RESULT_COLUMNS = (
    *("round", "status", "channel", "charge", "core_seconds", "gradient_calls", "reason"),
    *("level", "host", "versions", "guesses", "recorded", "folder"),
)
STATE_COLUMNS = ("metal", "ox", "ox_state", "oxidation", "oxidation_state", "charge", "chrg", "spin", "multiplicity")
_LABEL = re.compile(
    r"((entry|run|job|row|line|page|batch|serial|sample|compound|complex|structure|frame|experiment|table|ref|"
    r"reference|doi|cas|ccdc|seed|rank|version|year|month|day|date|timestamp|step)_?)?(id|index|idx|no|nr|num|number|#)?"
    r"|.*_(id|year|date|mean|sd|estimate)|id_.*|unnamed.*"
)

_CALORIE = 4.184  # J
_ELECTRONVOLT = 1 / 27.211386245988  # Hartree; this and the debye are CODATA 2018
_DEBYE = 1 / 2.541746473  # e bohr
# For each dimension, its units' spellings as `_spelling` leaves them, and their sizes.
_SIZES: list[dict[str, float]] = [
    {
        "hartree ha eh au": 1,
        "millihartree mhartree mha meh": 1e-3,
        "rydberg ry": 0.5,
        "kcalmol kcal": KCAL,
        "kjmol kj": KCAL / _CALORIE,
        "calmol": KCAL / 1000,
        "jmol": KCAL / _CALORIE / 1000,
        "ev": _ELECTRONVOLT,
        "mev": _ELECTRONVOLT / 1000,
        "cm1 1cm wavenumber": WAVENUMBER,
    },
    {"bohr a0 au": 1, "a ang angstrom": ANGSTROM, "pm": ANGSTROM / 100, "nm": ANGSTROM * 10},
    {"bohr3 a03 au": 1, "a3 ang3 angstrom3": ANGSTROM**3},
    {"ebohr au": 1, "d debye": _DEBYE, "ea": ANGSTROM},
    {"calmolk calkmol": 1, "jmolk jkmol": 1 / _CALORIE},
    {"e au": 1},
]
_DIMENSIONS = [{word: size for words, size in sizes.items() for word in words.split()} for sizes in _SIZES]


@dataclass(frozen=True)
class Column:
    """A column that holds a property."""

    header: str
    unit: str = ""  # as the header has it
    factor: float = 1  # to the property's own unit


def conversion(unit: str, to: str) -> float | None:
    """The factor between two units, or None if they are unknown or measure different things."""
    unit, to = _spelling(unit), _spelling(to)
    if unit == to:
        return 1
    return next((sizes[unit] / sizes[to] for sizes in _DIMENSIONS if unit in sizes and to in sizes), None)


def property_columns(
    sheet: Sheet,
    sites: Sequence[str],
    known: Sequence[str],
    units: Mapping[str, str],
    named: Sequence[str],
    quantities: Mapping[str, Quantity],
) -> tuple[dict[str, list[Column]], dict[str, list[Column]]]:
    """The columns of each `known` property, those without a unit first; and those that may hold other properties.

    `units` are those of properties that `quantities` lacks. A header that is one of `named` is that property as it
    stands, as `gap_ev` is where the user's function returns that.
    """
    units = {**units, **{name: quantity.unit for name, quantity in quantities.items()}}
    spellings = {folded(name): name for name in [*quantities, *named, *known]}
    found: dict[str, list[Column]] = {}
    unread: list[str] = []
    for header in dict.fromkeys(sheet.header):
        name = header if header in known else spellings.get(folded(header), folded(header))
        if name in known and header not in sites:
            found.setdefault(name, []).insert(0, Column(name))
        elif _is_bookkeeping(header, sites) or _LABEL.fullmatch(name.strip(".:_")):
            continue
        elif name in named or name in quantities:
            found.setdefault(name, []).insert(0, Column(header))
        elif read := _with_unit(header, [*known, *quantities], units):
            found.setdefault(read[0], []).append(read[1])
        else:
            unread.append(header)
    for name in known:
        if name not in found:
            _check_near_misses(sheet.source, name, unread, units)
        elif name not in units and len(found[name]) > 1:
            found[name] = _only_one(sheet.source, name, found[name])
    found |= {folded(header): [Column(header)] for header in unread}
    others = {name: columns for name, columns in found.items() if name not in known}
    return {name: found[name] for name in known if name in found}, others


def nearest_name(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that looks like a slip for this name."""
    letters = {re.sub(r"[\W_]", "", text.casefold()): text for text in candidates}
    close = difflib.get_close_matches(re.sub(r"[\W_]", "", name.casefold()), letters, 1, 0.82)
    return letters[close[0]] if close else None


def _is_bookkeeping(header: str, sites: Sequence[str]) -> bool:
    """Also with the number that `results` gives to a header that is taken, as in status_2."""
    taken = {folded(name) for name in [*sites, *_RESULT_COLUMNS, *STATE_COLUMNS]}
    return folded(header) in taken or re.sub(r"_[2-9]$", "", header) in [*sites, *_RESULT_COLUMNS]


def _spelling(unit: str) -> str:
    """kcal/mol, kcal mol⁻¹ and kcal_per_mole are all kcalmol; Å is a."""
    letters = re.sub(r"[^a-z0-9%μ]", "", unicodedata.normalize("NFKD", unit).casefold())
    return re.sub(r"(?<=mol)[e1]|(?<=k)1|per(?=mol)|(?<=\w{4})s$", "", letters)


def _after(name: str, header: str) -> str:
    """What follows the name in a header such as `Barrier (eV)`, `barrier / eV` or `barrier_in_eV`."""
    pattern = r"[\s_-]+".join(map(re.escape, folded(name).split("_")))
    match = re.fullmatch(rf"{pattern}(?:[\s_]in(?=[\s_]))?([\s_,/(\[].+)", header, re.IGNORECASE | re.DOTALL)
    return match[1].strip() if match else ""


def _with_unit(header: str, names: Sequence[str], units: Mapping[str, str]) -> tuple[str, Column] | None:
    for name in names:
        if not (suffix := _after(name, header)):
            continue
        bracketed = suffix.startswith(("(", "["))
        unit = suffix[1:-1] if bracketed and suffix.endswith((")", "]")) else suffix.strip("_,/ ")
        if name in units:
            if factor := conversion(unit, units[name]):
                return name, Column(header, unit, factor)
        elif bracketed or (len(unit) > 1 and any(_spelling(unit) in sizes for sizes in _DIMENSIONS)):
            return name, Column(header, unit)
    return None


def _check_near_misses(source: str, name: str, headers: Sequence[str], units: Mapping[str, str]) -> None:
    """Raises `SetupError` if a column is all but surely meant as this property, which would be lost."""
    for header in headers:
        if _after(name, header).startswith(("(", "[", "/")):
            unit = units.get(name) or "plain numbers"
            raise SetupError(
                f"{source}: the unit of the column {header!r} cannot be converted to {unit}; "
                f"give it in {unit}, under the header {name}"
            )
    stems = {re.split(r"[(\[/]", header)[0]: header for header in headers}
    if slip := nearest_name(name, stems):
        raise SetupError(f"{source} has no column {name}; did you mean {stems[slip]!r} for it? Rename that column")


def _only_one(source: str, name: str, columns: list[Column]) -> list[Column]:
    """Nothing says what unit this property is in, so its columns cannot be joined."""
    if columns[0].unit:
        headers = " and ".join(repr(column.header) for column in columns)
        raise SetupError(f"{source}: {headers} could each be {name}; keep one")
    return columns[:1]
