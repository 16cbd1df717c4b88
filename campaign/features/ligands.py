"""What the models know of a ligand before anything is computed."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from ase.data import covalent_radii
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from campaign.space.space import Space
from oracles.molecules.ligand import Ligand

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# From (complexes, sites) ligand indices to a (complexes, features) matrix. Turning a complex must not change it.
type Representation = Callable[[NDArray], NDArray | csr_array]

CACHED_SIMILARITIES = 50_000_000  # pairs of ligands, at 8 bytes each; fewer would be computed again and again


def donor_descriptors(ligand: Ligand) -> list[float]:
    """The donor's valence electrons, radius in Å, neighbours, pi bonds and lone pairs; the ligand's charge and size."""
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

    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    columns: dict[tuple[int, int], int] = {}
    entries = []
    for index, ligand in enumerate(ligands):
        for environment, count in morgan.GetSparseCountFingerprint(ligand.molecule).GetNonzeroElements().items():
            for repeat in range(count):
                entries.append((index, columns.setdefault((environment, repeat), len(columns))))
    return csr_array((np.ones(len(entries)), tuple(np.transpose(entries))))


def _standardised(table: np.ma.MaskedArray, members: NDArray) -> NDArray:
    """So that the `members` rows have a mean of 0 and an sd of 1. An unknown value becomes that mean."""
    mean, sd = table[members].mean(0), table[members].std(0)
    return ((table - mean) / np.where(sd > 1e-9, sd, 1)).filled(0)


class SiteFeatures:
    """Look-up tables over the `ligands` of a space, which rows index.

    `user_descriptors` is (ligands, descriptors), NaN where unknown.

    Attributes:
        set_of: for each site, the number of its ligand set.
        symmetries: the permutations of the sites that change nothing.
        descriptors: (sets, ligands, descriptors) the `donor_descriptors` and the user's, standardised within each set.
    """

    def __init__(self, space: Space, ligands: Sequence[Ligand], user_descriptors: NDArray) -> None:
        self.space = space
        self.ligands = ligands
        self.symmetries = space.symmetries
        sets = list(dict.fromkeys(space.sites))
        self.set_of = [sets.index(site) for site in space.sites]
        raw = np.ma.masked_invalid(np.hstack([[donor_descriptors(ligand) for ligand in ligands], user_descriptors]))
        self.descriptors = np.array([_standardised(raw, space.members[space.sites.index(name)]) for name in sets])
        self._bits = _unrolled_counts(ligands)
        self._sizes = self._bits.sum(1)
        holders = self._bits.T.tocsr()

        @lru_cache(max(CACHED_SIMILARITIES // len(ligands), 1))
        def similarities(index: int) -> NDArray:
            shared = (self._bits[[index]] @ holders).toarray()[0]
            return shared / (self._sizes + self._sizes[index] - shared)

        self._similarities = similarities

    def tanimoto(self, these: NDArray, those: NDArray) -> NDArray:
        """(these, those) similarities between the ligands at two arrays of indices: sum min(a, b) / sum max(a, b).

        Here a and b count the Morgan environments of radius 2: Rogers and Hahn, J. Chem. Inf. Model. 50, 742 (2010),
        doi:10.1021/ci100050t. It is the MinMax kernel of Ralaivola, Swamidass, Saigo and Baldi, Neural Networks 18,
        1093 (2005), doi:10.1016/j.neunet.2005.07.009.
        """
        if len(these) > len(those):
            return self.tanimoto(those, these).T
        return np.array([self._similarities(index)[those] for index in these.tolist()])

    def paired_tanimoto(self, these: NDArray, those: NDArray) -> NDArray:
        """The diagonal of `tanimoto`."""
        if (these == those).all():
            return np.ones(len(these))
        shared = (self._bits[these] * self._bits[those]).sum(1)
        return shared / (self._sizes[these] + self._sizes[those] - shared)

    def distances(self, rows: NDArray, row: NDArray) -> NDArray:
        """(rows,) squared distances to the nearest rotation of `row`. The measure is our own.

        Each site adds one minus each of the site kernel's three similarities, so every site weighs about the same.
        """

        def on_site(site: int, ligand: int) -> NDArray:
            table = self.descriptors[self.set_of[site]]
            unlike = 1 - np.exp(-((table - table[ligand]) ** 2).mean(1) / 2) + 1 - self._similarities(ligand)
            return (unlike + (np.arange(len(table)) != ligand))[rows[:, site]]

        by_rotation = [
            np.sum([on_site(site, int(row[source])) for site, source in enumerate(rotation)], 0)
            for rotation in self.symmetries
        ]
        return np.min(by_rotation, 0)
