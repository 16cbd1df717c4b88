"""The potential of fixed Gaussian multipoles on Hermite Gaussians.

After McMurchie and Davidson, J. Comput. Phys. 26, 218 (1978), doi:10.1016/0021-9991(78)90092-X. Two Gaussians of unit
charge, with exponents p and q and the separation R = (X, Y, Z), repel by erf(sqrt(alpha) |R|) / |R|, where
alpha = pq / (p + q). Hermite Gaussians are derivatives of such charges by their centres, so their integrals are the
derivatives R(0; t, u, v) of that energy, of orders t, u and v in X, Y and Z. With the Boys function F_n,

    R(n; 0, 0, 0) = 2 sqrt(alpha / pi) (-2 alpha)^n F_n(alpha |R|^2)
    R(n; t, u, v) = X R(n + 1; t - 1, u, v) + (t - 1) R(n + 1; t - 2, u, v),    and likewise for u and v

Contracting with the fit coefficients here, before any integral is formed, is what makes the Coulomb
gradient cheap. Inner loops run over a block of Gaussians at once, so that they compile to vector code.
"""

from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import gamma, gammainc

from oracles.units import Array

MAX_ORDER = 16  # of t + u + v: enough for two g functions, a derivative and any of def2's fitting functions
LANES = 64  # Gaussians in a block; more fill the vector units better, until the work arrays leave the cache
FAR = 40.0  # past this argument the Boys function equals its asymptote
STEPS = 32  # tabulated points per unit of the argument; fewer would need more than four terms of Taylor's series


def count(order: int) -> int:
    """How many Hermite functions have t + u + v <= order."""
    return (order + 1) * (order + 2) * (order + 3) // 6


def cartesian(l: int) -> list[tuple[int, int, int]]:
    """The powers of a Cartesian shell, in PySCF's order."""
    return [(x, y, l - x - y) for x in range(l, -1, -1) for y in range(l - x, -1, -1)]


# The (t, u, v) of each Hermite function, by rising order, and the index of each (t, u, v).
POWERS = np.array([powers for order in range(MAX_ORDER + 1) for powers in cartesian(order)])
INDEX = np.zeros((MAX_ORDER + 1,) * 3, np.int64)
INDEX[tuple(POWERS.T)] = np.arange(len(POWERS))


def potentials(
    order: int, exponents: Array, centres: Array, density: Array, sources: NDArray, weights: Array, atoms: Array
) -> tuple[Array, Array]:
    """The energy of each Hermite Gaussian in the sources' field, and the gradient on the sources' atoms.

    The first is (gaussians, count(order + 1)), and the second (atoms, 3). All is in atomic units.

    exponents, centres: (gaussians,) and (gaussians, 3)
    density: (gaussians, count(order)), the coefficient of each Hermite function
    sources: (primitives, 3) of atom, angular momentum and exponent, sorted by atom and then momentum
    weights: (primitives, Cartesian functions), each primitive's Hermite coefficients
    atoms: (atoms, 3), their positions
    """
    return _potentials(order, exponents, centres, density, sources, weights, atoms, POWERS, INDEX, _boys())


@cache
def _boys() -> Array:
    """(arguments, n) table of F_n(x) = gamma(n + 1/2, x) / (2 x^(n + 1/2)); gamma is the lower incomplete one."""
    half = np.arange(MAX_ORDER + 5) + 0.5
    argument = np.arange(1, int(FAR * STEPS) + 2)[:, None] / STEPS
    return np.vstack([0.5 / half, gamma(half) * gammainc(half, argument) / (2 * argument**half)])


@njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def _potentials(
    order: int,
    exponents: Array,
    centres: Array,
    density: Array,
    sources: Array,
    weights: Array,
    atoms: Array,
    powers: NDArray,
    index: NDArray,
    boys: Array,
) -> tuple[Array, Array]:
    """The kernel of `potentials`. k is a Gaussian within the block, h a Hermite function and c one of a source."""
    size = (order + 2) * (order + 3) * (order + 4) // 6
    total = np.zeros((len(exponents), size))
    gradient = np.zeros(atoms.shape)
    seeds = np.zeros((MAX_ORDER + 1, LANES))  # R(n; 0, 0, 0)
    work = np.zeros((2, len(powers), LANES))  # R(n; t, u, v) for two consecutive n
    separation = np.zeros((3, LANES))
    r_squared = np.ones(LANES)
    exponent = np.ones(LANES)
    potential = np.zeros((size, LANES))  # of one atom's sources
    scratch = np.zeros((2, LANES))
    for start in range(0, len(exponents), LANES):
        lanes = min(LANES, len(exponents) - start)
        exponent[:lanes] = exponents[start : start + lanes]
        source = 0
        for atom in range(len(atoms)):
            for k in range(lanes):
                for axis in range(3):
                    separation[axis, k] = centres[start + k, axis] - atoms[atom, axis]
                r_squared[k] = separation[0, k] ** 2 + separation[1, k] ** 2 + separation[2, k] ** 2
            potential[:] = 0
            while source < len(sources) and sources[source, 0] == atom:
                l = int(sources[source, 1])
                top = order + 1 + l  # the highest t + u + v that is needed
                seeds[: top + 1] = 0
                if l == 0:  # an atom's s primitives share one recursion
                    while source < len(sources) and sources[source, 0] == atom and sources[source, 1] == 0:
                        q, charge = sources[source, 2], weights[source, 0]
                        _add_seeds(seeds, top, exponent, q, r_squared, charge, boys, scratch)
                        source += 1
                    _recur(seeds, top, separation, powers, index, work)
                    potential += work[0, :size]
                    continue
                _add_seeds(seeds, top, exponent, sources[source, 2], r_squared, 1.0, boys, scratch)
                _recur(seeds, top, separation, powers, index, work)
                first = l * (l + 1) * (l + 2) // 6
                for h in range(size):
                    row = potential[h]
                    for c in range((l + 1) * (l + 2) // 2):
                        a, b = powers[h], powers[first + c]
                        term, weight = work[0, index[a[0] + b[0], a[1] + b[1], a[2] + b[2]]], weights[source, c]
                        for k in range(LANES):
                            row[k] += weight * term[k]
                source += 1
            for h in range(size):
                for k in range(lanes):
                    total[start + k, h] += potential[h, k]
            # Moving the atom is moving every Gaussian the other way, which raises its order by one.
            for h in range(density.shape[1]):
                t, u, v = powers[h]
                x, y, z = potential[index[t + 1, u, v]], potential[index[t, u + 1, v]], potential[index[t, u, v + 1]]
                for k in range(lanes):
                    gradient[atom, 0] -= density[start + k, h] * x[k]
                    gradient[atom, 1] -= density[start + k, h] * y[k]
                    gradient[atom, 2] -= density[start + k, h] * z[k]
    return total, gradient


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_seeds(
    seeds: Array, top: int, p: Array, q: float, r_squared: Array, weight: float, boys: Array, scratch: Array
) -> None:
    """Adds `weight` times R(n; 0, 0, 0) to `seeds`, for n up to `top`.

    Far apart, the charges act as points: R(n; 0, 0, 0) = (-1)^n (2n - 1)!! / |R|^(2n + 1). Nearer, the Boys function
    is a Taylor series about the nearest tabulated argument, since dF_n/dx = -F_(n + 1).
    """
    value, inverse = scratch[0], scratch[1]
    for k in range(LANES):
        far = p[k] * q * r_squared[k] >= FAR * (p[k] + q)
        inverse[k] = 1 / max(r_squared[k], 1e-30)
        value[k] = weight * np.sqrt(inverse[k]) if far else 0.0
    for k in range(LANES):
        if value[k] == 0:
            alpha = p[k] * q / (p[k] + q)
            argument = min(alpha * r_squared[k], FAR)
            node = int(argument * STEPS + 0.5)
            d = node / STEPS - argument
            f = boys[node]
            factor = weight * 2 * np.sqrt(alpha / np.pi)
            for n in range(top + 1):
                seeds[n, k] += factor * (f[n] + d * (f[n + 1] + d / 2 * (f[n + 2] + d / 3 * f[n + 3])))
                factor *= -2 * alpha
    for n in range(top + 1):
        row = seeds[n]
        for k in range(LANES):
            row[k] += value[k]
            value[k] *= -(2 * n + 1) * inverse[k]


@njit(cache=True, fastmath=True, error_model="numpy")
def _recur(seeds: Array, top: int, separation: Array, powers: NDArray, index: NDArray, work: Array) -> None:
    """Leaves R(0; t, u, v) in work[0], for t + u + v up to `top`."""
    for n in range(top, -1, -1):
        new, old = work[n % 2], work[1 - n % 2]
        order = top - n
        for k in range(LANES):
            new[0, k] = seeds[n, k]
        for h in range(1, (order + 1) * (order + 2) * (order + 3) // 6):
            t, u, v = powers[h, 0], powers[h, 1], powers[h, 2]
            # Lower the first index that is not zero: by one, and by two.
            if t:
                axis, factor, lower1, lower2 = 0, t - 1, index[t - 1, u, v], index[max(t - 2, 0), u, v]
            elif u:
                axis, factor, lower1, lower2 = 1, u - 1, index[t, u - 1, v], index[t, max(u - 2, 0), v]
            else:
                axis, factor, lower1, lower2 = 2, v - 1, index[t, u, v - 1], index[t, u, max(v - 2, 0)]
            for k in range(LANES):
                new[h, k] = separation[axis, k] * old[lower1, k] + factor * old[lower2, k]
