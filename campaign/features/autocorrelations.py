"""Autocorrelations and deltametrics on the complex's graph, put together from tables over its ligands.

After Friederich et al., Chem. Sci. 11, 4584 (2020), doi:10.1039/d0sc00445f, eqs 1 and 3. With P an atomic property and
d the number of bonds between atoms i and j, an autocorrelation sums P_i P_j over the pairs at depth d, and a
deltametric sums P_i - P_j. Columns run over the `PROPERTIES`, each from depth 0 up.
"""

from collections.abc import Callable, Sequence

import numpy as np
from ase.data import atomic_numbers
from numpy.typing import NDArray
from rdkit import Chem

from campaign.features.ligands import Representation, SiteFeatures
from oracles.descriptors.elements import electronegativities, radii
from oracles.errors import SetupError
from oracles.molecules.ligand import Ligand

PROPERTIES = ["electronegativity", "atomic number", "atom pairs", "neighbours", "covalent radius"]


def _properties(numbers: Sequence[int], neighbours: Sequence[int]) -> NDArray:
    """(5, atoms) values of the `PROPERTIES`."""
    return np.array([electronegativities(numbers), numbers, np.ones(len(numbers)), neighbours, radii(numbers)])


class Shells:
    """Every path between two ligands runs through the metal, so sums over their shells of atoms are enough.

    Each method takes (complexes, sites) indices into `ligands`, and gives (complexes, 5, depth + 1) numbers.
    """

    def __init__(self, metal: str, sites: int, ligands: Sequence[Ligand], depth: int) -> None:
        self._metal = _properties([atomic_numbers[metal]], [sites])
        depths = np.arange(depth + 1)
        within, shells = [], []
        for ligand in ligands:
            degrees = [atom.GetDegree() + (atom.GetIdx() == ligand.donor) for atom in ligand.molecule.GetAtoms()]
            properties = _properties(ligand.numbers, degrees)
            bonds_apart = Chem.GetDistanceMatrix(ligand.molecule)
            within.append(np.transpose([(properties @ (bonds_apart == d) * properties).sum(1) for d in depths]))
            shells.append(properties @ (bonds_apart[ligand.donor][:, None] + 1 == depths))
        # Both are (ligands, 5, depths): a ligand's own autocorrelation, and its sums by distance from the metal.
        self._within = np.array(within)
        self._shells = np.array(shells)

    def around_metal(self, rows: NDArray) -> NDArray:
        """Sums of each property over the atoms at each distance from the metal."""
        total = self._shells[rows].sum(1)
        total[..., :1] = self._metal
        return total

    def full(self, rows: NDArray) -> NDArray:
        """Eq 1, over all pairs of atoms."""
        within = self._within - _convolved(self._shells)  # pairs in one ligand do not meet by way of the metal
        return _convolved(self.around_metal(rows)) + within[rows].sum(1)

    def metal_centred(self, rows: NDArray) -> NDArray:
        """Eq 1, with the metal as atom i."""
        return self._metal * self.around_metal(rows)

    def deltametric(self, rows: NDArray) -> NDArray:
        """Eq 3, with the metal as atom i."""
        sums = self.around_metal(rows)
        atom_counts = sums[:, 2:3]
        return self._metal * atom_counts - sums

    def mixed(self, rows: NDArray) -> NDArray:
        """Metal-centred differences of electronegativity, and products of the rest."""
        return np.hstack([self.deltametric(rows)[:, :1], self.metal_centred(rows)[:, 1:]])


def _convolved(shells: NDArray) -> NDArray:
    """At each depth d, the sum of the products of shells k and d - k: the pairs that meet by way of the metal."""
    return np.stack([(shells[..., : d + 1] * shells[..., d::-1]).sum(-1) for d in range(shells.shape[-1])], -1)


def _flattened(sites: SiteFeatures, depth: int, method: Callable[[Shells, NDArray], NDArray]) -> Representation:
    if sites.space.chelates:
        raise SetupError("autocorrelations need monodentate ligands; fingerprints such as morgan do not")
    shells = Shells(sites.space.metal, len(sites.space.sites), sites.ligands, depth)
    return lambda rows: method(shells, np.sort(rows)).reshape(len(rows), -1)


def full(sites: SiteFeatures, depth: int) -> Representation:
    """The paper's FA, with 5 (depth + 1) columns, as have the three below."""
    return _flattened(sites, depth, Shells.full)


def metal_centred(sites: SiteFeatures, depth: int) -> Representation:
    """The paper's MA."""
    return _flattened(sites, depth, Shells.metal_centred)


def deltametric(sites: SiteFeatures, depth: int) -> Representation:
    """The paper's MD."""
    return _flattened(sites, depth, Shells.deltametric)


def mixed(sites: SiteFeatures, depth: int) -> Representation:
    """The paper's MAD."""
    return _flattened(sites, depth, Shells.mixed)
