"""Graph networks: alone, or as an ensemble that is a campaign's surrogate."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.ensembles import Ensemble
from campaign.surrogates.graphs.tensors import to_data
from campaign.surrogates.graphs.training import GraphNetwork, outliers

__all__ = ["GraphNetwork", "outliers", "to_data"]

MEMBERS = 4
EPOCHS, FEWEST_STEPS, MOST_STEPS = 60, 150, 2000  # for each member, since a campaign refits every round


def _ensemble(kind: str, features: Features, data: Data) -> Ensemble:
    def inputs(rows: NDArray) -> NDArray:
        return np.fromiter(features.described(features.names[0], rows), object, len(rows))

    def fit(graphs: NDArray, targets: NDArray, weights: NDArray) -> GraphNetwork:
        steps = int(np.clip(EPOCHS * len(graphs) // GraphNetwork.BATCH, FEWEST_STEPS, MOST_STEPS))
        return GraphNetwork(
            kind, list(graphs), targets, weights=weights, steps=steps, seed=int(abs(targets).sum() * 1000)
        )

    return Ensemble(inputs, data, fit, MEMBERS)


mpnn, mpnn_g, mxmnet, schnet = (partial(_ensemble, kind) for kind in ("mpnn", "mpnn-g", "mxmnet", "schnet"))
