"""Free H2, from which every barrier counts."""

from dataclasses import dataclass

import numpy as np

from oracles.engines import Engine
from oracles.errors import CalculationError
from oracles.molecules.species import Species

HYDROGEN = Species((1, 1))
LENGTH_GUESS, CURVATURE_GUESS = 1.42, 0.35  # bohr and Hartree/bohr^2


@dataclass(frozen=True)
class Hydrogen:
    """H2 at its minimum."""

    energy: float  # Hartree
    length: float  # bohr
    curvature: float  # Hartree/bohr^2


def relaxed_hydrogen(engine: Engine) -> Hydrogen:
    """By the secant method. Its milliseconds are not counted as calls."""
    lengths = [LENGTH_GUESS]
    slopes = []
    curvature = CURVATURE_GUESS
    for _ in range(10):
        energy, gradient = engine(np.array([[0, 0, 0], [0, 0, lengths[-1]]]))
        slopes.append(gradient[1, 2])
        if len(slopes) > 1:
            curvature = (slopes[-1] - slopes[-2]) / (lengths[-1] - lengths[-2])
        if abs(slopes[-1]) < 1e-4:
            return Hydrogen(energy, lengths[-1], curvature)
        lengths.append(lengths[-1] - slopes[-1] / curvature)
    raise CalculationError("the geometry of H2 did not converge")
