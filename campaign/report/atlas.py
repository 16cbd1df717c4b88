"""A map of the space, with the picks on it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from campaign.picking import seeding
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks

PICKS, OTHERS = 600, 600  # at most; of more picks, the first and an even sample of the rest
SEED = "unlike those before"
REASONS = {"told": "computed elsewhere and told", "requested": "named by you", "random": "drawn by chance"}


def why_picked(picks: Picks, said: Mapping[int, Mapping[str, tuple[float, float]]]) -> list[str]:
    def why(method: str, predictions: Mapping[str, tuple[float, float]]) -> str:
        expected = ", ".join(f"{name} {mean:.3g} ± {sd:.2g}" for name, (mean, sd) in predictions.items())
        return f"{method}, expecting {expected}" if expected else REASONS.get(method, f"{method}: {SEED}")

    return [why(each.method, said.get(each.id, {})) for each in picks]


def positions(strategy: Strategy, picks: Picks, reasons: list[str]) -> pd.DataFrame:
    """By t-SNE on the distances that seeding uses. Candidates that were not picked have no round."""
    from sklearn.manifold import TSNE

    kept = np.unique(np.r_[: min(len(picks), 50), np.linspace(0, len(picks) - 1, min(len(picks), PICKS))].astype(int))
    taken, pool = strategy.surrogates.rows_of(picks), strategy.pool
    others = pool.sample(OTHERS, taken, np.random.default_rng(0))
    if len(rows := np.vstack([taken[kept], others])) < 5:
        return pd.DataFrame()
    distances = seeding.distances(strategy.surrogates.features, strategy.loop, rows, [])
    apart = np.sqrt(np.maximum([*map(distances, range(len(rows)))], 0))
    layout = TSNE(metric="precomputed", init="random", perplexity=min(30, len(rows) / 4), max_iter=500, random_state=0)
    table = pd.DataFrame(
        [
            {"complex": picks[at].label, "round": picks[at].round, "method": picks[at].method, "why": reasons[at]}
            for at in kept
        ]
        + [{"complex": " ".join(names)} for names in pool.names(others)],
        columns=["complex", "round", "method", "why"],
    )
    table[["x", "y"]] = layout.fit_transform(apart)
    return table
