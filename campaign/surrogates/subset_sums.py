"""The site kernel's inner loops: a weighted sum, over all subsets of sites, of products of table look-ups.

`tables` is (sets, left ligands, right ligands), `set_of` (sites,), `left` (complexes, sites), `right` (sites,
complexes), and `rotations` (rotations, sites). The first half of the (2 ** sites,) `weights` belongs to subsets without
the first site, and so on. The sum is taken by Horner's rule, whose partial sums form a heap with the weights as leaves.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

BLOCK = 128  # columns at a time, which stay in the cache

compiled = njit(cache=True, nogil=True, fastmath=True)


@compiled
def _heap(weights: NDArray) -> NDArray:
    """(nodes, BLOCK) partial sums, of which the root is node 1 and the second half are the leaves."""
    heap = np.zeros((2 * len(weights), BLOCK))
    for subset, weight in enumerate(weights):
        heap[len(weights) + subset] = weight
    return heap


@compiled
def _fold(heap: NDArray, factors: NDArray, site: int, table_row: NDArray, columns: NDArray) -> None:
    """Sums over one site, in place: writes its look-ups to `factors`, and the next level of the heap."""
    half = len(heap) >> (site + 2)
    factor = factors[site]
    for j in range(len(columns)):
        factor[j] = table_row[columns[j]]
    for node in range(half, 2 * half):
        out, without, within = heap[node], heap[node + half], heap[node + 2 * half]
        for j in range(len(columns)):
            out[j] = without[j] + within[j] * factor[j]


@compiled
def subset_sums(
    tables: NDArray, set_of: NDArray, rotations: NDArray, weights: NDArray, left: NDArray, right: NDArray, lower: bool
) -> NDArray:
    """(left, right), averaged over the rotations. With `lower`, zero above the diagonal."""
    total = np.zeros((len(left), right.shape[1]))
    heap = _heap(weights / len(rotations))
    factors = np.empty((len(set_of), BLOCK))
    for i in range(len(left)):
        end = i + 1 if lower else right.shape[1]
        for start in range(0, end, BLOCK):
            stop = min(start + BLOCK, end)
            out = total[i, start:stop]
            top = heap[1]
            for rotation in range(len(rotations)):
                for site in range(len(set_of)):
                    columns = right[rotations[rotation, site], start:stop]
                    _fold(heap, factors, site, tables[set_of[site], left[i, site]], columns)
                for j in range(stop - start):
                    out[j] += top[j]
    return total


@compiled
def subset_sums_gradient(
    tables: NDArray,
    set_of: NDArray,
    rotations: NDArray,
    weights: NDArray,
    left: NDArray,
    right: NDArray,
    d_sums: NDArray,
) -> tuple[NDArray, NDArray]:
    """The gradient of (`d_sums` * the lower triangle of the sums).sum() with respect to the tables and the weights.

    It is reverse-mode differentiation by hand: each block's heap is built again, and then gone through from the root.
    """
    heap = _heap(weights / len(rotations))
    factors = np.empty((len(set_of), BLOCK))
    d_heap = np.zeros_like(heap)
    d_factor = np.empty(BLOCK)
    d_tables = np.zeros_like(tables)
    for i in range(len(left)):
        for start in range(0, i + 1, BLOCK):
            stop = min(start + BLOCK, i + 1)
            d_heap[1, : stop - start] = d_sums[i, start:stop]
            for rotation in range(len(rotations)):
                for site in range(len(set_of)):
                    columns = right[rotations[rotation, site], start:stop]
                    _fold(heap, factors, site, tables[set_of[site], left[i, site]], columns)
                for site in range(len(set_of) - 1, -1, -1):
                    half = len(heap) >> (site + 2)
                    factor = factors[site]
                    kept = 1.0 * (site == 0)  # the leaves add up over all entries; inner nodes start anew
                    d_factor[:] = 0
                    for node in range(half, 2 * half):
                        d_node = d_heap[node]
                        partner = heap[node + 2 * half]
                        without, within = d_heap[node + half], d_heap[node + 2 * half]
                        for j in range(stop - start):
                            d_factor[j] += d_node[j] * partner[j]
                            without[j] = kept * without[j] + d_node[j]
                            within[j] = kept * within[j] + d_node[j] * factor[j]
                    row = d_tables[set_of[site], left[i, site]]
                    columns = right[rotations[rotation, site], start:stop]
                    for j in range(stop - start):
                        row[columns[j]] += d_factor[j]
    return d_tables, d_heap[len(weights) :].sum(1) / len(rotations)
