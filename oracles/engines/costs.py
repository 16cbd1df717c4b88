"""What one energy and gradient takes, from step times on one core.

The model is our own: the time measured for one molecule, times a power of the ratio of basis functions, times a factor
for each kind of extra work. Molecules are given by their atomic numbers.
"""

from collections.abc import Sequence

from oracles.engines.level import Level
from oracles.engines.tuned.scf import TunedScf
from oracles.molecules.species import Species

# The molecule that was timed: Ir(imidazole)2(CO)F + H2 in def2-SVP.
FUNCTIONS, ATOMS = 264, 24
# Its seconds on either engine, and what a solvent or VV10 adds. The tuned engine's include the optimiser's share.
TUNED, STOCK, SOLVENT, VV10 = 5.0, 80.0, 270.0, 1900.0
TUNED_EXPONENT, STOCK_EXPONENT = 2.2, 2.45  # of the number of functions, between 14 and 74 atoms
# Factors on stock PySCF's time.
HYBRID, RANGE_SEPARATED, META_GGA, OPEN_SHELL = 1.2, 1.3, 3.0, 1.3


def is_tuned(level: Level, numbers: Sequence[int], multiplicity: int) -> bool:
    """Whether a calculation from scratch runs on the tuned SCF."""
    closed_shell = Species(sorted(set(numbers)) * 2)  # only the elements matter, and two of each pair all electrons
    return multiplicity == 1 and TunedScf.applies(level, closed_shell)


def step_seconds(level: Level, numbers: Sequence[int], multiplicity: int = 1) -> float:
    """Core-seconds for a step, on the engine that would run it."""
    if is_tuned(level, numbers, multiplicity):
        return TUNED * _size(level, numbers) ** TUNED_EXPONENT
    return stock_seconds(level, numbers, multiplicity)


def stock_seconds(level: Level, numbers: Sequence[int], multiplicity: int = 1) -> float:
    """Core-seconds for a step on stock PySCF."""
    size = _size(level, numbers) ** STOCK_EXPONENT
    seconds = STOCK * size
    if level.has_exact_exchange:
        seconds *= HYBRID
    if level.is_range_separated:
        seconds *= RANGE_SEPARATED
    if level.is_meta_gga:
        seconds *= META_GGA
    if multiplicity > 1:
        seconds *= OPEN_SHELL
    if level.solvent:
        seconds += SOLVENT * size
    if level.method.vv10:  # a sum over pairs of grid points
        seconds += VV10 * (len(numbers) / ATOMS) ** 2
    return seconds


def step_memory_mb(level: Level, numbers: Sequence[int], multiplicity: int = 1) -> float:
    """The memory that a step takes, in MB: the libraries' own, and the integrals, which grow as the time does."""
    size = _size(level, numbers) ** TUNED_EXPONENT
    return 500 + 330 * size if is_tuned(level, numbers, multiplicity) else 900 + 1000 * size


def _size(level: Level, numbers: Sequence[int]) -> float:
    """Its basis functions, over those of the molecule that was timed."""
    return sum(map(level.functions, numbers)) / FUNCTIONS
