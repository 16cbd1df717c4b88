"""A level of theory, written `functional[-dispersion]/basis[/solvent]`, and what PySCF needs for it."""

import difflib
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from dftd3.interface import DispersionModel, RationalDampingParam, ZeroDampingParam
from pyscf import dft, gto
from pyscf.data.elements import ELEMENTS
from pyscf.solvent.smd import solvent_db

from oracles.errors import SetupError
from oracles.molecules.species import Species
from oracles.units import Array

DAMPINGS = {"d3": ZeroDampingParam, "d3bj": RationalDampingParam}
SOLVENTS = {name.lower().replace(" ", ""): row[5] for name, row in solvent_db.items() if name}  # permittivities


@dataclass(frozen=True)
class Level:
    functional: str
    dispersion: str | None
    basis: str
    solvent: str | None = None

    @classmethod
    @cache
    def parse(cls, text: str) -> Level:
        match = re.fullmatch(r"([^/]+?)(?:-(d3|d3bj))?/([^/]+)(?:/([^/]+))?", text.lower().replace(" ", ""))
        if not match:
            raise SetupError(f"level {text!r} is not functional/basis; write it like 'pbe-d3/def2-svp'")
        level = cls(*match.groups())
        try:
            dft.libxc.parse_xc(level.functional)
            extra_dispersion = dft.RKS(gto.M(verbose=0), level.functional).do_disp()
        except (KeyError, ValueError, NotImplementedError) as error:
            raise SetupError(f"level {text!r}: PySCF has no functional {level.functional!r}") from error
        if extra_dispersion:
            raise SetupError(f"level {text!r}: write dispersion as -d3 (zero damping) or -d3bj")
        try:
            level.dispersion_terms([1], np.zeros((1, 3)))
        except RuntimeError as error:
            raise SetupError(f"level {text!r}: D3 has no parameters for {level.functional!r}") from error
        if level.solvent and level.solvent not in SOLVENTS:
            close = difflib.get_close_matches(level.solvent, SOLVENTS, cutoff=0)
            raise SetupError(f"level {text!r}: no solvent {level.solvent!r}; the nearest are {', '.join(close)}")
        return level

    def __str__(self) -> str:
        method = "-".join(filter(None, [self.functional, self.dispersion]))
        return "/".join(filter(None, [method, self.basis, self.solvent]))

    @property
    def has_exact_exchange(self) -> bool:
        return bool(dft.libxc.is_hybrid_xc(self.functional))

    @property
    def auxiliary_basis(self) -> str:
        return "def2-universal-jkfit" if self.has_exact_exchange else "def2-universal-jfit"

    @property
    def grid_level(self) -> int:
        """Level 1 moves a GGA barrier by under 0.1 kcal/mol; meta-GGAs need PySCF's default."""
        return 3 if dft.libxc.xc_type(self.functional) == "MGGA" else 1

    def molecule(self, species: Species, positions: Array) -> gto.Mole:
        """With every core potential that belongs to the basis: PySCF applies none unless asked."""
        symbols = [ELEMENTS[number] for number in species.numbers]
        return gto.M(
            atom=list(zip(symbols, positions, strict=True)),
            unit="bohr",
            basis=self.basis,
            ecp={symbol: self.basis for symbol in set(symbols) if self._has_core_potential(symbol)},
            charge=species.charge,
            spin=species.multiplicity - 1,
            verbose=0,
        )

    @cache  # noqa: B019
    def functions(self, number: int) -> int:
        """Basis functions on one atom. Raises `SetupError` if the basis lacks the element."""
        with warnings.catch_warnings(action="ignore"):
            try:
                return int(self.molecule(Species([number], 0, 1 + number % 2), np.zeros((1, 3))).nao)
            except (RuntimeError, KeyError, FileNotFoundError) as error:
                raise SetupError(
                    f"PySCF has no basis {self.basis!r} for {ELEMENTS[number]}; def2-svp covers H to Rn"
                ) from error

    def dispersion_terms(self, numbers: Sequence[int], positions: Array) -> tuple[float, Array]:
        """Two-body D3 energy and gradient."""
        if not self.dispersion:
            return 0.0, np.zeros_like(positions)
        parameters = DAMPINGS[self.dispersion](method=self.functional, atm=False)
        terms = DispersionModel(np.array(numbers), positions).get_dispersion(parameters, grad=True)
        return float(terms["energy"]), terms["gradient"]

    def _has_core_potential(self, symbol: str) -> bool:
        with warnings.catch_warnings(action="ignore"):
            try:
                return bool(gto.basis.load_ecp(self.basis, symbol))
            except RuntimeError:  # PySCF's answer for a basis without any
                return False
