"""Whether a structure is still the complex that was asked for. Positions are (atoms, 3) in bohr."""

from itertools import combinations

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from scipy.spatial.distance import cdist

from oracles.errors import CalculationError
from oracles.molecules.complex import Complex
from oracles.units import ANGSTROM, Array

# Distances as multiples of the sum of two covalent radii. Between these, a pair is taken as intended: a wider gap
# forgives more strain, and misses more reactions.
BROKEN = 1.3
FORMED = 1.15
FORMED_AT_METAL = 1.1
# Degrees by which an angle at the metal may miss its ideal: in the complex alone, with one more ligand coming in, and
# for the pair of trans sites that bends away from that ligand. Larger ones would pass another isomer.
ANGLE_TOLERANCE, CROWDED_ANGLE_TOLERANCE, BENT_ANGLE_TOLERANCE = 35, 50, 110


def check_bonds(complex_: Complex, positions: Array) -> None:
    """Raises `CalculationError` unless every bond is there, and no other.

    Positions past the complex's atoms are those of H2, whose atoms may bind only the metal and each other.
    """
    count = len(complex_.species.numbers)
    numbers = np.array([*complex_.species.numbers, *[1] * (len(positions) - count)])
    radii = covalent_radii[numbers] * ANGSTROM
    stretch = cdist(positions, positions) / (radii[:, None] + radii)
    owners = ["the metal", *(ligand.name for ligand, _ in complex_.parts for _ in ligand.numbers), "H2", "H2"]
    for i, j in complex_.bonds:
        if stretch[i, j] > BROKEN:
            raise CalculationError(f"ligand {owners[j]} {'came apart' if i else 'left the metal'}")
        stretch[i, j] = stretch[j, i] = np.inf
    stretch[count:, count:] = stretch[0, count:] = np.inf
    stretch[0] *= FORMED / FORMED_AT_METAL
    for sites in complex_.chelates:  # a small ring holds its atoms near the metal
        stretch[0, complex_.atoms_of[sites[0]]] *= FORMED_AT_METAL
    formed = np.argwhere(np.triu(stretch < FORMED, 1))
    if len(formed):
        i, j = formed[0]
        bond = f"{chemical_symbols[numbers[i]]}-{chemical_symbols[numbers[j]]}"
        raise CalculationError(f"a new {bond} bond formed between {owners[i]} and {owners[j]}")


def check_isomer(complex_: Complex, positions: Array, bent: tuple[int, int] | None = None) -> None:
    """Raises `CalculationError` unless each angle at the metal is near its ideal.

    If one more ligand is coming in, `bent` is the pair of trans sites that makes way for it.
    """
    ideal = site_angles(complex_.geometry.directions)
    angles = site_angles(positions[complex_.donors] - positions[0])
    for i, j in combinations(range(len(ideal)), 2):
        if bent is None:
            tolerance = ANGLE_TOLERANCE
        else:
            tolerance = BENT_ANGLE_TOLERANCE if (i, j) == bent else CROWDED_ANGLE_TOLERANCE
        if abs(angles[i, j] - ideal[i, j]) > tolerance:
            raise CalculationError(
                f"the complex left the isomer asked for: {complex_.ligands[i].name} and "
                f"{complex_.ligands[j].name} are {angles[i, j]:.0f}° apart, not {ideal[i, j]:.0f}°"
            )


def site_angles(bonds: Array) -> Array:
    """(vectors, vectors) angles in degrees, between every two of (vectors, 3)."""
    return np.degrees(np.arccos(np.clip(1 - cdist(bonds, bonds, "cosine"), -1, 1)))
