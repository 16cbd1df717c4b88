"""Natural quantum graphs (NatQG). Every atom is a node, in the structure's order.

After Kneiding et al., "Deep learning metal complex properties with natural quantum graphs", doi:10.1039/d2dd00129b.
All attributes are numbers, but for those in `LABELS`. Energies are in Hartree, E(2) in kcal/mol and lengths in Å.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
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
from oracles.orbitals.nbo import ACCEPTORS, DONORS, Interaction, Nbo, Orbital
from oracles.units import ANGSTROM, Array

# Of a contact: an edge to a metal that no bond orbital gives. Looser ones connect more graphs, and add false bonds.
LEAST_ORDER = 0.05  # Wiberg's; the paper's threshold
LONGEST = 3.0  # Å
LEAST_ENERGY = 1.0  # kcal/mol, for a directed edge; the paper's threshold
DONOR_DISTANCE = 1.3  # times the sum of two covalent radii, within which an atom binds the central one
LABELS = {"element", "position", "name", "targets"}
PUBLISHED_NAMES = {
    "natural_atomic_charge": "natural_charge",
    "wiberg_bond_order": "bond_order",
    "bond_distance": "distance",
}
_NO_ORBITAL = Orbital("", (), 0, 0, (0, 0, 0))


def describe(name: str, level: str, species: Species, positions: Array) -> nx.Graph | Blocks:
    """The representation of this name in `GRAPHS`, from one calculation at positions (atoms, 3) in bohr."""
    try:
        species.check_spin("it")
    except SetupError as error:
        raise CalculationError(str(error)) from None
    return GRAPHS[name](Nbo.of(engine_at(level, species).wavefunction(positions)))


def undirected(nbo: Nbo) -> nx.Graph:
    """The u-NatQG, with the attributes of the paper's Table 1. Its edges are bond orbitals, and contacts to metals."""
    graph = nx.Graph()
    _add_atoms(graph, nbo)
    on_atom = defaultdict(list)
    on_pair = defaultdict(list)
    for orbital in nbo.orbitals:
        on_atom[orbital.atoms[0], orbital.kind].append(orbital)
        for pair in combinations(sorted(orbital.atoms), 2):
            on_pair[pair].append(orbital)
    for atom, attributes in graph.nodes.items():
        attributes |= _summary(on_atom[atom, "LP"], "lone_pair", highest=True)
        attributes |= _summary(on_atom[atom, "LV"], "vacancy", highest=False)
    for pair, orbitals in on_pair.items():
        graph.add_edge(*pair, **_pair(nbo, *pair), **_bond(orbitals))

    # A contact has no orbitals, so it takes their energies and characters from the average bond.
    average = _bond([])
    if on_pair:
        averaged = [key for key in average if key.endswith(("_energy", "_s", "_p", "_d"))]
        average |= {key: fmean(value for _, _, value in graph.edges.data(key)) for key in averaged}
    metals = [atom for atom, number in enumerate(nbo.species.numbers) if is_metal(number)]
    for metal in metals:
        for atom in np.flatnonzero(nbo.wiberg[metal] >= LEAST_ORDER).tolist():
            contact = _pair(nbo, metal, atom)
            if not graph.has_edge(metal, atom) and contact["distance"] < LONGEST:
                graph.add_edge(metal, atom, **contact, **average)
    return graph


def directed(nbo: Nbo) -> nx.DiGraph:
    """The d-NatQG. An edge runs from each atom of a donor orbital to each atom of its acceptor.

    Where several interactions share an edge, it has the orbitals of the strongest.
    """
    graph = nx.DiGraph()
    _add_atoms(graph, nbo)
    energies_of_like = defaultdict(list)  # of the orbitals of one kind on the same atoms
    for orbital in nbo.orbitals:
        energies_of_like[orbital.kind, *orbital.atoms].append(orbital.energy)
    between: dict[tuple[int, int], list[Interaction]] = defaultdict(list)
    for interaction in nbo.interactions:
        for i, j in product(interaction.donor.atoms, interaction.acceptor.atoms):
            if i != j and interaction.energy > LEAST_ENERGY:
                between[i, j].append(interaction)
    for pair, interactions in between.items():
        strongest = max(interactions, key=lambda interaction: interaction.energy)
        attributes = _pair(nbo, *pair)
        attributes["e2_max"] = strongest.energy
        attributes["e2_mean"] = fmean(interaction.energy for interaction in interactions)
        for role, kinds, orbital in [("donor", DONORS, strongest.donor), ("acceptor", ACCEPTORS, strongest.acceptor)]:
            for kind in kinds:
                attributes[f"{role}_is_{kind.lower().replace('*', '_anti')}"] = int(kind == orbital.kind)
            attributes |= _orbital(orbital, role)
            attributes[f"{role}_spread"] = float(np.ptp(energies_of_like[orbital.kind, *orbital.atoms]))
        graph.add_edge(*pair, **attributes)
    return graph


def baseline(nbo: Nbo) -> nx.Graph:
    """The paper's baseline: the undirected graph's edges, with what a table of the elements knows."""
    natural = undirected(nbo)
    graph = nx.Graph(**natural.graph)
    for atom, attributes in natural.nodes.items():
        number = attributes["atomic_number"]
        graph.add_node(
            atom,
            element=attributes["element"],
            position=attributes["position"],
            atomic_number=number,
            degree=natural.degree[atom],
            covalent_radius=float(covalent_radii[number]),
            electronegativity=float(electronegativities(number)),
        )
    graph.add_edges_from((*pair, _pair(nbo, *pair)) for pair in natural.edges)
    return graph


def natural_vector(nbo: Nbo) -> Blocks:
    """A vector of our own: the numbers of the central atom, and those of its donors in order of charge."""
    numbers = np.array(nbo.species.numbers)
    centre = central_atom(nbo.species.numbers)
    distances = np.linalg.norm(nbo.positions - nbo.positions[centre], axis=1) / ANGSTROM
    bond_lengths = covalent_radii[numbers] + covalent_radii[numbers[centre]]
    donors = np.flatnonzero((distances > 0) & (distances < DONOR_DISTANCE * bond_lengths))
    donors = donors[np.argsort(nbo.charges[donors], kind="stable")]
    return {
        "centre charge": nbo.charges[[centre]],
        "centre configuration": nbo.configurations[centre],
        "centre valence": nbo.wiberg[[centre]].sum(1),
        "donor charge": nbo.charges[donors],
        "donor bond order": nbo.wiberg[centre, donors],
        "donor valence": nbo.wiberg[donors].sum(1),
        "all charges": np.array([nbo.charges.min(), nbo.charges.max(), abs(nbo.charges).sum()]),
    }


GRAPHS: dict[str, Callable[[Nbo], nx.Graph | Blocks]] = {
    "u-natqg": undirected,
    "d-natqg": directed,
    "baseline": baseline,
    "natural": natural_vector,
}


def read_gml(path: str | Path) -> nx.Graph:
    """A graph written here, or a published one, whose `target_` numbers are kept apart under `targets`."""
    try:
        stored = nx.read_gml(path, label="id")
    except (OSError, nx.NetworkXError) as error:
        raise SetupError(f"cannot read {path} as GML: {error}") from None
    graph = nx.DiGraph() if stored.is_directed() else nx.Graph()
    graph.graph.update({"name": Path(path).stem} | _renamed(stored.graph))
    graph.add_nodes_from((atom, _renamed(attributes)) for atom, attributes in stored.nodes.items())
    graph.add_edges_from((i, j, _renamed(attributes)) for i, j, attributes in stored.edges.data())
    return graph


def _renamed(stored: dict[str, Any]) -> dict[str, Any]:
    """GML attributes under our names. Those of the published files begin with `feature_` or `target_`."""
    features = _with_prefix(stored, "feature_")
    if not features:
        return {key: value for key, value in stored.items() if key != "label"}
    attributes = {PUBLISHED_NAMES.get(key, key): value for key, value in features.items()}
    kind = attributes.pop("nbo_type", None)
    if kind:
        attributes |= {"two_centre": int(kind == "BD"), "three_centre": int(kind == "3C")}
    for published, ours in [("node_label", "element"), ("node_position", "position")]:
        if published in stored:
            attributes[ours] = stored[published]
    targets = _with_prefix(stored, "target_")
    if targets:
        attributes["targets"] = targets
    return attributes


def _with_prefix(attributes: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}


def _add_atoms(graph: nx.Graph, nbo: Nbo) -> None:
    """Gives an empty graph the attributes of the whole molecule, and its nodes."""
    numbers = list(map(int, nbo.species.numbers))
    charge = nbo.species.charge
    graph.graph.update(
        charge=charge, mass=float(atomic_masses[numbers].sum()), atoms=len(numbers), electrons=sum(numbers) - charge
    )
    # A hydrogen belongs to the atom with which it has its highest bond index.
    hydrogens = np.bincount(nbo.wiberg[np.equal(numbers, 1)].argmax(1), minlength=len(numbers))
    for atom, number in enumerate(numbers):
        s, p, d = nbo.configurations[atom].tolist()
        graph.add_node(
            atom,
            element=chemical_symbols[number],
            position=(nbo.positions[atom] / ANGSTROM).tolist(),
            atomic_number=number,
            hydrogens=int(hydrogens[atom]),
            natural_charge=float(nbo.charges[atom]),
            valence=float(nbo.wiberg[atom].sum()),
            electrons_s=s,
            electrons_p=p,
            electrons_d=d,
        )


def _pair(nbo: Nbo, i: int, j: int) -> dict[str, float]:
    return {
        "bond_order": float(nbo.wiberg[i, j]),
        "distance": float(np.linalg.norm(nbo.positions[i] - nbo.positions[j]) / ANGSTROM),
    }


def _bond(orbitals: Sequence[Orbital]) -> dict[str, float]:
    """An edge's attributes, from the orbitals on both its atoms: only the three-centre ones, if there are any."""
    three_centre = [orbital for orbital in orbitals if len(orbital.atoms) == 3]
    counted = three_centre or orbitals
    attributes: dict[str, float] = {
        "two_centre": int(bool(orbitals) and not three_centre),
        "three_centre": int(bool(three_centre)),
    }
    attributes |= _summary([orbital for orbital in counted if orbital.kind in DONORS], "bond", highest=True)
    attributes |= _summary([orbital for orbital in counted if orbital.kind in ACCEPTORS], "antibond", highest=False)
    return attributes


def _orbital(orbital: Orbital, role: str) -> dict[str, float]:
    values = [orbital.energy, orbital.occupancy, *orbital.character]
    return {f"{role}_{name}": float(value) for name, value in zip(("energy", "occupancy", *"spd"), values, strict=True)}


def _summary(orbitals: Sequence[Orbital], role: str, highest: bool) -> dict[str, float]:
    """Their count and spread of energies, and the attributes of the highest or the lowest one. All 0 for none."""
    by_energy = sorted(orbitals, key=lambda orbital: orbital.energy, reverse=highest) or [_NO_ORBITAL]
    spread = float(abs(by_energy[0].energy - by_energy[-1].energy))
    return {f"{role}_count": len(orbitals), f"{role}_spread": spread} | _orbital(by_energy[0], role)
