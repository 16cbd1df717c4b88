"""Models of one property over the space."""

from collections.abc import Callable
from typing import Protocol

from numpy.typing import NDArray

from campaign.features.ligands import SiteFeatures


class Model(Protocol):
    """A fitted surrogate. Rows are (complexes, sites) ligand indices; values are in the property's units."""

    noise: float  # the variance of a result about the model

    def predict(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        """Mean and variance, without the noise."""
        ...

    def covariance(self, rows: NDArray, others: NDArray) -> NDArray: ...


# Features, rows, their values, and each value's own variance beyond the noise.
Surrogate = Callable[[SiteFeatures, NDArray, NDArray, NDArray], Model]
