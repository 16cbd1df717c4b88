"""A level of theory, written `functional[-dispersion]/basis[/solvent]`, and what PySCF needs for it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from dftd3.interface import DispersionModel, RationalDampingParam, ZeroDampingParam
from pyscf import df, dft, gto
from pyscf.data.elements import ELEMENTS

from oracles.engines.basis import KRYPTON, atomic_basis
from oracles.engines.functionals import Functional, functional_named
from oracles.engines.solvents import solvent_named
from oracles.errors import SetupError
from oracles.molecules.species import Species
from oracles.units import Array

DAMPINGS = {"d3": ZeroDampingParam, "d3bj": RationalDampingParam}
DAMPING_SPELLINGS = {"d3": "d3", "d3(0)": "d3", "d3zero": "d3", "d3bj": "d3bj", "d3(bj)": "d3bj"}
# A campaign of version 0.1 that holds the short spelling holds plain ωB97X with D3, and must not pass for these.
SPELT_OUT = {"wb97x-d3": "wb97x-d3(0)", "wb97x-d3bj": "wb97x-d3(bj)"}
VALENCE_DISTANCE = 2.5  # bohr, between two electrons in the frontier orbitals
CERIUM, LUTETIUM, RADON = 58, 71, 86


@dataclass(frozen=True)
class Level:
    """Its names are in lower case. `Level.parse` reads and checks one, and `str` writes it as it is stored."""

    functional: str
    dispersion: str | None  # a key of `DAMPINGS`
    basis: str
    solvent: str | None = None

    @classmethod
    @cache
    def parse(cls, text: str) -> Level:
        """Raises `SetupError` for a name that cannot be given its meaning in the literature."""
        dampings = "|".join(map(re.escape, DAMPING_SPELLINGS))
        plain = text.lower().replace(" ", "").replace("ω", "w")
        match = re.fullmatch(rf"([^/]+?)(?:-({dampings}))?/([^/]+)(?:/(.+))?", plain)
        if not match:
            raise SetupError(f"level {text!r} is not functional/basis; write it like 'pbe-d3/def2-svp'")
        functional, damping, basis, solvent = match.groups()
        try:
            level = cls(functional, DAMPING_SPELLINGS.get(damping), basis, solvent and solvent_named(solvent))
            level._check_method()
        except SetupError as error:
            raise SetupError(f"level {text!r}: {error}") from None
        return level

    def __str__(self) -> str:
        method = "-".join(filter(None, [self.functional, self.dispersion]))
        return "/".join(filter(None, [SPELT_OUT.get(method, method), self.basis, self.solvent]))

    @cached_property
    def method(self) -> Functional:
        """What the functional's name stands for, which may depend on the dispersion."""
        return functional_named(self.functional, self.dispersion)

    @property
    def has_exact_exchange(self) -> bool:
        """Whether it is a hybrid, global or range-separated."""
        return bool(dft.libxc.is_hybrid_xc(self.method.xc))

    @property
    def is_range_separated(self) -> bool:
        """Whether its share of exact exchange depends on distance."""
        return bool(dft.libxc.rsh_coeff(self.method.xc)[0])

    @property
    def is_meta_gga(self) -> bool:
        """Whether it depends on the kinetic energy density."""
        return dft.libxc.xc_type(self.method.xc) == "MGGA"

    @property
    def exact_exchange(self) -> float:
        """Its share between two valence electrons, from 0 to 1: c_short + (c_long - c_short) erf(omega r).

        c and omega are the functional's own. Reading them at r = `VALENCE_DISTANCE` is our choice.
        """
        omega, long_range, short_range = dft.numint.NumInt().rsh_and_hybrid_coeff(self.method.xc)
        return float(short_range + (long_range - short_range) * math.erf(omega * VALENCE_DISTANCE))

    @property
    def auxiliary_basis(self) -> str:
        """For the elements that it suits; see `fitting_functions`."""
        return "def2-universal-jkfit" if self.has_exact_exchange else "def2-universal-jfit"

    @property
    def grid_level(self) -> int:
        """Level 1 moves a GGA barrier by under 0.1 kcal/mol; meta-GGAs need PySCF's default."""
        return 3 if self.is_meta_gga else 1

    def molecule(self, species: Species, positions: Array) -> gto.Mole:
        """PySCF's, at positions (atoms, 3) in bohr, with every core potential that belongs to the basis."""
        atoms = {ELEMENTS[number]: atomic_basis(self.basis, number) for number in species.numbers}
        return gto.M(
            atom=[(ELEMENTS[number], position) for number, position in zip(species.numbers, positions, strict=True)],
            unit="bohr",
            basis={symbol: atom.shells for symbol, atom in atoms.items()},
            ecp={symbol: atom.core_potential for symbol, atom in atoms.items() if atom.core_potential},
            charge=species.charge,
            spin=species.multiplicity - 1,
            verbose=0,
        )

    def functions(self, number: int) -> int:
        """Basis functions on one atom. Raises `SetupError` if the basis cannot describe the element."""
        return atomic_basis(self.basis, number).functions

    def suits_auxiliary_basis(self, number: int) -> bool:
        """Past Kr, def2's fitting functions describe only the electrons outside def2's own cores."""
        if number <= KRYPTON:
            return True
        if CERIUM <= number <= LUTETIUM or number > RADON:
            return False
        return atomic_basis(self.basis, number).core_electrons >= atomic_basis("def2-svp", number).core_electrons

    def fitting_functions(self, molecule: gto.Mole) -> dict[str, str | list]:
        """By element: the auxiliary basis or, where that does not suit, even-tempered functions."""
        unsuited = {symbol for symbol in molecule.elements if not self.suits_auxiliary_basis(gto.charge(symbol))}
        generated = df.aug_etb(molecule) if unsuited else {}
        return {
            symbol: generated[symbol] if symbol in unsuited else self.auxiliary_basis for symbol in molecule.elements
        }

    def dispersion_terms(self, numbers: Sequence[int], positions: Array) -> tuple[float, Array]:
        """The two-body D3 energy in Hartree and its gradient (atoms, 3) in Hartree/bohr, at positions in bohr.

        Zero damping is from Grimme et al., J. Chem. Phys. 132, 154104 (2010), doi:10.1063/1.3382344, and Becke-Johnson
        damping from Grimme et al., J. Comput. Chem. 32, 1456 (2011), doi:10.1002/jcc.21759.
        """
        if not self.dispersion:
            return 0.0, np.zeros_like(positions)
        parameters = DAMPINGS[self.dispersion](method=self.method.d3_name, atm=False)
        terms = DispersionModel(np.array(numbers), positions).get_dispersion(parameters, grad=True)
        return float(terms["energy"]), terms["gradient"]

    def _check_method(self) -> None:
        name = self.method.d3_name
        try:
            self.dispersion_terms([1], np.zeros((1, 3)))
        except RuntimeError as error:
            raise SetupError(f"D3 has no -{self.dispersion} parameters for {name!r}") from error
