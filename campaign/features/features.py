"""A campaign's representations of its candidates, each built when it is first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from campaign.features.cache import Cache
from campaign.features.ligands import Representation, SiteFeatures
from campaign.features.registry import GRAPHS, STRUCTURAL, Name, build
from campaign.settings import Model
from campaign.space.pool import Pool
from campaign.space.protocol import Part
from campaign.space.space import Space
from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand
from oracles.molecules.molecule import Molecule

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

    from campaign.features.structural import Described, Description


@dataclass
class Features:
    """Turns rows, which are (candidates, sites) indices into `ligands`, into what models take.

    Attributes:
        ligands: the space's ligands or structures, then any that only old results and evidence hold.
        user_descriptors: (ligands, descriptors) from `[model] descriptors`, NaN where unknown.
        names: the representations that `vectors` gives by default.
        settings: the `[model]` section.
    """

    pool: Pool
    ligands: Sequence[Part]
    user_descriptors: NDArray
    names: Sequence[Name]
    settings: Model
    cache: Cache

    def __post_init__(self) -> None:
        self.space = self.pool.space
        self._representations: dict[str, Representation] = {}
        self._structural: dict[str, Described] = {}
        self._user_vectors: dict[tuple[Name, str], NDArray] = {}  # by the user's function and the molecule's key

    @cached_property
    def sites(self) -> SiteFeatures:
        """The tables over ligands, which only a space of ligands has."""
        if not isinstance(self.space, Space):
            raise SetupError(f"this model needs ligands, and the space holds {self.space.noun}; name [model] features")
        ligands = [part for part in self.ligands if isinstance(part, Ligand)]
        return SiteFeatures(self.space, ligands, self.user_descriptors)

    def structural(self, name: str) -> Described:
        """One of the `STRUCTURAL` representations. The first call computes it for every candidate."""
        from campaign.features.structural import MOST_STRUCTURES, Described

        if name not in self._structural:
            if self.pool.size > MOST_STRUCTURES:
                raise SetupError(f"{name} is computed for every candidate, so the limit is {MOST_STRUCTURES:,} of them")
            self._structural[name] = Described(name, self.settings.moda, self.cache, self._molecules(self.pool.rows))
        return self._structural[name]

    def described(self, name: str, rows: NDArray) -> list[Description]:
        """For each row, its vector or graph in one of the `STRUCTURAL` representations."""
        return self.structural(name)(self._molecules(rows))

    def parts(self, rows: NDArray) -> dict[str, NDArray]:
        """(rows, columns) tables under names such as "moda intra", for a model whose `names` are all in `SPLIT`."""
        parts: dict[str, NDArray] = {}
        for name in map(str, self.names):
            tables = split(np.array(self.described(name, rows)), self.structural(name).labels)
            parts |= {f"{name} {kind}": table for kind, table in tables.items()}
        return parts

    def vectors(self, rows: NDArray, names: Sequence[Name] | None = None) -> list[csr_array]:
        """A sparse (rows, features) matrix for each representation. A graph's name gives the `natural` vector."""
        from scipy.sparse import csr_array

        return [csr_array(self._vectors(name, rows), dtype=np.float64) for name in names or self.names]

    def _vectors(self, name: Name, rows: NDArray) -> NDArray | csr_array:
        if not isinstance(name, str):
            return np.array([self._user_vector(name, molecule) for molecule in self._molecules(rows)])
        if name in STRUCTURAL:
            return np.array(self.described("natural" if name in GRAPHS else name, rows))
        if name not in self._representations:
            self._representations[name] = build(name, self.sites)
        return self._representations[name](rows)

    def _user_vector(self, function: Callable[[Molecule], ArrayLike], molecule: Molecule) -> NDArray:
        key = function, molecule.key
        if key not in self._user_vectors:
            self._user_vectors[key] = np.ravel(function(molecule))
        return self._user_vectors[key]

    def _molecules(self, rows: NDArray) -> list[Molecule]:
        candidates = (self.space.candidate([self.ligands[index] for index in row]) for row in rows.tolist())
        return [candidate.complex.canonical() for candidate in candidates]


def split(table: NDArray, labels: Sequence[str]) -> dict[str, NDArray]:
    """The columns of a (structures, features) table by the first word of their labels: intra or inter."""
    kinds = np.array([label.split()[0] for label in labels])
    return {str(kind): table[:, kinds == kind] for kind in np.unique(kinds)}


def varying(matrix: csr_array | csc_array) -> NDArray:
    """The indices of the columns that are not constant."""
    return np.flatnonzero((matrix.max(0) - matrix.min(0)).toarray() > 1e-9)
