"""Channels that the user names, in a table's rows or in [oracle]."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from oracles.errors import SetupError
from oracles.quantities import QUANTITIES, Quantity
from oracles.task import LOWEST, Outcome, channel_named


def turn_between(given: Sequence[str], kept: Sequence[str], rotations: Sequence[Sequence[int]]) -> Sequence[int]:
    """The first rotation that best takes one order of a complex's ligands to another.

    `kept[site]` is `given[turn[site]]`. Not all need match, as a ligand may have two names.
    """
    return max(rotations, key=lambda turn: sum(given[at] == name for at, name in zip(turn, kept, strict=True)))


def spelt_channel(text: str, sites: Sequence[str], turn: Sequence[int] | None = None) -> str:
    """One that is named by its sites is spelt in the columns' order, as they lie after the turn. Other text stays."""
    if text.strip().casefold() == LOWEST:
        return LOWEST
    by_name = {site.casefold(): at for at, site in enumerate(sites)} | {site: at for at, site in enumerate(sites)}
    words = re.split(r"[\s\-\N{EN DASH}]+", text.strip())
    named = [by_name.get(word, by_name.get(word.casefold())) for word in words]
    if None in named:
        return text.strip()
    return "-".join(site for site, at in zip(sites, turn or range(len(sites)), strict=True) if at in named)


def same_channel(text: str, names: Sequence[str]) -> str:
    """The one of these names that the text is a way of writing, or else the text."""
    try:
        return channel_named(text, names, "channel")
    except SetupError:
        return text


def lowest_of(
    channels: Mapping[str, Outcome], wanted: Sequence[str], quantities: Mapping[str, Quantity] = QUANTITIES
) -> Outcome:
    """The outcome of the channel with the lowest barrier, in doubt if another failed.

    Barriers are the `activation` properties among `quantities`. Without one, the first that is `wanted` counts.
    """
    names = [name for outcome in channels.values() for name in outcome.properties]
    barriers = [name for name, quantity in {**QUANTITIES, **quantities}.items() if quantity.activation]
    ranked_by = next((name for name in [*barriers, *wanted, *names] if name in names), "")

    def height(name: str) -> tuple[int, float]:
        outcome = channels[name]
        rank = ["barrierless", "ok", "stopped", "failed"].index(outcome.status)
        return rank, outcome.properties.get(ranked_by, math.inf)

    name = min(channels, key=height)
    lowest = channels[name]
    failed = [other for other, outcome in channels.items() if other and outcome.status == "failed"]
    reason = lowest.reason
    if failed and lowest.status == "ok" and not reason:
        reason = f"{' and '.join(failed)} failed, and may be lower"
    weighed = {other: replace(outcome, channel=other) for other, outcome in channels.items() if other}
    return replace(lowest, reason=reason, channel=name, channels=weighed)
