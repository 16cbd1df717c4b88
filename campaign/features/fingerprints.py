"""Fingerprints of the whole complex, metal included."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator
from scipy.sparse import csr_array

from campaign.features import Features, Representation
from oracles.molecules.complex import site_groups
from oracles.molecules.ligand import Ligand

BITS = 16384
CACHED = 100_000  # complexes


def graph(metal: str, ligands: Sequence[Ligand]) -> Chem.Mol:
    """Donors keep their hydrogens and charges, whatever valence that gives them."""
    whole = Chem.RWMol(Chem.MolFromSmiles(f"[{metal}]"))
    for ligand in ligands:
        whole.InsertMol(ligand.skeleton)
    for atom in whole.GetAtoms():
        if atom.GetAtomMapNum():
            atom.SetAtomMapNum(0)
            whole.AddBond(0, atom.GetIdx(), Chem.BondType.SINGLE)
    whole.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(whole)
    return whole.GetMol()


def _bits(features: Features, fingerprint: Callable[[Chem.Mol], Any]) -> Representation:
    firsts = [sites[0] for sites in site_groups(len(features.space.sites), features.space.chelates)]

    @lru_cache(CACHED)
    def on_bits(row: tuple[int, ...]) -> NDArray:
        found = fingerprint(graph(features.space.metal, [features.ligands[at] for at in row]))
        return np.array(found.GetOnBits(), np.int32)

    def represent(rows: NDArray) -> csr_array:
        bits = [on_bits(tuple(row)) for row in np.sort(rows[:, firsts]).tolist()]
        starts = np.cumsum([0, *map(len, bits)])
        return csr_array((np.ones(starts[-1]), np.concatenate(bits), starts), shape=(len(rows), BITS))

    return represent


def morgan(features: Features, radius: int) -> Representation:
    return _bits(features, rdFingerprintGenerator.GetMorganGenerator(radius=radius, fpSize=BITS).GetFingerprint)


def paths(features: Features, length: int) -> Representation:
    return _bits(features, rdFingerprintGenerator.GetRDKitFPGenerator(maxPath=length, fpSize=BITS).GetFingerprint)


def maccs(features: Features) -> Representation:
    return _bits(features, MACCSkeys.GenMACCSKeys)
