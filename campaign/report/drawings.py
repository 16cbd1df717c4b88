"""Structural formulae, as SVG."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDepictor, rdFingerprintGenerator
from rdkit.Chem.Draw import rdMolDraw2D
from scipy.spatial.distance import cdist

from campaign.features.fingerprints import BITS, graph
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand

# Degrees on the page, for each site. Trans sites are opposite.
ANGLES = {
    "linear": [180, 0],
    "square-planar": [180, 90, 0, 270],
    "tetrahedral": [90, 200, 270, 340],
    "trigonal-bipyramidal": [180, 30, 330, 90, 270],
    "octahedral": [30, 150, 210, 330, 90, 270],
}
# By atomic number, for the elements whose usual colours are too pale on white.
DARKER = {9: (0, 0.55, 0.55), 15: (0.8, 0.4, 0), 16: (0.7, 0.55, 0), 17: (0, 0.55, 0)}


def complex_svg(complex_: Complex) -> str:
    """Each ligand is laid out alone and aimed at the metal, so that the isomer is the one drawn."""
    whole = _whole(complex_)
    for atom in whole.GetAtoms():  # as chemists draw complexes: without the free ligands' formal charges
        atom.SetNumExplicitHs(atom.GetTotalNumHs())
        atom.SetNoImplicit(True)
        atom.SetFormalCharge(complex_.charge if atom.GetIdx() == 0 else 0)
    if complex_.chelates:
        rdDepictor.Compute2DCoords(whole)
        return _svg(whole, 260, 160)
    arms = [_arm(ligand) for ligand in complex_.ligands]
    turns = np.exp(1j * np.radians(ANGLES[complex_.geometry.name]))
    for bond_length in np.arange(1.8, 6, 0.3):  # the shortest at which no two ligands touch
        points = [(arm + bond_length) * turn for arm, turn in zip(arms, turns, strict=True)]
        flat = [np.c_[arm.real, arm.imag] for arm in points]
        if all(cdist(one, other).min() > 1.3 for one, other in combinations(flat, 2)):
            break
    sheet = Chem.Conformer(whole.GetNumAtoms())
    sheet.SetPositions(np.pad(np.vstack([[0, 0], *flat]), [(0, 0), (0, 1)]))
    sheet.Set3D(False)
    whole.RemoveAllConformers()
    whole.AddConformer(sheet)
    return _svg(whole, 260, 160)


def fragment(complex_: Complex, bit: int, radius: int) -> tuple[str, str]:
    """The SMILES and drawing of what sets a Morgan bit: its atoms marked, and their neighbours as stubs."""
    whole = _whole(complex_)
    origins = rdFingerprintGenerator.AdditionalOutput()
    origins.AllocateBitInfoMap()
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=radius, fpSize=BITS)
    generator.GetFingerprint(whole, additionalOutput=origins)
    centre, depth = origins.GetBitInfoMap()[bit][0]
    steps = Chem.GetDistanceMatrix(whole)[centre]  # bonds from the centre
    piece = Chem.RWMol(whole)
    with rdBase.BlockLogs():
        Chem.KekulizeIfPossible(piece, clearAromaticFlags=True)
    for atom in piece.GetAtoms():
        if steps[atom.GetIdx()] > depth:
            piece.ReplaceAtom(atom.GetIdx(), Chem.Atom(0))
    for index in np.flatnonzero(steps > depth + 1)[::-1].tolist():
        piece.RemoveAtom(index)
    piece.UpdatePropertyCache(strict=False)
    rdDepictor.Compute2DCoords(piece)
    centre_in_piece = int((steps[:centre] <= depth + 1).sum())
    return Chem.MolToSmiles(piece), _svg(piece, 150, 110, [centre_in_piece])


def _whole(complex_: Complex) -> Chem.Mol:
    return graph(complex_.metal, [ligand for ligand, _ in complex_.parts])


def _arm(ligand: Ligand) -> np.ndarray:
    """Complex numbers, with the donor at zero and the metal to its left."""
    held = graph("*", [ligand])
    rdDepictor.Compute2DCoords(held)
    points = held.GetConformer().GetPositions() @ [1, 1j, 0]
    donor = held.GetAtomWithIdx(0).GetNeighbors()[0].GetIdx()
    return (points[1:] - points[donor]) / np.exp(1j * np.angle(points[donor] - points[0]))


def _svg(molecule: Chem.Mol, width: int, height: int, marked: Sequence[int] = ()) -> str:
    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    options = drawer.drawOptions()
    options.clearBackground = options.prepareMolsBeforeDrawing = False
    options.dummiesAreAttachments = True
    options.minFontSize, options.maxFontSize = 11, 15
    options.bondLineWidth = 1.4
    options.fixedBondLength = 20
    options.padding = 0.02
    options.setHighlightColour((1, 0.87, 0.6))
    options.updateAtomPalette(DARKER)
    with rdBase.BlockLogs():
        Chem.KekulizeIfPossible(molecule, clearAromaticFlags=True)
    drawer.DrawMolecule(molecule, highlightAtoms=list(marked))
    drawer.FinishDrawing()
    return drawer.GetDrawingText()
