"""A kernel over complexes, made of small kernels over the ligands on each site."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from campaign.features.ligands import SiteFeatures
from campaign.surrogates.subset_sums import pull_back, sums

ORDER_SHARE = 0.4  # of the prior variance, from one order of interaction to the next

type Values = dict[str, NDArray]  # hyperparameters, or a gradient in them
type Priors = dict[str, tuple[NDArray, float]]  # the centre and sd of normal priors


@dataclass(frozen=True)
class _Compact:
    """Complexes by the ligands that they use, so that tables need cover only those."""

    ligands: list[NDArray]  # of each set
    rows: NDArray  # indices into those


class SiteKernel:
    """A weighted sum, over all subsets of sites, of the product of their kernels, averaged over rotations.

    A ligand set's kernel mixes identity, Tanimoto similarity and an RBF on descriptors.
    """

    def __init__(self, features: SiteFeatures) -> None:
        self._features = features
        self._set_of, self._turns = np.array(features.set_of), np.array(features.symmetries)
        (sets, _, width), sites = features.descriptors.shape, len(features.set_of)
        subsets = list(product((0, 1), repeat=sites))
        # Subsets that a rotation maps onto each other share a weight, which keeps the kernel positive.
        orbits = [min(tuple(subset[at] for at in turn) for turn in features.symmetries) for subset in subsets]
        distinct = sorted(set(orbits))
        self._orbit_of, self._order_of = np.array([*map(distinct.index, orbits)]), np.sum(subsets, 1)
        shares = [2 * ORDER_SHARE ** max(sum(each) - 1, 0) / math.comb(sites, sum(each)) for each in distinct]
        self.priors: Priors = {
            "orbit weights": (np.log(shares), 0.75),
            "order weights": (np.zeros(sites + 1), 0.7),
            "mix": (np.tile([0.0, 0.0, 2.0], (sets, 1)), 0.5),
            "lengths": (np.full((sets, width), math.log(3.0)), 0.375),
            "set lengths": (np.zeros((sets, 1)), 0.35),
        }
        self.work = len(self._turns) * len(subsets)  # per entry

    def between(self, values: Values, these: NDArray, those: NDArray) -> NDArray:
        left, right = self._compact(these), self._compact(those)
        tables = _padded([_mixed(values, *each) for each in enumerate(self._parts(values, left, right))])
        return sums(tables, self._set_of, self._turns, self._weights(values), left.rows, right.rows.T.copy(), False)

    def diagonal(self, values: Values, rows: NDArray) -> NDArray:
        scaled, total = self._scaled(values), np.zeros(len(rows))
        for turn in self._turns:
            partial = self._weights(values)[:, None]
            for group, one, other in zip(self._set_of, rows.T, rows.T[turn], strict=True):
                near = np.exp(-((scaled[group, one] - scaled[group, other]) ** 2).sum(1) / 2)
                without, within = np.split(partial, 2)
                parts = [one == other, self._features.paired_tanimoto(one, other), near]
                partial = without + within * _mixed(values, group, parts)
            total += partial[0]
        return total / len(self._turns)

    def on(self, rows: NDArray) -> Callable[[Values], tuple[NDArray, Callable[[NDArray], Values]]]:
        """For fitting: the Gram matrix's lower triangle, and what turns a gradient in that into one in the values."""
        compact = self._compact(rows)
        columns = compact.rows.T.copy()

        def gram(values: Values) -> tuple[NDArray, Callable[[NDArray], Values]]:
            parts, weights = self._parts(values, compact, compact), self._weights(values)
            tables = _padded([_mixed(values, *each) for each in enumerate(parts)])
            arguments = tables, self._set_of, self._turns, weights, compact.rows, columns

            def gradient(by: NDArray) -> Values:
                of_tables, of_weights = pull_back(*arguments, by)
                mix, lengths = [], []
                for group, (own, ligands) in enumerate(zip(parts, compact.ligands, strict=True)):
                    pull, shares = of_tables[group, : len(ligands), : len(ligands)], _shares(values, group)
                    of_shares = np.array([(pull * part).sum() for part in own])
                    mix.append(shares * (of_shares - shares @ of_shares))
                    pull, scaled = shares[2] * pull * own[2], self._scaled(values)[group, ligands]
                    lengths.append((pull.sum(0) + pull.sum(1)) @ scaled**2 - 2 * (scaled * (pull @ scaled)).sum(0))
                return {
                    "orbit weights": np.bincount(self._orbit_of, of_weights * weights),
                    "order weights": np.bincount(self._order_of, of_weights * weights),
                    "mix": np.array(mix),
                    "lengths": np.array(lengths),
                    "set lengths": np.sum(lengths, 1),
                }

            return sums(*arguments, True), gradient

        return gram

    def _weights(self, values: Values) -> NDArray:
        return np.exp(values["orbit weights"][self._orbit_of] + values["order weights"][self._order_of])

    def _scaled(self, values: Values) -> NDArray:
        return self._features.descriptors / np.exp(values["lengths"] + values["set lengths"])[:, None]

    def _compact(self, rows: NDArray) -> _Compact:
        ligands, local = [], np.empty(rows.shape, np.uint32)
        for group in range(len(self._features.descriptors)):
            used, inverse = np.unique(rows[:, self._set_of == group], return_inverse=True)
            ligands.append(used)
            local[:, self._set_of == group] = inverse
        return _Compact(ligands, local)

    def _parts(self, values: Values, left: _Compact, right: _Compact) -> list[list[NDArray]]:
        return [
            [
                these[:, None] == those,
                self._features.tanimoto(these, those),
                np.exp(-cdist(scaled[these], scaled[those], "sqeuclidean") / 2),
            ]
            for scaled, these, those in zip(self._scaled(values), left.ligands, right.ligands, strict=True)
        ]


def _shares(values: Values, group: int) -> NDArray:
    shares = np.exp(values["mix"][group])
    return shares / shares.sum()


def _mixed(values: Values, group: int, parts: list[NDArray]) -> NDArray:
    shares = _shares(values, group)
    return shares[0] * parts[0] + shares[1] * parts[1] + shares[2] * parts[2]


def _padded(tables: list[NDArray]) -> NDArray:
    whole = np.zeros((len(tables), *map(max, zip(*(each.shape for each in tables), strict=True))))
    for into, table in zip(whole, tables, strict=True):
        into[: len(table), : table.shape[1]] = table
    return whole
