"""A start geometry for anything that an oracle may be given."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from ase.data import covalent_radii
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdMolDescriptors
from rdkit.DistanceGeometry import DoTriangleSmoothing
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.assembly import Conformers, assemble
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.molecules.molecule import Molecule
from oracles.molecules.puckers import (
    Pucker,
    bend_rings,
    best_puckered,
    chelate_chairs,
    low_puckers,
    minimise,
    with_and_without,
)
from oracles.units import ANGSTROM, Array

CONFORMERS = 10  # embedded for a chelate; more miss a low one less often, and cost in proportion
# Lengths here are RDKit's, in Å.
SLACKS = (0.05, 0.15, 0.3)  # on the donors' places, tried in turn: more lets a strained chelate bind, further off
CLEARANCE = 0.75  # past a bond's length, between the metal and the atoms that do not bind it
MISFIT_WINDOW = 0.3  # a pose whose donors miss their sites by this much more than the best one's is dropped


def built(molecule: Molecule) -> Array:
    """Positions (atoms, 3) in bohr: a structure's own, or those of a complex put together about the origin.

    Raises `CalculationError` if a ligand has no shape that fits.
    """
    if not isinstance(molecule, Complex):
        return molecule.positions
    chelates = {sites[0]: _chelate(molecule, ligand, sites) for ligand, sites in molecule.parts if len(sites) > 1}
    return assemble(molecule, poses=chelates)


def _chelate(complex_: Complex, ligand: Ligand, sites: tuple[int, ...]) -> Conformers:
    """A chelate's poses about the metal, each turned so that its donors lie nearest to their sites."""
    donors = [complex_.donors[site] - complex_.atoms_of[site].start for site in sites]
    metal = complex_.numbers[0]
    bond_lengths = covalent_radii[list(ligand.numbers)] + covalent_radii[metal]
    ideal = complex_.geometry.directions[list(sites)] * bond_lengths[donors, None]
    with rdBase.BlockLogs():
        shapes = _embedded_on_metal(ligand, metal, donors, ideal, bond_lengths)
    fits = [Rotation.align_vectors(ideal, shape[donors]) for shape in shapes]
    worst_kept = min(misfit for _, misfit in fits) + MISFIT_WINDOW  # a mirror image may not fit three or more sites
    poses = [turn.apply(shape) for shape, (turn, misfit) in zip(shapes, fits, strict=True) if misfit < worst_kept]
    if not low_puckers(ligand) and rdMolDescriptors.CalcNumRotatableBonds(ligand.skeleton) < 2:
        return Conformers(np.array(poses) * ANGSTROM, np.zeros(len(poses)))
    return _with_strains(ligand, poses)


def _embedded_on_metal(ligand: Ligand, metal: int, donors: list[int], ideal: Array, bond_lengths: Array) -> list[Array]:
    """Shapes (atoms, 3) about the metal by distance geometry, with the donors as far apart as their `ideal` places.

    `metal` is an atomic number, and `bond_lengths` (atoms,) has the length that each atom's bond to it would have.
    """
    molecule = Chem.RWMol(ligand.molecule)
    molecule.AddAtom(Chem.Atom(metal))
    molecule.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(molecule)
    # The copy keeps the ligand's cached distance matrix, which is now an atom short. RDKit would read past its end.
    Chem.GetDistanceMatrix(molecule, force=True)
    options = rdDistGeom.KDG()
    options.randomSeed = 1
    options.maxIterations = 30
    options.useRandomCoords = True
    options.embedFragmentsSeparately = False
    for imposed, slack in product(with_and_without(low_puckers(ligand)), SLACKS):
        bounds = _bounds(molecule, imposed, donors, ideal, bond_lengths, slack)
        if not DoTriangleSmoothing(bounds):
            continue
        options.SetBoundsMat(bounds)
        if len(rdDistGeom.EmbedMultipleConfs(molecule, CONFORMERS, options)):
            embedded = [conformer.GetPositions() for conformer in molecule.GetConformers()]
            return [positions[:-1] - positions[-1] for positions in embedded]
    raise CalculationError(f"ligand {ligand.name!r} cannot be built: its donors do not reach these sites")


def _bounds(
    molecule: Chem.Mol, puckers: Sequence[Pucker], donors: list[int], ideal: Array, bond_lengths: Array, slack: float
) -> Array:
    """RDKit's distance bounds, for a ligand with the metal as its last atom: upper above the diagonal, lower below."""
    metal = molecule.GetNumAtoms() - 1
    bounds = rdDistGeom.GetMoleculeBoundsMatrix(molecule, doTriangleSmoothing=not puckers)
    for pucker in puckers:
        pucker.impose(bounds)
    # Hydrogen may come a little nearer.
    shares = np.array([0.9 if atom.GetAtomicNum() == 1 else 1.0 for atom in molecule.GetAtoms()])[:metal]
    bounds[metal, :metal] = bond_lengths + (CLEARANCE - slack) * shares
    bounds[metal, donors] = bond_lengths[donors] - slack
    bounds[donors, metal] = bond_lengths[donors] + slack
    for (i, j), distance in np.ndenumerate(cdist(ideal, ideal)):
        first, second = donors[i], donors[j]
        if first < second:
            widest = bounds[first, second]  # that the ligand's own bonds allow
            bounds[first, second] = min(widest, distance + 2 * slack)
            bounds[second, first] = min(widest, distance) - 3 * slack
    return bounds


def _with_strains(ligand: Ligand, poses: list[Array]) -> Conformers:
    """A flexible chelate's poses, given in Å about the metal, with their rings bent into their low puckers."""
    # Li+ marks the metal's place: every force field knows it, and lets a separate fragment feel nothing.
    molecule = Chem.CombineMols(ligand.molecule, Chem.MolFromSmiles("[Li+]"))
    Chem.SanitizeMol(molecule)
    for pose in poses:
        conformer = Chem.Conformer(len(pose) + 1)
        conformer.SetPositions(np.vstack([pose, np.zeros(3)]))
        molecule.AddConformer(conformer, assignId=True)
    puckers = [*low_puckers(ligand), *chelate_chairs(ligand)]
    with rdBase.BlockLogs():
        bend_rings(molecule, puckers, ligand.donors)
        strains = minimise(Chem.Mol(molecule), ligand.donors, steps=100)
    best = best_puckered(molecule, puckers)
    positions = np.array([molecule.GetConformer(index).GetPositions()[:-1] for index in best])
    return Conformers(positions * ANGSTROM, strains[best] - strains[best].min())
