"""What models and samplers know of a complex before anything is computed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from campaign.features.ligands import SiteFeatures
from campaign.space.space import Space
from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Rows of ligand indices to a (complexes, features) matrix, dense or sparse. Turning a complex must not change it.
Representation = Callable[[NDArray], Any]

# Each is a function of the `Features` and of a depth, whose default stands beside it.
REPRESENTATIONS = {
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


@dataclass
class Features:
    space: Space
    ligands: Sequence[Ligand]  # what rows index: the space's, then any that only old results hold
    own: NDArray  # (ligands, descriptors) of the user's, NaN where unknown
    names: Sequence[str] = ()  # the representations that `vectors` gives by default

    def __post_init__(self) -> None:
        self._built: dict[str, Representation] = {}

    @cached_property
    def sites(self) -> SiteFeatures:
        return SiteFeatures(self.ligands, self.space.sites, self.space.members, self.space.symmetries, self.own)

    def vectors(self, rows: NDArray, names: Sequence[str] | None = None) -> "list[csr_array]":
        """A matrix for each representation."""
        from scipy.sparse import csr_array

        for name in (names := names or self.names):
            if name not in self._built:
                home, depth = parse(name)
                module, _, member = home.partition(":")
                build = getattr(import_module(f"{__name__}.{module}"), member)
                self._built[name] = build(self) if depth is None else build(self, depth)
        return [csr_array(self._built[name](rows), dtype=np.float64) for name in names]
