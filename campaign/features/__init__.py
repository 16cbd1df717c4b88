"""What models and samplers know of a complex before anything is computed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from campaign.features.cache import Cache
from campaign.features.ligands import SiteFeatures
from campaign.settings import Model
from campaign.space.pool import Pool
from campaign.space.space import Space
from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from campaign.features.structural import Described

# Rows of ligand indices to a (complexes, features) matrix, dense or sparse. Turning a complex must not change it.
type Representation = Callable[[NDArray], Any]

type Name = Any  # of a representation, or the user's own function from a complex to a vector

# Each is a function of the `Features` and of a depth, whose default stands beside it.
REPRESENTATIONS: dict[str, tuple[str, int | None]] = {
    "fa": ("autocorrelations:full", 3),
    "ma": ("autocorrelations:metal_centred", 3),
    "md": ("autocorrelations:deltametric", 3),
    "mad": ("autocorrelations:mixed", 3),
    "morgan": ("fingerprints:morgan", 3),
    "rdkit": ("fingerprints:paths", 5),
    "maccs": ("fingerprints:maccs", None),
    "one-hot": ("pooled:one_hot", None),
    "interpretable": ("pooled:interpretable", None),
    "descriptors": ("pooled:descriptors", None),
    "random-descriptors": ("pooled:random_descriptors", None),
    "regression": ("pooled:descriptors", None),  # the sampler keeps those that follow the results
}
SPLIT = {"moda", "bob", "soap", "soap-rematch"}  # into parts within and between molecules
GRAPHS = {"u-natqg", "d-natqg", "baseline"}
STRUCTURAL = SPLIT | GRAPHS | {"natural"}
REPRESENTATIONS |= dict.fromkeys(sorted(STRUCTURAL), ("structural", None))
DEEPEST = {"morgan": 10, "rdkit": 10}  # paths multiply with their length; the others stop at 99


def parse(name: str) -> tuple[str, int | None]:
    """Where a representation such as `fa5` is, and its depth."""
    match = re.fullmatch(r"([a-z-]+?)-?(\d*)", name)
    if not match or match[1] not in REPRESENTATIONS or (match[2] and REPRESENTATIONS[match[1]][1] is None):
        raise SetupError(f"the features {name!r} are unknown; choose from {', '.join(REPRESENTATIONS)}")
    home, depth = REPRESENTATIONS[match[1]]
    if match[2] and not 0 < (depth := int(match[2])) <= DEEPEST.get(match[1], 99):
        raise SetupError(f"the depth of {name!r} must be from 1 to {DEEPEST.get(match[1], 99)}")
    return home, depth


def check(names: Sequence[Name], space: Space) -> None:
    for name in (each for each in names if isinstance(each, str)):
        parse(name)
        if name not in STRUCTURAL and not space.of_ligands:
            raise SetupError(
                f"the features {name!r} need ligands; for structures choose from {', '.join(sorted(STRUCTURAL))}"
            )


def split(table: NDArray, labels: Sequence[str]) -> dict[str, NDArray]:
    """Columns by the first word of their labels: intra or inter."""
    kinds = np.array([each.split()[0] for each in labels])
    return {str(kind): table[:, kinds == kind] for kind in np.unique(kinds)}


def varying(matrix: Any) -> NDArray:
    """The columns of a sparse matrix that are not constant."""
    return np.flatnonzero((matrix.max(0) - matrix.min(0)).toarray() > 1e-9)


@dataclass
class Features:
    pool: Pool
    ligands: Sequence[Ligand]  # what rows index: the space's, then any that only old results hold
    own: NDArray  # (ligands, descriptors) of the user's, NaN where unknown
    names: Sequence[Name]  # the representations that `vectors` gives by default
    settings: Model
    cache: Cache

    def __post_init__(self) -> None:
        self.space = self.pool.space
        self._built: dict[Name, Any] = {}

    @cached_property
    def sites(self) -> SiteFeatures:
        return SiteFeatures(self.ligands, self.space.sites, self.space.members, self.space.symmetries, self.own)

    def structural(self, name: str) -> Described:
        from campaign.features.structural import MOST_STRUCTURES, Described

        if name not in self._built:
            if self.pool.size > MOST_STRUCTURES:
                raise SetupError(f"{name} is computed for every candidate, so the limit is {MOST_STRUCTURES:,} of them")
            self._built[name] = Described(name, self.settings.moda, self.cache, self._complexes(self.pool.rows))
        return self._built[name]

    def described(self, name: str, rows: NDArray) -> list[Any]:
        """A vector or a graph for each."""
        return self.structural(name)(self._complexes(rows))

    def parts(self, rows: NDArray) -> dict[str, NDArray]:
        """The intramolecular and the intermolecular columns of each representation in `SPLIT`."""
        parts: dict[str, NDArray] = {}
        for name in self.names:
            own = split(np.array(self.described(name, rows)), self.structural(name).labels)
            parts |= {f"{name} {kind}": table for kind, table in own.items()}
        return parts

    def vectors(self, rows: NDArray, names: Sequence[str] | None = None) -> list[csr_array]:
        """A matrix for each representation."""
        from scipy.sparse import csr_array

        return [csr_array(self._vectors(name, rows), dtype=np.float64) for name in names or self.names]

    def _vectors(self, name: Name, rows: NDArray) -> Any:
        if callable(name):
            known, complexes = self._built.setdefault(name, {}), self._complexes(rows)
            known |= {each.key: np.ravel(name(each)) for each in complexes if each.key not in known}
            return np.array([known[each.key] for each in complexes])
        if name in STRUCTURAL:
            return np.array(self.described("natural" if name in GRAPHS else name, rows))
        if name not in self._built:
            home, depth = parse(name)
            module, _, member = home.partition(":")
            build = getattr(import_module(f"{__name__}.{module}"), member)
            self._built[name] = build(self) if depth is None else build(self, depth)
        return self._built[name](rows)

    def _complexes(self, rows: NDArray) -> list[Any]:
        return [self.space.candidate([self.ligands[at] for at in row]).complex.canonical() for row in rows.tolist()]
