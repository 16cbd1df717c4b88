"""The natural Lewis structure: the lone pairs and bonds that, without sharing a hybrid, hold the most electrons.

Candidates are eigenvectors of the density on one, two or three atoms, as in Foster and Weinhold, J. Am. Chem. Soc. 102,
7211 (1980), doi:10.1021/ja00544a007. That an integer programme chooses among them is our own, as are the thresholds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from oracles.orbitals.atomic import CORE, VALENCE, NaturalAtoms, orthonormalised
from oracles.units import Array

CERTAIN = 1.9  # electrons, above which a lone pair is taken at once; a lower one would take polar bonds for lone pairs
# The next three admit a candidate. Lower ones find more delocalised bonds, and make the integer programme larger.
LEAST_OCCUPANCY = {1: 0.7, 2: 1.3, 3: 1.6}  # by its number of atoms
LEAST_SHARE = 0.05  # of a bond, on each of its atoms
LEAST_ORDER = 0.1  # Wiberg's, between atoms that a bond is looked for on
HANDICAP = {1: 0.0, 2: 0.1, 3: 0.35}  # electrons, by its number of atoms; without it, more atoms would always win
CLASH = 0.6  # the overlap past which two hybrids are the same one
# The orbitals that one, two or three hybrids make, the fullest first. The labels are the NBO program's: lone pair; bond
# and antibond; three-centre bonding, non-bonding and antibonding. A hybrid that is left over is a lone vacancy, LV.
KINDS = {1: ["LP"], 2: ["BD", "BD*"], 3: ["3C", "3Cn", "3C*"]}


class LewisOrbital(NamedTuple):
    """A natural bond orbital, in the natural atomic orbitals (NAOs)."""

    kind: str
    atoms: tuple[int, ...]
    parts: Array  # (NAOs, atoms): its part on each of its atoms


@dataclass(frozen=True)
class _Candidate:
    occupancy: float
    hybrids: dict[int, Array]  # by atom: a unit vector over its NAOs outside the core


def lewis_orbitals(natural: NaturalAtoms) -> Iterator[LewisOrbital]:
    """The orthonormal valence orbitals, filled and empty: first the lone vacancies, then the lone pairs and bonds."""
    wavefunction, density = natural.wavefunction, natural.density
    atoms = range(len(wavefunction.nuclear))
    naos_of = [np.flatnonzero((wavefunction.atom_of == atom) & (natural.kinds != CORE)) for atom in atoms]
    capacities = np.bincount(wavefunction.atom_of, natural.kinds == VALENCE).astype(int)  # hybrids on each atom
    electrons = round(density.trace()) - 2 * (natural.kinds == CORE).sum()
    lone_pairs, remaining = _certain_lone_pairs(density, naos_of)
    wanted = (electrons + wavefunction.species.multiplicity - 1) // 2 - len(lone_pairs)
    used = np.bincount([atom for lone_pair in lone_pairs for atom in lone_pair.hybrids], minlength=len(atoms))
    chosen = lone_pairs + _best(_candidates(density, naos_of, remaining, natural.wiberg), capacities - used, wanted)

    hybrids: dict[tuple[int, int], Array] = {}  # by index in `chosen` and by atom, over all NAOs
    for atom, naos in enumerate(naos_of):
        holders = [index for index, candidate in enumerate(chosen) if atom in candidate.hybrids]
        held = [chosen[index].hybrids[atom] for index in holders]
        on_atom = _orthonormal_hybrids(held, density[np.ix_(naos, naos)], capacities[atom])
        vectors = np.zeros((len(density), on_atom.shape[1]))
        vectors[naos] = on_atom
        for column, index in enumerate(holders):
            hybrids[index, atom] = vectors[:, column]
        for vacancy in vectors.T[len(holders) :]:
            yield LewisOrbital("LV", (atom,), vacancy[:, None])
    for index, candidate in enumerate(chosen):
        basis = np.transpose([hybrids[index, atom] for atom in candidate.hybrids])
        mixtures = np.linalg.eigh(-basis.T @ density @ basis)[1].T  # the fullest first
        for kind, mixture in zip(KINDS[len(mixtures)], mixtures, strict=True):
            yield LewisOrbital(kind, tuple(candidate.hybrids), basis * mixture)


def _orthonormal_hybrids(held: Sequence[Array], density: Array, capacity: int) -> Array:
    """(NAOs, hybrids) of one atom with this density block: those `held`, and then vacancies up to its `capacity`."""
    size = len(density)
    hybrids = np.reshape(held, (-1, size)).T
    complement = np.eye(size)
    if held:
        occupancies = (hybrids * (density @ hybrids)).sum(0)
        hybrids = orthonormalised(hybrids, np.eye(size), occupancies)
        complement = np.linalg.svd(hybrids)[0][:, len(held) :]
    fullest_first = np.linalg.eigh(-complement.T @ density @ complement)[1]
    return np.hstack([hybrids, complement @ fullest_first[:, : max(capacity - len(held), 0)]])


def _certain_lone_pairs(density: Array, naos_of: Sequence[NDArray]) -> tuple[list[_Candidate], list[Array]]:
    """Those, and for each atom the (NAOs, vectors) that remain for its other hybrids."""
    lone_pairs = []
    remaining = []
    for atom, naos in enumerate(naos_of):
        occupancies, vectors = np.linalg.eigh(density[np.ix_(naos, naos)])
        for occupancy, vector in zip(occupancies, vectors.T, strict=True):
            if occupancy >= CERTAIN:
                lone_pairs.append(_Candidate(occupancy, {atom: vector}))
        remaining.append(vectors[:, occupancies < CERTAIN])
    return lone_pairs, remaining


def _candidates(
    density: Array, naos_of: Sequence[NDArray], remaining: Sequence[Array], wiberg: Array
) -> list[_Candidate]:
    """The well-filled eigenvectors of the remaining density on each atom, bonded pair and triangle."""
    bonded = wiberg > LEAST_ORDER
    singles = [(atom,) for atom in range(len(naos_of))]
    pairs = [(i, j) for i, j in np.argwhere(np.triu(bonded)).tolist()]
    triangles = [(i, j, k) for i, j in pairs for k in np.flatnonzero(bonded[i] & bonded[j]).tolist() if k > j]
    candidates = []
    for atoms in [*singles, *pairs, *triangles]:
        block = np.block(
            [[remaining[i].T @ density[np.ix_(naos_of[i], naos_of[j])] @ remaining[j] for j in atoms] for i in atoms]
        )
        occupancies, vectors = np.linalg.eigh(block)
        filled = occupancies > LEAST_OCCUPANCY[len(atoms)]
        boundaries = np.cumsum([remaining[atom].shape[1] for atom in atoms])[:-1]
        for occupancy, vector in zip(occupancies[filled], vectors.T[filled], strict=True):
            parts = np.split(vector, boundaries)
            if min(part @ part for part in parts) >= LEAST_SHARE:
                hybrids = {
                    atom: remaining[atom] @ part / np.sqrt(part @ part) for atom, part in zip(atoms, parts, strict=True)
                }
                candidates.append(_Candidate(occupancy, hybrids))
    return candidates


def _best(candidates: list[_Candidate], capacities: NDArray, wanted: int) -> list[_Candidate]:
    """At most `wanted` candidates, with the greatest sum of occupancy less handicap.

    No atom gives more hybrids than its capacity, and no two that clash.
    """
    if not candidates or wanted <= 0:
        return []
    # Each constraint is a group of candidates, and the most of them that may be taken.
    groups = [list(range(len(candidates)))]
    maxima = [wanted]
    for atom, capacity in enumerate(capacities):
        holders = [index for index, candidate in enumerate(candidates) if atom in candidate.hybrids]
        groups.append(holders)
        maxima.append(max(capacity, 0))
        for i, j in combinations(holders, 2):
            if abs(candidates[i].hybrids[atom] @ candidates[j].hybrids[atom]) > CLASH:
                groups.append([i, j])
                maxima.append(1)
    members = np.concatenate(groups).astype(int)
    starts = np.cumsum([0, *map(len, groups)])
    membership = sparse.csr_array((np.ones(len(members)), members, starts), (len(groups), len(candidates)))
    scores = np.array([candidate.occupancy - HANDICAP[len(candidate.hybrids)] for candidate in candidates])
    solution = milp(
        -scores,
        constraints=LinearConstraint(membership, ub=maxima),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 1e-5, "node_limit": 2000},
    )
    return [candidate for candidate, taken in zip(candidates, solution.x, strict=True) if taken > 0.5]
