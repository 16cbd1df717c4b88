"""The part of the Δ-model that is a force field. Its terms have names, so they transfer to other complexes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from oracles.optimize.internals import Internals
from oracles.units import Array

PAIR_POWERS, ANGLE_POWERS = (1, 3, 6), (1, 2, 3)
# The prior sd of a term in Hartree: the usual size of xTB's error. Wider ones fit better but extrapolate wildly.
PRIOR_SD = {"bond": 0.004, "pair": 0.008, "angle": 0.003, "metal bond": 0.01, "metal pair": 0.008, "metal angle": 0.006}
SPECIFIC_SHARE = 0.4  # of that, for a term of specific atom types; more fits one ligand better and transfers less
NEAR = 3  # bonds; atoms further apart get terms of their general types alone

type AtomTypes = tuple[str, str]  # a general one, such as `P4*`, and a specific one, such as "this atom of PMe3"


class _Summand(NamedTuple):
    """One power of one internal."""

    name: str  # of the term that it belongs to
    prior_sd: float
    internal: int
    power: int


class ForceField:
    """Terms of our own design: φ(x) = sd Σ q(x)ⁿ, summed over the internals q whose atoms have the same types.

    n is one of the powers above and sd the term's PRIOR_SD, so that every weight has a standard normal prior.
    Atom 0 is the metal. `names` has the shape (terms,), and is sorted.
    """

    def __init__(self, internals: Internals, atom_types: Sequence[AtomTypes]) -> None:
        summands = _summands(internals, atom_types)
        names, prior_sds, self._indices, self._powers = map(np.array, zip(*summands, strict=True))
        self.names, terms = np.unique(names, return_inverse=True)
        self._sum = csr_array((prior_sds, (terms, np.arange(len(terms)))))  # (terms, summands)
        self._size = len(internals)

    def design(self, values: Array, jacobian: csr_array) -> Array:
        """Each term's energy and gradient, (1 + 3 * atoms, terms), from the internals and their Jacobian."""
        powers, slopes = self._powers_of(values)
        by_internal = csr_array((slopes, (np.arange(len(slopes)), self._indices)), (len(slopes), self._size))
        return np.vstack([self._sum @ powers, ((self._sum @ by_internal) @ jacobian).toarray().T])

    def evaluate(self, weights: Array, values: Array) -> tuple[float, Array]:
        """The weighted sum of the terms in Hartree, and its slope along each internal."""
        powers, slopes = self._powers_of(values)
        coefficients = weights @ self._sum
        return float(coefficients @ powers), np.bincount(self._indices, coefficients * slopes, self._size).astype(float)

    def _powers_of(self, values: Array) -> tuple[Array, Array]:
        """qⁿ and n qⁿ⁻¹ of each summand."""
        lower = values[self._indices] ** (self._powers - 1)
        return lower * values[self._indices], lower * self._powers


def _summands(internals: Internals, atom_types: Sequence[AtomTypes]) -> Iterator[_Summand]:
    """Their names are stored with transferred priors, so they must not change."""
    graph = np.zeros((len(atom_types), len(atom_types)))
    graph[tuple(np.transpose(internals.bonds))] = 1
    hops = np.minimum(shortest_path(graph, directed=False), NEAR + 1).astype(int)
    for index, atoms in enumerate([*internals.pairs.tolist(), *internals.angles.tolist()]):
        apart = hops[atoms[0], atoms[-1]]
        powers: Sequence[int]
        if len(atoms) == 3:
            kind = "metal angle" if atoms[1] == 0 else "angle"
            powers = ANGLE_POWERS
        else:
            kind = "bond" if apart == 1 else "pair"
            if atoms[0] == 0:
                kind = f"metal {kind}"
            powers = PAIR_POWERS
        shares = [1, SPECIFIC_SHARE] if apart <= NEAR else [1]
        for detail, share in enumerate(shares):
            types = [atom_types[atom][detail] for atom in atoms]
            name = f"{' '.join(min(types, types[::-1]))} /{apart}/{detail}"
            for power in powers:
                yield _Summand(f"{name}^{power}", PRIOR_SD[kind] * share, index, power)
