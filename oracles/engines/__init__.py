"""Energy and gradient of one molecule, at one geometry after another."""

from typing import Protocol

from oracles.units import Array


class Engine(Protocol):
    """A potential energy surface. It may start each calculation from the last, so nearby geometries come cheaper."""

    def __call__(self, positions: Array, /) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr, at positions (atoms, 3) in bohr.

        Raises `CalculationError` rather than return an unconverged number.
        """
        ...
