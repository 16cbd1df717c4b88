"""Coordination geometries, and the rotations that permute their sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from oracles.errors import one_of
from oracles.units import Array

_TRIANGLE = [(1, 0, 0), (-1, 3**0.5, 0), (-1, -(3**0.5), 0)]
_SQUARE = [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]
_AXIS = [(0, 0, 1), (0, 0, -1)]
# The directions of each geometry's sites from the metal, of any length.
SITES: dict[str, Sequence[tuple[float, float, float]]] = {
    "linear": _AXIS,
    "square-planar": _SQUARE,
    "tetrahedral": [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)],
    "trigonal-bipyramidal": [*_TRIANGLE, *_AXIS],
    "octahedral": [*_SQUARE, *_AXIS],
}


@dataclass(frozen=True)
class Geometry:
    """One of `SITES`. Its length is its number of sites, which go round the ring first; axial ones come last."""

    name: str

    def __post_init__(self) -> None:
        one_of(SITES, self.name, "geometry")

    def __len__(self) -> int:
        return len(SITES[self.name])

    @property
    def directions(self) -> Array:
        """(sites, 3) unit vectors from the metal."""
        vectors = np.array(SITES[self.name], float)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    @cached_property
    def rotations(self) -> tuple[tuple[int, ...], ...]:
        """The site permutations that a proper rotation makes, the identity first."""
        sites = self.directions
        found = []
        for permutation in permutations(range(len(sites))):
            moved = sites[list(permutation)]
            # A flat set's mirror image is also a rotation of it, so a determinant of zero passes.
            if np.allclose(moved @ moved.T, sites @ sites.T) and np.linalg.det(moved.T @ sites) > -1e-9:
                found.append(permutation)
        return tuple(found)

    def keeping(self, chelates: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
        """The rotations that take the sites of each chelate to those of one."""
        if not chelates:
            return self.rotations
        spans = set(map(frozenset, chelates))
        return tuple(
            rotation
            for rotation in self.rotations
            if {frozenset(rotation[site] for site in span) for span in spans} == spans
        )
