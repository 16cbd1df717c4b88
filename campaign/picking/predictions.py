"""The table of predictions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from acquisition.criteria import miss, sought
from acquisition.scalarized import greedy
from campaign.picking.model_list import ModelList, log_within
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import FEWEST_RESULTS, Picks
from campaign.space.pool import Pool
from campaign.surrogates import in_chunks
from oracles.errors import SetupError

if TYPE_CHECKING:
    import pandas as pd

MAX_PREDICTED = 1_000_000  # rows
ALL_RANKED = 100_000  # candidates up to which the best are found by predicting all; past it a search may miss some


def predictions(
    strategy: Strategy, picks: Picks, others: Sequence[str], top: int | None, only_new: bool = False
) -> pd.DataFrame:
    """A row for each candidate, or for the `top` best, with `NAME_mean` and `NAME_sd` in each property's units.

    The properties are the objective's, and those `others` that have enough results. The sd includes the noise. With
    `only_new`, the top leaves out what has been evaluated.
    """
    if min(top or strategy.pool.size, strategy.pool.size) > MAX_PREDICTED:
        raise SetupError(f"{strategy.pool.size:,} candidates are too many to list; ask for the best with --top")
    try:
        return _table(strategy, picks, others, top, only_new)
    except (RuntimeError, ValueError) as error:
        raise SetupError(f"the model cannot be fitted to these results: {error}") from None


def _table(strategy: Strategy, picks: Picks, others: Sequence[str], top: int | None, only_new: bool) -> pd.DataFrame:
    import pandas as pd

    pool = strategy.pool
    model_list = ModelList.of(strategy.surrogates, strategy.objective, picks)
    if model_list is None:
        names = " and ".join(strategy.objective.names)
        raise SetupError(f"predicting {names} needs {FEWEST_RESULTS} results; run the campaign, or tell it some")
    models = dict(model_list.models)
    for name in others:
        if model := strategy.surrogates.model(name, picks):
            models[name] = model
    if top is None:
        rows = pool.space.in_listed_order(pool.rows)
    else:
        left_out = [pick for pick in picks if pick.status] if only_new else []
        rows = _best(pool, model_list, strategy.index.rows_of(left_out), top)
    table = pd.DataFrame(pool.names(rows), columns=list(pool.space.columns))
    if not len(rows):
        return table
    for name, model in models.items():
        prediction = in_chunks(model, rows)
        table[f"{name}_mean"] = prediction.mean
        table[f"{name}_sd"] = prediction.result_sd
    return table


def _best(pool: Pool, model_list: ModelList, left_out: NDArray, top: int) -> NDArray:
    """Those likely to keep the constraints first; then in or nearest the windows; then by their standardised losses."""
    if pool.size <= max(5 * top, ALL_RANKED):
        rows = pool.without(pool.rows, left_out)
    else:
        random = np.random.default_rng(0)
        rows = model_list.search(pool, greedy, lambda rows: np.zeros(len(rows)), left_out, random, max(2 * top, 1000))
    if not len(rows):
        return rows
    objective = model_list.objective
    predicted = model_list.predict(rows)
    means = {name: prediction.mean for name, prediction in predicted.items()}
    losses = [criterion.loss(means[criterion.name]) for criterion in sought(objective.objectives)]
    total_loss = np.sum([loss / (loss.std() or 1) for loss in losses], 0)
    outside_windows = np.broadcast_to(miss(objective.objectives, means), len(rows))
    unlikely = log_within(objective.constraints, predicted) < np.log(0.5) * max(len(objective.constraints), 1)
    return rows[np.lexsort([total_loss, outside_windows, unlikely])[:top]]
