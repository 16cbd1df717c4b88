"""Energy and gradient of one molecule, at one geometry after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from oracles.units import Array


@dataclass(frozen=True)
class Species:
    """What stays fixed while the atoms move."""

    numbers: Sequence[int]
    charge: int = 0
    multiplicity: int = 1


class Engine(Protocol):
    def __call__(self, positions: Array, /) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr, at positions in bohr.

        Raises `CalculationError` rather than return an unconverged number.
        """
        ...
