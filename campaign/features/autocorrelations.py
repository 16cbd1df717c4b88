"""Autocorrelations and deltametrics on the complex's graph, put together from tables over its ligands.

Columns run over electronegativity, atomic number, identity, neighbours and covalent radius, each from depth 0 up.
"""

from collections.abc import Sequence

import numpy as np
from ase.data import atomic_numbers
from numpy.typing import NDArray
from rdkit import Chem

from campaign.features import Features, Representation
from oracles.descriptors.elements import electronegativities, radii
from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand

PROPERTIES = ["electronegativity", "atomic number", "atom pairs", "neighbours", "covalent radius"]


def _properties(numbers: Sequence[int], neighbours: Sequence[int]) -> NDArray:
    """(5, atoms)."""
    return np.array([electronegativities(numbers), numbers, np.ones(len(numbers)), neighbours, radii(numbers)])


class Shells:
    """Every path between two ligands runs through the metal, so sums over their shells of atoms are enough."""

    def __init__(self, metal: str, sites: int, ligands: Sequence[Ligand], depth: int) -> None:
        self._metal = _properties([atomic_numbers[metal]], [sites])
        depths, inside, shells = np.arange(depth + 1), [], []
        for ligand in ligands:
            degrees = [atom.GetDegree() + (atom.GetIdx() == ligand.donor) for atom in ligand.molecule.GetAtoms()]
            own, apart = _properties(ligand.numbers, degrees), Chem.GetDistanceMatrix(ligand.molecule)
            inside.append(np.transpose([(own @ (apart == each) * own).sum(1) for each in depths]))
            shells.append(own @ (apart[ligand.donor][:, None] + 1 == depths))
        self._inside, self._shells = np.array(inside), np.array(shells)  # (ligands, 5, depths)

    def around_metal(self, rows: NDArray) -> NDArray:
        """(complexes, 5, depths) sums over the atoms at each distance from the metal."""
        total = self._shells[rows].sum(1)
        total[..., :1] = self._metal
        return total

    def full(self, rows: NDArray) -> NDArray:
        within = self._inside - _convolved(self._shells)  # pairs in one ligand do not meet by way of the metal
        return _convolved(self.around_metal(rows)) + within[rows].sum(1)

    def metal_centred(self, rows: NDArray) -> NDArray:
        return self._metal * self.around_metal(rows)

    def deltametric(self, rows: NDArray) -> NDArray:
        sums = self.around_metal(rows)
        return self._metal * sums[:, 2:3] - sums

    def mixed(self, rows: NDArray) -> NDArray:
        return np.hstack([self.deltametric(rows)[:, :1], self.metal_centred(rows)[:, 1:]])


def _convolved(shells: NDArray) -> NDArray:
    return np.stack([(shells[..., : at + 1] * shells[..., at::-1]).sum(-1) for at in range(shells.shape[-1])], -1)


def _flat(features: Features, depth: int, kind: str) -> Representation:
    if features.space.chelates:
        raise SetupError("autocorrelations need monodentate ligands; fingerprints such as morgan do not")
    shells = Shells(features.space.metal, len(features.space.sites), features.ligands, depth)
    return lambda rows: getattr(shells, kind)(np.sort(rows)).reshape(len(rows), -1)


def full(features: Features, depth: int) -> Representation:
    return _flat(features, depth, "full")


def metal_centred(features: Features, depth: int) -> Representation:
    return _flat(features, depth, "metal_centred")


def deltametric(features: Features, depth: int) -> Representation:
    return _flat(features, depth, "deltametric")


def mixed(features: Features, depth: int) -> Representation:
    """Differences of electronegativity, and products of the rest."""
    return _flat(features, depth, "mixed")
