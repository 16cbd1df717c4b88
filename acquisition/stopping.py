"""Whether going on is likely to pay."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from acquisition.posterior import Posterior

JOINT, DRAWS = 200, 300


def chance_of_better(posterior: Posterior, usable: NDArray, stands_for: NDArray, random: np.random.Generator) -> float:
    """That any candidate's result would beat the best one measured.

    `usable` is each one's chance of succeeding within the limits, and `stands_for` how many candidates it represents.
    The likeliest are drawn jointly; the rest count as independent, which errs towards going on.
    """
    best, loss = posterior.criterion.loss(posterior.measured).min(), posterior.criterion.loss
    alone = usable * ndtr((best - loss(posterior.mean)) / posterior.prediction.result_sd) * (1 - 1e-12)
    few = np.argsort(-alone * (stands_for > 0), kind="stable")[: min(JOINT, np.count_nonzero(stands_for))]
    given = usable[few] * ndtr((best - loss(posterior.draw(few, DRAWS, random))) / np.sqrt(posterior.noise[few]))
    rest = np.maximum(stands_for - np.isin(np.arange(len(alone)), few), 0)
    return float(1 - (1 - given).prod(1).mean() * np.exp(rest @ np.log1p(-alone)))
