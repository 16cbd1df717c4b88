"""Local SOAP under the REMatch kernel, as vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from campaign.features.columns import Columns
from oracles.descriptors import Blocks

LANDMARKS = 30  # structures. More follow the kernel better, but every structure is matched against each


class Rematch:
    """Turns local descriptions into vectors whose products approximate the REMatch kernel, for intra and for inter.

    The kernel is that of De, Bartók, Csányi and Ceriotti, Phys. Chem. Chem. Phys. 18, 13754 (2016),
    doi:10.1039/c6cp00415f. By Nyström's method, the vector of x is k(x, landmarks) U Λ^(-1/2), where U Λ Uᵀ is the
    kernel among the landmarks: Williams and Seeger, NIPS 13, 682 (2001).
    """

    def __init__(self, descriptions: Sequence[Blocks]) -> None:
        chosen = np.random.default_rng(0).permutation(len(descriptions))[:LANDMARKS]
        landmarks = [descriptions[index] for index in chosen]
        widths = Columns.of(descriptions).widths
        self._parts = {
            part: _Nystroem(Columns({name: widths[name] for name in widths if name.startswith(part)}), landmarks)
            for part in sorted({name.split()[0] for blocks in landmarks for name in blocks})
        }

    def __call__(self, descriptions: Sequence[Blocks]) -> list[Blocks]:
        tables = {f"{part} rematch": project(descriptions) for part, project in self._parts.items()}
        return [{name: table[index] for name, table in tables.items()} for index in range(len(descriptions))]


class _Nystroem:
    def __init__(self, columns: Columns, landmarks: Sequence[Blocks]) -> None:
        from dscribe.kernels import REMatchKernel

        self._columns = columns
        self._landmarks = [self._by_atom(blocks) for blocks in landmarks]
        gamma = 1 / (2 * np.vstack(self._landmarks).var(0).sum() + 1e-30)  # over the mean squared distance of two atoms
        self._kernel = REMatchKernel(metric="rbf", gamma=gamma, alpha=1.0, threshold=1e-6)
        eigenvalues, eigenvectors = np.linalg.eigh(self._kernel.create(self._landmarks))
        kept = eigenvalues > 1e-6 * eigenvalues.max()
        self._projection = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])

    def __call__(self, descriptions: Sequence[Blocks]) -> NDArray:
        """(descriptions, up to `LANDMARKS`)."""
        return (
            self._kernel.create([self._by_atom(blocks) for blocks in descriptions], self._landmarks) @ self._projection
        )

    def _by_atom(self, blocks: Blocks) -> NDArray:
        """(atoms, columns)."""
        atoms = len(next(iter(blocks.values())))
        return np.hstack([blocks.get(name, np.zeros((atoms, width))) for name, width in self._columns.widths.items()])
