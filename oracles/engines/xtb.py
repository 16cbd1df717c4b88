"""GFN2-xTB through tblite: the cheap surface under the learned correction."""

import numpy as np
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Calculator, Result

from oracles.engines import Species
from oracles.errors import CalculationError
from oracles.units import Array

ELECTRON_TEMPERATURE = 0.003  # Hartree; smooths the surface where xTB's gap closes and DFT's does not


class Xtb:
    """Each call starts from the last one's charges."""

    def __init__(self, species: Species) -> None:
        self.species = species
        self._calculator: Calculator | None = None
        self._last: Result | None = None
        self._settings = {"temperature": ELECTRON_TEMPERATURE, "accuracy": 3.0}

    def __call__(self, positions: Array) -> tuple[float, Array]:
        try:
            return self._compute(positions, damping=0.4)
        except TBLiteRuntimeError:
            self._last = None
        try:
            return self._compute(positions, damping=0.1)
        except TBLiteRuntimeError as error:
            self._last = None
            raise CalculationError(f"xTB failed: {error}") from error

    def solve(self, positions: Array) -> tuple[Calculator, Result]:
        """At room temperature, with its matrices."""
        self._settings = {"temperature": 0.00095, "accuracy": 1.0, "save-integrals": 1}
        self(positions)
        assert self._calculator and self._last
        return self._calculator, self._last

    def _compute(self, positions: Array, damping: float) -> tuple[float, Array]:
        if self._calculator is None:
            species = self.species
            self._calculator = Calculator(
                "GFN2-xTB", np.array(species.numbers), positions, species.charge, species.multiplicity - 1
            )
        for name, value in (self._settings | {"verbosity": 0, "mixer-damping": damping}).items():
            self._calculator.set(name, value)
        self._calculator.update(np.ascontiguousarray(positions))
        self._last = self._calculator.singlepoint(self._last)
        return float(self._last["energy"]), self._last["gradient"]
