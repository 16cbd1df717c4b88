"""The part of the correction that is a force field: its terms have names, so it carries over to other complexes."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import shortest_path

from oracles.optimize.internals import Internals
from oracles.units import Array

PAIR_POWERS, ANGLE_POWERS = (1, 3, 6), (1, 2, 3)
# Prior spread of a term in Hartree: the usual size of xTB's error. Wider ones fit better but extrapolate wildly.
SPREADS = {"bond": 0.004, "pair": 0.008, "angle": 0.003, "metal bond": 0.01, "metal pair": 0.008, "metal angle": 0.006}
SPECIFIC = 0.4  # of that, for the term that only atoms in the same surroundings share
NEAR = 3  # bonds; atoms further apart are told apart by element alone


class ForceField:
    """Powers of the internals, summed over all that have the same name.

    `labels` holds a general and a specific name for each atom. Atom 0 is the metal.
    """

    def __init__(self, internals: Internals, labels: Sequence[tuple[str, str]]) -> None:
        count = len(labels)
        graph = np.zeros((count, count))
        graph[tuple(np.transpose(internals.bonds))] = 1
        hops = np.minimum(shortest_path(graph, directed=False), NEAR + 1).astype(int)
        entries = []
        for index, atoms in enumerate([*internals.pairs.tolist(), *internals.angles.tolist()]):
            apart = hops[atoms[0], atoms[-1]]
            kind = "angle" if len(atoms) == 3 else "bond" if apart == 1 else "pair"
            powers = ANGLE_POWERS if kind == "angle" else PAIR_POWERS
            spread = SPREADS[f"metal {kind}" if atoms[len(atoms) - 2] == 0 else kind]
            for detail, share in enumerate([1, SPECIFIC] if apart <= NEAR else [1]):
                names = [labels[atom][detail] for atom in atoms]
                name = f"{' '.join(min(names, names[::-1]))} /{apart}/{detail}"
                entries += [(f"{name}^{power}", spread * share, index, power) for power in powers]
        listed, spreads, self._indices, self._powers = map(np.array, zip(*entries, strict=True))
        self.names, columns = np.unique(listed, return_inverse=True)
        # Scaled by their spreads, all terms have a standard normal prior.
        self._sum = scipy.sparse.csr_array((spreads, (columns, np.arange(len(columns)))))
        self._size = len(internals)

    def design(self, values: Array, jacobian: scipy.sparse.csr_array) -> Array:
        """(1 + 3 * atoms, terms): each term's energy and gradient."""
        powers, slopes = self._powers_of(values)
        by_value = scipy.sparse.csr_array((slopes, (np.arange(len(slopes)), self._indices)), (len(slopes), self._size))
        return np.vstack([self._sum @ powers, ((self._sum @ by_value) @ jacobian).toarray().T])

    def evaluate(self, weights: Array, values: Array) -> tuple[float, Array]:
        """The weighted sum, and its slope along each internal."""
        powers, slopes = self._powers_of(values)
        spread = weights @ self._sum
        return float(spread @ powers), np.bincount(self._indices, spread * slopes, self._size).astype(float)

    def _powers_of(self, values: Array) -> tuple[Array, Array]:
        lower = values[self._indices] ** (self._powers - 1)
        return lower * values[self._indices], lower * self._powers
