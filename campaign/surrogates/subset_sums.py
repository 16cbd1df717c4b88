"""The site kernel's inner loops: a weighted sum, over all subsets of sites, of products of table look-ups.

`tables` is (sets, left ligands, right ligands), `left` (complexes, sites), `right` (sites, complexes), and `turns`
(rotations, sites). The first half of the weights belongs to subsets without the first site, and so on. The sum is taken
by Horner's rule, whose partial sums form a heap with the weights as its leaves.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

BLOCK = 128  # columns at a time, which stay in the cache

compiled = njit(cache=True, nogil=True, fastmath=True)


@compiled
def _heap(weights: NDArray) -> NDArray:
    heap = np.zeros((2 * len(weights), BLOCK))
    for subset, weight in enumerate(weights):
        heap[len(weights) + subset] = weight
    return heap


@compiled
def _fold(heap: NDArray, factors: NDArray, site: int, table_row: NDArray, columns: NDArray) -> None:
    half, factor = len(heap) >> (site + 2), factors[site]
    for j in range(len(columns)):
        factor[j] = table_row[columns[j]]
    for node in range(half, 2 * half):
        out, without, within = heap[node], heap[node + half], heap[node + 2 * half]
        for j in range(len(columns)):
            out[j] = without[j] + within[j] * factor[j]


@compiled
def sums(
    tables: NDArray, set_of: NDArray, turns: NDArray, weights: NDArray, left: NDArray, right: NDArray, lower: bool
) -> NDArray:
    """(left, right), averaged over the turns. With `lower`, zero above the diagonal."""
    total = np.zeros((len(left), right.shape[1]))
    heap, factors = _heap(weights / len(turns)), np.empty((len(set_of), BLOCK))
    for i in range(len(left)):
        end = i + 1 if lower else right.shape[1]
        for start in range(0, end, BLOCK):
            stop = min(start + BLOCK, end)
            out, top = total[i, start:stop], heap[1]
            for turn in range(len(turns)):
                for site in range(len(set_of)):
                    columns = right[turns[turn, site], start:stop]
                    _fold(heap, factors, site, tables[set_of[site], left[i, site]], columns)
                for j in range(stop - start):
                    out[j] += top[j]
    return total


@compiled
def pull_back(
    tables: NDArray, set_of: NDArray, turns: NDArray, weights: NDArray, left: NDArray, right: NDArray, by: NDArray
) -> tuple[NDArray, NDArray]:
    """The gradient of (`by` * the lower triangle of `sums`).sum() in the tables and in the weights."""
    heap, factors = _heap(weights / len(turns)), np.empty((len(set_of), BLOCK))
    pulls, of_factor, of_tables = np.zeros_like(heap), np.empty(BLOCK), np.zeros_like(tables)
    for i in range(len(left)):
        for start in range(0, i + 1, BLOCK):
            stop = min(start + BLOCK, i + 1)
            pulls[1, : stop - start] = by[i, start:stop]
            for turn in range(len(turns)):
                for site in range(len(set_of)):
                    columns = right[turns[turn, site], start:stop]
                    _fold(heap, factors, site, tables[set_of[site], left[i, site]], columns)
                for site in range(len(set_of) - 1, -1, -1):
                    half, factor, kept = len(heap) >> (site + 2), factors[site], 1.0 * (site == 0)  # leaves add up
                    of_factor[:] = 0
                    for node in range(half, 2 * half):
                        pull, partner = pulls[node], heap[node + 2 * half]
                        without, within = pulls[node + half], pulls[node + 2 * half]
                        for j in range(stop - start):
                            of_factor[j] += pull[j] * partner[j]
                            without[j] = kept * without[j] + pull[j]
                            within[j] = kept * within[j] + pull[j] * factor[j]
                    row, columns = of_tables[set_of[site], left[i, site]], right[turns[turn, site], start:stop]
                    for j in range(stop - start):
                        row[columns[j]] += of_factor[j]
    return of_tables, pulls[len(weights) :].sum(1) / len(turns)
