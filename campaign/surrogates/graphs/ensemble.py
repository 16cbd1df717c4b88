"""Ensembles of graph networks, as a campaign's surrogates."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from campaign.features import Features
from campaign.surrogates.base import Data
from campaign.surrogates.ensembles import Ensemble
from campaign.surrogates.graphs.training import GraphNetwork

# A campaign trains every member anew each round, so these all trade accuracy for the time of a round.
MEMBERS = 4
EPOCHS = 60
FEWEST_STEPS, MOST_STEPS = 150, 2000


def _ensemble(kind: str, features: Features, data: Data) -> Ensemble:
    def inputs(rows: NDArray) -> NDArray:
        return np.fromiter(features.described(str(features.names[0]), rows), object, len(rows))

    def fit(graphs: NDArray, targets: NDArray, weights: NDArray) -> GraphNetwork:
        steps = int(np.clip(EPOCHS * len(graphs) // GraphNetwork.BATCH, FEWEST_STEPS, MOST_STEPS))
        seed = int(abs(targets).sum() * 1000)  # so that members start apart
        return GraphNetwork(kind, list(graphs), targets, weights=weights, steps=steps, seed=seed)

    return Ensemble(inputs, data, fit, MEMBERS)


mpnn = partial(_ensemble, "mpnn")
mpnn_g = partial(_ensemble, "mpnn-g")
mxmnet = partial(_ensemble, "mxmnet")
schnet = partial(_ensemble, "schnet")
