"""A molecule without its geometry."""

from collections.abc import Sequence
from dataclasses import dataclass

from oracles.errors import SetupError


@dataclass(frozen=True)
class Species:
    """What stays fixed while the atoms move."""

    numbers: Sequence[int]  # atomic numbers
    charge: int = 0
    multiplicity: int = 1  # 2S + 1

    def check_spin(self, name: object) -> None:
        """Raises `SetupError`, which calls the molecule `name`, if its electrons cannot have its multiplicity."""
        electrons = sum(self.numbers) - self.charge
        if (electrons + self.multiplicity) % 2 == 0:
            raise SetupError(
                f"{name} has {electrons} electrons, which cannot have spin multiplicity {self.multiplicity}; "
                "check the multiplicity, and the charge: a complex's is oxidation_state plus those in the SMILES"
            )
