"""The acquisition rules, by name."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from acquisition.batch import Rule
from acquisition.belief import Belief, log_chance_within
from acquisition.goal import Goal

OPTIMISM = 1.4  # standard deviations
CONTENDERS = 1000
LEADERS = 20
POINTS = 2.0  # for each sd: about the slope of log expected improvement, two sd short of the best


def _traded_off(loss: Callable[[Belief, np.random.Generator], NDArray]) -> Rule:
    """A rule from a loss, in units of the leaders' sd.

    With several goals, each pick aims at a part of the Pareto front drawn at random (Chebyshev weights).
    """

    def rule(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
        losses = np.array([loss(belief, random) for belief in beliefs])
        weights = random.dirichlet(np.ones(len(beliefs))) / (losses.std(1) + 1e-12)
        both = np.hstack([losses, [each.goal.loss(each.measured) for each in beliefs]])
        both = weights[:, None] * (both - both.min(1, keepdims=True))
        total, measured = np.split(both.max(0) + 0.05 * both.sum(0), [losses.shape[1]])
        leaders = total <= np.sort(total)[:LEADERS][-1]
        sd = np.median(weights @ [np.sqrt(each.sd**2 + each.noise)[leaders] for each in beliefs])
        gain = POINTS * (measured.min(initial=total.max()) - total) / sd
        # Worth falls off fast short of the best result, but beyond it grows only as the gain does.
        return np.minimum(gain, 0) + np.log1p(np.maximum(gain, 0))

    return rule


@_traded_off
def confidence_bound(belief: Belief, random: np.random.Generator) -> NDArray:
    return belief.goal.loss(belief.mean) - OPTIMISM * belief.sd


@_traded_off
def greedy(belief: Belief, random: np.random.Generator) -> NDArray:
    return belief.goal.loss(belief.mean)


@_traded_off
def thompson(belief: Belief, random: np.random.Generator) -> NDArray:
    """One joint draw over the most promising candidates; the others are passed over."""
    bounds = belief.goal.loss(belief.mean) - 2 * belief.sd
    few = np.argsort(bounds, kind="stable")[:CONTENDERS]
    draw = belief.goal.loss(belief.draw(few, 1, random)[0])
    losses = bounds - bounds.min() + draw.max()
    losses[few] = draw
    return losses


def chance_in_window(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    chances = [
        log_chance_within(each.mean, np.sqrt(each.sd**2 + each.noise), each.goal.low, each.goal.high)
        for each in beliefs
    ]
    return np.sum(chances, 0)


def variance_reduction(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    """The share of the whole space's variance that a result would remove."""
    shares = [(each.with_sample() ** 2).mean(1) / (each.sd**2 + each.noise) / (each.sd**2).mean() for each in beliefs]
    return np.log(np.sum(shares, 0) + 1e-300)


def improvement(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    """Expected improvement: of the best value, or with several goals of the hypervolume."""
    from acquisition.improvement import log_expected_improvement  # loads torch

    return log_expected_improvement(beliefs) if len(beliefs[0].measured) else confidence_bound(beliefs, random)


def at_random(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    return random.random(len(beliefs[0].mean))


RULES: dict[str, Rule] = {
    "confidence-bound": confidence_bound,
    "log-expected-improvement": improvement,
    "hypervolume-improvement": improvement,
    "greedy": greedy,
    "thompson": thompson,
    "window": chance_in_window,
    "variance-reduction": variance_reduction,
    "random": at_random,
}


def default_rule(goals: Sequence[Goal]) -> str:
    kinds = {goal.kind for goal in goals}
    return "variance-reduction" if kinds == {"learn"} else "window" if kinds == {"window"} else "confidence-bound"
