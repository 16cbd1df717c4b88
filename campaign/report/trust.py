"""How well the model predicts results that it has not seen."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks

FOLDS = 5
FEWEST = 6  # results: enough to leave SMALLEST_TRAINING when a fold is held out
MOST = 600  # results; of more a sample is used, since a GP's fit grows with the cube of their number
SMALLEST_TRAINING = 4  # results
SIZES = 6  # of training set, each half the last; each costs a fit for every fold


def cross_validation(strategy: Strategy, picks: Picks, name: str) -> pd.DataFrame:
    """A row for each result and size of training set, predicted without it. The largest `size` is the full one.

    `computed`, `predicted`, `sd` (of a new result) and `error` (absolute) are in the property's unit.
    """
    results = [pick for pick in picks if name in pick.properties]
    results = [results[index] for index in np.random.default_rng(0).permutation(len(results))[:MOST]]
    if len(results) < FEWEST:
        return pd.DataFrame()
    full = len(results) * (FOLDS - 1) // FOLDS
    sizes = {full // 2**halvings for halvings in range(SIZES)}
    surrogates = strategy.surrogates.aside()
    parts = []
    for size in sorted(size for size in sizes if size >= SMALLEST_TRAINING):
        for fold in range(FOLDS):
            held_out = results[fold::FOLDS]
            rest = [result for index, result in enumerate(results) if index % FOLDS != fold]
            start = fold * size  # so that small training sets differ from fold to fold
            model = surrogates.model(name, (rest[start:] + rest[:start])[:size])
            assert model
            prediction = model.predict(strategy.index.rows_of(held_out))
            columns = {
                "complex": [result.label for result in held_out],
                "computed": [result.properties[name] for result in held_out],
                "predicted": prediction.mean,
                "sd": prediction.result_sd,
                "size": size,
            }
            parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(error=abs(table.predicted - table.computed))


def coverage(validated: pd.DataFrame) -> pd.DataFrame:
    """For central Gaussian intervals, the share of results that each has `claimed`, and the share that it `held`."""
    claimed = np.r_[0.1:0.95:0.1, 0.95]
    held = [(validated.error <= ndtri((1 + share) / 2) * validated.sd).mean() for share in claimed]
    return pd.DataFrame({"claimed": claimed.round(2), "held": held})
