"""A kernel over complexes, made of small kernels over the ligands on each site."""

import math
from itertools import product
from typing import Any

import torch
from gpytorch.kernels import Kernel
from gpytorch.priors import NormalPrior
from torch import Tensor

from campaign.features.ligands import SiteFeatures

ORDER_SHARE = 0.4  # of the prior variance, from one order of interaction to the next


class SiteKernel(Kernel):
    """A weighted sum, over all subsets of sites, of the product of their kernels, averaged over rotations.

    A ligand set's kernel mixes identity, Tanimoto similarity and an RBF on donor descriptors.
    Inputs are (complexes, sites) ligand indices.
    """

    def __init__(self, features: SiteFeatures) -> None:
        super().__init__()
        self.features = features
        self.descriptors = torch.as_tensor(features.descriptors)  # (sets, ligands, descriptors)
        sets, _, width = self.descriptors.shape
        sites = len(features.set_of)
        subsets = list(product((0, 1), repeat=sites))
        # Subsets that a rotation maps onto each other share a weight, which keeps the kernel positive.
        orbits = [min(tuple(subset[at] for at in turn) for turn in features.symmetries) for subset in subsets]
        distinct = sorted(set(orbits))
        self.orbit_of = torch.tensor([distinct.index(orbit) for orbit in orbits])
        shares = [2 * ORDER_SHARE ** max(sum(each) - 1, 0) / math.comb(sites, sum(each)) for each in distinct]
        self._add("log_weights", torch.tensor(shares).log(), 0.75)
        self._add("mix", torch.tensor([0.0, 0.0, 2.0]).repeat(sets, 1), 0.5)
        self._add("log_lengths", torch.full((sets, width), math.log(3.0)), 0.375)

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **params: Any) -> Tensor:
        these = [column.unique(return_inverse=True) for column in x1.long().T]
        those = [column.unique(return_inverse=True) for column in x2.long().T]
        weights = self.log_weights.exp()[self.orbit_of]
        total: Any = 0
        for turn in self.features.symmetries:
            factors = []
            for site, other in enumerate(turn):
                (left, rows), (right, columns) = these[site], those[other]
                small = self._between(self.features.set_of[site], left, right)
                factors.append(small[rows, columns] if diag else small.index_select(1, columns).index_select(0, rows))
            total = total + _multilinear(weights, factors)
        return total / len(self.features.symmetries)

    def _between(self, group: int, left: Tensor, right: Tensor) -> Tensor:
        scaled = self.descriptors[group] / self.log_lengths[group].exp()
        near = torch.exp(-(scaled[left, None] - scaled[right]).square().sum(-1) / 2)
        similar = torch.as_tensor(self.features.tanimoto(left.numpy(), right.numpy()))
        mix = self.mix[group].softmax(0)
        return mix[0] * (left[:, None] == right) + mix[1] * similar + mix[2] * near

    def _add(self, name: str, centre: Tensor, spread: float) -> None:
        self.register_parameter(name, torch.nn.Parameter(centre.double()))
        self.register_prior(f"{name}_prior", NormalPrior(centre.double(), spread), name)


def _multilinear(weights: Tensor, factors: list[Tensor]) -> Tensor:
    """By Horner's rule. The first half of the weights belongs to subsets without the first factor."""
    if not factors:
        return weights[0]
    without, within = weights.chunk(2)
    return torch.addcmul(_multilinear(without, factors[1:]), factors[0], _multilinear(within, factors[1:]))
