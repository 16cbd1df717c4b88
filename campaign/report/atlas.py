"""A map of the space, with the picks on it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from campaign.picking import seeding
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks

# Points on the map, at most. t-SNE takes the distance between every two.
PICKS, OTHERS = 600, 600
FIRST_PICKS = 50  # that are always shown; of more than PICKS, the rest are sampled evenly
FEWEST_POINTS = 5
SEED = "unlike those before"
REASONS = {"told": "computed elsewhere and told", "requested": "named by you", "random": "drawn by chance"}

type Predictions = Mapping[str, tuple[float, float]]  # by property, the posterior mean and sd


def why_picked(picks: Picks, predictions: Mapping[int, Predictions]) -> list[str]:
    """A phrase for each pick, given by its id what the model predicted when it was picked."""
    return [_why(pick.method, predictions.get(pick.id, {})) for pick in picks]


def _why(method: str, predictions: Predictions) -> str:
    if not predictions:
        return REASONS.get(method, f"{method}: {SEED}")
    predicted = ", ".join(f"{name} {mean:.3g} ± {sd:.2g}" for name, (mean, sd) in predictions.items())
    return f"{method}, predicting {predicted}"


def positions(strategy: Strategy, picks: Picks, reasons: Sequence[str]) -> pd.DataFrame:
    """By t-SNE on the distances that seeding uses. Candidates that were not picked have no round.

    L. van der Maaten and G. Hinton, J. Mach. Learn. Res. 9, 2579 (2008).
    """
    from sklearn.manifold import TSNE

    first = np.arange(min(len(picks), FIRST_PICKS))
    spread = np.linspace(0, len(picks) - 1, min(len(picks), PICKS)).astype(int)
    shown = np.union1d(first, spread)
    picked = strategy.index.rows_of(picks)
    others = strategy.pool.sample(OTHERS, picked, np.random.default_rng(0))
    rows = np.vstack([picked[shown], others])
    if len(rows) < FEWEST_POINTS:
        return pd.DataFrame()
    squared_distances_from = seeding.distances(strategy.features, strategy.loop, rows, [])
    distances = np.sqrt(np.maximum([squared_distances_from(row) for row in range(len(rows))], 0))
    layout = TSNE(metric="precomputed", init="random", perplexity=min(30, len(rows) / 4), max_iter=500, random_state=0)
    records = []
    for index in shown:
        pick = picks[index]
        records.append({"complex": pick.label, "round": pick.round, "method": pick.method, "why": reasons[index]})
    records += [{"complex": " ".join(names)} for names in strategy.pool.names(others)]
    table = pd.DataFrame(records, columns=["complex", "round", "method", "why"])
    table[["x", "y"]] = layout.fit_transform(distances)
    return table
