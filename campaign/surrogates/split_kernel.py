"""What the models share whose kernel has one width within molecules, and another between them.

    k(x, y) = variance exp(-sum over parts p of gamma_p D_p(x, y))

D_p is the squared Euclidean distance (RBF) or the Manhattan distance (Laplacian) in the columns of part p. This is eqs
7-9 of the MODA paper, Digital Discovery, doi:10.1039/d3dd00187c.
Here gamma_p is in units of one over the mean of D_p, so that one prior suits every representation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from acquisition.sampling import farthest_points
from campaign.features import Features
from campaign.surrogates.base import Data
from campaign.surrogates.gaussian import GaussianProcess

TUNED_ON = 500  # results that the hyperparameters are fitted to. More pin them down better, at a cubic cost
LEAST_NOISE = 1e-6  # as a share of the kernel's variance. With less, near-equal structures make the covariance singular
LOG_GAMMA = -2.0  # where the search for each width starts: two typical structures then have a correlation of 0.87
POWERS = {"rbf": 2, "laplacian": 1}  # of the differences that D adds up


@dataclass(frozen=True)
class Fit:
    """The hyperparameters, for standardised results. `gammas` is (parts,), and `noise` is a variance."""

    variance: float
    noise: float
    gammas: NDArray


def distances_between(these: NDArray, those: NDArray, kernel: str) -> NDArray:
    """(these, those) D, between the rows of two tables."""
    if kernel == "laplacian":
        return cdist(these, those, "cityblock")
    return np.maximum((these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T, 0)


def varies(table: NDArray) -> bool:
    """Whether the rows differ by more than rounding, which must not be blown up."""
    return table.std(0).sum() > 1e-4 * abs(table).mean(0).sum()


def spread_out(parts: Sequence[NDArray]) -> NDArray:
    """The indices of the rows to fit on. Near-equal frames of a trajectory would pass for a function's fine detail."""
    if len(parts[0]) <= TUNED_ON:
        return np.arange(len(parts[0]))
    table = np.hstack([(part - part.mean(0)) / np.sqrt(part.var(0).sum()) for part in parts])
    squares = np.vecdot(table, table)

    def distances(index: int) -> NDArray:
        return squares + squares[index] - 2 * (table @ table[index])

    return np.array(farthest_points(distances, [], np.ones(len(table)), TUNED_ON, np.random.default_rng(0)))


def relative_distances(parts: Sequence[NDArray], kernel: str) -> tuple[NDArray, NDArray]:
    """From (rows, columns) tables: (parts, rows, rows) D_p in units of its mean, and those (parts,) means."""
    centred = [part - part.mean(0) for part in parts]
    distances = np.array([distances_between(part, part, kernel) for part in centred])
    means = distances.mean((1, 2))
    return distances / means[:, None, None], means


class SplitModel(GaussianProcess):
    """A process with the split kernel. A subclass chooses the hyperparameters in `_tune`, and writes `_prior`.

    Columns are not standardised: in these representations the ones that vary most matter most. Trends from other
    evidence are one more part.
    """

    EXACT_UP_TO = 6000

    def __init__(self, features: Features, data: Data) -> None:
        self._features = features
        self._data = data
        self._norm = features.settings.kernel
        parts = self._parts(data.rows)
        self._centres = {name: part.mean(0) for name, part in parts.items() if varies(part)}
        if not self._centres:
            raise ValueError("the features do not tell the results apart")
        sample = spread_out([parts[name] for name in self._centres])
        distances, means = relative_distances([parts[name][sample] for name in self._centres], self._norm)
        self._units = means ** (1 / POWERS[self._norm])
        self._widths = [len(centre) for centre in self._centres.values()]
        self._fit = self._tune(distances, sample)
        self._condition(data)

    def _tune(self, distances: NDArray, sample: NDArray) -> Fit:
        """From the `relative_distances` among the results at the indices `sample`."""
        raise NotImplementedError

    def _parts(self, rows: NDArray) -> dict[str, NDArray]:
        return self._features.parts(rows) | {"evidence": self._data.trends(rows)}

    def _inputs(self, rows: NDArray) -> NDArray:
        """The parts side by side, with `_widths` columns each, in the units in which the mean of their D is 1."""
        parts = self._parts(rows)
        units = zip(self._centres, self._units, strict=True)
        return np.hstack([(parts[name] - self._centres[name]) / unit for name, unit in units])

    def _own(self, inputs: NDArray) -> NDArray:
        return np.full(len(inputs), self._fit.variance)

    def _noise(self, inputs: NDArray) -> NDArray:
        return np.full(len(inputs), self._fit.noise + LEAST_NOISE * self._fit.variance)
