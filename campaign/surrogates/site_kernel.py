"""A kernel over complexes, made of small kernels over the ligands on each site.

It is our own, and docs/theory.md explains it. For complexes x and y, with x_i the ligand on site i,

    k(x, y) = mean over rotations g of  sum over subsets S of the sites of  w_S prod_{i in S} k_i(x_i, y_g(i))
    k_i(a, b) = m_1 [a = b] + m_2 Tanimoto(a, b) + m_3 exp(-|(d_a - d_b) / l|² / 2)

The shares m, which add up to 1, and the length scales l of the descriptors d belong to the site's ligand set. The sum
over subsets is the additive kernel of Duvenaud, Nickisch and Rasmussen, NIPS 24 (2011), arXiv:1112.4394, with a weight
for each subset as well as for each order. The mean over rotations is that of van der Wilk, Bauer, John and Hensman,
NeurIPS 31 (2018), arXiv:1808.05563.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from campaign.features.ligands import SiteFeatures
from campaign.surrogates.subset_sums import subset_sums, subset_sums_gradient

# Of the prior variance, from one order of interaction to the next. With less, ligands' effects are taken as additive,
# which carries a few results farther but misses pairs that work only together.
ORDER_SHARE = 0.4
LENGTH = 3.0  # the prior's centre, in sd of a descriptor. With more, ligands that are less alike inform each other
MIX = (0.0, 0.0, 2.0)  # the same for the log shares. Descriptors carry farthest to ligands that are not yet measured

type Hyperparameters = dict[str, NDArray]  # their logarithms by name, or a gradient with respect to those
type Gradient = Callable[[NDArray], Hyperparameters]  # from one with respect to the Gram matrix's lower triangle


@dataclass(frozen=True)
class Prior:
    """Independent normal priors on an array of hyperparameters."""

    centre: NDArray
    sd: float


@dataclass(frozen=True)
class _Compact:
    """Complexes by the ligands that they use, so that tables need cover only those."""

    ligands: list[NDArray]  # of each set
    rows: NDArray  # (complexes, sites) indices into those


class SiteKernel:
    """The kernel k, for rows that are (complexes, sites) ligand indices.

    Attributes:
        priors: of its hyperparameters. log w_S is the sum of an "orbit weight" and an "order weight", m is the softmax
            of "mix", and log l is the sum of "lengths" and "set lengths".
        work: the terms that one entry takes.
    """

    def __init__(self, features: SiteFeatures) -> None:
        self._features = features
        self._set_of = np.array(features.set_of)
        self._rotations = np.array(features.symmetries)
        sets, _, descriptors = features.descriptors.shape
        sites = len(features.set_of)
        subsets = list(product((0, 1), repeat=sites))
        # Subsets that a rotation maps onto each other share a weight, which keeps the kernel positive.
        representatives = [
            min(tuple(subset[site] for site in rotation) for rotation in features.symmetries) for subset in subsets
        ]
        orbits = sorted(set(representatives))
        self._orbit_of = np.array([orbits.index(subset) for subset in representatives])
        self._order_of = np.sum(subsets, 1)
        orders = [sum(orbit) for orbit in orbits]
        shares = [2 * ORDER_SHARE ** max(order - 1, 0) / math.comb(sites, order) for order in orders]
        # A wider prior lets the results speak sooner, and lets a few of them be overfitted.
        self.priors = {
            "orbit weights": Prior(np.log(shares), 0.75),
            "order weights": Prior(np.zeros(sites + 1), 0.7),
            "mix": Prior(np.tile(MIX, (sets, 1)), 0.5),
            "lengths": Prior(np.full((sets, descriptors), math.log(LENGTH)), 0.375),
            "set lengths": Prior(np.zeros((sets, 1)), 0.35),
        }
        self.work = len(self._rotations) * len(subsets)

    def between(self, logs: Hyperparameters, these: NDArray, those: NDArray) -> NDArray:
        """(these, those) covariances."""
        left, right = self._compact(these), self._compact(those)
        tables = _tables(logs, self._similarities(logs, left, right))
        weights = self._weights(logs)
        return subset_sums(tables, self._set_of, self._rotations, weights, left.rows, right.rows.T.copy(), False)

    def diagonal(self, logs: Hyperparameters, rows: NDArray) -> NDArray:
        """(rows,) variances."""
        scaled = self._scaled(logs)
        total = np.zeros(len(rows))
        for rotation in self._rotations:
            partial_sums = self._weights(logs)[:, None]
            for ligand_set, one, other in zip(self._set_of, rows.T, rows.T[rotation], strict=True):
                rbf = np.exp(-((scaled[ligand_set, one] - scaled[ligand_set, other]) ** 2).sum(1) / 2)
                similarities = [one == other, self._features.paired_tanimoto(one, other), rbf]
                without_site, with_site = np.split(partial_sums, 2)
                partial_sums = without_site + with_site * _mixed(logs, ligand_set, similarities)
            total += partial_sums[0]
        return total / len(self._rotations)

    def on(self, rows: NDArray) -> Callable[[Hyperparameters], tuple[NDArray, Gradient]]:
        """For fitting: from hyperparameters to the lower triangle of these rows' Gram matrix, and its `Gradient`."""
        compact = self._compact(rows)
        columns = compact.rows.T.copy()

        def gram(logs: Hyperparameters) -> tuple[NDArray, Gradient]:
            similarities = self._similarities(logs, compact, compact)
            weights = self._weights(logs)
            arguments = _tables(logs, similarities), self._set_of, self._rotations, weights, compact.rows, columns

            def gradient(d_gram: NDArray) -> Hyperparameters:
                d_tables, d_weights = subset_sums_gradient(*arguments, d_gram)
                return {
                    "orbit weights": np.bincount(self._orbit_of, d_weights * weights),
                    "order weights": np.bincount(self._order_of, d_weights * weights),
                    **self._through_tables(logs, compact, similarities, d_tables),
                }

            return subset_sums(*arguments, True), gradient

        return gram

    def _through_tables(
        self, logs: Hyperparameters, compact: _Compact, similarities: list[list[NDArray]], d_tables: NDArray
    ) -> Hyperparameters:
        """The chain rule, from a gradient with respect to the ligand kernels' tables."""
        d_mix, d_lengths = [], []
        for ligand_set, ligands in enumerate(compact.ligands):
            d_table = d_tables[ligand_set, : len(ligands), : len(ligands)]
            shares = _shares(logs, ligand_set)
            d_shares = np.array([(d_table * similarity).sum() for similarity in similarities[ligand_set]])
            d_mix.append(shares * (d_shares - shares @ d_shares))
            # d RBF(a, b) / d log l = RBF(a, b) (s_a - s_b)², with s = d / l; the square is multiplied out.
            d_log_rbf = shares[2] * d_table * similarities[ligand_set][2]
            scaled = self._scaled(logs)[ligand_set, ligands]
            squares = (d_log_rbf.sum(0) + d_log_rbf.sum(1)) @ scaled**2
            d_lengths.append(squares - 2 * (scaled * (d_log_rbf @ scaled)).sum(0))
        return {"mix": np.array(d_mix), "lengths": np.array(d_lengths), "set lengths": np.sum(d_lengths, 1)}

    def _weights(self, logs: Hyperparameters) -> NDArray:
        """(subsets,) w_S."""
        return np.exp(logs["orbit weights"][self._orbit_of] + logs["order weights"][self._order_of])

    def _scaled(self, logs: Hyperparameters) -> NDArray:
        """(sets, ligands, descriptors) d / l."""
        return self._features.descriptors / np.exp(logs["lengths"] + logs["set lengths"])[:, None]

    def _compact(self, rows: NDArray) -> _Compact:
        ligands = []
        local_rows = np.empty(rows.shape, np.uint32)
        for ligand_set in range(len(self._features.descriptors)):
            on_set = self._set_of == ligand_set
            used, local_rows[:, on_set] = np.unique(rows[:, on_set], return_inverse=True)
            ligands.append(used)
        return _Compact(ligands, local_rows)

    def _similarities(self, logs: Hyperparameters, left: _Compact, right: _Compact) -> list[list[NDArray]]:
        """For each set, three (left ligands, right ligands) tables: identity, Tanimoto and RBF."""
        return [
            [
                these[:, None] == those,
                self._features.tanimoto(these, those),
                np.exp(-cdist(scaled[these], scaled[those], "sqeuclidean") / 2),
            ]
            for scaled, these, those in zip(self._scaled(logs), left.ligands, right.ligands, strict=True)
        ]


def _shares(logs: Hyperparameters, ligand_set: int) -> NDArray:
    shares = np.exp(logs["mix"][ligand_set])
    return shares / shares.sum()


def _mixed(logs: Hyperparameters, ligand_set: int, similarities: Sequence[NDArray]) -> NDArray:
    shares = _shares(logs, ligand_set)
    identity, tanimoto, rbf = similarities
    return shares[0] * identity + shares[1] * tanimoto + shares[2] * rbf


def _tables(logs: Hyperparameters, similarities: list[list[NDArray]]) -> NDArray:
    """(sets, left ligands, right ligands) k_i, padded with zeros to the largest set."""
    tables = [_mixed(logs, ligand_set, of_set) for ligand_set, of_set in enumerate(similarities)]
    height = max(table.shape[0] for table in tables)
    width = max(table.shape[1] for table in tables)
    padded = np.zeros((len(tables), height, width))
    for ligand_set, table in enumerate(tables):
        padded[ligand_set, : table.shape[0], : table.shape[1]] = table
    return padded
