"""What the surrogates on feature vectors share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from campaign.features import Features, Name, varying
from campaign.surrogates.base import Data


class Inputs:
    """Turns rows into dense, standardised vectors of the columns that vary among the results.

    They are those of the representations `names`, by default the model's and the user's descriptors, and the trends.

    Attributes:
        columns: the indices of those that are kept, among all these side by side.
    """

    def __init__(self, features: Features, data: Data, names: Sequence[Name] = ()) -> None:
        self._features = features
        self._trends = data.trends
        descriptors = ["interpretable"] if features.user_descriptors.size else []
        self._names = names or list(dict.fromkeys([*features.names, *descriptors]))
        blocks = self._blocks(data.rows)
        self._ends = np.cumsum([block.shape[1] for block in blocks])
        matrix = sparse.hstack(blocks, format="csc")
        kept = varying(matrix)
        table = matrix[:, kept].toarray()
        # Most fingerprint bits come and go together. Equal columns have equal random projections.
        projections = np.random.default_rng(0).random(len(table)) @ table
        distinct = np.sort(np.unique(projections, return_index=True)[1])
        if not len(distinct):
            raise ValueError("the features do not tell the results apart")
        self.columns = kept[distinct]
        table = table[:, distinct]
        binary = np.isin(table, (0, 1)).all(0)  # standardising would blow up the rare bits
        self._centre = table.mean(0)
        self._scale = np.where(binary, 1, table.std(0))

    @property
    def blocks(self) -> NDArray:
        """(columns,) the number of the representation that each is from."""
        return np.searchsorted(self._ends, self.columns, side="right")

    def keep(self, chosen: NDArray) -> None:
        """From now on, gives only the columns at these indices."""
        self.columns = self.columns[chosen]
        self._centre = self._centre[chosen]
        self._scale = self._scale[chosen]

    def __call__(self, rows: NDArray) -> NDArray:
        """(rows, columns)."""
        matrix = sparse.hstack(self._blocks(rows), format="csr")
        return (matrix[:, self.columns].toarray() - self._centre) / self._scale

    def _blocks(self, rows: NDArray) -> list[sparse.csr_array]:
        return [*self._features.vectors(rows, self._names), sparse.csr_array(self._trends(rows))]
