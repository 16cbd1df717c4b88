"""What the surrogates on feature vectors share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from campaign.features import Features, varying
from campaign.surrogates import Data


class Inputs:
    """Rows as dense vectors of the columns that vary among the results. Trends and the user's descriptors are added."""

    def __init__(self, features: Features, data: Data, names: Sequence[str] = ()) -> None:
        self._features, self._trends = features, data.trends
        descriptors = ["interpretable"] if features.own.size else []
        self._names = names or list(dict.fromkeys([*features.names, *descriptors]))
        blocks = self._blocks(data.rows)
        whole = sparse.hstack(blocks, format="csc")
        kept = varying(whole)
        table = whole[:, kept].toarray()
        # Most fingerprint bits come and go together.
        distinct = np.sort(np.unique(np.random.default_rng(0).random(len(table)) @ table, return_index=True)[1])
        if not len(distinct):
            raise ValueError("the features do not tell the results apart")
        table, self.columns = table[:, distinct], kept[distinct]
        binary = np.isin(table, (0, 1)).all(0)  # standardising would blow up the rare bits
        self._centre, self._scale = table.mean(0), np.where(binary, 1, table.std(0))
        self._ends = np.cumsum([block.shape[1] for block in blocks])

    @property
    def blocks(self) -> NDArray:
        """Which representation each column is from."""
        return np.searchsorted(self._ends, self.columns, side="right")

    def keep(self, chosen: NDArray) -> None:
        self.columns, self._centre, self._scale = self.columns[chosen], self._centre[chosen], self._scale[chosen]

    def __call__(self, rows: NDArray) -> NDArray:
        whole = sparse.hstack(self._blocks(rows), format="csr")
        return (whole[:, self.columns].toarray() - self._centre) / self._scale

    def _blocks(self, rows: NDArray) -> list[sparse.csr_array]:
        return [*self._features.vectors(rows, self._names), sparse.csr_array(self._trends(rows))]
