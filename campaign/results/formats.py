"""How a result is worded, alike in the terminal and on the page."""

from collections.abc import Mapping

from campaign.store.records import MIXED
from oracles.quantities import Quantity, quantity_of
from oracles.task import LOWEST

FORMATS = {"kcal/mol": ".2f", "Å": ".3f"}  # by unit; any other gets four significant digits


def unit(name: str, quantities: Mapping[str, Quantity]) -> str:
    """The unit of a property, or nothing. `quantities` are the oracle's declarations, from `Store.quantities`."""
    return quantity_of(name, quantities).unit


def formatted(name: str, value: float, quantities: Mapping[str, Quantity]) -> str:
    """A value of this property, to as many digits as suit its unit, and without the unit."""
    if abs(value) >= 1000:
        return f"{value:.7g}"
    return format(value, FORMATS.get(unit(name, quantities), ".4g"))


def remark(status: str | None, reason: str | None) -> str:
    """What must be said beside a result in a ranking."""
    if status == "ok":
        return f"in doubt: {reason}" if reason else ""
    return ": ".join(filter(None, [status, reason]))


def channel_text(channel: str) -> str:
    """What a campaign's results stand for, from `Store.channel`."""
    if channel == MIXED:
        return "mixed, so the barriers are not comparable until `campaign widen` has all channels weighed"
    return "the lowest of each complex" if channel == LOWEST else f"{channel} alone"
