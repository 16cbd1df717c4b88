"""The natural Lewis structure: the lone pairs and bonds that, without sharing a hybrid, hold the most electrons.

Candidates are eigenvectors of the density on one, two or three atoms. An integer programme chooses among them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from oracles.orbitals.atomic import CORE, VALENCE, NaturalAtoms, orthonormalised
from oracles.units import Array

CERTAIN = 1.9  # electrons, above which a lone pair needs no contest
FEWEST = {1: 0.7, 2: 1.3, 3: 1.6}  # electrons in a candidate, by its atoms
HANDICAP = {1: 0.0, 2: 0.1, 3: 0.35}  # more atoms always hold more
LEAST_SHARE = 0.05  # of a bond, on each of its atoms
LEAST_ORDER = 0.1  # Wiberg's, between atoms that a bond is looked for on
CLASH = 0.6  # the overlap past which two hybrids are the same one
KINDS = {1: ["LP"], 2: ["BD", "BD*"], 3: ["3C", "3Cn", "3C*"]}


@dataclass(frozen=True)
class _Candidate:
    occupancy: float
    hybrids: dict[int, Array]  # by atom: a unit vector over its orbitals


def lewis_orbitals(atoms: NaturalAtoms) -> Iterator[tuple[str, tuple[int, ...], Array]]:
    """Each orbital's kind, atoms, and (natural atomic orbitals, atoms) part on each of them."""
    own, density = atoms.wavefunction, atoms.density
    spans = [np.flatnonzero((own.atom_of == at) & (atoms.kinds != CORE)) for at in range(len(own.nuclear))]
    room = np.bincount(own.atom_of, atoms.kinds == VALENCE).astype(int)
    electrons = round(density.trace()) - 2 * (atoms.kinds == CORE).sum()
    certain, candidates = _candidates(density, spans, atoms.wiberg)
    pairs = (electrons + own.species.multiplicity - 1) // 2 - len(certain)
    used = np.bincount([at for each in certain for at in each.hybrids], minlength=len(spans))
    chosen = certain + _best(candidates, room - used, pairs)

    hybrids: dict[tuple[int, int], Array] = {}
    for at, span in enumerate(spans):
        holders = [index for index, each in enumerate(chosen) if at in each.hybrids]
        block = density[np.ix_(span, span)]
        vectors = np.reshape([chosen[it].hybrids[at] for it in holders], (-1, len(span))).T
        if holders:
            vectors = orthonormalised(vectors, np.eye(len(span)), (vectors * (block @ vectors)).sum(0))
        rest = np.linalg.svd(vectors)[0][:, len(holders) :] if holders else np.eye(len(span))
        vacant = rest @ np.linalg.eigh(-rest.T @ block @ rest)[1][:, : max(room[at] - len(holders), 0)]
        placed = np.zeros((len(density), len(holders) + vacant.shape[1]))
        placed[span] = np.hstack([vectors, vacant])
        hybrids |= {(index, at): each for index, each in zip(holders, placed.T, strict=False)}
        yield from (("LV", (at,), each[:, None]) for each in placed.T[len(holders) :])
    for index, each in enumerate(chosen):
        basis = np.transpose([hybrids[index, at] for at in each.hybrids])
        mixes = np.linalg.eigh(-basis.T @ density @ basis)[1].T
        yield from (
            (kind, tuple(each.hybrids), basis * mix) for kind, mix in zip(KINDS[len(mixes)], mixes, strict=True)
        )


def _candidates(density: Array, spans: list[NDArray], wiberg: Array) -> tuple[list[_Candidate], list[_Candidate]]:
    certain, found, free = [], [], []
    for at, span in enumerate(spans):
        values, vectors = np.linalg.eigh(density[np.ix_(span, span)])
        certain += [
            _Candidate(value, {at: it}) for value, it in zip(values, vectors.T, strict=True) if value >= CERTAIN
        ]
        free.append(vectors[:, values < CERTAIN])
    near = wiberg > LEAST_ORDER
    pairs = [(i, j) for i, j in np.argwhere(np.triu(near)).tolist()]
    triangles = [(i, j, k) for i, j in pairs for k in np.flatnonzero(near[i] & near[j]).tolist() if k > j]
    for group in [*((at,) for at in range(len(spans))), *pairs, *triangles]:
        block = np.block([[free[i].T @ density[np.ix_(spans[i], spans[j])] @ free[j] for j in group] for i in group])
        values, vectors = np.linalg.eigh(block)
        for value, vector in zip(
            values[values > FEWEST[len(group)]], vectors.T[values > FEWEST[len(group)]], strict=True
        ):
            parts = np.split(vector, np.cumsum([free[at].shape[1] for at in group])[:-1])
            if min(shares := [each @ each for each in parts]) >= LEAST_SHARE:
                own = zip(group, parts, shares, strict=True)
                found.append(_Candidate(value, {at: free[at] @ part / np.sqrt(share) for at, part, share in own}))
    return certain, found


def _best(candidates: list[_Candidate], room: NDArray, pairs: int) -> list[_Candidate]:
    if not candidates or pairs <= 0:
        return []
    groups, limits = [list(range(len(candidates)))], [pairs]
    for at, free in enumerate(room):
        holders = [index for index, each in enumerate(candidates) if at in each.hybrids]
        clashes = [
            [i, j]
            for i, j in combinations(holders, 2)
            if abs(candidates[i].hybrids[at] @ candidates[j].hybrids[at]) > CLASH
        ]
        groups, limits = [*groups, holders, *clashes], [*limits, max(free, 0), *[1] * len(clashes)]
    members = np.concatenate(groups).astype(int)
    table = sparse.csr_array(
        (np.ones(len(members)), members, np.cumsum([0, *map(len, groups)])), (len(groups), len(candidates))
    )
    worth = np.array([each.occupancy - HANDICAP[len(each.hybrids)] for each in candidates])
    rules = {"constraints": LinearConstraint(table, ub=limits), "integrality": 1, "bounds": Bounds(0, 1)}
    taken = milp(-worth, **rules, options={"mip_rel_gap": 1e-5, "node_limit": 2000}).x
    return [each for each, share in zip(candidates, taken, strict=True) if share > 0.5]
