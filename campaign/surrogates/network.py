"""An ensemble of ReLU networks trained by RMSprop, with hyperparameters from Bayesian optimisation.

After Friederich et al., Chem. Sci. 11, 4584 (2020), doi:10.1039/d0sc00445f.
"""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import optuna
import torch
from numpy.typing import NDArray
from torch import nn

from campaign.features import Features
from campaign.surrogates.base import Data
from campaign.surrogates.ensembles import Ensemble, sample_weights
from campaign.surrogates.vectors import Inputs

# A campaign trains all anew each round, so these trade accuracy for the time of a round.
TRIALS = 12  # of hyperparameters
MEMBERS = 5
EPOCHS = 200
MOST_STEPS = 3000
BATCH = 128
HUBER_DELTA = 0.3  # the error, in sd of the results, past which the loss is linear. With less, outliers count less


@dataclass(frozen=True)
class Shape:
    """The hyperparameters of a network and of its training."""

    layers: int
    width: int  # of the first hidden layer; each of the others has half the last one's
    dropout: float
    decay: float  # of the weights
    rate: float  # of learning, at its peak


class Network:
    """One network, trained on a (results, columns) table and its (results,) standardised targets and weights."""

    @torch.random.fork_rng(devices=[])
    def __init__(self, shape: Shape, table: NDArray, targets: NDArray, weights: NDArray) -> None:
        inputs, wanted, loss_weights = (
            torch.as_tensor(array, dtype=torch.float32) for array in (table, targets, weights)
        )
        torch.manual_seed(int(abs(wanted).sum() * 1000))  # so that members start apart
        widths = [table.shape[1], *(shape.width >> layer for layer in range(shape.layers))]
        self._layers = nn.Sequential()
        for before, after in pairwise(widths):
            self._layers.extend([nn.Linear(before, after), nn.ReLU(), nn.Dropout(shape.dropout)])
        self._layers.append(nn.Linear(widths[-1], 1))
        steps = min(EPOCHS * math.ceil(len(table) / BATCH), MOST_STEPS)
        optimiser = torch.optim.RMSprop(self._layers.parameters(), shape.rate, weight_decay=shape.decay, foreach=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, shape.rate, steps, pct_start=0.1, cycle_momentum=False
        )
        for _ in range(steps):
            batch = torch.randperm(len(table))[:BATCH]
            errors = nn.functional.huber_loss(self._layers(inputs[batch])[:, 0], wanted[batch], "none", HUBER_DELTA)
            optimiser.zero_grad()
            (errors * loss_weights[batch]).mean().backward()
            optimiser.step()
            schedule.step()
        self._layers.eval()

    @torch.no_grad()
    def predict(self, table: NDArray) -> NDArray:
        """(rows,) standardised values."""
        return self._layers(torch.as_tensor(table, dtype=torch.float32))[:, 0].double().numpy()


def network(features: Features, data: Data) -> Ensemble:
    """An ensemble of the shape that does best on a fifth of the results, which is held out."""
    inputs = Inputs(features, data)
    table, targets, weights = inputs(data.rows), data.standardised, sample_weights(data)
    held = np.arange(len(table)) % 5 == 0

    def error(trial: optuna.Trial) -> float:
        shape = Shape(
            trial.suggest_int("layers", 1, 4),
            trial.suggest_int("width", 32, 384, log=True),
            trial.suggest_float("dropout", 0, 0.1),
            trial.suggest_float("decay", 1e-6, 1e-3, log=True),
            trial.suggest_float("rate", 1e-3, 2e-2, log=True),
        )
        fitted = Network(shape, table[~held], targets[~held], weights[~held])
        return float(abs(fitted.predict(table[held]) - targets[held]).mean())

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=TRIALS // 2, seed=0))
    study.optimize(error, TRIALS)
    return Ensemble(inputs, data, partial(Network, Shape(**study.best_params)), MEMBERS)
