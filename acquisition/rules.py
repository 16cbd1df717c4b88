"""The acquisition rules, by name."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, log_ndtr

from acquisition.batch import Belief, Rule
from acquisition.goal import Goal

OPTIMISM = 1.4  # standard deviations
CONTENDERS = 1000


def _traded_off(loss: Callable[[Belief, np.random.Generator], NDArray]) -> Rule:
    """With several goals, each pick aims at a part of the Pareto front drawn at random (Chebyshev weights)."""

    def rule(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
        losses = np.array([loss(belief, random) for belief in beliefs])
        if len(beliefs) == 1:
            return -losses[0]
        losses -= losses.min(1, keepdims=True)
        losses *= random.dirichlet(np.ones(len(beliefs)))[:, None] / (losses.std(1, keepdims=True) + 1e-12)
        return -losses.max(0) - 0.05 * losses.sum(0)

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
    values, vectors = np.linalg.eigh(belief.among(few))
    draw = belief.goal.loss(belief.mean[few] + vectors @ (np.sqrt(values.clip(0)) * random.normal(size=len(few))))
    losses = bounds - bounds.min() + draw.max()
    losses[few] = draw
    return losses


@_traded_off
def expected_improvement(belief: Belief, random: np.random.Generator) -> NDArray:
    """Minus its logarithm, which still tells candidates apart where it is tiny."""
    z = np.clip((belief.goal.loss(belief.measured).min() - belief.goal.loss(belief.mean)) / belief.sd, -1e3, 25)
    return z**2 / 2 - np.log(belief.sd) - np.log1p(z * np.sqrt(np.pi / 2) * erfcx(-z / np.sqrt(2)))


def chance_in_window(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    total = np.zeros(len(beliefs[0].mean))
    for belief in beliefs:
        off, half = belief.goal.loss(belief.mean), (belief.goal.high - belief.goal.low) / 2
        sd = np.sqrt(belief.sd**2 + belief.noise)
        near, far = log_ndtr((half - off) / sd), log_ndtr((-half - off) / sd)
        total += near + np.log1p(-np.exp(np.minimum(far - near, -1e-12)))
    return total


def variance(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    return np.sum([np.log1p(belief.sd**2 / belief.noise) for belief in beliefs], axis=0)


def at_random(beliefs: Sequence[Belief], random: np.random.Generator) -> NDArray:
    return random.random(len(beliefs[0].mean))


RULES: dict[str, Rule] = {
    "confidence-bound": confidence_bound,
    "expected-improvement": expected_improvement,
    "greedy": greedy,
    "thompson": thompson,
    "window": chance_in_window,
    "variance": variance,
    "random": at_random,
}


def default_rule(goals: Sequence[Goal]) -> str:
    kinds = {goal.kind for goal in goals}
    return "variance" if kinds == {"learn"} else "window" if kinds == {"window"} else "confidence-bound"
