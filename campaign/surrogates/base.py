"""What a surrogate takes and gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from acquisition.posterior import Prediction
from campaign.features import Features

CHUNK = 4000  # rows that are predicted at once, each with a covariance to every result

type Trends = Callable[[NDArray], NDArray]  # from rows to (rows, trends) numbers that the property may follow


def no_trends(rows: NDArray) -> NDArray:
    """The `Trends` of a campaign without other evidence."""
    return np.empty((len(rows), 0))


@dataclass(frozen=True)
class Data:
    """The results that a surrogate is fitted to.

    Attributes:
        rows: (results, sites) indices of ligands.
        values: (results,) in the property's units.
        variances: (results,) what each value is uncertain by, beyond the noise that the model learns.
        trends: predictions from other evidence.
    """

    rows: NDArray
    values: NDArray
    variances: NDArray
    trends: Trends = no_trends

    @property
    def scale(self) -> float:
        """The sd of the values, or 1 if they are all alike."""
        return float(self.values.std()) if np.ptp(self.values) > 1e-12 * abs(self.values).max() else 1.0

    @property
    def standardised(self) -> NDArray:
        """The values less their mean, in units of `scale`."""
        return (self.values - self.values.mean()) / self.scale

    @property
    def standardised_variances(self) -> NDArray:
        """The variances of the `standardised` values."""
        return self.variances / self.scale**2

    def shuffled(self) -> Data:
        """In an order that does not depend on the one that the results came in."""
        order = np.lexsort(self.rows.T)[np.random.default_rng(0).permutation(len(self.rows))]
        return Data(self.rows[order], self.values[order], self.variances[order], self.trends)


class Model(Protocol):
    """A fitted surrogate."""

    def predict(self, rows: NDArray) -> Prediction:
        """For (candidates, sites) rows, in the property's units."""
        ...


type Surrogate = Callable[[Features, Data], Model]  # what fits one


def in_chunks(model: Model, rows: NDArray) -> Prediction:
    """`model.predict(rows)` in bounded memory, however many rows there are."""
    if len(rows) <= CHUNK:
        return model.predict(rows)
    parts = map(model.predict, np.array_split(rows, math.ceil(len(rows) / CHUNK)))
    mean, variance, noise = np.hstack([[part.mean, part.variance, part.noise] for part in parts])

    def covariance(these: NDArray, those: NDArray) -> NDArray:
        both = model.predict(rows[np.r_[these, those]])
        return both.covariance(np.arange(len(these)), len(these) + np.arange(len(those)))

    return Prediction(mean, variance, noise, covariance)
