"""3D structures from SMILES: rigid ligand conformers, aimed at the metal and turned out of each other's way."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from ase.data import covalent_radii
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolDescriptors
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.units import ANGSTROM, Array

MAX_CONFORMERS = 12
ALIKE = 0.004  # per bohr, in the sorted inverse distances
TURNS = 24
CONTACT = 1.5 * ANGSTROM  # added to two covalent radii: about where atoms begin to press on each other


@lru_cache(maxsize=256)
def conformers(ligand: Ligand) -> Array:
    """(conformers, atoms, 3) in bohr, distinct, lowest first, with the donor at zero and the metal towards -z."""
    molecule = Chem.Mol(ligand.molecule)
    wanted = min(1 + 4 * rdMolDescriptors.CalcNumRotatableBonds(Chem.RemoveAllHs(molecule)), MAX_CONFORMERS)
    options = rdDistGeom.ETKDGv3()
    options.randomSeed, options.maxIterations = 1, 50
    with rdBase.BlockLogs():
        for options.useRandomCoords in (False, True):
            if len(rdDistGeom.EmbedMultipleConfs(molecule, wanted, options)):
                break
        else:
            raise CalculationError(
                f"ligand {ligand.name!r} cannot be built: no 3D structure fits {ligand.smiles}; "
                "check its rings and stereochemistry"
            )
        energies = np.zeros(molecule.GetNumConformers())
        if molecule.GetNumAtoms() > 3 and rdForceFieldHelpers.MMFFHasAllMoleculeParams(molecule):
            energies = np.array(rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(molecule, maxIters=500))[:, 1]
    shapes = [conformer.GetPositions() * ANGSTROM for conformer in molecule.GetConformers()]
    distinct: list[Array] = []
    for shape in (_aimed(ligand, shapes[index]) for index in np.argsort(energies, kind="stable")):
        if not any(alike(shape, each) and abs(_hand(shape) - _hand(each)) < 0.05 for each in distinct):
            distinct.append(shape)
    return np.array(distinct)


def alike(one: Array, other: Array) -> bool:
    """Whether two structures are one, up to mirroring and renumbering."""
    return bool(abs(np.sort(1 / pdist(one)) - np.sort(1 / pdist(other))).max(initial=0) < ALIKE)


def _hand(shape: Array) -> float:
    """How an aimed ligand winds about its bond to the metal. Mirroring changes its sign; turning leaves it."""
    closeness = 1 / (1 + squareform(pdist(shape, "sqeuclidean")))
    winding = np.outer(shape[:, 0], shape[:, 1]) * np.subtract.outer(shape[:, 2], shape[:, 2]) * closeness
    return float(winding.sum() / len(shape))


def assemble(
    complex_: Complex,
    directions: Array | None = None,
    guests: Sequence[tuple[int, Array]] = (),
    poses: Mapping[int, Array] | None = None,
) -> Array:
    """Positions in bohr of the complex, metal at the origin, and then of its `guests` (element, position).

    `poses` has those that each chelate can take, under its first site.
    """
    directions = complex_.geometry.directions if directions is None else directions
    numbers = [*complex_.species.numbers, *(number for number, _ in guests)]
    radii = covalent_radii[numbers] * ANGSTROM
    positions = np.zeros((len(numbers), 3))
    for index, (_, position) in enumerate(guests, len(numbers) - len(guests)):
        positions[index] = position
    for site, ligand in enumerate(complex_.ligands):
        length = radii[0] + radii[complex_.donors[site]] * (0.7 if ligand.binds_end_on else 0.9)
        positions[complex_.atoms_of[site]] = directions[site] * length
    for _ in range(3):
        for ligand, (site, *others) in complex_.parts:
            if others and poses:
                positions = _least_crowded(numbers, positions, complex_.atoms_of[site], poses[site])
            else:
                positions = fitted(complex_, numbers, positions, site, conformers(ligand))
    return positions


def fitted(complex_: Complex, numbers: Sequence[int], positions: Array, site: int, shapes: Array) -> Array:
    """With one ligand replaced by whichever of `shapes`, at whichever turn about its bond, is least crowded."""
    atoms, donor = complex_.atoms_of[site], positions[complex_.donors[site]]
    turns = Rotation.from_rotvec(np.outer(np.arange(TURNS) + 0.25, [0, 0, 2 * np.pi / TURNS]))
    frames = (Rotation.align_vectors(donor - positions[0], [0, 0, 1])[0] * turns).as_matrix()
    poses = np.einsum("txy,cay->ctax", frames, shapes).reshape(-1, len(atoms), 3) + donor
    return _least_crowded(numbers, positions, atoms, poses)


def _least_crowded(numbers: Sequence[int], positions: Array, atoms: range, poses: Array) -> Array:
    radii = covalent_radii[list(numbers)] * ANGSTROM
    others = np.delete(np.arange(len(numbers)), atoms)
    gaps = cdist(poses.reshape(-1, 3), positions[others]).reshape(len(poses), len(atoms), -1)
    gaps -= radii[atoms][:, None] + radii[others]
    crowding = (np.maximum(1 - gaps / CONTACT, 0) ** 4).sum((1, 2))
    positions = positions.copy()
    positions[atoms] = poses[(crowding + np.linspace(0, 0.01, len(poses))).argmin()]  # ties go to low conformers
    return positions


def check_buildable(ligand: Ligand, metal: int) -> None:
    """Raises `CalculationError` if the ligand has no shape that leaves room for the metal."""
    reach = (covalent_radii[list(ligand.numbers)] + covalent_radii[metal]) * ANGSTROM
    gaps = np.linalg.norm(conformers(ligand) + np.array([0, 0, reach[ligand.donor]]), axis=2) - reach
    gaps[:, ligand.donor] = np.inf
    if gaps.min(1).max() < 0:
        raise CalculationError(
            f"ligand {ligand.name!r} cannot be built: its own atoms leave the metal no room at the marked donor"
        )


def _aimed(ligand: Ligand, positions: Array) -> Array:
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
        away = 0.37 * away + 0.93 * side
    elif len(bonds) == 2 and ligand.numbers[ligand.donor] in (16, 34, 52):
        away = away / np.linalg.norm(away) + 1.4 * normal  # thioethers bind pyramidally
    elif len(bonds) == 3 or np.linalg.norm(away) < 0.2:
        if len(bonds) == 3:
            normal = np.cross(bonds[1] - bonds[0], bonds[2] - bonds[0])
        away = normal if normal @ away >= 0 else -normal
    return Rotation.align_vectors([0, 0, 1], away / np.linalg.norm(away))[0].apply(positions)
