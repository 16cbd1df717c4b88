"""The bag of bonds: Hansen et al., J. Phys. Chem. Lett. 6, 2326 (2015), doi:10.1021/acs.jpclett.5b00831."""

from itertools import combinations_with_replacement

import numpy as np
from ase.data import chemical_symbols
from scipy.spatial.distance import pdist

from oracles.descriptors import Blocks
from oracles.molecules.bonding import moieties
from oracles.molecules.species import Species
from oracles.units import Array


def bob(species: Species, positions: Array) -> Blocks:
    """For each pair of elements, the nuclear repulsions Z_i Z_j / r_ij in Hartree, the largest first.

    Pairs within a molecule and between molecules have blocks of their own. Positions are (atoms, 3) in bohr.
    """
    numbers = np.array(species.numbers)
    moiety_of = moieties(species.numbers, positions)
    i, j = np.triu_indices(len(numbers), 1)
    repulsions = numbers[i] * numbers[j] / pdist(positions)
    elements = np.sort([numbers[i], numbers[j]], 0).T
    within = moiety_of[i] == moiety_of[j]
    bags = {}
    for part, in_part in [("intra", within), ("inter", ~within)]:
        for one, other in combinations_with_replacement(np.unique(numbers), 2):
            in_bag = in_part & (elements == (one, other)).all(1)
            if in_bag.any():
                bags[f"{part} {chemical_symbols[one]}-{chemical_symbols[other]}"] = -np.sort(-repulsions[in_bag])
    return bags
