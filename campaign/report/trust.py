"""How well the model predicts results that it has not seen."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from campaign.picking.surrogates import Picks, Surrogates

FOLDS = 5
FEWEST, MOST = 6, 600  # results; past the second a sample is used


def cross_validation(surrogates: Surrogates, picks: Picks, name: str) -> pd.DataFrame:
    """A row for each result and size of training set, predicted without it. The largest `size` is the full one."""
    known = [each for each in picks if name in each.properties]
    known = [known[at] for at in np.random.default_rng(0).permutation(len(known))[:MOST]]
    if len(known) < FEWEST:
        return pd.DataFrame()
    full = len(known) * (FOLDS - 1) // FOLDS
    surrogates, parts = surrogates.aside(), []
    for size in sorted({full >> halvings for halvings in range(6)} - set(range(FEWEST - 2))):
        for fold in range(FOLDS):
            held, rest = known[fold::FOLDS], [each for at, each in enumerate(known) if at % FOLDS != fold]
            model = surrogates.model(name, (rest[fold * size :] + rest[: fold * size])[:size])
            assert model
            said = model.predict(surrogates.rows_of(held))
            own = {"complex": [it.label for it in held], "computed": [it.properties[name] for it in held]}
            parts.append(pd.DataFrame(own | {"predicted": said.mean, "sd": said.result_sd, "size": size}))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(error=abs(table.predicted - table.computed))


def coverage(validated: pd.DataFrame) -> pd.DataFrame:
    claimed = np.r_[0.1:0.95:0.1, 0.95]
    held = [(validated.error <= ndtri((1 + share) / 2) * validated.sd).mean() for share in claimed]
    return pd.DataFrame({"claimed": claimed.round(2), "held": held})
