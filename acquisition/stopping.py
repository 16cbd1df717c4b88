"""Whether going on is likely to pay."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from acquisition.posterior import Posterior

JOINT = 200  # candidates that are drawn jointly. More make the chance less of an overestimate, at a cubic cost
DRAWS = 300  # more cut the Monte Carlo error, which is at most 0.03


def chance_of_better(posterior: Posterior, usable: NDArray, stands_for: NDArray, random: np.random.Generator) -> float:
    """The chance that any candidate's result would be better than the best one measured. The estimate is our own.

    `usable` is each candidate's chance u of succeeding within the constraints, and `stands_for` the number n of
    candidates that it represents; both are (candidates,). With Φ the normal distribution function and b the best loss,

        chance = 1 - E_f[prod_i (1 - u_i Φ((b - f_i) / noise sd_i))] prod_j (1 - p_j)^n_j

    Here i runs over the `JOINT` likeliest, whose losses f are drawn jointly, and j over the rest, each with its own
    chance p_j = u_j Φ((b - mean loss_j) / result sd_j). Taking those as independent errs towards going on.
    """
    loss = posterior.criterion.loss
    best = loss(posterior.measured).min()
    alone = usable * ndtr((best - loss(posterior.mean)) / posterior.prediction.result_sd) * (1 - 1e-12)
    likeliest = np.argsort(-alone * (stands_for > 0), kind="stable")[: min(JOINT, np.count_nonzero(stands_for))]
    drawn = loss(posterior.draw(likeliest, DRAWS, random))
    given_draw = usable[likeliest] * ndtr((best - drawn) / np.sqrt(posterior.noise[likeliest]))
    independent = np.maximum(stands_for - np.isin(np.arange(len(alone)), likeliest), 0)
    return float(1 - (1 - given_draw).prod(1).mean() * np.exp(independent @ np.log1p(-alone)))
