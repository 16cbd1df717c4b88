"""The candidates that the user has ruled out."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from campaign.space.protocol import SearchSpace
from oracles.errors import SetupError

type Exclude = Sequence[Sequence[str] | str]


class Exclusions:
    """Each entry names a part for every column, for one candidate, or fewer, for all candidates that have them all."""

    def __init__(self, entries: Exclude, space: SearchSpace) -> None:
        self._space = space
        self._rows: list[list[int]] = []
        self._combinations: list[Counter[int]] = []
        for entry in entries:
            names = [entry] if isinstance(entry, str) else list(entry)
            try:
                self._add(names)
            except SetupError as error:
                raise SetupError(f"exclude {names}: {error}") from None

    def admits(self, rows: NDArray) -> NDArray:
        """Whether each of the (candidates, columns) rows is left in."""
        admitted = np.ones(len(rows), bool)
        if self._rows:
            admitted &= ~np.isin(self._space.codes(rows), self._space.codes(np.array(self._rows)))
        for combination in self._combinations:
            admitted &= np.any([(rows == part).sum(1) < count for part, count in combination.items()], 0)
        return admitted

    def _add(self, names: Sequence[str]) -> None:
        space = self._space
        if 0 < len(names) < len(space.columns):
            self._combinations.append(Counter(space.index_of(name) for name in names))
        else:
            self._rows.append(space.row_of(space.find(names).complex))
