"""Representations that add up a table over ligands, set by set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors
from scipy import sparse

from campaign.features import Features, Representation

FEW = 20


def _summed(features: Features, tables: Any) -> Representation:
    def represent(rows: NDArray) -> Any:
        sums = [
            sum(table[column] for column, own in zip(rows.T, features.sites.set_of, strict=True) if own == group)
            for group, table in enumerate(tables)
        ]
        return sparse.hstack([sparse.csr_array(each) for each in sums], format="csr")

    return represent


def one_hot(features: Features) -> Representation:
    """How often each ligand is on the sites of each set."""
    return _summed(features, [sparse.eye_array(len(features.ligands), format="csr")] * len(features.sites.descriptors))


def interpretable(features: Features) -> Representation:
    """The site GP's descriptors, the user's own among them."""
    return _summed(features, features.sites.descriptors)


def descriptors(features: Features, chosen: Any = slice(None)) -> Representation:
    """RDKit's two hundred descriptors of each ligand."""
    functions = np.array([function for _, function in Descriptors.descList])[chosen]
    with rdBase.BlockLogs():
        molecules = [Chem.RemoveHs(ligand.molecule) for ligand in features.ligands]
        table = np.array([[function(molecule) for function in functions] for molecule in molecules], float)
    table = np.nan_to_num(table, posinf=0, neginf=0).clip(-1e6, 1e6)  # Ipc grows beyond all bounds
    return _summed(features, [table] * len(features.sites.descriptors))


def random_descriptors(features: Features) -> Representation:
    """A control: a few of them, drawn blindly."""
    return descriptors(features, np.random.default_rng(0).permutation(len(Descriptors.descList))[:FEW])
