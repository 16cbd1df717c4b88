"""The parts of a space, numbered and looked up by name."""

import difflib
from collections.abc import Iterable
from functools import cached_property

from campaign.space.protocol import Part
from oracles.errors import SetupError

COMPARED = 2000  # names that a misspelt one is compared with; more would find more hints, but make the error slow


class Catalogue[P: Part]:
    """Equal parts count once, under the first of their names. `noun` is what errors call one."""

    def __init__(self, listed: Iterable[P], noun: str) -> None:
        self.noun = noun
        self.named: dict[str, P] = {}
        first_listed: dict[P, P] = {}
        for part in listed:
            first = first_listed.setdefault(part, part)
            if self.named.setdefault(part.name, first) != part:
                raise SetupError(f"two different {noun}s are named {part.name!r}; rename one")
        # In the order of their keys, so that no pick depends on names or on the order of the user's file.
        self.parts = sorted(first_listed, key=lambda part: part.key)
        self.index = {part: index for index, part in enumerate(self.parts)}

    def find(self, name: str) -> P:
        """The part of this name. Letter case matters only where it tells two parts apart."""
        if name in self.named:
            return self.named[name]
        alike = self._caseless.get(name.strip().casefold(), set())
        if len(alike) == 1:
            return next(iter(alike))
        close = sorted(part.name for part in alike) or difflib.get_close_matches(name, list(self.named)[:COMPARED], 3)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise SetupError(f"no {self.noun} is named {name!r}{hint}")

    @cached_property
    def _caseless(self) -> dict[str, set[P]]:
        parts: dict[str, set[P]] = {}
        for name, part in self.named.items():
            parts.setdefault(name.casefold(), set()).add(part)
        return parts
