"""The gradient of the density's energy in the field of the nuclei and of the fitted density.

It follows McMurchie and Davidson, J. Comput. Phys. 26, 218 (1978), doi:10.1016/0021-9991(78)90092-X. The product of two
Cartesian Gaussians, with exponents a and b on centres A and B, is a sum of Hermite Gaussians with exponent p = a + b on
P = (aA + bB) / p. The density matrix is contracted into that sum first, and `hermite` gives the potential that it
feels, so that no three-centre derivative integral is ever formed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from pyscf import gto

from oracles.engines.tuned import hermite
from oracles.units import Array

NEGLIGIBLE_CHARGE = 1e-9  # pairs of primitives below it are dropped; a larger one trades accuracy for time
POINT_EXPONENT = 1e14  # a Gaussian this tight stands for a point nucleus


@dataclass(frozen=True)
class Primitives:
    """All primitives of one angular momentum."""

    l: int
    atoms: NDArray  # (primitives,)
    exponents: Array  # (primitives,)
    expansion: Array  # (basis functions, primitives * Cartesian functions)


@dataclass(frozen=True)
class _Pairs:
    """The products of two sets of primitives that hold density, as Hermite Gaussians of unit charge."""

    order: int  # the sum of the two angular momenta
    first_atoms: NDArray  # (pairs,)
    second_atoms: NDArray
    exponents: Array  # (pairs,) p
    centres: Array  # (pairs, 3) P
    coefficients: Array  # (pairs, Hermite functions up to `order`)
    slopes: Array  # (3, pairs, Hermite functions up to `order` + 1): the coefficients of the derivative by A


def electrostatic_gradient(molecule: gto.Mole, auxiliary: gto.Mole, density: Array, fit: Array) -> Array:
    """(atoms, 3) in Hartree/bohr: the gradient of the nuclear attraction and of the fitted Coulomb energy.

    `density` is the total density matrix, and `fit` its coefficients in the auxiliary basis.
    """
    positions = molecule.atom_coords()
    sources, weights = _sources(molecule, auxiliary, fit)
    gradient = np.zeros_like(positions)
    for first, second in combinations_with_replacement(list(_primitives(molecule)), 2):
        pairs = _pairs(first, second, density, positions)
        if pairs is None:
            continue
        potentials, on_sources = hermite.potentials(
            pairs.order, pairs.exponents, pairs.centres, pairs.coefficients, sources, weights, positions
        )
        # Moving A and B together moves P, which raises each Hermite function by one order along that axis.
        raised = hermite.POWERS[: hermite.count(pairs.order), None] + np.eye(3, dtype=int)
        on_both = np.einsum("nh,nhx->nx", pairs.coefficients, potentials[:, hermite.INDEX[tuple(raised.T)].T])
        on_first = np.einsum("xnh,nh->nx", pairs.slopes, potentials)
        np.add.at(gradient, pairs.first_atoms, on_first)
        np.add.at(gradient, pairs.second_atoms, on_both - on_first)
        gradient += on_sources
    # E_J = c . g - c (P|Q) c / 2 is stationary in c, so all that remains is the derivative of the metric (P|Q).
    return gradient + per_atom(auxiliary, (auxiliary.intor("int2c2e_ip1") @ fit * fit).T)


def per_atom(molecule: gto.Mole, values: Array) -> Array:
    """Sums rows that belong to basis functions into rows that belong to atoms."""
    return np.add.reduceat(values, molecule.aoslice_by_atom()[:, 2])


def _cartesian_count(l: int) -> int:
    return (l + 1) * (l + 2) // 2


def _primitives(molecule: gto.Mole) -> Iterator[Primitives]:
    """The basis uncontracted, by rising angular momentum."""
    momenta = molecule._bas[:, gto.ANG_OF]
    offsets = molecule.ao_loc
    for l in np.unique(momenta).tolist():
        shells = np.flatnonzero(momenta == l)
        counts = molecule._bas[shells, gto.NPRIM_OF]
        widths = counts * _cartesian_count(l)
        expansion = np.zeros((molecule.nao, widths.sum()))
        spherical = gto.cart2sph(l).T
        for shell, stop, width in zip(shells, widths.cumsum(), widths, strict=True):
            contraction = molecule._libcint_ctr_coeff(shell).T
            expansion[offsets[shell] : offsets[shell + 1], stop - width : stop] = np.kron(contraction, spherical)
        exponents = np.concatenate([molecule.bas_exp(shell) for shell in shells])
        yield Primitives(l, molecule._bas[shells, gto.ATOM_OF].repeat(counts), exponents, expansion)


def _sources(molecule: gto.Mole, auxiliary: gto.Mole, fit: Array) -> tuple[Array, Array]:
    """The nuclei and the fit's primitives, as the `sources` and `weights` of `hermite.potentials`.

    A solid-harmonic Gaussian holds only Hermite functions of its own order. Electrons count as positive.
    """
    rows = [(atom, 0, POINT_EXPONENT, [-charge]) for atom, charge in enumerate(molecule.atom_charges())]
    for group in _primitives(auxiliary):
        scale = (np.pi / group.exponents) ** 1.5 / (-2 * group.exponents) ** group.l
        coefficients = (fit @ group.expansion).reshape(len(scale), -1) * scale[:, None]
        rows += zip(group.atoms, [group.l] * len(scale), group.exponents, coefficients, strict=True)
    rows.sort(key=lambda row: row[:2])
    weights = np.zeros((len(rows), max(len(row[3]) for row in rows)))
    for index, row in enumerate(rows):
        weights[index, : len(row[3])] = row[3]
    return np.array([row[:3] for row in rows]), weights


def _pairs(first: Primitives, second: Primitives, density: Array, positions: Array) -> _Pairs | None:
    """None if no pair holds density enough to matter."""
    shape = len(first.atoms), _cartesian_count(first.l), len(second.atoms), _cartesian_count(second.l)
    blocks = (first.expansion.T @ density @ second.expansion).reshape(shape)
    exponents = first.exponents[:, None] + second.exponents
    separations = positions[first.atoms][:, None] - positions[second.atoms]
    # By the Gaussian product theorem, an s-type product holds the charge exp(-ab |A - B|^2 / p) (pi / p)^(3/2).
    charges = np.exp(-np.outer(first.exponents, second.exponents) / exponents * (separations**2).sum(-1))
    charges *= (np.pi / exponents) ** 1.5
    # Each pair is taken once, and stands for its transpose too.
    charges = np.triu(charges) + np.triu(charges, 1) if first.l == second.l else 2 * charges
    # A tight product holds little charge, but sits where the field is strongest.
    i, j = np.nonzero(charges * abs(blocks).max((1, 3)) * (1 + exponents) ** 1.5 > NEGLIGIBLE_CHARGE)
    if not len(i):
        return None
    a, p, separations = first.exponents[i], exponents[i, j], separations[i, j]
    coefficients, slopes = _expand(blocks[i, :, j] * charges[i, j, None, None], first.l, second.l, a, p, separations)
    centres = positions[second.atoms[j]] + separations * (a / p)[:, None]
    return _Pairs(first.l + second.l, first.atoms[i], second.atoms[j], p, centres, coefficients, slopes)


def _expand(blocks: Array, la: int, lb: int, a: Array, p: Array, separations: Array) -> tuple[Array, Array]:
    """The `coefficients` and `slopes` of `_Pairs`, from density blocks (pairs, functions on A, functions on B).

    `separations` (pairs, 3) is A - B. Along each axis, the coefficient of Hermite order t for the powers i on A and
    j on B follows from E(0, 0, 0) = 1 by McMurchie and Davidson's recurrence, and likewise for j with P - B:

        E(i + 1, j, t) = E(i, j, t - 1) / 2p + (P - A) E(i, j, t) + (t + 1) E(i, j, t + 1)

    The derivative of a Gaussian by its centre gives those of the slope: 2a E(i + 1, j, t) - i E(i - 1, j, t).
    """
    order = la + lb
    table = np.zeros((la + 2, lb + 1, order + 3, 3, len(p)))  # E by i, j, t, axis and pair
    table[0, 0, 0] = 1
    from_a = separations.T * (a / p - 1)
    from_b = separations.T * (a / p)
    for i, j in list(np.ndindex(la + 2, lb + 1))[1:]:
        lower, offset = (table[i, j - 1], from_b) if j else (table[i - 1, j], from_a)
        table[i, j] = offset * lower
        table[i, j, 1:] += lower[:-1] / (2 * p)
        table[i, j, :-1] += np.arange(1, order + 3)[:, None, None] * lower[1:]
    slope_table = 2 * a * table[1:]
    slope_table[1:] -= np.arange(1, la + 1).reshape(-1, 1, 1, 1, 1) * table[:la]

    # In three dimensions a coefficient is the product of three, each (functions on A, on B, Hermite functions, pairs).
    on_a, on_b = np.array(hermite.cartesian(la)), np.array(hermite.cartesian(lb))
    orders = hermite.POWERS[: hermite.count(order + 1)]
    indices = [(on_a[:, None, None, axis], on_b[:, None, axis], orders[:, axis], axis) for axis in range(3)]
    x, y, z = (table[index] for index in indices)
    density = blocks.transpose(1, 2, 0)[:, :, None]
    slopes = [
        np.einsum("abhn,abhn->nh", slope_table[index], density * other_axes)
        for index, other_axes in zip(indices, (y * z, x * z, x * y), strict=True)
    ]
    coefficients = np.einsum("abhn,abhn->nh", density * x, y * z)[:, : hermite.count(order)]
    return np.ascontiguousarray(coefficients), np.array(slopes)
