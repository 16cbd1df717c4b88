"""Acquisition functions that give each candidate one loss for each objective: the bound, greedy and Thompson."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acquisition.posterior import Posterior

AUGMENTATION = 0.05  # ParEGO's rho. More favours the convex parts of the front; at zero, dominated picks can tie
LEADERS = 20  # the candidates whose sd is the unit of gain. Fewer are more local, but the unit jumps from pick to pick
# The log value of one sd of gain: about the slope of log expected improvement, two sd short of the best.
# More makes cost, failure and constraints count for less.
SLOPE = 2.0


@dataclass(frozen=True)
class UpperConfidenceBound:
    """Prefers the best mean, moved `beta` posterior sd towards the objective: the loss is loss(mean) - beta sd.

    GP-UCB of Srinivas, Krause, Kakade and Seeger, IEEE Trans. Inf. Theory 58, 3250 (2012),
    doi:10.1109/TIT.2011.2182033, with a constant weight.
    """

    beta: float = 1.4
    """Trades exploitation for exploration: at 0 the best mean is picked, and a large one picks the least known.

    It multiplies the sd itself. The paper and BoTorch multiply by the root of theirs, so theirs is this one squared.
    """

    def __post_init__(self) -> None:
        if not 0 <= self.beta < np.inf:
            raise ValueError(f"beta is a number of standard deviations, from 0 up, and cannot be {self.beta}")

    def __call__(self, posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
        losses = [posterior.criterion.loss(posterior.mean) - self.beta * posterior.sd for posterior in posteriors]
        return log_value(np.array(losses), posteriors, random)


@dataclass(frozen=True)
class ThompsonSampling:
    """Prefers the best of one joint draw from the posterior.

    Thompson, Biometrika 25, 285 (1933), doi:10.1093/biomet/25.3-4.285.
    """

    contenders: int = 1000
    """How many candidates are drawn: those with the best bound at two sd. The time grows as the cube of this."""

    def __call__(self, posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
        return log_value(np.array([self._losses(posterior, random) for posterior in posteriors]), posteriors, random)

    def _losses(self, posterior: Posterior, random: np.random.Generator) -> NDArray:
        bounds = posterior.criterion.loss(posterior.mean) - 2 * posterior.sd
        contenders = np.argsort(bounds, kind="stable")[: self.contenders]
        drawn = posterior.criterion.loss(posterior.draw(contenders, 1, random)[0])
        losses = bounds - bounds.min() + drawn.max()  # the others follow the worst draw, in the order of their bounds
        losses[contenders] = drawn
        return losses


confidence_bound = UpperConfidenceBound()
greedy = UpperConfidenceBound(beta=0.0)
thompson = ThompsonSampling()


def log_value(losses: NDArray, posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
    """From (objectives, candidates) losses to (candidates,) logarithms of an acquisition value.

    The losses l_j, less their lowest, become one by the augmented Chebyshev function of ParEGO: Knowles, IEEE Trans.
    Evol. Comput. 10, 50 (2006), doi:10.1109/TEVC.2005.851274. Its weights w_j are drawn anew for each pick, which so
    aims at a random part of the Pareto front:

        total = max_j(w_j l_j) + AUGMENTATION sum_j(w_j l_j)

    The rest is our own. With s the median predictive sd of the `LEADERS`, in the units of the total,

        gain = SLOPE (best measured total - total) / s

    and the logarithm of the value is the gain where that is negative, and else log(1 + gain). Like expected
    improvement, the value falls off fast short of the best result, but beyond it grows only as the gain does.
    """
    weights = random.dirichlet(np.ones(len(posteriors))) / (losses.std(1) + 1e-12)
    measured_losses = [posterior.criterion.loss(posterior.measured) for posterior in posteriors]
    all_losses = np.hstack([losses, measured_losses])
    weighted = weights[:, None] * (all_losses - all_losses.min(1, keepdims=True))
    totals, measured_totals = np.split(weighted.max(0) + AUGMENTATION * weighted.sum(0), [losses.shape[1]])
    leaders = totals <= np.sort(totals)[:LEADERS][-1]
    sd = np.median(weights @ [posterior.result_sd[leaders] for posterior in posteriors])
    gain = SLOPE * (measured_totals.min(initial=totals.max()) - totals) / sd
    return np.minimum(gain, 0) + np.log1p(np.maximum(gain, 0))
