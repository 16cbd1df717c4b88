"""Arrangements of ligands that a rotation maps onto each other: one code for them all, one to show, and their count."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from campaign.space.protocol import Permutation

BASE = np.uint64(0x9E3779B97F4A7C15)  # codes wrap round; with a large odd base, two meet about once in 2**64


def codes(rows: NDArray, rotations: Sequence[Permutation]) -> NDArray:
    """For each of the (complexes, sites) rows, the lowest polynomial hash among its rotations."""
    lowest = np.full(len(rows), np.iinfo(np.uint64).max)
    columns = rows.T.astype(np.uint64)
    for rotation in rotations:
        code = np.zeros_like(lowest)
        for site in rotation:
            code *= BASE
            code += columns[site]
        np.minimum(lowest, code, out=lowest)
    return lowest


def first_rotation(rows: NDArray, rotations: Sequence[Permutation], ranks: NDArray) -> NDArray:
    """Each of the (complexes, sites) rows in the rotation whose ranks come first in lexical order.

    `ranks` (sites, ligands) has each ligand's place in the set of each site, or -1 if it is not in that set.
    """
    best = rows.copy()
    best_ranks = np.full(rows.shape, ranks.shape[1])
    for rotation in rotations:
        rotated_ranks = ranks[range(len(rotation)), rows[:, rotation]]
        first_difference = (rotated_ranks != best_ranks).argmax(1)[:, None]
        earlier = np.take_along_axis(rotated_ranks < best_ranks, first_difference, 1)[:, 0]
        better = (rotated_ranks >= 0).all(1) & earlier
        best[better] = rows[better][:, rotation]
        best_ranks[better] = rotated_ranks[better]
    return best


def count_isomers(
    symmetries: Sequence[Permutation], charges: Sequence[Sequence[int]], allowed: Collection[int] | None
) -> int:
    """The number of different complexes, by Burnside's lemma, without listing them.

    N = (1 / |G|) Σ_g |X^g|, where G is the group of `symmetries` and X^g the arrangements that the rotation g leaves as
    they are. Counting those by their charge is Pólya's weighted form of the lemma: Pólya, Acta Math. 68, 145 (1937),
    doi:10.1007/BF02546665, chapter I.

    `charges` has, for each site, the charge of every ligand of its set. Only arrangements whose ligands' charges sum
    to one of `allowed` count, or all if that is None.
    """
    unchanged = 0
    for rotation in symmetries:
        counts = _unchanged_by_charge(rotation, charges)
        unchanged += sum(count for charge, count in counts.items() if allowed is None or charge in allowed)
    return unchanged // len(symmetries)


def _unchanged_by_charge(rotation: Permutation, charges: Sequence[Sequence[int]]) -> Counter[int]:
    """A rotation leaves an arrangement as it is if all the sites of each of its cycles hold one ligand."""
    counts = Counter({0: 1})
    for cycle in _cycles(rotation):
        extended = Counter[int]()
        for charge, ligands in Counter(charges[cycle[0]]).items():
            extended.update({total + len(cycle) * charge: count * ligands for total, count in counts.items()})
        counts = extended
    return counts


def _cycles(rotation: Permutation) -> list[list[int]]:
    cycles: list[list[int]] = []
    for start in range(len(rotation)):
        if any(start in cycle for cycle in cycles):
            continue
        cycle = [start]
        while rotation[cycle[-1]] != start:
            cycle.append(rotation[cycle[-1]])
        cycles.append(cycle)
    return cycles
