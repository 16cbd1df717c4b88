"""Fingerprints of the whole complex, metal included."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator
from rdkit.DataStructs import ExplicitBitVect
from scipy.sparse import csr_array

from campaign.features.ligands import Representation, SiteFeatures
from oracles.molecules.complex import site_groups
from oracles.molecules.ligand import Ligand

BITS = 16384  # with fewer, more substructures would share a bit
CACHED = 100_000  # complexes whose bits are kept, which trades memory for time


def graph(metal: str, ligands: Sequence[Ligand]) -> Chem.Mol:
    """The complex as one molecule. Donors keep their hydrogens and charges, whatever valence that gives them."""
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


def _bits(sites: SiteFeatures, fingerprint: Callable[[Chem.Mol], ExplicitBitVect]) -> Representation:
    space = sites.space
    first_sites = [spanned[0] for spanned in site_groups(len(space.sites), space.chelates)]  # a chelate counts once

    @lru_cache(CACHED)
    def on_bits(row: tuple[int, ...]) -> NDArray:
        molecule = graph(space.metal, [sites.ligands[index] for index in row])
        return np.array(fingerprint(molecule).GetOnBits(), np.int32)

    def represent(rows: NDArray) -> csr_array:
        bits = [on_bits(tuple(row)) for row in np.sort(rows[:, first_sites]).tolist()]
        starts = np.cumsum([0, *map(len, bits)])
        return csr_array((np.ones(starts[-1]), np.concatenate(bits), starts), shape=(len(rows), BITS))

    return represent


def morgan(sites: SiteFeatures, radius: int) -> Representation:
    """Circular fingerprints: Rogers and Hahn, J. Chem. Inf. Model. 50, 742 (2010), doi:10.1021/ci100050t."""
    return _bits(sites, rdFingerprintGenerator.GetMorganGenerator(radius=radius, fpSize=BITS).GetFingerprint)


def paths(sites: SiteFeatures, length: int) -> Representation:
    """RDKit's fingerprint of the subgraphs with up to `length` bonds."""
    return _bits(sites, rdFingerprintGenerator.GetRDKitFPGenerator(maxPath=length, fpSize=BITS).GetFingerprint)


def maccs(sites: SiteFeatures) -> Representation:
    """The 166 MACCS keys."""
    return _bits(sites, MACCSkeys.GenMACCSKeys)
