"""Natural quantum graphs, after Kneiding et al. Every atom is a node, in the structure's order.

All attributes are numbers, but for those in `LABELS`. Energies are in Hartree, E(2) in kcal/mol and lengths in Å.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from statistics import fmean
from typing import Any

import networkx as nx
import numpy as np
from ase.data import atomic_masses, chemical_symbols, covalent_radii

from oracles.descriptors import Blocks
from oracles.descriptors.elements import electronegativities
from oracles.engines.named import engine_at
from oracles.errors import CalculationError, SetupError
from oracles.molecules.species import Species
from oracles.orbitals.atomic import central_atom, is_metal
from oracles.orbitals.nbo import ACCEPTORS, DONORS, Nbo, Orbital
from oracles.units import ANGSTROM, Array

LEAST_ORDER = 0.05  # Wiberg's, for an edge to a metal that no bond orbital gives
LONGEST = 3.0  # Å, for any edge of the undirected graph that no bond orbital gives
LEAST_ENERGY = 1.0  # kcal/mol, for a directed edge
LABELS = {"element", "position", "name", "targets"}
PUBLISHED_NAMES = {
    "natural_atomic_charge": "natural_charge",
    "wiberg_bond_order": "bond_order",
    "bond_distance": "distance",
}


def describe(name: str, level: str, species: Species, positions: Array) -> nx.Graph | Blocks:
    try:
        species.check_spin("it")
    except SetupError as error:
        raise CalculationError(str(error)) from None
    return GRAPHS[name](Nbo.of(engine_at(level, species).wavefunction(positions)))


def undirected(nbo: Nbo) -> nx.Graph:
    graph, on_atom, on_pair = _nodes(nbo, nx.Graph()), defaultdict(list), defaultdict(list)
    for each in nbo.orbitals:
        on_atom[each.atoms[0], each.kind].append(each)
        for pair in combinations(sorted(each.atoms), 2):
            on_pair[pair].append(each)
    for at in graph:
        graph.nodes[at].update(
            _leading(on_atom[at, "LP"], "lone_pair", max) | _leading(on_atom[at, "LV"], "vacancy", min)
        )
    for pair, own in on_pair.items():
        own = [each for each in own if len(each.atoms) == 3] or own
        bonds, antibonds = ([each for each in own if each.kind in kinds] for kinds in (DONORS, ACCEPTORS))
        kind = {"two_centre": int(len(own[0].atoms) == 2), "three_centre": int(len(own[0].atoms) == 3)}
        graph.add_edge(
            *pair, **_pair(nbo, *pair), **kind, **_leading(bonds, "bond", max), **_leading(antibonds, "antibond", min)
        )
    average = {"two_centre": 0, "three_centre": 0} | _leading([], "bond", max) | _leading([], "antibond", min)
    if on_pair:
        averaged = [key for key in average if key.endswith(("_energy", "_s", "_p", "_d"))]
        average |= {key: fmean(value for *_, value in graph.edges.data(key)) for key in averaged}
    for metal in (at for at, number in enumerate(nbo.species.numbers) if is_metal(number)):
        for other in np.flatnonzero(nbo.wiberg[metal] >= LEAST_ORDER).tolist():
            if not graph.has_edge(metal, other) and (contact := _pair(nbo, metal, other))["distance"] < LONGEST:
                graph.add_edge(metal, other, **contact, **average)
    return graph


def directed(nbo: Nbo) -> nx.DiGraph:
    """An edge runs from each atom of a donor orbital to each of its acceptor, and tells of the strongest."""
    graph, alike = _nodes(nbo, nx.DiGraph()), defaultdict(list)
    found: dict[tuple[int, int], list[tuple[Orbital, Orbital, float]]] = defaultdict(list)
    for each in nbo.orbitals:
        alike[each.kind, *each.atoms].append(each.energy)
    for donor, acceptor, energy in nbo.interactions:
        for i, j in product(donor.atoms, acceptor.atoms):
            if i != j and energy > LEAST_ENERGY:
                found[i, j].append((donor, acceptor, energy))
    for pair, own in found.items():
        *ends, strongest = max(own, key=lambda each: each[2])
        attributes = _pair(nbo, *pair) | {"e2_max": strongest, "e2_mean": fmean(each[2] for each in own)}
        for role, kinds, orbital in zip(("donor", "acceptor"), (DONORS, ACCEPTORS), ends, strict=True):
            attributes |= {
                f"{role}_is_{kind.lower().replace('*', '_anti')}": int(kind == orbital.kind) for kind in kinds
            }
            attributes |= _orbital(orbital, role) | {
                f"{role}_spread": float(np.ptp(alike[orbital.kind, *orbital.atoms]))
            }
        graph.add_edge(*pair, **attributes)
    return graph


def baseline(nbo: Nbo) -> nx.Graph:
    """The undirected graph's edges, with what a table of the elements knows."""
    natural = undirected(nbo)
    graph = nx.Graph(**natural.graph)
    for at, own in natural.nodes.items():
        number = own["atomic_number"]
        generic = {
            "covalent_radius": float(covalent_radii[number]),
            "electronegativity": float(electronegativities(number)),
        }
        graph.add_node(
            at,
            **{key: own[key] for key in ("element", "position", "atomic_number")},
            degree=natural.degree[at],
            **generic,
        )
    graph.add_edges_from((*pair, _pair(nbo, *pair)) for pair in natural.edges)
    return graph


def natural_vector(nbo: Nbo) -> Blocks:
    """Round the central atom: its own numbers, and its strongest neighbours' in order of charge."""
    numbers, centre = np.array(nbo.species.numbers), central_atom(nbo.species.numbers)
    apart = np.linalg.norm(nbo.positions - nbo.positions[centre], axis=1) / ANGSTROM
    near = np.flatnonzero((apart > 0) & (apart < 1.3 * (covalent_radii[numbers] + covalent_radii[numbers[centre]])))
    near = near[np.argsort(nbo.charges[near], kind="stable")]
    return {
        "centre charge": nbo.charges[[centre]],
        "centre configuration": nbo.configurations[centre],
        "centre valence": nbo.wiberg[[centre]].sum(1),
        "donor charge": nbo.charges[near],
        "donor bond order": nbo.wiberg[centre, near],
        "donor valence": nbo.wiberg[near].sum(1),
        "all charges": np.array([nbo.charges.min(), nbo.charges.max(), abs(nbo.charges).sum()]),
    }


GRAPHS: dict[str, Any] = {"u-natqg": undirected, "d-natqg": directed, "baseline": baseline, "natural": natural_vector}


def read_gml(path: str | Path) -> nx.Graph:
    """One written here, or a published one, whose `target_` numbers are kept apart under `targets`."""
    try:
        read = nx.read_gml(path, label="id")
    except (OSError, nx.NetworkXError) as error:
        raise SetupError(f"cannot read {path} as GML: {error}") from None

    def renamed(given: dict[str, Any]) -> dict[str, Any]:
        if not any(key.startswith("feature_") for key in given):
            return {key: value for key, value in given.items() if key != "label"}
        own = {
            PUBLISHED_NAMES.get(key[8:], key[8:]): value for key, value in given.items() if key.startswith("feature_")
        }
        if kind := own.pop("nbo_type", None):
            own |= {"two_centre": int(kind == "BD"), "three_centre": int(kind == "3C")}
        own |= {
            new: given[old] for old, new in [("node_label", "element"), ("node_position", "position")] if old in given
        }
        targets = {key[7:]: value for key, value in given.items() if key.startswith("target_")}
        return own | ({"targets": targets} if targets else {})

    graph = (nx.DiGraph if read.is_directed() else nx.Graph)(**{"name": Path(path).stem} | renamed(read.graph))
    graph.add_nodes_from((at, renamed(own)) for at, own in read.nodes.items())
    graph.add_edges_from((i, j, renamed(own)) for i, j, own in read.edges.data())
    return graph


def _nodes(nbo: Nbo, graph: Any) -> Any:
    numbers, charge = list(map(int, nbo.species.numbers)), nbo.species.charge
    graph.graph.update(
        charge=charge, mass=float(atomic_masses[numbers].sum()), atoms=len(numbers), electrons=sum(numbers) - charge
    )
    hydrogens = np.bincount(nbo.wiberg[np.equal(numbers, 1)].argmax(1), minlength=len(numbers))
    for at, number in enumerate(numbers):
        own = {"element": chemical_symbols[number], "position": (nbo.positions[at] / ANGSTROM).tolist()}
        counts = {"atomic_number": number, "hydrogens": int(hydrogens[at])}
        natural = {"natural_charge": float(nbo.charges[at]), "valence": float(nbo.wiberg[at].sum())}
        electrons = {f"electrons_{l}": value for l, value in zip("spd", nbo.configurations[at].tolist(), strict=True)}
        graph.add_node(at, **own, **counts, **natural, **electrons)
    return graph


def _pair(nbo: Nbo, i: int, j: int) -> dict[str, float]:
    return {
        "bond_order": float(nbo.wiberg[i, j]),
        "distance": float(np.linalg.norm(nbo.positions[i] - nbo.positions[j]) / ANGSTROM),
    }


def _orbital(orbital: Orbital, role: str) -> dict[str, float]:
    values = [orbital.energy, orbital.occupancy, *orbital.character]
    return {f"{role}_{name}": float(value) for name, value in zip(("energy", "occupancy", *"spd"), values, strict=True)}


def _leading(orbitals: Sequence[Orbital], role: str, extreme: Any) -> dict[str, float]:
    """Their count and spread of energies, and the highest or the lowest one."""
    leader = extreme(orbitals, key=lambda each: each.energy, default=Orbital("", (), 0, 0, (0, 0, 0)))
    spread = float(np.ptp([each.energy for each in orbitals] or 0))
    return {f"{role}_count": len(orbitals), f"{role}_spread": spread} | _orbital(leader, role)
