"""A space of given structures."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from campaign.space.catalogue import Catalogue
from campaign.space.exclusions import Exclude, Exclusions
from campaign.space.protocol import Part, Permutation, SearchSpace
from oracles.errors import SetupError
from oracles.molecules.molecule import Molecule
from oracles.molecules.structure import Structure, read_structures
from oracles.task import Candidate


class Library(SearchSpace):
    """The frames of an xyz file, or a list of `Structure`s. It has one column, `name`.

    `multiplicity` stands in where a frame states none, and `exclude` names structures to leave out.
    The methods are those of `SearchSpace`.
    """

    columns: tuple[str, ...] = ("name",)
    rotations: Sequence[Permutation] = ((0,),)
    symmetries: Sequence[Permutation] = ((0,),)
    noun: str = "structures"

    def __init__(
        self, structures: str | Path | Sequence[Structure], multiplicity: int | None = None, exclude: Exclude = ()
    ) -> None:
        source = ""
        if isinstance(structures, str | Path):
            source = f"{structures}: "
            structures = read_structures(structures, None, multiplicity)
        self.exclude = exclude
        try:
            self._catalogue = Catalogue(structures, "structure")
            self._exclusions = Exclusions(exclude, self)
        except SetupError as error:
            raise SetupError(f"{source}{error}") from None
        positions = {structure: position for position, structure in enumerate(dict.fromkeys(structures))}
        self._position_in_file = np.array([positions[structure] for structure in self.parts])

    @property
    def parts(self) -> list[Structure]:
        return self._catalogue.parts

    @property
    def named(self) -> dict[str, Structure]:
        return self._catalogue.named

    @property
    def arrangements(self) -> int:
        return len(self.parts)

    @cached_property
    def rows(self) -> NDArray:
        return self.distinct(np.arange(len(self.parts), dtype=np.int32)[:, None])

    @property
    def size(self) -> int:
        return len(self.rows)

    def __len__(self) -> int:
        return self.size

    def describe(self, size: int) -> str:
        return f"{size:,} structures"

    def default_features(self, suggested: Sequence[str]) -> Sequence[str]:
        return suggested

    def identity(self) -> dict[str, Any]:
        return {"sites": self.columns}

    def filters(self) -> dict[str, Any]:
        return {"charges": None, "exclude": self.exclude}

    def part(self, name: str) -> Structure:
        return self._catalogue.find(name)

    def index_of(self, name: str) -> int:
        return self._catalogue.index[self.part(name)]

    def outsiders(self, keys: Sequence[str]) -> list[Structure]:
        """None, since a key does not hold the coordinates."""
        return []

    def find(self, names: Sequence[str]) -> Candidate:
        if len(names) != 1:
            raise SetupError(f"give the name of one structure, not {len(names)} names")
        return self.candidate([self.part(names[0])])

    def candidate(self, parts: Sequence[Part]) -> Candidate:
        return Candidate(self.columns, cast("Structure", parts[0]))

    def at(self, row: Sequence[int]) -> Candidate:
        return self.candidate([self.parts[row[0]]])

    def row_of(self, molecule: Molecule) -> list[int]:
        return [self._catalogue.index[cast("Structure", molecule)]]

    def codes(self, rows: NDArray) -> NDArray:
        return rows[:, 0].astype(np.uint64)

    def allows(self, rows: NDArray) -> NDArray:
        return (rows[:, 0] < len(self.parts)) & self._exclusions.admits(rows)

    def distinct(self, rows: NDArray) -> NDArray:
        return np.unique(rows[self._exclusions.admits(rows), 0])[:, None]

    def sample(self, count: int, random: np.random.Generator) -> NDArray:
        return random.permutation(self.rows)[:count]

    def neighbours(self, row: NDArray) -> NDArray:
        """All, since one change leads from any structure to any other."""
        return self.rows

    def turned(self, rows: NDArray) -> NDArray:
        return rows

    def in_listed_order(self, rows: NDArray) -> NDArray:
        return rows[np.argsort(self._position_in_file[rows[:, 0]], kind="stable")]

    def charges_of(self, rows: NDArray) -> NDArray:
        return np.array([structure.charge for structure in self.parts])[rows[:, 0]]

    def spin_classes(self, rows: NDArray) -> NDArray:
        electrons = np.array([sum(structure.numbers) - structure.charge for structure in self.parts])
        multiplicities = np.array([structure.species.multiplicity for structure in self.parts])
        return (electrons + multiplicities)[rows[:, 0]] % 2
