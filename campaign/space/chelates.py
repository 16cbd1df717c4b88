"""Polydentate ligands in a space: one spans several sites of its set, each of which holds one of its donors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations

from oracles.errors import SetupError
from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand

TRANS = -0.9  # the cosine below which two sites lie opposite each other, so that no chelate ring joins them

# For the sites that a chelate spans, every way to fill them. A way lists one ligand, bound through each donor in turn.
type Bindings = dict[tuple[int, ...], list[list[Ligand]]]


def chelate_bindings(sets: Mapping[str, Sequence[Ligand]], sites: Sequence[str], geometry: Geometry) -> Bindings:
    """How the sets of polydentate ligands fill their sites. Each ligand may bind either way round."""
    bindings: Bindings = {}
    for name, ligands in sets.items():
        widest = max(ligands, key=lambda ligand: len(ligand.donors))
        denticity = len(widest.donors)
        if any(len(ligand.donors) != denticity for ligand in ligands):
            raise SetupError(
                f"ligand {widest.name!r} marks {denticity} donors, and others of set {name} fewer; "
                "give polydentate ligands a set of their own"
            )
        if denticity > 1:
            ways = [way for donors in map(_by_donor, ligands) for way in (donors, donors[::-1])]
            sites_of_set = [index for index, site in enumerate(sites) if site == name]
            bindings |= dict.fromkeys(_chains(name, sites_of_set, denticity, geometry), ways)
    return bindings


def _by_donor(ligand: Ligand) -> list[Ligand]:
    """The ligand as bound through each of its donors. Unlike ones are named by their marks, as gly:1 and gly:2."""
    bound = [ligand.bound_through(donor) for donor in ligand.donors]
    if len(set(bound)) == 1:
        return bound
    return [replace(form, name=f"{ligand.name}:{bound.index(form) + 1}") for form in bound]


def _chains(name: str, sites: list[int], denticity: int, geometry: Geometry) -> list[tuple[int, ...]]:
    """A set's sites, divided into chains of `denticity` in which each site is cis to the next."""
    cosines = geometry.directions @ geometry.directions.T
    if len(sites) % denticity == 0:
        for order in permutations(sites):
            chains = [order[start : start + denticity] for start in range(0, len(order), denticity)]
            if all(cosines[pair] > TRANS for chain in chains for pair in pairwise(chain)):
                return chains
    raise SetupError(
        f"the ligands of set {name} have {denticity} donors, "
        f"so sites must name it on {denticity} neighbouring sites for each"
    )
