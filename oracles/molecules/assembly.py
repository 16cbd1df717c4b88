"""3D structures from SMILES: rigid ligand conformers, aimed at the metal and turned out of each other's way."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from ase.data import covalent_radii
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolDescriptors
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.units import ANGSTROM, Array

MAX_CONFORMERS = 12
TURNS = 24
CONTACT = 1.5 * ANGSTROM  # added to two covalent radii: about where atoms begin to press on each other
CLASH = 0.45 * ANGSTROM  # any closer and they would be taken for bonded


@lru_cache(maxsize=256)
def conformers(ligand: Ligand) -> Array:
    """(conformers, atoms, 3) in bohr, lowest first, with the donor at the origin and the metal towards -z."""
    molecule = Chem.Mol(ligand.molecule)
    wanted = min(1 + 4 * rdMolDescriptors.CalcNumRotatableBonds(Chem.RemoveAllHs(molecule)), MAX_CONFORMERS)
    options = rdDistGeom.ETKDGv3()
    options.randomSeed, options.maxIterations = 1, 50
    with rdBase.BlockLogs():
        for options.useRandomCoords in (False, True):  # noqa: B020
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
    return np.array([_aimed(ligand, shapes[index]) for index in np.argsort(energies, kind="stable")])


def assemble(
    complex_: Complex,
    random: np.random.Generator | None = None,
    directions: Array | None = None,
    guests: Sequence[tuple[int, Array]] = (),
) -> Array:
    """Positions in bohr of the complex and then of its `guests` (atomic number, position), metal at the origin.

    Without `random` this is the least crowded arrangement found; with it, one of those nearly as good.
    """
    directions = complex_.geometry.directions if directions is None else directions
    radii = covalent_radii[[*complex_.species.numbers, *(number for number, _ in guests)]] * ANGSTROM
    positions = np.zeros((len(radii), 3))
    for index, (_, position) in enumerate(guests, len(radii) - len(guests)):
        positions[index] = position
    poses = [
        _poses(ligand, direction, radii[0] + radii[donor] * (0.7 if ligand.binds_end_on else 0.9))
        for ligand, direction, donor in zip(complex_.ligands, directions, complex_.donors, strict=True)
    ]
    # In units of one hard contact; the random part stays the same through the sweeps, so that they settle.
    biases = [np.linspace(0, 0.2, len(each)) for each in poses]
    if random:
        biases = [bias + random.exponential(4.0, len(bias)) for bias in biases]
    for atoms, each, bias in zip(complex_.atoms_of, poses, biases, strict=True):
        positions[atoms] = each[bias.argmin()]
    for _ in range(3):
        for atoms, each, bias in zip(complex_.atoms_of, poses, biases, strict=True):
            others = np.delete(np.arange(len(radii)), atoms)
            gaps = cdist(each.reshape(-1, 3), positions[others]).reshape(len(each), len(atoms), -1)
            gaps -= radii[atoms][:, None] + radii[others]
            crowding = (np.maximum(1 - gaps / CONTACT, 0) ** 4).sum((1, 2)) * 16
            positions[atoms] = each[(crowding + bias).argmin()]
    return positions


def check_buildable(complex_: Complex, ligand: Ligand) -> None:
    """Raises `CalculationError` if the ligand has no shape that leaves room for the metal."""
    radii = covalent_radii[list(ligand.numbers)] * ANGSTROM
    metal = covalent_radii[complex_.species.numbers[0]] * ANGSTROM
    gaps = np.linalg.norm(conformers(ligand) + [0, 0, metal + radii[ligand.donor]], axis=2) - radii - metal
    gaps[:, ligand.donor] = np.inf
    if gaps.min(1).max() < 0:
        raise CalculationError(
            f"ligand {ligand.name!r} cannot be built: its own atoms leave the metal no room at the marked donor"
        )


def _poses(ligand: Ligand, direction: Array, length: float) -> Array:
    """(poses, atoms, 3): every conformer at every turn about the bond."""
    turns = Rotation.from_rotvec(np.outer(np.arange(TURNS) + 0.25, [0, 0, 2 * np.pi / TURNS]))
    frames = (Rotation.align_vectors(direction, [0, 0, 1])[0] * turns).as_matrix()
    poses = np.einsum("txy,cay->ctax", frames, conformers(ligand))
    return poses.reshape(-1, len(ligand.numbers), 3) + direction * length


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
