"""Structural formulae, as SVG."""

from collections.abc import Sequence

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
    arms = [_arm(each) for each in complex_.ligands]
    turns = np.exp(1j * np.radians(ANGLES[complex_.geometry.name]))
    for bond in np.arange(1.8, 6, 0.3):
        points = [(arm + bond) * turn for arm, turn in zip(arms, turns, strict=True)]
        flat = [np.c_[each.real, each.imag] for each in points]
        if all(cdist(one, other).min() > 1.3 for at, one in enumerate(flat) for other in flat[:at]):
            break
    sheet = Chem.Conformer(whole.GetNumAtoms())
    sheet.SetPositions(np.pad(np.vstack([[0, 0], *flat]), [(0, 0), (0, 1)]))
    sheet.Set3D(False)
    whole.RemoveAllConformers()
    whole.AddConformer(sheet)
    return _svg(whole, 260, 160)


def fragment(complex_: Complex, bit: int, radius: int) -> tuple[str, str]:
    """The SMILES and drawing of what sets a Morgan bit: its atoms marked, and their neighbours as stubs."""
    whole, origins = _whole(complex_), rdFingerprintGenerator.AdditionalOutput()
    origins.AllocateBitInfoMap()
    rdFingerprintGenerator.GetMorganGenerator(radius=radius, fpSize=BITS).GetFingerprint(
        whole, additionalOutput=origins
    )
    centre, reach = origins.GetBitInfoMap()[bit][0]
    steps, piece = Chem.GetDistanceMatrix(whole)[centre], Chem.RWMol(whole)
    with rdBase.BlockLogs():
        Chem.KekulizeIfPossible(piece, clearAromaticFlags=True)
    for atom in piece.GetAtoms():
        if steps[atom.GetIdx()] > reach:
            piece.ReplaceAtom(atom.GetIdx(), Chem.Atom(0))
    for index in np.flatnonzero(steps > reach + 1)[::-1].tolist():
        piece.RemoveAtom(index)
    piece.UpdatePropertyCache(strict=False)
    rdDepictor.Compute2DCoords(piece)
    return Chem.MolToSmiles(piece), _svg(piece, 150, 110, [int((steps[:centre] <= reach + 1).sum())])


def _whole(complex_: Complex) -> Chem.Mol:
    return graph(complex_.metal, [ligand for ligand, _ in complex_.parts])


def _arm(ligand: Ligand) -> np.ndarray:
    """Complex numbers, with the donor at zero and the metal to its left."""
    held = graph("*", [ligand])
    rdDepictor.Compute2DCoords(held)
    points, donor = held.GetConformer().GetPositions() @ [1, 1j, 0], held.GetAtomWithIdx(0).GetNeighbors()[0].GetIdx()
    return (points[1:] - points[donor]) / np.exp(1j * np.angle(points[donor] - points[0]))


def _svg(molecule: Chem.Mol, width: int, height: int, marked: Sequence[int] = ()) -> str:
    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    options = drawer.drawOptions()
    options.clearBackground = options.prepareMolsBeforeDrawing = False
    options.dummiesAreAttachments, options.minFontSize, options.bondLineWidth = True, 11, 1.4
    options.fixedBondLength, options.maxFontSize, options.padding = 20, 15, 0.02
    options.setHighlightColour((1, 0.87, 0.6))
    options.updateAtomPalette(
        {9: (0, 0.55, 0.55), 15: (0.8, 0.4, 0), 16: (0.7, 0.55, 0), 17: (0, 0.55, 0)}
    )  # legible on white
    with rdBase.BlockLogs():
        Chem.KekulizeIfPossible(molecule, clearAromaticFlags=True)
    drawer.DrawMolecule(molecule, highlightAtoms=list(marked))
    drawer.FinishDrawing()
    return drawer.GetDrawingText()
