"""Representations that add up a table over ligands, set by set."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors
from scipy import sparse

from campaign.features.ligands import Representation, SiteFeatures

RANDOM_DESCRIPTORS = 20  # as many as the `regression` space keeps, for which they are the control


def _summed(sites: SiteFeatures, tables: Sequence[NDArray | sparse.csr_array]) -> Representation:
    """From a (ligands, features) table for each set."""

    def represent(rows: NDArray) -> sparse.csr_array:
        sums = [
            sum(table[ligands] for ligands, of_site in zip(rows.T, sites.set_of, strict=True) if of_site == ligand_set)
            for ligand_set, table in enumerate(tables)
        ]
        return sparse.hstack([sparse.csr_array(total) for total in sums], format="csr")

    return represent


def one_hot(sites: SiteFeatures) -> Representation:
    """How often each ligand is on the sites of each set."""
    return _summed(sites, [sparse.eye_array(len(sites.ligands), format="csr")] * len(sites.descriptors))


def interpretable(sites: SiteFeatures) -> Representation:
    """The site GP's descriptors, the user's own among them."""
    return _summed(sites, list(sites.descriptors))


def descriptors(sites: SiteFeatures, chosen: NDArray | slice = slice(None)) -> Representation:
    """RDKit's two hundred descriptors of each ligand, or those at the `chosen` indices."""
    functions = np.array([function for _, function in Descriptors.descList])[chosen]
    with rdBase.BlockLogs():
        molecules = [Chem.RemoveHs(ligand.molecule) for ligand in sites.ligands]
        table = np.array([[function(molecule) for function in functions] for molecule in molecules], float)
    table = np.nan_to_num(table, posinf=0, neginf=0).clip(-1e6, 1e6)  # Ipc grows beyond all bounds
    return _summed(sites, [table] * len(sites.descriptors))


def random_descriptors(sites: SiteFeatures) -> Representation:
    """A control: a few of RDKit's descriptors, drawn blindly."""
    return descriptors(sites, np.random.default_rng(0).permutation(len(Descriptors.descList))[:RANDOM_DESCRIPTORS])
