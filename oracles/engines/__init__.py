"""Energy and gradient of one molecule, at one geometry after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from oracles.errors import SetupError
from oracles.units import Array


@dataclass(frozen=True)
class Species:
    """What stays fixed while the atoms move."""

    numbers: Sequence[int]
    charge: int = 0
    multiplicity: int = 1

    def check_spin(self, name: object) -> None:
        electrons = sum(self.numbers) - self.charge
        if (electrons + self.multiplicity) % 2 == 0:
            raise SetupError(
                f"{name} has {electrons} electrons, which cannot have spin multiplicity {self.multiplicity}; "
                "check the multiplicity, and the charge: a complex's is oxidation_state plus those in the SMILES"
            )


class Engine(Protocol):
    def __call__(self, positions: Array, /) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr, at positions in bohr.

        Raises `CalculationError` rather than return an unconverged number.
        """
        ...
