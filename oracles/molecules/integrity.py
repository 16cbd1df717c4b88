"""Whether a structure is still the complex that was asked for."""

from itertools import combinations

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from scipy.spatial.distance import cdist

from oracles.errors import CalculationError
from oracles.molecules.complex import Complex
from oracles.units import ANGSTROM, Array

# Distances as multiples of the sum of two covalent radii.
BROKEN = 1.3
FORMED = 1.15
FORMED_AT_METAL = 1.1


def check_bonds(complex_: Complex, positions: Array) -> None:
    """Every bond is there and no other. Hydrogens past the complex's own atoms may bind the metal only."""
    own = len(complex_.species.numbers)
    numbers = np.array([*complex_.species.numbers, *[1] * (len(positions) - own)])
    radii = covalent_radii[numbers] * ANGSTROM
    stretch = cdist(positions, positions) / (radii[:, None] + radii)
    owners = ["the metal", *(each.name for each, _ in complex_.parts for _ in each.numbers), "H2", "H2"]
    for i, j in complex_.bonds:
        if stretch[i, j] > BROKEN:
            raise CalculationError(f"ligand {owners[j]} {'came apart' if i else 'left the metal'}")
        stretch[i, j] = stretch[j, i] = np.inf
    stretch[own:, own:] = stretch[0, own:] = np.inf
    stretch[0] *= FORMED / FORMED_AT_METAL
    for sites in complex_.chelates:  # a small ring holds its atoms near the metal
        stretch[0, complex_.atoms_of[sites[0]]] *= FORMED_AT_METAL
    for i, j in np.argwhere(np.triu(stretch < FORMED, 1)):
        bond = f"{chemical_symbols[numbers[i]]}-{chemical_symbols[numbers[j]]}"
        raise CalculationError(f"a new {bond} bond formed between {owners[i]} and {owners[j]}")


def check_isomer(complex_: Complex, positions: Array, bent: tuple[int, int] | None = None) -> None:
    """Each angle at the metal is within 35° of its ideal.

    With one more ligand coming in, that is 50°, and the `bent` pair of trans sites may close to 70°.
    """
    ideal = site_angles(complex_.geometry.directions)
    angles = site_angles(positions[complex_.donors] - positions[0])
    for i, j in combinations(range(len(ideal)), 2):
        if abs(angles[i, j] - ideal[i, j]) > (35 if bent is None else 110 if (i, j) == bent else 50):
            raise CalculationError(
                f"the complex left the isomer asked for: {complex_.ligands[i].name} and "
                f"{complex_.ligands[j].name} are {angles[i, j]:.0f}° apart, not {ideal[i, j]:.0f}°"
            )


def site_angles(bonds: Array) -> Array:
    """In degrees, between every two vectors."""
    return np.degrees(np.arccos(np.clip(1 - cdist(bonds, bonds, "cosine"), -1, 1)))
