"""The representations by name."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module

from numpy.typing import ArrayLike

from campaign.features.ligands import Representation, SiteFeatures
from campaign.space.protocol import SearchSpace
from campaign.space.space import Space
from oracles.errors import SetupError
from oracles.molecules.molecule import Molecule

type Name = str | Callable[[Molecule], ArrayLike]  # of a representation, or the user's own function to a vector

# Those that are computed from a 3D structure.
SPLIT = {"moda", "bob", "soap", "soap-rematch"}  # into columns within and between molecules
GRAPHS = {"u-natqg", "d-natqg", "baseline"}
STRUCTURAL = SPLIT | GRAPHS | {"natural"}

# For each name, "module:function" in this folder, imported on use, and the default depth if it has one. The function
# takes the `SiteFeatures` and that depth, and returns a `Representation`.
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
    **dict.fromkeys(sorted(STRUCTURAL), ("structural", None)),
}
MAX_DEPTH = 99
MAX_DEPTHS = {"morgan": 10, "rdkit": 10}  # lower, since paths multiply with their length


def parse(name: str) -> tuple[str, int | None]:
    """For a name such as `fa5`, its "module:function" and its depth. Raises `SetupError` for a wrong one."""
    match = re.fullmatch(r"([a-z-]+?)-?(\d*)", name)
    if not match or match[1] not in REPRESENTATIONS or (match[2] and REPRESENTATIONS[match[1]][1] is None):
        raise SetupError(f"the features {name!r} are unknown; choose from {', '.join(REPRESENTATIONS)}")
    stem, digits = match.groups()
    location, default_depth = REPRESENTATIONS[stem]
    if not digits:
        return location, default_depth
    deepest = MAX_DEPTHS.get(stem, MAX_DEPTH)
    if not 0 < int(digits) <= deepest:
        raise SetupError(f"the depth of {name!r} must be from 1 to {deepest}")
    return location, int(digits)


def check(names: Sequence[Name], space: SearchSpace) -> None:
    """Raises `SetupError` unless every name is that of a representation which suits the space."""
    for name in names:
        if not isinstance(name, str):
            continue
        parse(name)
        if name not in STRUCTURAL and not isinstance(space, Space):
            raise SetupError(
                f"the features {name!r} need ligands; for structures choose from {', '.join(sorted(STRUCTURAL))}"
            )


def build(name: str, sites: SiteFeatures) -> Representation:
    """The representation of this name, which is not one of the `STRUCTURAL`."""
    location, depth = parse(name)
    module, _, member = location.partition(":")
    builder = getattr(import_module(f"{__package__}.{module}"), member)
    return builder(sites) if depth is None else builder(sites, depth)
