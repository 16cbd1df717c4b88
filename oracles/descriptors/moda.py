"""MODA: Mayer bond orders of chosen orbitals of a guess, summed by elements and quantum numbers. No SCF is run."""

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
HUCKEL = 1.75
LEVEL = 0.003  # orbitals closer than this, in energy or occupation, are shared out rather than told apart


@dataclass(frozen=True)
class _Atom:
    basis: list
    ecp: list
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
        if basis == HEAVY_BASIS or number in (1, 6):
            raise
        return _atom(number, HEAVY_BASIS)
    alone, symbol = level.molecule(Species([number], 0, 1 + number % 2), np.zeros((1, 3))), ELEMENTS[number]
    with warnings.catch_warnings(action="ignore"):
        _, energies, orbitals, occupations = atom_hf.get_atm_nrhf(alone)[symbol]
    shells = [(number, int(name[:-1]), "spdfghi".index(name[-1])) for _, _, name, _ in alone.ao_labels(fmt=False)]
    held, own = occupations > 0, (alone._basis[symbol], alone._ecp.get(symbol), int(alone.atom_charge(0)))
    return _Atom(*own, orbitals[:, held], occupations[held], energies[held], shells)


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
        self.atom_of = np.repeat(np.arange(len(atoms)), [len(each.shells) for each in atoms])
        self.shells, shell_of = np.unique([it for each in atoms for it in each.shells], axis=0, return_inverse=True)
        self.summing = np.eye(len(self.shells))[shell_of]
        by_elements = defaultdict(list)
        for (i, one), (j, other) in combinations_with_replacement(enumerate(self.shells), 2):
            if one[2] == other[2]:
                by_elements[one[0], other[0]].append((f"{_named(one)}-{_named(other)}", (i, j)))
        self.pairs = {
            "|".join(dict(each)): tuple(np.transpose([*dict(each).values()])) for each in by_elements.values()
        }


_layout = lru_cache(64)(_Layout)


def _named(shell: NDArray) -> str:
    return f"{ELEMENTS[shell[0]]}{shell[1]}{'spdfghi'[shell[2]]}"


def _of_atoms(layout: _Layout, positions: Array, overlap: Array) -> tuple[Array, Array]:
    """Natural orbitals of the superposed atomic densities, whose rank is low."""
    root = block_diag(*(each.orbitals * np.sqrt(each.occupations) for each in layout.atoms))
    occupations, vectors = np.linalg.eigh(-root.T @ overlap @ root)
    return occupations, root @ vectors / np.sqrt(-occupations)


def _of_huckel(layout: _Layout, positions: Array, overlap: Array) -> tuple[Array, Array]:
    minimal = block_diag(*(each.orbitals for each in layout.atoms))
    metric, own = minimal.T @ overlap @ minimal, np.concatenate([each.energies for each in layout.atoms])
    energies, vectors = eigh(HUCKEL * metric * (own[:, None] + own) / 2 + np.diag((1 - HUCKEL) * own), metric)
    return energies, minimal @ vectors


def _of_potentials(layout: _Layout, positions: Array, overlap: Array) -> tuple[Array, Array]:
    molecule = layout.molecule.set_geom_(positions, inplace=False)
    if molecule.has_ecp():
        raise SetupError("moda guess 'potentials' knows no core potentials; choose atoms or huckel")
    fits = {symbol: np.array(gto.basis.load("sapgrasplarge", symbol)[0][1:]) for symbol in set(molecule.elements)}
    return eigh(scf.hf.get_hcore(molecule) + scf.hf.make_sap(molecule, fits), overlap)


GUESSES = {"atoms": _of_atoms, "potentials": _of_potentials, "huckel": _of_huckel}
# The first and last-plus-one orbital, from the numbers of paired and of singly occupied ones.
ORBITALS = {
    "singly-occupied": lambda paired, single: (paired, paired + single) if single else (paired - 1, paired + 1),
    "frontier": lambda paired, single: (paired - 1, paired + single + 1),
    "occupied": lambda paired, single: (0, paired + single),
}


@dataclass(frozen=True)
class Moda:
    basis: str = "6-31+g*"
    guess: str = "atoms"
    orbitals: str = "singly-occupied"

    def __post_init__(self) -> None:
        one_of(GUESSES, self.guess, "moda guess")
        one_of(ORBITALS, self.orbitals, "moda orbitals")
        Level("hf", None, self.basis).functions(6)

    def __call__(self, species: Species, positions: Array) -> Blocks:
        layout, owner = _layout(tuple(species.numbers), self.basis), moieties(species.numbers, positions)
        overlap = layout.molecule.set_geom_(positions, inplace=False).intor_symmetric("int1e_ovlp")
        chosen = self._chosen(species, positions, layout, owner, overlap)
        mayer = chosen @ (chosen.T @ overlap)
        terms = mayer * mayer.T
        terms[layout.atom_of[:, None] == layout.atom_of] = 0
        within = owner[layout.atom_of][:, None] == owner[layout.atom_of]
        blocks: Blocks = {}
        for part, mask in {"intra": within, "inter": ~within}.items():
            sums = layout.summing.T @ (terms * mask) @ layout.summing
            sums += sums.T - np.diag(sums.diagonal())
            blocks |= {f"{part} {name}": sums[where] for name, where in layout.pairs.items() if mask.any()}
        return blocks

    def _chosen(self, species: Species, positions: Array, layout: _Layout, owner: NDArray, overlap: Array) -> Array:
        """(functions, orbitals). Neutral molecules keep their own orbitals, which are then made orthonormal.

        For a dimer that gives sums and differences, each normalised by 1/sqrt(2 (1 +- S)).
        """
        electrons = np.bincount(owner, [each.electrons for each in layout.atoms]).astype(int)
        single = electrons % 2
        if species.charge or len(electrons) == 1 or (species.multiplicity > 1 and not single.any()):
            owner, electrons = 0 * owner, np.array([electrons.sum() - species.charge])
            single = np.array([max(species.multiplicity - 1, electrons[0] % 2)])
        parts = []
        for moiety in np.flatnonzero(single | (self.orbitals != "singly-occupied" or not single.any())):
            block = np.ix_(own := np.flatnonzero(owner[layout.atom_of] == moiety), own)
            alone = _layout(tuple(np.compress(owner == moiety, species.numbers).tolist()), self.basis)
            levels, orbitals = GUESSES[self.guess](alone, positions[owner == moiety], overlap[block])
            span = ORBITALS[self.orbitals]((electrons[moiety] - single[moiety]) // 2, single[moiety])
            kept, shares = _shares(levels, *span)
            whole = np.zeros((len(overlap), len(kept)))
            whole[own] = orbitals[:, kept]
            parts.append((whole, shares))
        orbitals, shares = (np.hstack(each) for each in zip(*parts, strict=True))
        values, vectors = np.linalg.eigh(orbitals.T @ overlap @ orbitals)
        if (values < 1e-8).any():
            raise CalculationError("its molecules overlap")
        return orbitals @ (vectors / np.sqrt(values)) @ vectors.T * np.sqrt(shares)


def _shares(levels: Array, first: int, last: int) -> tuple[NDArray, Array]:
    """Degenerate orbitals at either end count in equal parts, or turning the structure would change the sums."""
    chosen = np.isin(np.arange(len(levels)), range(first, last))
    group = np.r_[0, np.cumsum(np.diff(levels) > LEVEL)]
    shares = (np.bincount(group, chosen) / np.bincount(group))[group]
    return np.flatnonzero(shares), shares[shares > 0]
