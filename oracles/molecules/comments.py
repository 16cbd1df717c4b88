"""What the comment line of an xyz frame says, in the ways that programs and people write it."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from oracles.molecules.species import Species
from oracles.units import ANGSTROM

_KEY_AND_VALUE = re.compile(r"""(?<![\w.-])([\w.-]+)\s*=\s*(?:"((?:\\.|[^"\\])*\\?)"|'([^']*)'|(\S+))""")
_CHARGE = ["charge", "(?:total|net|mol|molecular|formal)[_-]?charge", "chrg", "chg"]
_MULTIPLICITY = ["multiplicity", "multi?p?", "spin[_-]?mult(?:iplicity)?", r"\(?2S ?\+ ?1\)?"]
_UNPAIRED = ["uhf", "(?:n_?)?unpaired(?:[ _]electrons)?", "nopen", "2S"]
_STATES = ["singlet", "doublet", "triplet", "quartet", "quintet", "sextet", "septet", "octet"]
_PAIR = r"([+-]?\d)[\s,]+([1-9])"  # Gaussian's charge and multiplicity


def comment_keys(comment: str) -> dict[str, str]:
    """Its key=value pairs, with the keys in lower case. Values stay text, where ASE would make 7 of the name 007."""
    return {
        key.lower(): re.sub(r'\\([\\"])', r"\1", "".join(value)).rstrip(",;")
        for key, *value in _KEY_AND_VALUE.findall(comment)
    }


def stated_species(comment: str, numbers: Sequence[int], charge: int | None, multiplicity: int | None) -> Species:
    """These atoms, with the charge and multiplicity that the comment gives. Raises `ValueError` where it is ambiguous.

    `charge` and `multiplicity` stand in for what it does not say. Failing those, the molecule is a neutral singlet.
    """
    comment = comment.replace("\N{MINUS SIGN}", "-").strip()
    if pair := re.fullmatch(_PAIR, comment):
        if not _fits(sum(numbers) - int(pair[1]), int(pair[2])):
            raise ValueError(f"{comment!r} cannot be its charge and multiplicity; write charge= and multiplicity=")
        return Species(numbers, int(pair[1]), int(pair[2]))
    text = _value(comment, _CHARGE, spaced=True) or _value(comment, ["q"])
    if text is not None:
        charge = _whole("charge", re.sub(r"^(\d+)([+-])$", r"\2\1", text))  # 2+ is +2
    elif charge is None:
        pairs = rf"(?!0[\s,]+1\b){_PAIR}|[+-][1-9]"
        _refuse_loose(comment, rf"{pairs}|(?:mono|di|tri)?(?:an|cat)ion(?:ic)?", "charge")
    stated = _multiplicity(comment, sum(numbers) - (charge or 0), multiplicity)
    if not stated and not multiplicity:
        _refuse_loose(comment, "|".join(_STATES[1:]), "multiplicity")
    return Species(numbers, charge or 0, stated or multiplicity or 1)


def stated_length(comment: str) -> float:
    """The coordinates' unit, in bohr."""
    unit = (_value(comment, ["units?", "length_units?"]) or "").lower()
    if unit in ("bohr", "bohrs") or re.search(r"\bin bohrs?\b|^\W*bohrs?\W*$|\(bohrs?\)", comment, re.IGNORECASE):
        return 1
    return ANGSTROM


def _value(comment: str, keys: Sequence[str], spaced: bool = False) -> str | None:
    """After the first of these keys that is there, with = or a colon. If `spaced`, also as in `charge -2`."""
    if not re.search("|".join(keys), comment, re.IGNORECASE):
        return None
    comment = re.sub(r"""=\s*("[^"\s]*\s[^"]*"|'[^'\s]*\s[^']*')""", "=?", comment)  # another key's quoted words
    signs = [r"\s*=\s*", r"""["']?\s*:\s*(?=["']?(?:[+-]?\d|[a-z]+et\b|bohr))"""]
    if spaced:
        signs.append(r"\s+(?=[+-]?\d\d?[+-]?(?:$|[\s,;|)]))")
    for sign, key in product(signs, keys):
        if match := re.search(rf"""(?<![\w.=+])(?<!\w-){key}{sign}["']?([^\s"',;|)\]}}]*)""", comment, re.IGNORECASE):
            return match[1]
    return None


def _whole(key: str, text: str, lowest: int = -99) -> int:
    if not re.fullmatch(r"[+-]?\d{1,2}(\.0*)?", text) or float(text) < lowest:
        raise ValueError(f"its {key} is {text!r}; write a whole number")
    return int(float(text))


def _fits(electrons: int, multiplicity: int | Fraction) -> bool:
    """Whether so many electrons can have this multiplicity."""
    return multiplicity >= 1 and (electrons + multiplicity) % 2 == 1


def _multiplicity(comment: str, electrons: int, given: int | None) -> int | None:
    """The one that the comment states, if any. Where that can be read in two ways, `given` may choose."""
    if (text := _value(comment, _MULTIPLICITY, spaced=True)) is not None:
        return _STATES.index(text.lower()) + 1 if text.lower() in _STATES else _whole("multiplicity", text, 1)
    if (text := _value(comment, _UNPAIRED, spaced=True)) is not None:
        return _whole("number of unpaired electrons", text, 0) + 1
    for key in ("spin", "S", "total_spin", "state", "M"):
        text = _value(comment, [key], spaced=key == "spin") or ""
        if text.lower() in _STATES:
            return _STATES.index(text.lower()) + 1
        if key == "state" or not re.fullmatch(r"\d(\.[05]?0*|/2)?", text):  # S may be an entropy, M a metal
            continue
        # `spin` is the multiplicity in OMol25, 2S in PySCF, and S to others.
        spin = Fraction(text)
        readings = {"spin": {spin, spin + 1, 2 * spin + 1}, "M": {spin}}.get(key, {2 * spin + 1})
        fitting = sorted(int(reading) for reading in readings if _fits(electrons, reading))
        if len(fitting) == 1:
            return fitting[0]
        if given in fitting:
            return given
        if fitting:
            trouble = f"could be multiplicity {' or '.join(map(str, fitting))}"
        else:
            trouble = f"does not fit its {electrons} electrons"
        raise ValueError(f"{key}={text} {trouble}; write charge= and multiplicity= on its comment line")
    return None


def _refuse_loose(comment: str, pattern: str, key: str) -> None:
    """Raises `ValueError` if words outside any key=value hint at a state that the default would contradict."""
    loose = re.sub(r"\w+:\s*\S+", " ", _KEY_AND_VALUE.sub(" ", comment))
    if hint := re.search(rf"(?<![^\s(,;])(?:{pattern})(?![^\s),;])", loose, re.IGNORECASE):
        raise ValueError(f"its comment says {hint[0]!r}, which may be about its {key}; add charge= and multiplicity=")
