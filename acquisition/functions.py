"""The acquisition functions by name. Each takes a posterior per objective, and gives (candidates,) log values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import AcquisitionFunction
from acquisition.criteria import Criterion
from acquisition.posterior import Posterior, log_chance_within
from acquisition.scalarized import confidence_bound, greedy, thompson


def chance_in_window(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """The chance that a result lies in every window, with the properties taken as independent."""
    log_chances = [
        log_chance_within(posterior.mean, posterior.result_sd, posterior.criterion.low, posterior.criterion.high)
        for posterior in posteriors
    ]
    return np.sum(log_chances, 0)


def variance_reduction(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """The share of the whole space's variance that a result would remove, summed over the properties.

    A result at x takes cov(x, y)² / (var(x) + noise(x)) from the variance at y, which is averaged over a sample of y.
    This is the criterion of Cohn, Ghahramani and Jordan, J. Artif. Intell. Res. 4, 129 (1996), doi:10.1613/jair.295.
    """
    shares = []
    for posterior in posteriors:
        variance = posterior.sd**2
        removed = (posterior.covariance_with_sample() ** 2).mean(1) / (variance + posterior.noise)
        shares.append(removed / variance.mean())
    return np.log(np.sum(shares, 0) + 1e-300)


def improvement(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """Expected improvement: of the best value, or with several objectives of the hypervolume.

    While no result keeps the constraints there is nothing to improve on, and the confidence bound picks.
    """
    from acquisition.improvement import log_expected_improvement  # loads torch

    if not len(posteriors[0].measured):
        return confidence_bound(posteriors, random)
    return log_expected_improvement(posteriors)


def at_random(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """A control that ignores the model."""
    return random.random(len(posteriors[0].mean))


# The names that `[loop] acquisition` takes.
RULES: dict[str, AcquisitionFunction] = {
    "confidence-bound": confidence_bound,
    "log-expected-improvement": improvement,
    "hypervolume-improvement": improvement,
    "greedy": greedy,
    "thompson": thompson,
    "window": chance_in_window,
    "variance-reduction": variance_reduction,
    "random": at_random,
}


def default_acquisition(objectives: Sequence[Criterion]) -> str:
    """The name in `RULES` of the function that suits these objectives."""
    kinds = {objective.kind for objective in objectives}
    if kinds == {"learn"}:
        return "variance-reduction"
    if kinds == {"window"}:
        return "window"
    return "confidence-bound"
