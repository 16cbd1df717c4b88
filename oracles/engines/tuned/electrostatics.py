"""The gradient of the density's energy in the field of the nuclei and of the fitted density."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from pyscf import gto

from oracles.engines.tuned import hermite
from oracles.units import Array

NEGLIGIBLE_CHARGE = 1e-9
POINT = 1e14  # the exponent that stands for a point nucleus


@dataclass(frozen=True)
class Primitives:
    """All primitives of one angular momentum."""

    atoms: NDArray
    exponents: Array
    expansion: Array  # (basis functions, primitives * Cartesian functions)


def electrostatic_gradient(molecule: gto.Mole, auxiliary: gto.Mole, density: Array, fit: Array) -> Array:
    positions = molecule.atom_coords()
    sources, weights = _sources(molecule, auxiliary, fit)
    gradient = np.zeros_like(positions)
    for (la, a), (lb, b) in combinations_with_replacement(list(_primitives(molecule)), 2):
        blocks = (a.expansion.T @ density @ b.expansion).reshape(len(a.atoms), -1, len(b.atoms), _width(lb))
        exponents = a.exponents[:, None] + b.exponents
        apart = positions[a.atoms][:, None] - positions[b.atoms]
        scale = np.exp(-np.outer(a.exponents, b.exponents) / exponents * (apart**2).sum(-1))
        scale *= (np.pi / exponents) ** 1.5
        scale = np.triu(scale) + np.triu(scale, 1) if la == lb else 2 * scale
        # A tight product holds little charge, but sits where the field is strongest.
        i, j = np.nonzero(scale * abs(blocks).max((1, 3)) * (1 + exponents) ** 1.5 > NEGLIGIBLE_CHARGE)
        if not len(i):
            continue
        order, exponents, apart = la + lb, exponents[i, j], apart[i, j]
        charges, slopes = _expand(blocks[i, :, j] * scale[i, j, None, None], la, lb, a.exponents[i], exponents, apart)
        centres = positions[b.atoms[j]] + apart * (a.exponents[i] / exponents)[:, None]
        felt, on_sources = hermite.potentials(order, exponents, centres, charges, sources, weights, positions)
        raised = hermite.POWERS[: hermite.count(order), None] + np.eye(3, dtype=int)
        on_both = np.einsum("nh,nhx->nx", charges, felt[:, hermite.INDEX[tuple(raised.T)].T])
        on_a = np.einsum("xnh,nh->nx", slopes, felt)
        np.add.at(gradient, a.atoms[i], on_a)
        np.add.at(gradient, b.atoms[j], on_both - on_a)
        gradient += on_sources
    # The fit's self-repulsion is counted with the opposite sign.
    return gradient + per_atom(auxiliary, (auxiliary.intor("int2c2e_ip1") @ fit * fit).T)


def per_atom(molecule: gto.Mole, values: Array) -> Array:
    """Sums rows that belong to basis functions into rows that belong to atoms."""
    return np.add.reduceat(values, molecule.aoslice_by_atom()[:, 2])


def _width(l: int) -> int:
    return (l + 1) * (l + 2) // 2


def _primitives(molecule: gto.Mole) -> Iterator[tuple[int, Primitives]]:
    momenta, offsets = molecule._bas[:, gto.ANG_OF], molecule.ao_loc
    for l in np.unique(momenta).tolist():
        shells = np.flatnonzero(momenta == l)
        sizes = molecule._bas[shells, gto.NPRIM_OF]
        expansion = np.zeros((molecule.nao, sizes.sum() * _width(l)))
        spherical = gto.cart2sph(l).T
        for shell, stop, size in zip(shells, sizes.cumsum() * _width(l), sizes * _width(l), strict=True):
            contraction = molecule._libcint_ctr_coeff(shell).T
            expansion[offsets[shell] : offsets[shell + 1], stop - size : stop] = np.kron(contraction, spherical)
        exponents = np.concatenate([molecule.bas_exp(shell) for shell in shells])
        yield l, Primitives(molecule._bas[shells, gto.ATOM_OF].repeat(sizes), exponents, expansion)


def _sources(molecule: gto.Mole, auxiliary: gto.Mole, fit: Array) -> tuple[Array, Array]:
    """Nuclei and fit primitives. A solid-harmonic Gaussian holds only Hermite functions of its own order."""
    rows = [(atom, 0, POINT, [-charge]) for atom, charge in enumerate(molecule.atom_charges())]
    for l, group in _primitives(auxiliary):
        scale = (np.pi / group.exponents) ** 1.5 / (-2 * group.exponents) ** l
        coefficients = (fit @ group.expansion).reshape(len(scale), -1) * scale[:, None]
        rows += zip(group.atoms, [l] * len(scale), group.exponents, coefficients, strict=True)
    rows.sort(key=lambda row: row[:2])
    weights = np.zeros((len(rows), max(len(row[3]) for row in rows)))
    for target, row in zip(weights, rows, strict=True):
        target[: len(row[3])] = row[3]
    return np.array([row[:3] for row in rows]), weights


def _expand(blocks: Array, la: int, lb: int, a: Array, p: Array, apart: Array) -> tuple[Array, Array]:
    """Hermite coefficients (pairs, functions) of density blocks, and their slopes as the first centre moves."""
    order = la + lb
    table = np.zeros((la + 2, lb + 1, order + 3, 3, len(p)))  # power on A, power on B, Hermite order, axis
    table[0, 0, 0] = 1
    to_a, to_b = apart.T * (a / p - 1), apart.T * (a / p)
    for i, j in list(np.ndindex(la + 2, lb + 1))[1:]:
        lower, offset = (table[i, j - 1], to_b) if j else (table[i - 1, j], to_a)
        table[i, j] = offset * lower
        table[i, j, 1:] += lower[:-1] / (2 * p)
        table[i, j, :-1] += np.arange(1, order + 3)[:, None, None] * lower[1:]
    moved = 2 * a * table[1:]
    moved[1:] -= np.arange(1, la + 1).reshape(-1, 1, 1, 1, 1) * table[:la]
    first, second = np.array(hermite.cartesian(la)), np.array(hermite.cartesian(lb))
    powers = hermite.POWERS[: hermite.count(order + 1)]
    picks = [(first[:, None, None, x], second[:, None, x], powers[:, x], x) for x in range(3)]
    x, y, z = (table[pick] for pick in picks)
    weight = blocks.transpose(1, 2, 0)[:, :, None]
    slopes = [
        np.einsum("abhn,abhn->nh", moved[pick], weight * others)
        for pick, others in zip(picks, (y * z, x * z, x * y), strict=True)
    ]
    charges = np.einsum("abhn,abhn->nh", weight * x, y * z)[:, : hermite.count(order)]
    return np.ascontiguousarray(charges), np.array(slopes)
