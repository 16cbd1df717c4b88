"""Tables of the elements. Those past their end count as the last in them."""

import numpy as np
from numpy.typing import ArrayLike

from oracles.units import Array

# From H to Cm, the values that molSimplify uses: Pauling's electronegativities (0 where there is none), and radii in Å.
ELECTRONEGATIVITIES = """
    2.20 4.16 0.98 1.57 2.04 2.55 3.04 3.44 3.98 0.00 0.93 1.31 1.61 1.90 2.19 2.58 3.16 0.00 0.82 1.00 1.36 1.54
    1.63 1.66 1.55 1.83 1.88 1.91 1.90 1.65 1.81 2.01 2.18 2.55 2.96 0.00 0.82 0.95 1.22 1.33 1.60 2.16 2.10 2.20
    2.28 2.20 1.93 1.69 1.78 1.96 2.05 2.10 2.66 0.00 0.79 0.89 1.10 1.12 1.13 1.14 0.00 1.17 1.20 1.20 1.10 1.22
    1.23 1.24 1.25 1.10 1.27 1.30 1.50 2.36 1.90 2.20 2.20 2.28 2.54 2.00 1.62 2.33 2.02 0.00 0.00 0.00 0.70 0.90
    1.10 1.30 1.50 1.38 1.36 1.28 1.30 1.30
"""
RADII = """
    0.37 0.46 1.33 1.02 0.85 0.77 0.75 0.73 0.71 0.67 1.55 1.39 1.26 1.16 1.06 1.02 0.99 0.96 1.96 1.71 1.70 1.36
    1.22 1.27 1.39 1.25 1.26 1.21 1.38 1.31 1.24 1.21 1.21 1.16 1.14 1.17 2.10 1.85 1.63 1.54 1.47 1.38 1.56 1.25
    1.25 1.20 1.28 1.48 1.42 1.40 1.40 1.38 1.40 1.31 2.32 1.96 1.69 1.63 1.76 1.74 1.73 1.72 1.68 1.69 1.68 1.67
    1.66 1.65 1.64 1.70 1.62 1.50 1.38 1.46 1.59 1.28 1.37 1.23 1.24 1.49 1.44 1.44 1.51 1.40 1.50 1.50 3.48 2.01
    1.86 1.75 2.00 1.70 1.90 1.75 1.80 1.69
"""


def electronegativities(numbers: ArrayLike) -> Array:
    """Pauling's, in the shape of the atomic numbers."""
    return np.array(ELECTRONEGATIVITIES.split(), float).take(np.subtract(numbers, 1), mode="clip")


def radii(numbers: ArrayLike) -> Array:
    """Covalent radii in Å, in the shape of the atomic numbers."""
    return np.array(RADII.split(), float).take(np.subtract(numbers, 1), mode="clip")
