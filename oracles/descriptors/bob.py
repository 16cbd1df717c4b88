"""The bag of bonds."""

from itertools import combinations_with_replacement

import numpy as np
from ase.data import chemical_symbols
from scipy.spatial.distance import pdist

from oracles.descriptors import Blocks
from oracles.molecules.bonding import moieties
from oracles.molecules.species import Species
from oracles.units import Array


def bob(species: Species, positions: Array) -> Blocks:
    """For each pair of elements, the nuclear repulsions in Hartree, the largest first."""
    numbers, owner = np.array(species.numbers), moieties(species.numbers, positions)
    i, j = np.triu_indices(len(numbers), 1)
    repulsions, pairs = numbers[i] * numbers[j] / pdist(positions), np.sort([numbers[i], numbers[j]], 0).T
    return {
        f"{part} {chemical_symbols[one]}-{chemical_symbols[other]}": -np.sort(-repulsions[chosen])
        for part, within in (("intra", True), ("inter", False))
        for one, other in combinations_with_replacement(np.unique(numbers), 2)
        if (chosen := ((owner[i] == owner[j]) == within) & (pairs == (one, other)).all(1)).any()
    }
