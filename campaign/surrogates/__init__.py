"""Models of one property over the space. Rows are (complexes, sites) ligand indices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from acquisition.posterior import Prediction
from campaign.features import GRAPHS, SPLIT, Features, Name
from oracles.errors import SetupError, one_of

CHUNK = 4000

type Trends = Callable[[NDArray], NDArray]  # rows to (complexes, trends) numbers that the property may follow


def no_trends(rows: NDArray) -> NDArray:
    return np.empty((len(rows), 0))


@dataclass(frozen=True)
class Data:
    rows: NDArray
    values: NDArray
    variances: NDArray  # each value's own, beyond the noise
    trends: Trends = no_trends

    @property
    def scale(self) -> float:
        return float(self.values.std()) if np.ptp(self.values) > 1e-12 * abs(self.values).max() else 1.0

    @property
    def standardised(self) -> NDArray:
        return (self.values - self.values.mean()) / self.scale

    def shuffled(self) -> Data:
        """In an order that does not depend on the one that the results came in."""
        order = np.lexsort(self.rows.T)[np.random.default_rng(0).permutation(len(self.rows))]
        return Data(self.rows[order], self.values[order], self.variances[order], self.trends)


class Model(Protocol):
    def predict(self, rows: NDArray) -> Prediction:
        """In the property's units."""
        ...


type Surrogate = Callable[[Features, Data], Model]

# Imported on use, since most of them load torch or scikit-learn. Beside each, the features that it takes by default.
SURROGATES = {
    "gp": ("vector_gp:VectorGp", ()),
    "kernel-ridge": ("split_kernel:KernelRidge", ("soap",)),
    "network": ("network:network", ("fa5",)),
    "boosting": ("ensembles:boosting", ("one-hot", "interpretable")),
    "linear": ("ensembles:linear", ("one-hot",)),
    **{name: (f"graphs:{name.replace('-', '_')}", ("u-natqg",)) for name in ("mpnn", "mpnn-g", "mxmnet", "schnet")},
}


def surrogate_for(
    choice: str | Surrogate, features: Sequence[Name], usual: Sequence[str] = ()
) -> tuple[Surrogate, Sequence[Name]]:
    """With the features that it will use. Those that are `usual` for the space come before its own."""
    if not isinstance(choice, str):
        return choice, features or usual
    home, own = one_of(SURROGATES, choice, "[model] surrogate")
    on_graphs = home.startswith("graphs")
    names = features or (own if on_graphs else usual or own)
    if on_graphs and (len(names) > 1 or names[0] not in GRAPHS):
        raise SetupError(f"[model] surrogate {choice!r} takes one of the features {', '.join(sorted(GRAPHS))}")
    if choice == "kernel-ridge" and not set(names) <= SPLIT:
        raise SetupError(f"[model] surrogate {choice!r} takes the features {', '.join(sorted(SPLIT))}")
    if choice == "gp" and set(names) <= SPLIT:
        home = "split_kernel:SplitGp" if names else "site_gp:SiteGp"
    module, _, member = home.partition(":")
    return lambda *data: getattr(import_module(f"{__name__}.{module}"), member)(*data), names


def in_chunks(model: Model, rows: NDArray) -> Prediction:
    """In bounded memory, however many rows there are."""
    if len(rows) <= CHUNK:
        return model.predict(rows)
    parts = map(model.predict, np.array_split(rows, -(-len(rows) // CHUNK)))
    mean, variance, noise = np.hstack([[each.mean, each.variance, each.noise] for each in parts])

    def covariance(these: NDArray, those: NDArray) -> NDArray:
        both = np.arange(len(these) + len(those))
        return model.predict(rows[np.r_[these, those]]).covariance(*np.split(both, [len(these)]))

    return Prediction(mean, variance, noise, covariance)
