"""SMILES that stand for another molecule than their writer meant.

An atom in brackets has only the hydrogens and the charge that are written there. So marking a donor, or thinking of an
X ligand as neutral, easily gives a radical.
"""

from collections.abc import Iterator

from rdkit import Chem, rdBase
from rdkit.Chem import rdqueries

_RADICAL = rdqueries.NumRadicalElectronsGreaterQueryAtom(0)
_MAIN_GROUP = {1, 5, 6, 7, 8, 9, 14, 15, 16, 17, 32, 33, 34, 35, 50, 51, 52, 53}
# Donors whose hydrogen stands where the metal should: a hydrogen halide, a hydrocarbon, a silane.
_STILL_PROTONATED = Chem.MolFromSmarts("[+0;!H0;$([#9,#17,#35,#53;v1]),$([#6,#14,#32;v4])]")
# Closed shells to which RDKit gives two radical electrons: carbenes and their heavier kin, and aminophosphinidenes.
_CARBENE = Chem.MolFromSmarts("[#6,#14,#32,#50;v2;+0]")
_AMINOPHOSPHINIDENE = Chem.MolFromSmarts("[Pv1+0;$(P[NX3])]")


def odd_atoms(molecule: Chem.Mol) -> list[Chem.Atom]:
    """Those with unpaired electrons, and donors with a hydrogen in the metal's place."""
    odd = [atom for atom in molecule.GetAtomsMatchingQuery(_RADICAL) if atom.GetAtomicNum() in _MAIN_GROUP]
    if odd:
        sound = _matching(molecule, _CARBENE) | _matching(molecule, _AMINOPHOSPHINIDENE)
        odd = [atom for atom in odd if atom.GetIdx() not in sound]
    protonated = map(molecule.GetAtomWithIdx, sorted(_matching(molecule, _STILL_PROTONATED)))
    return odd + [atom for atom in protonated if atom.GetAtomMapNum()]


def has_carbene(molecule: Chem.Mol) -> bool:
    """Whether it has a neutral C, Si, Ge or Sn with two bonds."""
    return molecule.HasSubstructMatch(_CARBENE)


def oddity(atom: Chem.Atom) -> str:
    """What is odd about one of `odd_atoms`."""
    count = atom.GetNumRadicalElectrons()
    if count:
        electrons = "an unpaired electron" if count == 1 else f"{count} unpaired electrons"
        return f"{atom.GetSymbol()} has {electrons}: an atom in brackets has only the H and the charge written there"
    return f"the donor {atom.GetSymbol()} is neutral and keeps its hydrogen, so the whole molecule would bind"


def likely_meant(molecule: Chem.Mol) -> list[str]:
    """SMILES of sound ligands that differ from this one only in charges and hydrogens. It need not be valid."""
    found = []
    with rdBase.BlockLogs():
        variants = _recharged(molecule) if Chem.DetectChemistryProblems(molecule) else _filled(molecule)
        for mended in variants:
            if not Chem.SanitizeMol(mended, catchErrors=True) and not odd_atoms(mended):
                found.append(Chem.MolToSmiles(mended))
    return list(dict.fromkeys(found))


def _matching(molecule: Chem.Mol, pattern: Chem.Mol) -> set[int]:
    return {index for (index,) in molecule.GetSubstructMatches(pattern)}


def _filled(molecule: Chem.Mol) -> Iterator[Chem.Mol]:
    """With each odd atom's valence made up by negative charge and hydrogens, the likeliest first."""
    odd = odd_atoms(molecule)
    is_x_ligand = any(atom.GetAtomMapNum() for atom in odd) and all(atom.GetNumRadicalElectrons() < 2 for atom in odd)
    negative_charges = (1, 0, 2, 3) if is_x_ligand else (0, 1, 2, 3)
    for charge in negative_charges:
        if charge >= 2 and any(atom.GetAtomicNum() in (6, 14) for atom in odd):
            continue  # nobody means a dianion on C or Si
        mended = Chem.Mol(molecule)
        for original in odd:
            atom = mended.GetAtomWithIdx(original.GetIdx())
            hydrogens = atom.GetTotalNumHs() + _missing_bonds(atom) - charge
            if hydrogens < 0 or (hydrogens and atom.GetAtomicNum() == 1):
                break
            atom.SetNumExplicitHs(hydrogens)
            atom.SetFormalCharge(atom.GetFormalCharge() - charge)
            atom.SetNumRadicalElectrons(0)
        else:
            yield mended


def _missing_bonds(atom: Chem.Atom) -> int:
    """Negative where it has too many, as P has in C[PH3:1]."""
    usual = Chem.GetPeriodicTable().GetDefaultValence(atom.GetAtomicNum() - atom.GetFormalCharge())
    return usual - atom.GetTotalValence() if atom.GetTotalNumHs() else atom.GetNumRadicalElectrons()


def _recharged(molecule: Chem.Mol) -> Iterator[Chem.Mol]:
    """With a plus on each N or O that has a bond too many, as in [C:1]#O; and a minus or a hydrogen on the donor."""
    for charge, hydrogens in [(0, 0), (-1, 0), (0, 1)]:
        mended = Chem.Mol(molecule)
        mended.UpdatePropertyCache(strict=False)
        for atom in mended.GetAtoms():
            if not atom.GetFormalCharge() and (atom.GetAtomicNum(), atom.GetTotalValence()) in [(7, 4), (8, 3)]:
                atom.SetFormalCharge(1)
            elif atom.GetAtomMapNum() and not atom.GetFormalCharge():
                atom.SetFormalCharge(charge)
                atom.SetNumExplicitHs(atom.GetNumExplicitHs() + hydrogens)
        yield mended
