"""The potential of fixed Gaussian multipoles on Hermite Gaussians (McMurchie and Davidson).

Contracting with the fit coefficients here, before any integral is formed, is what makes the Coulomb
gradient cheap. Inner loops run over a block of Gaussians at once, so that they compile to vector code.
"""

from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import gamma, gammainc

from oracles.units import Array

MAX_ORDER = 16
LANES = 64
FAR = 40.0  # past this argument the Boys function equals its asymptote
STEPS = 32  # tabulated points per unit of the argument


def count(order: int) -> int:
    """How many Hermite functions have t + u + v <= order."""
    return (order + 1) * (order + 2) * (order + 3) // 6


def cartesian(l: int) -> list[tuple[int, int, int]]:
    """The powers of a Cartesian shell, in PySCF's order."""
    return [(x, y, l - x - y) for x in range(l, -1, -1) for y in range(l - x, -1, -1)]


POWERS = np.array([powers for order in range(MAX_ORDER + 1) for powers in cartesian(order)])
INDEX = np.zeros((MAX_ORDER + 1,) * 3, np.int64)
INDEX[tuple(POWERS.T)] = np.arange(len(POWERS))


def potentials(
    order: int, exponents: Array, centres: Array, density: Array, sources: NDArray, weights: Array, atoms: Array
) -> tuple[Array, Array]:
    """What unit Hermite Gaussians up to `order + 1` feel, and the gradient on the sources' atoms.

    density: (gaussians, count(order)), the coefficient of each Hermite function
    sources: (primitives, 3) of atom, angular momentum and exponent, sorted by atom and then momentum
    weights: (primitives, Cartesian functions), each primitive's Hermite coefficients
    """
    return _potentials(order, exponents, centres, density, sources, weights, atoms, POWERS, INDEX, _boys())


@cache
def _boys() -> Array:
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
    size = (order + 2) * (order + 3) * (order + 4) // 6
    total = np.zeros((len(exponents), size))
    gradient = np.zeros(atoms.shape)
    seeds, work = np.zeros((MAX_ORDER + 1, LANES)), np.zeros((2, len(powers), LANES))
    apart, squared, exponent = np.zeros((3, LANES)), np.ones(LANES), np.ones(LANES)
    felt, scratch = np.zeros((size, LANES)), np.zeros((2, LANES))
    for start in range(0, len(exponents), LANES):
        lanes = min(LANES, len(exponents) - start)
        exponent[:lanes] = exponents[start : start + lanes]
        source = 0
        for atom in range(len(atoms)):
            for k in range(lanes):
                for axis in range(3):
                    apart[axis, k] = centres[start + k, axis] - atoms[atom, axis]
                squared[k] = apart[0, k] ** 2 + apart[1, k] ** 2 + apart[2, k] ** 2
            felt[:] = 0
            while source < len(sources) and sources[source, 0] == atom:
                l = int(sources[source, 1])
                top = order + 1 + l
                seeds[: top + 1] = 0
                if l == 0:  # an atom's s primitives share one recursion
                    while source < len(sources) and sources[source, 0] == atom and sources[source, 1] == 0:
                        _add_seeds(seeds, top, exponent, sources[source, 2], squared, weights[source, 0], boys, scratch)
                        source += 1
                    _recur(seeds, top, apart, powers, index, work)
                    felt += work[0, :size]
                    continue
                _add_seeds(seeds, top, exponent, sources[source, 2], squared, 1.0, boys, scratch)
                _recur(seeds, top, apart, powers, index, work)
                first = l * (l + 1) * (l + 2) // 6
                for h in range(size):
                    row = felt[h]
                    for c in range((l + 1) * (l + 2) // 2):
                        a, b = powers[h], powers[first + c]
                        term, weight = work[0, index[a[0] + b[0], a[1] + b[1], a[2] + b[2]]], weights[source, c]
                        for k in range(LANES):
                            row[k] += weight * term[k]
                source += 1
            for h in range(size):
                for k in range(lanes):
                    total[start + k, h] += felt[h, k]
            for h in range(density.shape[1]):
                t, u, v = powers[h]
                x, y, z = felt[index[t + 1, u, v]], felt[index[t, u + 1, v]], felt[index[t, u, v + 1]]
                for k in range(lanes):
                    gradient[atom, 0] -= density[start + k, h] * x[k]
                    gradient[atom, 1] -= density[start + k, h] * y[k]
                    gradient[atom, 2] -= density[start + k, h] * z[k]
    return total, gradient


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_seeds(
    seeds: Array, top: int, p: Array, q: float, squared: Array, weight: float, boys: Array, scratch: Array
) -> None:
    """Adds the radial derivatives of erf(sqrt(alpha) R) / R, the energy of two unit Gaussian charges."""
    value, inverse = scratch[0], scratch[1]
    for k in range(LANES):
        far = p[k] * q * squared[k] >= FAR * (p[k] + q)
        inverse[k] = 1 / max(squared[k], 1e-30)
        value[k] = weight * np.sqrt(inverse[k]) if far else 0.0
    for k in range(LANES):
        if value[k] == 0:
            alpha = p[k] * q / (p[k] + q)
            argument = min(alpha * squared[k], FAR)
            node = int(argument * STEPS + 0.5)
            d, f = node / STEPS - argument, boys[node]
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
def _recur(seeds: Array, top: int, apart: Array, powers: NDArray, index: NDArray, work: Array) -> None:
    """Leaves every Cartesian derivative up to order `top` in work[0]."""
    for n in range(top, -1, -1):
        new, old, order = work[n % 2], work[1 - n % 2], top - n
        for k in range(LANES):
            new[0, k] = seeds[n, k]
        for h in range(1, (order + 1) * (order + 2) * (order + 3) // 6):
            t, u, v = powers[h, 0], powers[h, 1], powers[h, 2]
            if t:
                axis, times, one, two = 0, t - 1, index[t - 1, u, v], index[max(t - 2, 0), u, v]
            elif u:
                axis, times, one, two = 1, u - 1, index[t, u - 1, v], index[t, max(u - 2, 0), v]
            else:
                axis, times, one, two = 2, v - 1, index[t, u, v - 1], index[t, u, max(v - 2, 0)]
            for k in range(LANES):
                new[h, k] = apart[axis, k] * old[one, k] + times * old[two, k]
