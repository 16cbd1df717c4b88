"""What the rest of a campaign may ask of any space."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oracles.molecules.ligand import Ligand
from oracles.molecules.molecule import Molecule
from oracles.molecules.structure import Structure
from oracles.task import Candidate

# Arrangements. Listing a space lets every candidate be scored, but costs memory; a larger one is sampled and searched.
LISTED = 200_000

type Part = Ligand | Structure  # what a name in one of a space's columns stands for
type Permutation = tuple[int, ...]  # of the columns: the one that comes to stand first, second and so on


class SearchSpace(Protocol):
    """A set of candidates, each of which is one part for each column.

    The user and the store name a candidate by its parts' names. Models and pickers handle many at once as `rows`,
    an integer array of shape (candidates, columns) that indexes `parts`. Several rows may be one candidate, as when a
    rotation maps one complex onto another.
    """

    @property
    def columns(self) -> tuple[str, ...]:
        """The headings that name a candidate in every table."""

    @property
    def parts(self) -> Sequence[Part]:
        """What rows index, in an order that depends neither on names nor on the order of the user's file."""

    @property
    def named(self) -> Mapping[str, Part]:
        """The part that each name stands for. Two names may stand for one."""

    @property
    def rotations(self) -> Sequence[Permutation]:
        """The reorderings of the columns that leave a candidate the same, the identity included."""

    @property
    def symmetries(self) -> Sequence[Permutation]:
        """Those of the `rotations` that exchange only columns with the same choice of parts."""

    @property
    def arrangements(self) -> int:
        """The number of ways to fill the columns: a bound on `size` that is always quick to compute."""

    @property
    def size(self) -> int:
        """The number of candidates."""

    @property
    def rows(self) -> NDArray:
        """Every candidate once, in the order of their codes. Raises `SetupError` if they are too many to list."""

    @property
    def noun(self) -> str:
        """What the candidates are, in the plural, such as "square-planar Ir complexes"."""

    def describe(self, size: int) -> str:
        """So many of its candidates, in words for a methods paragraph, such as "250 structures"."""

    def default_features(self, suggested: Sequence[str]) -> Sequence[str]:
        """The representations to model it with, given those that the oracle suggests for whole structures.

        None means that the model works on the parts, site by site.
        """

    def identity(self) -> dict[str, Any]:
        """What must stay the same for results to belong in one campaign."""

    def filters(self) -> dict[str, Any]:
        """The settings that narrow it, which may change while a campaign runs."""

    def part(self, name: str) -> Part:
        """The part of this name, in any letter case. Raises `SetupError`, with the nearest names, if there is none."""

    def index_of(self, name: str) -> int:
        """Where that part is among `parts`."""

    def outsiders(self, keys: Sequence[str]) -> Sequence[Part]:
        """Parts that it lacks but old results hold, as far as they can be rebuilt from their stored keys."""

    def find(self, names: Sequence[str]) -> Candidate:
        """The candidate with a name for each column, even if it is excluded. Raises `SetupError` if there is none."""

    def candidate(self, parts: Sequence[Part]) -> Candidate:
        """The candidate of these parts, one for each column, as they stand and unchecked."""

    def at(self, row: Sequence[int]) -> Candidate:
        """The candidate of one row, `turned`."""

    def row_of(self, molecule: Molecule) -> list[int]:
        """The row of one of its candidates' molecules."""

    def codes(self, rows: NDArray) -> NDArray:
        """An unsigned integer for each row, equal for rows that are one candidate."""

    def allows(self, rows: NDArray) -> NDArray:
        """Whether each row is a candidate. Indices past `parts` stand for withdrawn parts."""

    def distinct(self, rows: NDArray) -> NDArray:
        """The rows that the filters admit, each candidate once, in the order of their codes."""

    def sample(self, count: int, random: np.random.Generator) -> NDArray:
        """The rows of up to `count` different candidates, drawn at random."""

    def neighbours(self, row: NDArray) -> NDArray:
        """The rows of the candidates that are one change away from this one, for a local search."""

    def turned(self, rows: NDArray) -> NDArray:
        """Each row in the rotation in which it is shown to the user."""

    def in_listed_order(self, rows: NDArray) -> NDArray:
        """The rows, sorted as the user listed their parts."""

    def charges_of(self, rows: NDArray) -> NDArray:
        """The total charge of each row's molecule."""

    def spin_classes(self, rows: NDArray) -> NDArray:
        """An integer for each row. Rows that share one agree in whether their multiplicity fits their electrons."""
