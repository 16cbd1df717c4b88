"""From stored picks to the rows of ligand indices that the models take, and back to candidates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from campaign.space.protocol import Part, SearchSpace
from campaign.store.records import Evaluation
from oracles.errors import SetupError
from oracles.task import Candidate


class LigandIndex:
    """Numbers the ligands of a campaign: first the space's, then those that only old results and evidence hold.

    `stored` gives the key (for a ligand, its canonical SMILES) of every name that results may hold, and `others` has
    the keys in the evidence. `ligands[i]` is what the index `i` in a row stands for: in a library, a structure.
    """

    def __init__(self, space: SearchSpace, stored: Mapping[str, str], others: Iterable[str] = ()) -> None:
        self._space = space
        self._key_of_name = {**stored, **{name: part.key for name, part in space.named.items()}}
        outside = {*self._key_of_name.values(), *others} - {part.key for part in space.parts}
        self.ligands: list[Part] = [*space.parts, *space.outsiders(sorted(outside))]
        self._index_of_key = {part.key: index for index, part in enumerate(self.ligands)}

    def rows_of(self, picks: Sequence[Evaluation]) -> NDArray:
        """(picks, sites) indices into `ligands`."""
        names = [name for pick in picks for name in pick.ligands.values()]
        try:
            indices = [self._index_of_key[self._key_of_name[name]] for name in names]
        except KeyError:
            missing = next(name for name in names if self._key_of_name.get(name) not in self._index_of_key)
            raise SetupError(
                f"{missing} has been picked, but is not in the space. If it is new, run this command again; "
                "if you took it out, put it back and name it in [space] exclude"
            ) from None
        return np.array(indices, int).reshape(-1, len(self._space.columns))

    def row_of_keys(self, keys: Sequence[str]) -> list[int] | None:
        """From the key on each site; None if one is unknown, as another library's structure may be."""
        if not all(key in self._index_of_key for key in keys):
            return None
        return [self._index_of_key[key] for key in keys]

    def candidate_of(self, pick: Evaluation) -> Candidate:
        """The pick as an oracle takes it, under the names that it was stored with."""
        named = zip(pick.ligands.values(), self.rows_of([pick])[0], strict=True)
        return self._space.candidate([replace(self.ligands[index], name=name) for name, index in named])
