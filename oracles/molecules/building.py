"""A start geometry for anything that an oracle may be given."""

from itertools import product
from typing import Any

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
from oracles.molecules.puckers import bend_rings, best_puckered, chelate_chairs, low_puckers, minimise
from oracles.units import ANGSTROM, Array

CONFORMERS = 10


def built(complex_: Any) -> Array:
    """Positions in bohr: a structure's own, or a complex put together."""
    if not isinstance(complex_, Complex):
        return complex_.positions
    chelates = {sites[0]: _chelate(complex_, ligand, sites) for ligand, sites in complex_.parts if len(sites) > 1}
    return assemble(complex_, poses=chelates)


def _chelate(complex_: Complex, ligand: Ligand, sites: tuple[int, ...]) -> Conformers:
    """Poses by distance geometry, with the metal and the donors held near their ideal places."""
    donors, metal = [complex_.donors[at] - complex_.atoms_of[at].start for at in sites], len(ligand.numbers)
    reach = covalent_radii[list(ligand.numbers)] + covalent_radii[complex_.species.numbers[0]]
    ideal, held = complex_.geometry.directions[list(sites)] * reach[donors, None], Chem.RWMol(ligand.molecule)
    held.AddAtom(Chem.Atom(complex_.species.numbers[0]))
    options = rdDistGeom.KDG()
    options.randomSeed, options.maxIterations = 1, 30
    options.useRandomCoords, options.embedFragmentsSeparately = True, False
    with rdBase.BlockLogs():
        held.UpdatePropertyCache(strict=False)
        Chem.GetSymmSSSR(held)
        puckers = low_puckers(ligand)
        for imposed, slack in product([puckers, ()] if puckers else [()], (0.05, 0.15, 0.3)):
            # Upper bounds are above the diagonal, lower ones below.
            bounds = rdDistGeom.GetMoleculeBoundsMatrix(held, doTriangleSmoothing=not imposed)
            for pucker in imposed:
                pucker.impose(bounds)
            steps = Chem.GetDistanceMatrix(ligand.molecule)[donors].min(0)
            bounds[metal, :metal] = reach + (0.75 - slack) * (steps > 0) * np.where(np.equal(ligand.numbers, 1), 0.9, 1)
            bounds[metal, donors], bounds[donors, metal] = reach[donors] - slack, reach[donors] + slack
            for (i, j), apart in np.ndenumerate(cdist(ideal, ideal)):
                if donors[i] < donors[j]:
                    up, down = (donors[i], donors[j]), (donors[j], donors[i])
                    bounds[up], bounds[down] = min(bounds[up], apart + 2 * slack), min(bounds[up], apart) - 3 * slack
            if DoTriangleSmoothing(bounds):
                options.SetBoundsMat(bounds)
                if len(rdDistGeom.EmbedMultipleConfs(held, CONFORMERS, options)):
                    break
        else:
            raise CalculationError(f"ligand {ligand.name!r} cannot be built: its donors do not reach these sites")
    shapes = [each.GetPositions()[:metal] - each.GetPositions()[metal] for each in held.GetConformers()]
    fits = [Rotation.align_vectors(ideal, each[donors]) for each in shapes]
    closest = min(misfit for _, misfit in fits)  # a mirror image may not fit three or more sites
    poses = [turn.apply(it) for it, (turn, misfit) in zip(shapes, fits, strict=True) if misfit < closest + 0.3]
    if not puckers and rdMolDescriptors.CalcNumRotatableBonds(ligand.skeleton) < 2:
        return Conformers(np.array(poses) * ANGSTROM, np.zeros(len(poses)))
    return _with_strains(ligand, poses)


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
