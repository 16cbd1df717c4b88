"""MODA: Mayer bond orders of chosen orbitals of a guess, summed by elements and quantum numbers. No SCF is run.

Molecular orbital decomposition and aggregation is from "Unlocking the predictive power of quantum-inspired
representations for intermolecular properties in machine learning", doi:10.1039/d3dd00187c. With D the density matrix of
the chosen orbitals, S the overlap and P = DS, the bond order of atoms A and B is the sum of P_ij P_ji over the
functions i on A and j on B (Mayer, Chem. Phys. Lett. 97, 270 (1983), doi:10.1016/0009-2614(83)80005-0). The paper's
eq. 5 sums those terms by the two elements, their two principal quantum numbers and one angular momentum. Its eq. 6
keeps the terms within molecules apart from those between them.
"""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from pyscf import gto, scf
from pyscf.data.elements import ELEMENTS
from pyscf.scf import atom_hf
from scipy.linalg import block_diag, eigh

from oracles.descriptors import Blocks
from oracles.engines.level import Level
from oracles.errors import CalculationError, SetupError, one_of
from oracles.molecules.bonding import moieties
from oracles.molecules.species import Species
from oracles.units import Array

HEAVY_BASIS = "def2-svp"  # for elements that the chosen one lacks
WOLFSBERG_HELMHOLZ = 1.75  # K of extended Hückel theory
DEGENERATE = 0.003  # orbitals closer than this, in energy or occupation, are shared out rather than told apart


@dataclass(frozen=True)
class _Atom:
    """A free atom's basis and core potential, in PySCF's forms, and its occupied orbitals."""

    basis: list
    ecp: list | None
    electrons: int
    orbitals: Array  # (functions, occupied)
    occupations: Array
    energies: Array
    shells: list[tuple[int, int, int]]  # each function's atomic number, n and l


@cache
def _atom(number: int, basis: str) -> _Atom:
    """Spherically averaged Hartree-Fock."""
    level = Level("hf", None, basis)
    try:
        level.functions(number)
    except SetupError:
        if basis == HEAVY_BASIS or number in (1, 6):  # a basis without H or C is a mistake
            raise
        return _atom(number, HEAVY_BASIS)
    symbol = ELEMENTS[number]
    alone = level.molecule(Species([number], 0, 1 + number % 2), np.zeros((1, 3)))
    with warnings.catch_warnings(action="ignore"):
        _, energies, orbitals, occupations = atom_hf.get_atm_nrhf(alone)[symbol]
    shells = [(number, int(name[:-1]), "spdfghi".index(name[-1])) for _, _, name, _ in alone.ao_labels(fmt=False)]
    occupied = occupations > 0
    return _Atom(
        basis=alone._basis[symbol],
        ecp=alone._ecp.get(symbol),
        electrons=int(alone.atom_charge(0)),
        orbitals=orbitals[:, occupied],
        occupations=occupations[occupied],
        energies=energies[occupied],
        shells=shells,
    )


class _Layout:
    """What all structures with these atoms, in this order, share."""

    def __init__(self, numbers: tuple[int, ...], basis: str) -> None:
        self.atoms = atoms = [_atom(number, basis) for number in numbers]
        kinds = {ELEMENTS[number]: atom for number, atom in zip(numbers, atoms, strict=True)}
        self.molecule = gto.M(
            atom=[(number, (0, 0, 3.0 * at)) for at, number in enumerate(numbers)],
            unit="bohr",
            basis={symbol: atom.basis for symbol, atom in kinds.items()},
            ecp={symbol: atom.ecp for symbol, atom in kinds.items() if atom.ecp},
            spin=None,
            verbose=0,
        )
        self.atom_of = np.repeat(np.arange(len(atoms)), [len(atom.shells) for atom in atoms])
        labels = [shell for atom in atoms for shell in atom.shells]
        self.shells, shell_of = np.unique(labels, axis=0, return_inverse=True)
        self.summing = np.eye(len(self.shells))[shell_of]  # (functions, kinds of shell)
        by_elements: dict[tuple[int, int], dict[str, tuple[int, int]]] = defaultdict(dict)
        for (i, one), (j, other) in combinations_with_replacement(enumerate(self.shells), 2):
            if one[2] == other[2]:
                by_elements[one[0], other[0]][f"{_named(one)}-{_named(other)}"] = i, j
        # For each pair of elements: the names of its entries, and their rows and columns among the kinds of shell.
        self.pairs = {
            "|".join(entries): tuple(np.transpose(list(entries.values()))) for entries in by_elements.values()
        }


_layout = lru_cache(64)(_Layout)


def _named(shell: NDArray) -> str:
    return f"{ELEMENTS[shell[0]]}{shell[1]}{'spdfghi'[shell[2]]}"


def _of_atoms(layout: _Layout, positions: Array, overlap: Array) -> tuple[Array, Array]:
    """Natural orbitals of the superposed atomic densities. Their levels are their occupations, negated."""
    root = block_diag(*(atom.orbitals * np.sqrt(atom.occupations) for atom in layout.atoms))  # D = root root^T
    levels, vectors = np.linalg.eigh(-root.T @ overlap @ root)
    return levels, root @ vectors / np.sqrt(-levels)


def _of_huckel(layout: _Layout, positions: Array, overlap: Array) -> tuple[Array, Array]:
    """Extended Hückel orbitals, in the atoms' occupied ones with energies e: H_ii = e_i, H_ij = K S_ij (e_i + e_j) / 2.

    This is the guess of Lehtola, J. Chem. Theory Comput. 15, 1593 (2019), doi:10.1021/acs.jctc.8b01089.
    """
    minimal = block_diag(*(atom.orbitals for atom in layout.atoms))
    metric = minimal.T @ overlap @ minimal
    atomic = np.concatenate([atom.energies for atom in layout.atoms])
    hamiltonian = WOLFSBERG_HELMHOLZ * metric * (atomic[:, None] + atomic) / 2
    hamiltonian += np.diag((1 - WOLFSBERG_HELMHOLZ) * atomic)
    energies, vectors = eigh(hamiltonian, metric)
    return energies, minimal @ vectors


def _of_potentials(layout: _Layout, positions: Array, overlap: Array) -> tuple[Array, Array]:
    """Orbitals in the superposed atomic potentials, as fitted with Gaussians in doi:10.1063/5.0004046."""
    molecule = layout.molecule.set_geom_(positions, inplace=False)
    if molecule.has_ecp():
        raise SetupError("moda guess 'potentials' knows no core potentials; choose atoms or huckel")
    fits = {symbol: np.array(gto.basis.load("sapgrasplarge", symbol)[0][1:]) for symbol in set(molecule.elements)}
    return eigh(scf.hf.get_hcore(molecule) + scf.hf.make_sap(molecule, fits), overlap)


# Each gives rising levels, and the (functions, orbitals) that have them.
GUESSES = {"atoms": _of_atoms, "potentials": _of_potentials, "huckel": _of_huckel}
# The first and last-plus-one orbital, from the numbers of paired and of singly occupied ones.
ORBITALS = {
    "singly-occupied": lambda paired, single: (paired, paired + single) if single else (paired - 1, paired + 1),
    "frontier": lambda paired, single: (paired - 1, paired + single + 1),
    "occupied": lambda paired, single: (0, paired + single),
}


@dataclass(frozen=True)
class Moda:
    """The descriptor, in a `basis`, of the `orbitals` (a key of `ORBITALS`) of a `guess` (a key of `GUESSES`)."""

    basis: str = "6-31+g*"
    guess: str = "atoms"
    orbitals: str = "singly-occupied"

    def __post_init__(self) -> None:
        one_of(GUESSES, self.guess, "moda guess")
        one_of(ORBITALS, self.orbitals, "moda orbitals")
        Level("hf", None, self.basis).functions(6)

    def __call__(self, species: Species, positions: Array) -> Blocks:
        """Its blocks, one for each pair of elements within and between molecules. Positions are (atoms, 3) in bohr."""
        layout = _layout(tuple(species.numbers), self.basis)
        moiety_of = moieties(species.numbers, positions)
        overlap = layout.molecule.set_geom_(positions, inplace=False).intor_symmetric("int1e_ovlp")
        chosen = self._chosen(species, positions, layout, moiety_of, overlap)
        mayer = chosen @ (chosen.T @ overlap)
        terms = mayer * mayer.T
        terms[layout.atom_of[:, None] == layout.atom_of] = 0
        within = moiety_of[layout.atom_of][:, None] == moiety_of[layout.atom_of]
        blocks: Blocks = {}
        for part, mask in {"intra": within, "inter": ~within}.items():
            if not mask.any():
                continue
            sums = layout.summing.T @ (terms * mask) @ layout.summing
            sums += sums.T - np.diag(sums.diagonal())
            blocks |= {f"{part} {name}": sums[where] for name, where in layout.pairs.items()}
        return blocks

    def _chosen(self, species: Species, positions: Array, layout: _Layout, moiety_of: NDArray, overlap: Array) -> Array:
        """(functions, orbitals). Neutral molecules keep their own orbitals, which are then made orthonormal.

        For a dimer that gives sums and differences, each normalised by 1/sqrt(2 (1 +- S)).
        """
        electrons = np.bincount(moiety_of, [atom.electrons for atom in layout.atoms]).astype(int)
        unpaired = electrons % 2
        if species.charge or len(electrons) == 1 or (species.multiplicity > 1 and not unpaired.any()):
            # Nothing says which molecule holds the charge or the spin, so all count as one.
            moiety_of = np.zeros_like(moiety_of)
            electrons = np.array([electrons.sum() - species.charge])
            unpaired = np.array([max(species.multiplicity - 1, electrons[0] % 2)])
        only_radicals = self.orbitals == "singly-occupied" and unpaired.any()
        parts = []
        shares = []
        for moiety in range(len(electrons)):
            if only_radicals and not unpaired[moiety]:
                continue
            functions = np.flatnonzero(moiety_of[layout.atom_of] == moiety)
            block = np.ix_(functions, functions)
            alone = _layout(tuple(np.compress(moiety_of == moiety, species.numbers).tolist()), self.basis)
            levels, orbitals = GUESSES[self.guess](alone, positions[moiety_of == moiety], overlap[block])
            span = ORBITALS[self.orbitals]((electrons[moiety] - unpaired[moiety]) // 2, unpaired[moiety])
            kept, kept_shares = _shares(levels, *span)
            part = np.zeros((len(overlap), len(kept)))
            part[functions] = orbitals[:, kept]
            parts.append(part)
            shares.append(kept_shares)
        orbitals = np.hstack(parts)
        values, vectors = np.linalg.eigh(orbitals.T @ overlap @ orbitals)
        if (values < 1e-8).any():
            raise CalculationError("its molecules overlap")
        return orbitals @ (vectors / np.sqrt(values)) @ vectors.T * np.sqrt(np.hstack(shares))


def _shares(levels: Array, first: int, last: int) -> tuple[NDArray, Array]:
    """The orbitals from `first` up to `last`, and the share with which each counts.

    Degenerate orbitals at either end count in equal parts, or turning the structure would change the sums.
    """
    chosen = np.isin(np.arange(len(levels)), range(first, last))
    group = np.r_[0, np.cumsum(np.diff(levels) > DEGENERATE)]
    shares = (np.bincount(group, chosen) / np.bincount(group))[group]
    return np.flatnonzero(shares), shares[shares > 0]
