"""One element's basis functions with the core potential that they were made for. PySCF applies none unless asked."""

import re
import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from pyscf import gto, scf
from pyscf.data.elements import ELEMENTS

from oracles.errors import SetupError

# Families whose core potentials PySCF keeps under another name, as patterns of the name without - and _.
CORE_POTENTIALS = {
    r"def2mtzvpp?": "def2-svp",
    r"qavgvszps": "ecp-q-vszp",
    r"(aug)?ccp(wc)?v.zpp": "cc-pvdz-pp",
    r"bfdv.z": "bfd-pp",
    r"(ccecp(?:he|reg|28|36)?)(aug)?ccpv.z": r"\1",
}
# Families that cannot serve, and why.
UNFIT = {
    r".*gth.*": "needs the GTH pseudopotentials of periodic codes",
    r".*(fit|ri)|(weigend|ahlrichs$|demon|sap(?!poro)).*": "is for fitting densities or potentials, not for orbitals",
}
RELATIVISTIC = r".*(dk[h3]?2?|zora.*|x2c.*)|ano|(anorcc|dyall|faegre|sarc).*"  # made for a Hamiltonian that we lack
KRYPTON = 36
# All-electron bases bind a lone 1s electron by over 0.93 of its exact energy, and valence ones by under 0.9.
LEAST_1S_BINDING = 0.92


@dataclass(frozen=True)
class AtomicBasis:
    """One element's basis, in PySCF's internal forms."""

    shells: list
    core_potential: list  # empty if there is none
    functions: int  # how many, counted as spherical

    @property
    def core_electrons(self) -> int:
        """Those that the core potential replaces."""
        return self.core_potential[0] if self.core_potential else 0


@cache
def atomic_basis(name: str, number: int) -> AtomicBasis:
    """Raises `SetupError` if the basis lacks the element, or lacks both its core and a potential for that."""
    symbol = ELEMENTS[number]
    family = re.sub(r"[-_ ]|@.*", "", name.lower())  # after an @ comes a truncation
    for pattern, fault in UNFIT.items():
        if re.fullmatch(pattern, family):
            raise SetupError(f"the basis {name!r} {fault}; try def2-svp")
    if number > KRYPTON and re.fullmatch(RELATIVISTIC, family):
        raise SetupError(f"on {symbol}, the basis {name!r} needs a relativistic Hamiltonian; try def2-tzvp")
    with warnings.catch_warnings(action="ignore"):  # PySCF advertises the Basis Set Exchange
        try:
            shells = gto.format_basis({symbol: name})[symbol]
        except (RuntimeError, LookupError, OSError, ValueError, AssertionError) as error:
            raise SetupError(
                f"PySCF has no basis {name!r} for {symbol}; def2-svp covers H to La and Hf to Rn"
            ) from error
        core_potential = _core_potential(name, family, symbol)
    atom = gto.M(atom=[(number, (0, 0, 0))], basis={symbol: shells}, spin=None, verbose=0)
    if not core_potential and _binding_of_1s(atom) < LEAST_1S_BINDING:
        raise SetupError(
            f"the basis {name!r} leaves out the core of {symbol}, and PySCF has no core potential that belongs to it; "
            "def2-svp covers H to La and Hf to Rn"
        )
    return AtomicBasis(shells, core_potential, int(atom.nao))


def _core_potential(name: str, family: str, symbol: str) -> list:
    source = name.partition("@")[0]
    for pattern, template in CORE_POTENTIALS.items():
        if match := re.fullmatch(pattern, family):
            source = match.expand(template)
    try:
        return gto.basis.load_ecp(source, symbol)
    except RuntimeError, TypeError, OSError:  # PySCF's answers for a basis without any, by the way it is stored
        return []


def _binding_of_1s(atom: gto.Mole) -> float:
    """The energy of one electron on the bare nucleus, over the exact -Z^2 / 2."""
    orthonormal = scf.addons.canonical_orth_(atom.intor("int1e_ovlp"))
    lowest = np.linalg.eigvalsh(orthonormal.T @ scf.hf.get_hcore(atom) @ orthonormal)[0]
    return float(lowest / (-(atom.atom_charge(0) ** 2) / 2))
