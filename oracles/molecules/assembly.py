"""3D structures from SMILES: rigid ligand conformers, aimed at the metal and turned out of each other's way.

Conformers come from ETKDGv3 (Wang, Witek, Landrum and Riniker, J. Chem. Inf. Model. 60, 2044 (2020),
doi:10.1021/acs.jcim.0c00025) and a force field. How they are compared and placed is our own, and gives only a start for
an optimiser.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from ase.data import covalent_radii
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolDescriptors
from rdkit.DistanceGeometry import DoTriangleSmoothing
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.molecules.puckers import bend_rings, best_puckered, low_puckers, minimise, with_and_without
from oracles.units import ANGSTROM, Array

MAX_CONFORMERS = 12  # embedded for a ligand; more miss a low one less often, and cost in proportion
ALIKE = 0.004  # per bohr, in the sorted inverse distances; a larger one merges conformers that differ
SAME_HANDEDNESS = 0.05  # a smaller one keeps mirror images that hardly differ
TURNS = 24  # tried about each bond to the metal; more fit a ligand closer, and cost in proportion
SWEEPS = 3  # over all ligands, since each is fitted to the others as they stand
# The share of a donor's covalent radius that counts towards its bond to the metal. Back-bonding shortens that of CO.
DONOR_RADIUS, END_ON_DONOR_RADIUS = 0.9, 0.7
CONTACT = 1.5 * ANGSTROM  # added to two covalent radii: about where atoms begin to press on each other
STRAIN_WEIGHT = 0.02  # the crowding that is as bad as 1 kcal/mol of strain


class Conformers(NamedTuple):
    """The shapes that a ligand can take."""

    positions: Array  # (conformers, atoms, 3) in bohr
    strains: Array  # (conformers,) in kcal/mol above the lowest


def conformers(ligand: Ligand) -> Array:
    """(conformers, atoms, 3) in bohr, distinct, lowest first, with the donor at zero and the metal towards -z."""
    return _ranked_conformers(ligand).positions


@lru_cache(maxsize=256)
def _ranked_conformers(ligand: Ligand) -> Conformers:
    with rdBase.BlockLogs():
        molecule = _embedded(ligand)
        puckers = low_puckers(ligand)
        if puckers:
            bend_rings(molecule, puckers)
            energies = minimise(molecule)
        elif molecule.GetNumAtoms() > 3 and rdForceFieldHelpers.MMFFHasAllMoleculeParams(molecule):
            energies = np.array(rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(molecule, maxIters=500))[:, 1]
        else:
            energies = np.zeros(molecule.GetNumConformers())
    shapes = [conformer.GetPositions() for conformer in molecule.GetConformers()]
    distinct: dict[int, Array] = {}
    for index in sorted(best_puckered(molecule, puckers), key=lambda index: energies[index]):
        shape = _aimed(ligand, shapes[index] * ANGSTROM)
        if not any(_same_conformer(shape, other) for other in distinct.values()):
            distinct[index] = shape
    energies = energies[list(distinct)]
    return Conformers(np.array(list(distinct.values())), energies - energies.min())


def _embedded(ligand: Ligand) -> Chem.Mol:
    """With conformers, whose rings are near their low puckers unless the rest of the ligand forbids that."""
    molecule = Chem.Mol(ligand.molecule)
    puckers = low_puckers(ligand)
    rotors = rdMolDescriptors.CalcNumRotatableBonds(Chem.RemoveAllHs(molecule))
    wanted = min(1 + 4 * (rotors + len(puckers)), MAX_CONFORMERS)
    for imposed in with_and_without(puckers):
        options = rdDistGeom.ETKDGv3()
        options.randomSeed = 1
        options.maxIterations = 50
        if imposed:
            bounds = rdDistGeom.GetMoleculeBoundsMatrix(molecule, doTriangleSmoothing=False)
            for pucker in imposed:
                pucker.impose(bounds)
            if not DoTriangleSmoothing(bounds):
                continue
            options.SetBoundsMat(bounds)
        for from_random in (False, True):
            options.useRandomCoords = from_random
            if len(rdDistGeom.EmbedMultipleConfs(molecule, wanted, options)):
                return molecule
    raise CalculationError(
        f"ligand {ligand.name!r} cannot be built: no 3D structure fits {ligand.smiles}; "
        "check its rings and stereochemistry"
    )


def alike(one: Array, other: Array) -> bool:
    """Whether two structures, (atoms, 3) in bohr, are one, up to mirroring and renumbering."""
    return bool(abs(np.sort(1 / pdist(one)) - np.sort(1 / pdist(other))).max(initial=0) < ALIKE)


def _same_conformer(one: Array, other: Array) -> bool:
    """Mirror images count as two, since they fit differently beside other ligands."""
    return alike(one, other) and abs(_handedness(one) - _handedness(other)) < SAME_HANDEDNESS


def _handedness(shape: Array) -> float:
    """How an aimed ligand winds about its bond to the metal. Mirroring changes its sign; turning leaves it."""
    closeness = 1 / (1 + squareform(pdist(shape, "sqeuclidean")))
    winding = np.outer(shape[:, 0], shape[:, 1]) * np.subtract.outer(shape[:, 2], shape[:, 2]) * closeness
    return float(winding.sum() / len(shape))


def assemble(
    complex_: Complex,
    directions: Array | None = None,
    guests: Sequence[tuple[int, Array]] = (),
    poses: Mapping[int, Conformers] | None = None,
) -> Array:
    """Positions (atoms, 3) in bohr: of the complex, with its metal at the origin, and then of its `guests`.

    `directions` (sites, 3) are unit vectors to take the place of the geometry's own. `guests` are further atoms, as
    (atomic number, position), which stay where they are. `poses` has those of each chelate, under its first site.
    """
    directions = complex_.geometry.directions if directions is None else directions
    numbers = [*complex_.species.numbers, *(number for number, _ in guests)]
    radii = covalent_radii[numbers] * ANGSTROM
    positions = np.zeros((len(numbers), 3))
    for index, (_, position) in enumerate(guests, len(numbers) - len(guests)):
        positions[index] = position
    for site, ligand in enumerate(complex_.ligands):
        share = END_ON_DONOR_RADIUS if ligand.binds_end_on else DONOR_RADIUS
        length = radii[0] + radii[complex_.donors[site]] * share
        positions[complex_.atoms_of[site]] = directions[site] * length
    for _ in range(SWEEPS):
        for ligand, (site, *others) in complex_.parts:
            if others and poses:
                positions = _best_posed(numbers, positions, complex_.atoms_of[site], *poses[site])
            else:
                positions = fitted(complex_, numbers, positions, site, *_ranked_conformers(ligand))
    return positions


def fitted(
    complex_: Complex, numbers: Sequence[int], positions: Array, site: int, shapes: Array, strains: Array | None = None
) -> Array:
    """New positions, with one ligand replaced by the least crowded and strained of `shapes`, at its best turn.

    `numbers` and `positions` (atoms, 3), in bohr, include any guests. `shapes` are as `conformers` gives them, and
    `strains` (conformers,) are in kcal/mol.
    """
    atoms = complex_.atoms_of[site]
    donor = positions[complex_.donors[site]]
    turns = Rotation.from_rotvec(np.outer(np.arange(TURNS) + 0.25, [0, 0, 2 * np.pi / TURNS]))
    frames = (Rotation.align_vectors(donor - positions[0], [0, 0, 1])[0] * turns).as_matrix()
    poses = np.einsum("txy,cay->ctax", frames, shapes).reshape(-1, len(atoms), 3) + donor
    strains = np.zeros(len(shapes)) if strains is None else strains
    return _best_posed(numbers, positions, atoms, poses, np.repeat(strains, TURNS))


def _best_posed(numbers: Sequence[int], positions: Array, atoms: range, poses: Array, strains: Array) -> Array:
    """New positions, with `atoms` in the pose that has the least crowding + STRAIN_WEIGHT * strain.

    crowding = sum_ij max(1 - (r_ij - c_i - c_j) / CONTACT, 0)^4, over the atoms i of the pose and j of the rest, where
    r is their distance and c a covalent radius.
    """
    radii = covalent_radii[list(numbers)] * ANGSTROM
    others = np.delete(np.arange(len(numbers)), atoms)
    gaps = cdist(poses.reshape(-1, 3), positions[others]).reshape(len(poses), len(atoms), -1)
    gaps -= radii[atoms][:, None] + radii[others]
    crowding = (np.maximum(1 - gaps / CONTACT, 0) ** 4).sum((1, 2))
    positions = positions.copy()
    tie_break = np.linspace(0, 0.01, len(poses))  # for the earlier pose, so that rounding never decides
    positions[atoms] = poses[(crowding + STRAIN_WEIGHT * strains + tie_break).argmin()]
    return positions


def check_buildable(ligand: Ligand, metal: int) -> None:
    """Raises `CalculationError` if the ligand has no shape that leaves room for a metal of this atomic number."""
    bond_lengths = (covalent_radii[list(ligand.numbers)] + covalent_radii[metal]) * ANGSTROM
    from_metal = conformers(ligand) + np.array([0, 0, bond_lengths[ligand.donor]])
    gaps = np.linalg.norm(from_metal, axis=2) - bond_lengths
    gaps[:, ligand.donor] = np.inf
    if gaps.min(1).max() < 0:
        raise CalculationError(
            f"ligand {ligand.name!r} cannot be built: its own atoms leave the metal no room at the marked donor"
        )


def _aimed(ligand: Ligand, positions: Array) -> Array:
    """With the donor at the origin, and its lone pair towards -z, where the metal will be."""
    positions = positions - positions[ligand.donor]
    neighbours = [atom.GetIdx() for atom in ligand.molecule.GetAtomWithIdx(ligand.donor).GetNeighbors()]
    if not neighbours:
        return positions
    bonds = positions[neighbours] / np.linalg.norm(positions[neighbours], axis=1, keepdims=True)
    away = bonds.sum(0)
    normal = np.linalg.svd(bonds)[2][-1]
    if len(bonds) == 1 and not ligand.binds_end_on:
        # Bent, as in OH and SH, with the rest of the ligand leaning away from the metal.
        side = positions.sum(0) - away * (positions.sum(0) @ away)
        side = side / np.linalg.norm(side) if np.linalg.norm(side) > 0.1 else normal
        away = 0.37 * away + 0.93 * side  # 112° at the donor
    elif len(bonds) == 2 and ligand.numbers[ligand.donor] in (16, 34, 52):
        if low_puckers(ligand) and normal @ positions.sum(0) < 0:
            normal = -normal  # the metal takes the open face, which on a ring is the equatorial one
        away = away / np.linalg.norm(away) + 1.4 * normal  # thioethers bind pyramidally
    elif len(bonds) == 3 or np.linalg.norm(away) < 0.2:  # pyramidal or flat: the metal is on the normal
        if len(bonds) == 3:
            normal = np.cross(bonds[1] - bonds[0], bonds[2] - bonds[0])
        away = normal if normal @ away >= 0 else -normal
    return Rotation.align_vectors([0, 0, 1], away / np.linalg.norm(away))[0].apply(positions)
