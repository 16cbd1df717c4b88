"""The acquisition rules, by name."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import AcquisitionFunction
from acquisition.criteria import Criterion
from acquisition.posterior import Posterior, log_chance_within

BETA = 1.4  # standard deviations
CONTENDERS = 1000
LEADERS = 20
POINTS = 2.0  # for each sd: about the slope of log expected improvement, two sd short of the best


def _traded_off(loss: Callable[[Posterior, np.random.Generator], NDArray]) -> AcquisitionFunction:
    """A rule from a loss, in units of the leaders' sd.

    With several goals, each pick aims at a part of the Pareto front drawn at random (Chebyshev weights).
    """

    def rule(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
        losses = np.array([loss(posterior, random) for posterior in posteriors])
        weights = random.dirichlet(np.ones(len(posteriors))) / (losses.std(1) + 1e-12)
        both = np.hstack([losses, [each.criterion.loss(each.measured) for each in posteriors]])
        both = weights[:, None] * (both - both.min(1, keepdims=True))
        total, measured = np.split(both.max(0) + 0.05 * both.sum(0), [losses.shape[1]])
        leaders = total <= np.sort(total)[:LEADERS][-1]
        sd = np.median(weights @ [np.sqrt(each.sd**2 + each.noise)[leaders] for each in posteriors])
        gain = POINTS * (measured.min(initial=total.max()) - total) / sd
        # Worth falls off fast short of the best result, but beyond it grows only as the gain does.
        return np.minimum(gain, 0) + np.log1p(np.maximum(gain, 0))

    return rule


@_traded_off
def confidence_bound(posterior: Posterior, random: np.random.Generator) -> NDArray:
    return posterior.criterion.loss(posterior.mean) - BETA * posterior.sd


@_traded_off
def greedy(posterior: Posterior, random: np.random.Generator) -> NDArray:
    return posterior.criterion.loss(posterior.mean)


@_traded_off
def thompson(posterior: Posterior, random: np.random.Generator) -> NDArray:
    """One joint draw over the most promising candidates; the others are passed over."""
    bounds = posterior.criterion.loss(posterior.mean) - 2 * posterior.sd
    few = np.argsort(bounds, kind="stable")[:CONTENDERS]
    draw = posterior.criterion.loss(posterior.draw(few, 1, random)[0])
    losses = bounds - bounds.min() + draw.max()
    losses[few] = draw
    return losses


def chance_in_window(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    chances = [
        log_chance_within(each.mean, np.sqrt(each.sd**2 + each.noise), each.criterion.low, each.criterion.high)
        for each in posteriors
    ]
    return np.sum(chances, 0)


def variance_reduction(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """The share of the whole space's variance that a result would remove."""
    shares = [
        (each.with_sample() ** 2).mean(1) / (each.sd**2 + each.noise) / (each.sd**2).mean() for each in posteriors
    ]
    return np.log(np.sum(shares, 0) + 1e-300)


def improvement(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """Expected improvement: of the best value, or with several goals of the hypervolume."""
    from acquisition.improvement import log_expected_improvement  # loads torch

    return log_expected_improvement(posteriors) if len(posteriors[0].measured) else confidence_bound(posteriors, random)


def at_random(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    return random.random(len(posteriors[0].mean))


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


def default_acquisition(goals: Sequence[Criterion]) -> str:
    kinds = {goal.kind for goal in goals}
    return "variance-reduction" if kinds == {"learn"} else "window" if kinds == {"window"} else "confidence-bound"
