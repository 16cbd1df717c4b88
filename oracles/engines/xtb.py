"""GFN2-xTB through tblite.

Bannwarth, Ehlert and Grimme, J. Chem. Theory Comput. 15, 1652 (2019), doi:10.1021/acs.jctc.8b01176.
"""

import ctypes
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tblite.exceptions import TBLiteRuntimeError

from oracles.engines.wavefunction import Wavefunction, of_tblite
from oracles.errors import CalculationError
from oracles.molecules.species import Species
from oracles.units import Array

if TYPE_CHECKING:
    from tblite.interface import Calculator, Result

# kT in Hartree. The first smooths the surface where xTB's gap closes and DFT's does not, but blurs the occupations.
ELECTRON_TEMPERATURE, ROOM_TEMPERATURE = 0.003, 0.00095
LOOSE_ACCURACY = 3.0  # a factor on tblite's thresholds, which saves cycles where the surface is only a guide
# The share of the new charges that each cycle takes: tblite's default, then a slower and sturdier one.
DAMPING, CAUTIOUS_DAMPING = 0.4, 0.1


def borrow_openblas() -> None:
    """Halves xTB's time, if it has not run yet: tblite's wheel has the slow reference BLAS, and PySCF's has OpenBLAS.

    Whatever loads later binds to it too, torch included, so this is for a job's process and not for the driver's.
    """
    import pyscf.lib

    for path in Path(pyscf.lib.__file__).parent.glob("libopenblas*.so"):
        ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)


class Xtb:
    """An engine, each of whose calls starts from the last one's charges. Positions are (atoms, 3) in bohr."""

    def __init__(self, species: Species) -> None:
        self.species = species
        self._calculator: Calculator | None = None
        self._last: Result | None = None
        self._settings = {"temperature": ELECTRON_TEMPERATURE, "accuracy": LOOSE_ACCURACY}

    def __call__(self, positions: Array) -> tuple[float, Array]:
        """Energy in Hartree and gradient (atoms, 3) in Hartree/bohr."""
        try:
            return self._compute(positions, damping=DAMPING)
        except TBLiteRuntimeError:
            self._last = None
        try:
            return self._compute(positions, damping=CAUTIOUS_DAMPING)
        except TBLiteRuntimeError as error:
            self._last = None
            raise CalculationError(f"xTB failed: {error}") from error

    def wavefunction(self, positions: Array) -> Wavefunction:
        """At room temperature and tblite's default accuracy, which later calls keep."""
        self._settings = {"temperature": ROOM_TEMPERATURE, "accuracy": 1.0, "save-integrals": 1}
        self(positions)
        assert self._calculator is not None and self._last is not None
        return of_tblite(self.species, positions, self._calculator, self._last)

    def polarisability(self, positions: Array) -> float:
        """Isotropic, in bohr^3: the D4 model's, as the xtb program reports it."""
        from dftd4.interface import DispersionModel

        model = DispersionModel(np.array(self.species.numbers), positions, float(self.species.charge))
        return float(model.get_properties()["polarizabilities"].sum())

    def _compute(self, positions: Array, damping: float) -> tuple[float, Array]:
        if self._calculator is None:
            from tblite.interface import Calculator  # not before `borrow_openblas` has had its chance

            species = self.species
            self._calculator = Calculator(
                "GFN2-xTB", np.array(species.numbers), positions, species.charge, species.multiplicity - 1
            )
        for name, value in (self._settings | {"verbosity": 0, "mixer-damping": damping}).items():
            self._calculator.set(name, value)
        self._calculator.update(np.ascontiguousarray(positions))
        self._last = self._calculator.singlepoint(self._last)
        return float(self._last["energy"]), self._last["gradient"]
