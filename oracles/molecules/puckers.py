"""The low puckers of a ligand's saturated rings.

Distance geometry gives a chair no preference over a twist-boat, and no force field's minimiser turns one into the
other. Sampling a whole ligand seldom gets all its rings right atom once, so each ring system is sampled alone, and its
best shape is then imposed on the ligand: as distances, which put the substituents in place but hardly tell puckers
apart, and then as torsions. Units here are RDKit's: Å, degrees and kcal/mol.

The scheme is our own. Rings are sampled by srETKDGv3: Wang, Witek, Landrum and Riniker, J. Chem. Inf. Model. 60, 2044
(2020), doi:10.1021/acs.jcim.0c00025.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import networkx as nx
import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolTransforms
from rdkit.ForceField.rdForceField import ForceField
from scipy.spatial.distance import pdist, squareform

from oracles.molecules.ligand import Ligand
from oracles.units import Array

LARGEST_RING = 8  # atoms; a larger ring has too many puckers to sample
SAMPLES = 20  # of each ring system; more miss the lowest pucker less often, and cost in proportion
SLACK = 0.03  # on each imposed distance; less holds the shape better, and fails to embed more often
DRIFT = 30  # of any torsion, past which a ring has another pucker
AXIAL_COST = 1.5  # for each axial substituent: more than sampling may lose by missing an equatorial one's best rotamer
WIDEST_BITE = 3.6  # between donors of one ring that bind one metal
LONE_PAIR_ON_CARBON = Chem.MolFromSmarts("[#6X3-,#6X2v2]")  # MMFF94 makes carbanions flat and carbenes linear

type Torsion = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Pucker:
    """One shape of a ring system. Its atoms are numbered as in the ligand."""

    atoms: list[int]  # of a ring system, and some that it carries
    distances: Array  # (atoms, atoms)
    torsions: list[Torsion]  # about the ring bonds
    angles: Array  # (torsions,)

    def impose(self, bounds: Array) -> None:
        """Narrows RDKit's bounds matrix in place: upper bounds are above the diagonal, and lower ones below."""
        block = np.ix_(self.atoms, self.atoms)
        bounds[block] = np.triu(self.distances + SLACK, 1) + np.tril(self.distances - SLACK, -1)

    def nearest_angles(self, conformer: Chem.Conformer) -> Array:
        """The torsion angles of this pucker or of its mirror image, whichever are nearer the conformer's."""
        found = _angles(conformer, self.torsions)
        return min(self.angles, -self.angles, key=lambda angles: np.linalg.norm(_differences(angles, found)))

    def is_in(self, conformer: Chem.Conformer) -> bool:
        """Whether the conformer has this pucker, or its mirror image."""
        return bool(_differences(self.nearest_angles(conformer), _angles(conformer, self.torsions)).max() < DRIFT)


@lru_cache(maxsize=256)
def low_puckers(ligand: Ligand) -> tuple[Pucker, ...]:
    """One for each ring system that has a choice. The metal decides the shape of one that holds several donors."""
    systems = [rings for rings in _flexible_ring_systems(ligand.molecule) if len(rings & set(ligand.donors)) < 2]
    with rdBase.BlockLogs():
        lowest = [_lowest_pucker(ligand, rings) for rings in systems]
    return tuple(pucker for pucker in lowest if pucker)


def with_and_without(puckers: Sequence[Pucker]) -> list[Sequence[Pucker]]:
    """What to impose on an embedding, in turn: the rest of a ligand may forbid its rings their low puckers."""
    return [puckers, ()] if puckers else [()]


def chelate_chairs(ligand: Ligand) -> list[Pucker]:
    """The chair of a bidentate's saturated six-membered ring through the metal, which is numbered after its atoms."""
    if len(ligand.donors) != 2:
        return []
    path = Chem.GetShortestPath(ligand.molecule, *ligand.donors)
    if len(path) != 5 or any(ligand.molecule.GetAtomWithIdx(atom).GetDegree() < 4 for atom in path[1:-1]):
        return []
    ring = [len(ligand.numbers), *path, len(ligand.numbers)]
    torsions = list(zip(ring, ring[1:], ring[2:], ring[3:], strict=False))
    return [Pucker([], np.zeros((0, 0)), torsions, np.array([-55.0, 68.0, -68.0, 55.0]))]


def bend_rings(molecule: Chem.Mol, puckers: Sequence[Pucker], donors: Sequence[int] = ()) -> None:
    """Pulls the rings of every conformer into these puckers, in place. `donors` stay bound to the last atom."""
    if not puckers or not rdForceFieldHelpers.UFFHasAllMoleculeParams(molecule):
        return
    for conformer in molecule.GetConformers():
        field = _force_field(molecule, conformer, donors)
        for pucker in puckers:
            for torsion, angle in zip(pucker.torsions, pucker.nearest_angles(conformer), strict=True):
                field.UFFAddTorsionConstraint(*torsion, False, angle - 5, angle + 5, 0.1)
        field.Minimize(maxIts=200)


def best_puckered(molecule: Chem.Mol, puckers: Sequence[Pucker]) -> list[int]:
    """The indices of the conformers that have the most of these puckers."""
    counts = [sum(pucker.is_in(conformer) for pucker in puckers) for conformer in molecule.GetConformers()]
    return [index for index, count in enumerate(counts) if count == max(counts)]


def minimise(molecule: Chem.Mol, donors: Sequence[int] = (), steps: int = 500) -> Array:
    """Relaxes every conformer in place, and gives their energies: zeros if no force field knows its atoms."""
    energies = np.zeros(molecule.GetNumConformers())
    if rdForceFieldHelpers.UFFHasAllMoleculeParams(molecule):
        for index, conformer in enumerate(molecule.GetConformers()):
            field = _force_field(molecule, conformer, donors)
            field.Minimize(maxIts=steps)
            energies[index] = field.CalcEnergy()
    return energies


def _force_field(molecule: Chem.Mol, conformer: Chem.Conformer, donors: Sequence[int]) -> ForceField:
    """MMFF94, or UFF where that has no fit parameters. UFF's restraints work on either."""
    parameters = rdForceFieldHelpers.MMFFGetMoleculeProperties(molecule)
    if parameters and not molecule.HasSubstructMatch(LONE_PAIR_ON_CARBON):
        parameters.SetMMFFEleTerm(False)  # bare charges, with no metal to meet them, would curl the ligand up
        field = rdForceFieldHelpers.MMFFGetMoleculeForceField(molecule, parameters, confId=conformer.GetId())
    else:
        field = rdForceFieldHelpers.UFFGetMoleculeForceField(molecule, confId=conformer.GetId())
    metal = molecule.GetNumAtoms() - 1
    for donor in donors:
        field.AddFixedPoint(metal)
        field.AddFixedPoint(donor)
        for neighbour in molecule.GetAtomWithIdx(donor).GetNeighbors():  # so that the donor keeps facing the metal
            field.UFFAddDistanceConstraint(neighbour.GetIdx(), metal, True, -0.1, 0.1, 100)
    return field


def _angles(conformer: Chem.Conformer, torsions: Sequence[Sequence[int]]) -> Array:
    return np.array([rdMolTransforms.GetDihedralDeg(conformer, *torsion) for torsion in torsions])


def _differences(angles: Array, others: Array) -> Array:
    """The differences between angles, the short way round."""
    return abs((angles - others + 180) % 360 - 180)


def _flexible_ring_systems(molecule: Chem.Mol) -> list[set[int]]:
    """Fused rings are one system, and spiro ones two. Flat rings and rigid cages have no choice."""
    rings = [ring for ring in molecule.GetRingInfo().AtomRings() if len(ring) <= LARGEST_RING]
    graph = nx.Graph()
    flexible = set()
    for ring in rings:
        nx.add_cycle(graph, ring)
        saturated = sum(molecule.GetAtomWithIdx(atom).GetDegree() == 4 for atom in ring)
        unshared = set(ring).difference(*(other for other in rings if other != ring))
        if len(ring) > 3 and saturated >= 3 and len(unshared) >= 3:
            flexible |= unshared
    return [system for system in nx.biconnected_components(graph) if system & flexible]


def _lowest_pucker(ligand: Ligand, rings: set[int]) -> Pucker | None:
    """Of the ring system with these atoms, sampled with all that is within two bonds of it. None if that fails."""
    bonds_away = Chem.GetDistanceMatrix(ligand.molecule)[sorted(rings)].min(0)
    kept = np.flatnonzero(bonds_away <= 2).tolist()
    atoms = _shaped_atoms(ligand, rings)
    model = _model(ligand.molecule, kept, rings & set(ligand.donors))
    options = rdDistGeom.srETKDGv3()
    options.randomSeed = 1
    options.maxIterations = 20
    if model is None or not len(rdDistGeom.EmbedMultipleConfs(model, SAMPLES, options)):
        return None
    in_model = {atom: index for index, atom in enumerate(kept)}
    torsions = _ring_torsions(ligand, rings, atoms)
    model_torsions = [[in_model[atom] for atom in torsion] for torsion in torsions]
    energies = minimise(model)
    angles = np.array([_angles(conformer, model_torsions) for conformer in model.GetConformers()])
    # An axial substituent is gauche to two ring bonds.
    substituents = {atom for atom in atoms if atom not in rings and ligand.numbers[atom] > 1}
    exocyclic = [len(substituents.intersection(torsion)) == 1 for torsion in torsions]
    energies += AXIAL_COST / 2 * (abs(angles[:, exocyclic]) < 100).sum(1)
    donors = [in_model[donor] for donor in ligand.donors if donor in atoms]
    for index in np.argsort(energies, kind="stable").tolist():
        positions = model.GetConformer(index).GetPositions()
        if pdist(positions[donors]).max(initial=0) < WIDEST_BITE:
            return Pucker(
                atoms, squareform(pdist(positions[[in_model[atom] for atom in atoms]])), torsions, angles[index]
            )
    return None


def _shaped_atoms(ligand: Ligand, rings: set[int]) -> list[int]:
    """The ring atoms, and the substituents whose side the pucker fixes."""
    graph = nx.Graph(ligand.bonds)
    atoms = set(rings)
    for atom in rings:
        # A hydrogen matters only on a donor, where it says which side is left for the metal.
        outside = graph[atom].keys() - rings
        substituents = {other for other in outside if ligand.numbers[other] > 1 or atom in ligand.donors}
        # Of two on one atom, either may be axial: that is left to strain and crowding in the complex.
        if len(substituents) == 1:
            atoms |= substituents
    return sorted(atoms)


def _ring_torsions(ligand: Ligand, rings: set[int], atoms: list[int]) -> list[Torsion]:
    """Every torsion among `atoms` about a ring bond."""
    graph = nx.Graph(ligand.bonds).subgraph(atoms)
    bonds = [(b, c) for b, c in ligand.bonds if b in rings and c in rings]
    return [(a, b, c, d) for b, c in bonds for a in graph[b] for d in graph[c] if len({a, b, c, d}) == 4]


def _model(molecule: Chem.Mol, kept: list[int], ring_donors: set[int]) -> Chem.Mol | None:
    """The `kept` atoms in their order, capped with hydrogens. On a pyramidal donor, methyl plays the metal."""
    model = Chem.RWMol(molecule)
    Chem.Kekulize(model, clearAromaticFlags=True)
    for donor in map(model.GetAtomWithIdx, ring_donors):
        if donor.GetDegree() == donor.GetTotalValence() == 3 and donor.GetSymbol() in ("C", "N", "P", "As"):
            donor.SetFormalCharge(0 if donor.GetSymbol() == "C" else 1)
            model.AddBond(donor.GetIdx(), model.AddAtom(Chem.Atom("C")), Chem.BondType.SINGLE)
    for cut in sorted(set(range(molecule.GetNumAtoms())) - set(kept), reverse=True):
        for neighbour in model.GetAtomWithIdx(cut).GetNeighbors():
            neighbour.SetNoImplicit(False)
            neighbour.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
        model.RemoveAtom(cut)
    return None if Chem.SanitizeMol(model, catchErrors=True) else Chem.AddHs(model)
