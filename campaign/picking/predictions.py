"""The table of predictions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from acquisition.criteria import miss, sought
from acquisition.functions import greedy
from campaign.picking.model_list import ModelList, log_within
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import FEWEST_RESULTS, Picks
from campaign.surrogates import in_chunks
from oracles.errors import SetupError

if TYPE_CHECKING:
    import pandas as pd

MAX_PREDICTED = 1_000_000  # rows


def predictions(
    strategy: Strategy, picks: Picks, others: Sequence[str], top: int | None, only_new: bool = False
) -> pd.DataFrame:
    if min(top or strategy.pool.size, strategy.pool.size) > MAX_PREDICTED:
        raise SetupError(f"{strategy.pool.size:,} candidates are too many to list; ask for the best with --top")
    try:
        return _table(strategy, picks, others, top, only_new)
    except (RuntimeError, ValueError) as error:
        raise SetupError(f"the model cannot be fitted to these results: {error}") from None


def _table(strategy: Strategy, picks: Picks, others: Sequence[str], top: int | None, only_new: bool) -> pd.DataFrame:
    import pandas as pd

    pool, surrogates = strategy.pool, strategy.surrogates
    if not (forecast := ModelList.of(surrogates, strategy.objective, picks)):
        names = " and ".join(strategy.objective.names)
        raise SetupError(f"predicting {names} needs {FEWEST_RESULTS} results; run the campaign, or tell it some")
    models = {**forecast.models, **{name: each for name in others if (each := surrogates.model(name, picks))}}
    taken = surrogates.rows_of([each for each in picks if each.status and only_new])
    rows = pool.space.in_listed_order(pool.rows) if top is None else _best(strategy, forecast, taken, top)
    table = pd.DataFrame(pool.names(rows), columns=list(pool.space.columns))
    for name, model in models.items() if len(rows) else ():
        own = in_chunks(model, rows)
        table[f"{name}_mean"], table[f"{name}_sd"] = own.mean, own.result_sd
    return table


def _best(strategy: Strategy, forecast: ModelList, taken: NDArray, top: int) -> NDArray:
    """Those expected within the limits first; then in or nearest the windows; then by their standardised losses."""
    pool, random = strategy.pool, np.random.default_rng(0)
    if pool.size <= max(5 * top, 100_000):
        rows = pool.without(pool.rows, taken)
    else:
        rows = forecast.search(pool, greedy, lambda rows: np.zeros(len(rows)), taken, random, max(2 * top, 1000))
    if not len(rows):
        return rows
    said, objective = forecast.predict(rows), forecast.objective
    means = {name: prediction.mean for name, prediction in said.items()}
    losses = [goal.loss(means[goal.name]) for goal in sought(objective.goals)]
    outside = np.broadcast_to(miss(objective.goals, means), len(rows))
    beyond = log_within(objective.limits, said) < np.log(0.5) * max(len(objective.limits), 1)
    total = np.sum([loss / (loss.std() or 1) for loss in losses], 0)
    return rows[np.lexsort([total, outside, beyond])[:top]]
