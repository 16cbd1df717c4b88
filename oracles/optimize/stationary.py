"""What counts as a minimum or a saddle."""

from dataclasses import dataclass

import numpy as np

from oracles.errors import CalculationError
from oracles.optimize.journal import Point
from oracles.optimize.optimiser import Optimiser
from oracles.units import ANGSTROM, KCAL, Array

# A point is converged when it meets all three. Tighter ones cost calls, and chase the noise of the DFT grid.
ENERGY_TOLERANCE = 0.025 * KCAL  # that the model surface says is still to be gained
GRADIENT_TOLERANCE = 1e-3  # Hartree/bohr, of any component at the target level
REACTION_TOLERANCE = 0.008 * ANGSTROM  # that the model surface says is still to go along the reaction coordinate

IMAGINARY = -40.0  # cm^-1; a softer mode is a nearly free rotor, below what the surface resolves
MODE_DISPLACEMENT = 0.5  # bohr along an unwanted imaginary mode; after a shorter one, the search may fall back
MAX_MODE_DISPLACEMENTS = 3
LEAST_REACTION_OVERLAP = 0.15  # of a saddle's mode with the reaction coordinate; a rotor's has next to none


class WrongPointError(CalculationError):
    """The search went astray or ran out of steps. Another start may do better."""


@dataclass(frozen=True)
class Stationary:
    """A converged minimum or saddle. Its mode is a saddle's reaction mode, or a minimum's lowest."""

    point: Point
    wavenumber: float  # cm^-1, negative if imaginary
    mode: Array  # (3 * atoms,), of unit length; a saddle's points towards the product
    optimiser: Optimiser  # at the point, with the model surface's Hessian


def is_real_or_free_rotor(wavenumber: float, energy_gained: float) -> bool:
    """A mode of up to twice IMAGINARY counts as a free rotor too, once leaving along it has gained no energy."""
    if abs(energy_gained) < ENERGY_TOLERANCE:
        return wavenumber > 2 * IMAGINARY
    return wavenumber > IMAGINARY


def reaction_mode(wavenumbers: Array, modes: Array, along: Array) -> tuple[int, int]:
    """The index of the imaginary mode that runs `along` the reaction (atoms, 3), and that of the lowest other mode."""
    overlaps = np.where(wavenumbers < 0, abs(modes @ along.ravel()) / np.linalg.norm(along), 0)
    main = int(overlaps.argmax())
    if overlaps[main] < LEAST_REACTION_OVERLAP:
        raise WrongPointError("the stationary point has no imaginary mode along the reaction")
    return main, 1 if main == 0 else 0
