"""What one energy and gradient takes, from step times on one core."""

from collections.abc import Sequence

from oracles.engines.level import Level
from oracles.engines.tuned.scf import TunedScf
from oracles.molecules.species import Species

# Seconds for Ir(imidazole)2(CO)F + H2 in def2-SVP. The tuned engine's include the search's share.
FUNCTIONS, ATOMS = 264, 24
TUNED, STOCK, SOLVENT, VV10 = 5.0, 80.0, 270.0, 1900.0
TUNED_EXPONENT, STOCK_EXPONENT = 2.2, 2.45  # of the number of functions, between 14 and 74 atoms
# Factors on stock PySCF's time.
HYBRID, RANGE_SEPARATED, META_GGA, OPEN_SHELL = 1.2, 1.3, 3.0, 1.3


def is_tuned(level: Level, numbers: Sequence[int], multiplicity: int) -> bool:
    return multiplicity == 1 and TunedScf.applies(level, Species(sorted(set(numbers)) * 2))


def step_seconds(level: Level, numbers: Sequence[int], multiplicity: int = 1) -> float:
    if is_tuned(level, numbers, multiplicity):
        return TUNED * _size(level, numbers) ** TUNED_EXPONENT
    return stock_seconds(level, numbers, multiplicity)


def stock_seconds(level: Level, numbers: Sequence[int], multiplicity: int = 1) -> float:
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
    size = _size(level, numbers) ** TUNED_EXPONENT
    return 500 + 330 * size if is_tuned(level, numbers, multiplicity) else 900 + 1000 * size


def _size(level: Level, numbers: Sequence[int]) -> float:
    return sum(map(level.functions, numbers)) / FUNCTIONS
