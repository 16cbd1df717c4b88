"""Polydentate ligands in a space: one spans several sites of its set, each of which holds one of its teeth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations

from oracles.errors import SetupError
from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand

Bites = dict[tuple[int, ...], list[list[Ligand]]]  # for each chelate's sites, the ways to fill them with teeth


def bites(listed: Mapping[str, Sequence[Ligand]], sites: Sequence[str], geometry: Geometry) -> Bites:
    found: Bites = {}
    for group, ligands in listed.items():
        own, counts = [at for at, site in enumerate(sites) if site == group], {len(each.donors) for each in ligands}
        if len(counts) > 1:
            most = max(ligands, key=lambda each: len(each.donors))
            raise SetupError(
                f"ligand {most.name!r} marks {len(most.donors)} donors, and others of set {group} fewer; "
                "give polydentate ligands a set of their own"
            )
        if (count := counts.pop()) > 1:
            ways = [way for each in map(_teeth, ligands) for way in (each, each[::-1])]
            found |= dict.fromkeys(_chains(group, own, count, geometry), ways)
    return found


def _teeth(ligand: Ligand) -> list[Ligand]:
    """Unlike ones are named by their marks, as gly:1 and gly:2."""
    teeth = [*map(ligand.bound_through, ligand.donors)]
    return [replace(it, name=f"{ligand.name}:{teeth.index(it) + 1}") for it in teeth] if len(set(teeth)) > 1 else teeth


def _chains(group: str, sites: list[int], count: int, geometry: Geometry) -> list[tuple[int, ...]]:
    cosines = geometry.directions @ geometry.directions.T
    for order in permutations(sites) if len(sites) % count == 0 else ():
        chains = [order[at : at + count] for at in range(0, len(order), count)]
        if all(cosines[pair] > -0.9 for each in chains for pair in pairwise(each)):
            return chains
    raise SetupError(
        f"the ligands of set {group} have {count} donors, so sites must name it on {count} neighbouring sites for each"
    )
