"""What a model says of some candidates, and how that changes as picks are made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from acquisition.criteria import Criterion

SAMPLE = 600


@dataclass(frozen=True)
class Prediction:
    """A normal posterior over one property."""

    mean: NDArray
    variance: NDArray  # without the noise
    noise: NDArray  # the variance of a result about the model
    covariance: Callable[[NDArray, NDArray], NDArray]  # of the candidates at these indices with those

    @property
    def result_sd(self) -> NDArray:
        return np.sqrt(self.variance + self.noise)


def log_chance_within(mean: NDArray, sd: NDArray, low: float, high: float) -> NDArray:
    """Still tells candidates apart where the chance is tiny."""
    inside = np.array([mean - low, high - mean]) / sd
    near, far = log_ndtr(inside.min(0)), log_ndtr(-inside.max(0))
    return near + np.log1p(-np.exp(np.minimum(far - near, -1e-12)))


@dataclass
class Posterior:
    """A prediction and a goal. Picks that are under way shrink its variance."""

    criterion: Criterion
    prediction: Prediction
    measured: NDArray  # of the results within all limits; the same results, in the same order, for every goal
    _explained: NDArray = field(init=False)

    def __post_init__(self) -> None:
        self.mean, self.variance, self.noise = self.prediction.mean, self.prediction.variance, self.prediction.noise
        self._explained = np.empty((0, len(self.mean)))

    @property
    def sd(self) -> NDArray:
        return np.sqrt(np.maximum(self.variance, 1e-6 * self.noise))

    def covariance(self, these: NDArray, those: NDArray) -> NDArray:
        return self.prediction.covariance(these, those) - self._explained[:, these].T @ self._explained[:, those]

    def with_sample(self) -> NDArray:
        """(candidates, a sample of them) covariances. The sample is always the same."""
        sample, prior = self._sample
        return prior - self._explained.T @ self._explained[:, sample]

    @cached_property
    def _sample(self) -> tuple[NDArray, NDArray]:
        sample = np.random.default_rng(0).permutation(len(self.mean))[:SAMPLE]
        return sample, self.prediction.covariance(np.arange(len(self.mean)), sample)

    def expect(self, indices: NDArray) -> None:
        """Shrinks the variances as measurements of these candidates would."""
        columns = self.covariance(np.arange(len(self.mean)), indices)
        values, vectors = np.linalg.eigh(columns[indices] + np.diag(self.noise[indices]))
        explained = (columns @ vectors / np.sqrt(np.maximum(values, self.noise[indices].min()))).T
        self._explained = np.vstack([self._explained, explained])
        self.variance = self.variance - (explained**2).sum(0)

    def draw(self, indices: NDArray, count: int, random: np.random.Generator) -> NDArray:
        """(count, indices) joint draws, without the noise."""
        values, vectors = np.linalg.eigh(self.covariance(indices, indices))
        root = vectors * np.sqrt(values.clip(0)) @ vectors.T  # symmetric, so that no eigenvector's sign matters
        sign = -1 if self.criterion.kind == "maximize" else 1  # so that maximising -y draws as minimising y does
        return self.mean[indices] + sign * random.standard_normal((count, len(indices))) @ root.T
