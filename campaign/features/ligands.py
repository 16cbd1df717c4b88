"""What the models know of a ligand before anything is computed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from ase.data import covalent_radii
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from oracles.molecules.ligand import Ligand

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def donor_descriptors(ligand: Ligand) -> list[float]:
    """The donor's group, radius, neighbours, multiple bonds and lone pairs; the ligand's charge and size."""
    donor = ligand.molecule.GetAtomWithIdx(ligand.donor)
    electrons = Chem.GetPeriodicTable().GetNOuterElecs(donor.GetAtomicNum())
    return [
        electrons,
        covalent_radii[donor.GetAtomicNum()],
        donor.GetDegree(),
        sum(bond.GetBondTypeAsDouble() - 1 for bond in donor.GetBonds()),
        (electrons - donor.GetFormalCharge() - donor.GetTotalValence()) / 2,  # a second one makes a pi donor
        ligand.charge,
        np.log1p(ligand.molecule.GetNumHeavyAtoms()),
    ]


def _unrolled_counts(ligands: Sequence[Ligand]) -> csr_array:
    """Morgan counts with a column for each repeat of an environment, so that a product counts what two share."""
    from scipy.sparse import csr_array

    morgan, columns, entries = rdFingerprintGenerator.GetMorganGenerator(radius=2), dict[tuple[int, int], int](), []
    for at, ligand in enumerate(ligands):
        for bit, count in morgan.GetSparseCountFingerprint(ligand.molecule).GetNonzeroElements().items():
            entries += [(at, columns.setdefault((bit, repeat), len(columns))) for repeat in range(count)]
    return csr_array((np.ones(len(entries)), tuple(np.transpose(entries))))


class SiteFeatures:
    """Look-up tables over ligands, for rows of ligand indices.

    `members` lists the ligands that each site can hold, and `symmetries` the permutations that change nothing.
    `own` is (ligands, descriptors) of the user's, NaN where unknown.
    """

    def __init__(
        self,
        ligands: Sequence[Ligand],
        sites: Sequence[str],
        members: Sequence[NDArray],
        symmetries: Sequence[Sequence[int]],
        own: NDArray,
    ) -> None:
        self.symmetries = symmetries
        self.set_of = [list(dict.fromkeys(sites)).index(site) for site in sites]
        raw = np.ma.masked_invalid(np.hstack([[*map(donor_descriptors, ligands)], own]))
        sets = [raw[members[self.set_of.index(each)]] for each in sorted(set(self.set_of))]
        # (sets, ligands, descriptors), standardised within each set; an unknown value is the set's mean.
        self.descriptors = np.array(
            [((raw - each.mean(0)) / np.where(each.std(0) > 1e-9, each.std(0), 1)).filled(0) for each in sets]
        )
        self._bits = _unrolled_counts(ligands)
        self._sizes, holders = self._bits.sum(1), self._bits.T.tocsr()

        @lru_cache(max(50_000_000 // len(ligands), 1))
        def similarities(index: int) -> NDArray:
            shared = (self._bits[[index]] @ holders).toarray()[0]
            return shared / (self._sizes + self._sizes[index] - shared)

        self._similarities = similarities

    def tanimoto(self, these: NDArray, those: NDArray) -> NDArray:
        if len(these) > len(those):
            return self.tanimoto(those, these).T
        return np.array([self._similarities(index)[those] for index in these.tolist()])

    def paired_tanimoto(self, these: NDArray, those: NDArray) -> NDArray:
        if (these == those).all():
            return np.ones(len(these))
        shared = (self._bits[these] * self._bits[those]).sum(1)
        return shared / (self._sizes[these] + self._sizes[those] - shared)

    def distances(self, rows: NDArray, row: NDArray) -> NDArray:
        """Squared, between each of `rows` and the nearest rotation of `row`. Every site weighs about the same."""

        def to(site: int, ligand: int) -> NDArray:
            table = self.descriptors[self.set_of[site]]
            apart = 1 - np.exp(-((table - table[ligand]) ** 2).mean(1) / 2) + 1 - self._similarities(ligand)
            return (apart + (np.arange(len(table)) != ligand))[rows[:, site]]

        return np.min(
            [np.sum([to(site, int(row[at])) for site, at in enumerate(turn)], 0) for turn in self.symmetries], 0
        )
