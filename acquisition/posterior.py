"""What a surrogate says of some candidates, and how that changes as picks are made."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from acquisition.criteria import Criterion

SAMPLE = 600  # candidates that stand for the whole space in variance reduction; more are truer, and slower
LEAST_VARIANCE = 1e-6  # as a share of the noise's; it keeps rounding from making a variance negative


@dataclass(frozen=True)
class Prediction:
    """A surrogate's normal distribution of one property over some candidates, in the property's units.

    Attributes:
        mean: (candidates,).
        variance: (candidates,) of the model itself, without the noise.
        noise: (candidates,) the variance of a result about the model.
        covariance: from two arrays of indices into the candidates, (m,) and (n,), to (m, n), without the noise.
    """

    mean: NDArray
    variance: NDArray
    noise: NDArray
    covariance: Callable[[NDArray, NDArray], NDArray]

    @property
    def result_sd(self) -> NDArray:
        """(candidates,) the sd of a result, with the noise."""
        return np.sqrt(self.variance + self.noise)


def log_chance_within(mean: NDArray, sd: NDArray, low: float, high: float) -> NDArray:
    """log(Φ((high - mean) / sd) - Φ((low - mean) / sd)), with Φ the normal distribution function.

    It is taken in the tail that keeps its digits, so it still tells candidates apart where the chance is tiny.
    """
    margins = np.array([mean - low, high - mean]) / sd
    within_near_edge = log_ndtr(margins.min(0))
    beyond_far_edge = log_ndtr(-margins.max(0))
    return within_near_edge + np.log1p(-np.exp(np.minimum(beyond_far_edge - within_near_edge, -1e-12)))


class Posterior:
    """What an acquisition function is given for one objective: a prediction, narrowed by the picks under way.

    Attributes:
        criterion: the objective.
        mean, variance, noise: (candidates,) as in `Prediction`. `fantasize` shrinks the variance.
        measured: (results,) values of the results that keep all constraints, in one order for every objective.
        fantasized: the indices of the candidates that it has been fantasized on.
        with_baseline: gives the posterior over the candidates followed by the best of the measured complexes, which
            is not fantasized on pending picks. Only BoTorch's acquisition functions need it, so it is made on demand.
    """

    def __init__(
        self,
        criterion: Criterion,
        prediction: Prediction,
        measured: NDArray,
        with_baseline: Callable[[], Posterior] | None = None,
    ) -> None:
        self.criterion = criterion
        self.prediction = prediction
        self.measured = measured
        self.with_baseline = with_baseline
        self.mean = prediction.mean
        self.variance = prediction.variance
        self.noise = prediction.noise
        self.fantasized: tuple[int, ...] = ()
        # E, (fantasized, candidates): the covariance is the prediction's minus EᵀE.
        self._explained = np.empty((0, len(self.mean)))

    @property
    def sd(self) -> NDArray:
        """(candidates,) the posterior sd, without the noise."""
        return np.sqrt(np.maximum(self.variance, LEAST_VARIANCE * self.noise))

    @property
    def result_sd(self) -> NDArray:
        """(candidates,) the sd of a result, with the noise."""
        return np.sqrt(self.sd**2 + self.noise)

    def covariance(self, these: NDArray, those: NDArray) -> NDArray:
        """(these, those) covariances between the candidates at two arrays of indices, without the noise."""
        return self.prediction.covariance(these, those) - self._explained[:, these].T @ self._explained[:, those]

    def covariance_with_sample(self) -> NDArray:
        """(candidates, up to `SAMPLE` of them) covariances. The sample is always the same."""
        sample, unfantasized = self._sample
        return unfantasized - self._explained.T @ self._explained[:, sample]

    @cached_property
    def _sample(self) -> tuple[NDArray, NDArray]:
        sample = np.random.default_rng(0).permutation(len(self.mean))[:SAMPLE]
        return sample, self.prediction.covariance(np.arange(len(self.mean)), sample)

    def fantasize(self, indices: NDArray) -> None:
        """Conditions, in place, on results at these candidates that equal their means. So the means stay.

        With C the covariance, P the indices and N their noise, C becomes C - C[:, P] (C[P, P] + N)⁻¹ C[P, :]: eq 2.24
        of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), doi:10.7551/mitpress/3206.001.0001.
        """
        columns = self.covariance(np.arange(len(self.mean)), indices)
        eigenvalues, eigenvectors = np.linalg.eigh(columns[indices] + np.diag(self.noise[indices]))
        explained = (columns @ eigenvectors / np.sqrt(np.maximum(eigenvalues, self.noise[indices].min()))).T
        self._explained = np.vstack([self._explained, explained])
        self.variance = self.variance - (explained**2).sum(0)
        self.fantasized = (*self.fantasized, *indices.tolist())

    def draw(self, indices: NDArray, count: int, random: np.random.Generator) -> NDArray:
        """(count, indices) joint draws, without the noise."""
        eigenvalues, eigenvectors = np.linalg.eigh(self.covariance(indices, indices))
        root = eigenvectors * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T  # symmetric, so their signs cancel
        sign = -1 if self.criterion.kind == "maximize" else 1  # so that maximising -y draws as minimising y does
        return self.mean[indices] + sign * random.standard_normal((count, len(indices))) @ root.T
