"""Engines and searches work in Hartree and bohr; users see kcal/mol and Å."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ANGSTROM = 1 / 0.529177210903  # bohr
KCAL = 1 / 627.5094740631  # Hartree
WAVENUMBER = 1 / 219474.6314  # Hartree
VIBRATION = 5140.487  # cm^-1 per sqrt(Hartree / bohr^2 / u)
