"""Training a graph network, on a GPU if there is one."""

from collections.abc import Iterable, Sequence
from copy import deepcopy, replace

import networkx as nx
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from campaign.surrogates.graphs.architectures import ARCHITECTURES, ELEMENTS
from campaign.surrogates.graphs.tensors import GraphData, to_data
from oracles.errors import one_of

CHECKS = 10  # of the validation error, over the last half of training; more find a better moment, and take time
LEARNING_RATE = 3e-3  # at its peak. A higher one learns in fewer steps, until training turns unstable
WEIGHT_DECAY = 0.05  # more guards against overfitting a few graphs, and underfits many
LEAST_SD = 0.02  # of an attribute, so that one that hardly varies in training is not blown up

type Graphs = Iterable[nx.Graph | GraphData]


class GraphNetwork:
    """A network of the `kind` in `ARCHITECTURES`, trained on graphs and their (graphs,) `targets`, in any unit.

    Graphs are networkx's, or what `to_data` makes of them. With `offsets`, an energy per element is fitted first, and
    the network learns the rest. With `validation`, graphs and targets, the parameters that do best on those are kept.
    `weights` is (graphs,), and multiplies their losses. Each of the `steps` takes a batch of about `BATCH` graphs.
    """

    BATCH = 32

    def __init__(
        self,
        kind: str,
        graphs: Graphs,
        targets: ArrayLike,
        *,
        validation: tuple[Graphs, ArrayLike] | None = None,
        weights: ArrayLike | None = None,
        offsets: bool = False,
        steps: int = 3000,
        seed: int = 0,
        device: str | None = None,
    ) -> None:
        build = one_of(ARCHITECTURES, kind, "the network")
        self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        data = _as_data(graphs)
        values = np.asarray(targets, float)
        self._offsets = np.linalg.lstsq(_element_counts(data), values)[0] if offsets else np.zeros(ELEMENTS)
        values = values - _element_counts(data) @ self._offsets
        self._centre = values.mean()
        self._scale = values.std() or 1.0
        tables = {key: torch.cat([getattr(graph, key) for graph in data]) for key in ("x", "edge_attr", "u")}
        self._moments = {
            key: (table.mean(0), table.std(0, correction=0).clamp(min=LEAST_SD)) for key, table in tables.items()
        }
        standardised = self._tensor((values - self._centre) / self._scale)
        loss_weights = self._tensor(np.ones(len(values)) if weights is None else weights)
        held_out = (_as_data(validation[0]), np.asarray(validation[1])) if validation else None
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = build(*(table.shape[-1] for table in tables.values())).to(self._device)
            self._train(data, standardised, loss_weights, steps, held_out)

    @torch.no_grad()
    def predict(self, graphs: Graphs) -> NDArray:
        """(graphs,) in the unit of the targets."""
        data = _as_data(graphs)
        batches = (self._batch(data[start : start + self.BATCH]) for start in range(0, len(data), self.BATCH))
        standardised = torch.cat([self._network(batch) for batch in batches]).double().cpu().numpy()
        return standardised * self._scale + self._centre + _element_counts(data) @ self._offsets

    def _train(
        self,
        data: list[GraphData],
        targets: Tensor,
        weights: Tensor,
        steps: int,
        held_out: tuple[list[GraphData], NDArray] | None,
    ) -> None:
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.08)
        check_every = steps // (2 * CHECKS) + 1
        lowest_error = np.inf
        best_parameters = None
        batches: list[Tensor] = []
        for steps_left in reversed(range(steps)):
            if not batches:  # a new epoch
                batches = list(torch.randperm(len(data)).tensor_split(max(len(data) // self.BATCH, 1)))
            chosen = batches.pop()
            predicted = self._network(self._batch([data[index] for index in chosen.tolist()]))
            losses = torch.nn.functional.smooth_l1_loss(predicted, targets[chosen], reduction="none", beta=0.05)
            optimiser.zero_grad()
            (losses * weights[chosen]).mean().backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            if held_out and steps_left < steps / 2 and steps_left % check_every == 0:
                held_graphs, held_targets = held_out
                error = abs(self.predict(held_graphs) - held_targets).mean()
                if error < lowest_error:
                    lowest_error = error
                    best_parameters = deepcopy(self._network.state_dict())
        if best_parameters:
            self._network.load_state_dict(best_parameters)

    def _tensor(self, values: ArrayLike) -> Tensor:
        return torch.tensor(np.asarray(values), dtype=torch.float32, device=self._device)

    def _batch(self, data: list[GraphData]) -> GraphData:
        """Joined, with standardised attributes, on the device."""
        batch = GraphData.joined(data)
        scaled = {key: ((getattr(batch, key) - mean) / sd).clamp(-10, 10) for key, (mean, sd) in self._moments.items()}
        return replace(batch, **scaled).to(self._device)


def outliers(properties: ArrayLike, metals: Sequence[str], share: float = 0.04) -> NDArray:
    """(complexes,) flags on about this share of each metal's complexes, by their (complexes, properties).

    By an isolation forest: Liu, Ting and Zhou, ICDM 8 (2008), doi:10.1109/ICDM.2008.17.
    """
    from sklearn.ensemble import IsolationForest

    table = np.reshape(properties, (len(metals), -1))
    flags = np.zeros(len(metals), bool)
    for metal in set(metals):
        of_metal = np.array(metals) == metal
        if of_metal.sum() >= 1 / share:
            flags[of_metal] = IsolationForest(contamination=share, random_state=0).fit_predict(table[of_metal]) < 0
    return flags


def _as_data(graphs: Graphs) -> list[GraphData]:
    return [to_data(graph) if isinstance(graph, nx.Graph) else graph for graph in graphs]


def _element_counts(data: Sequence[GraphData]) -> NDArray:
    """(graphs, ELEMENTS) numbers of atoms."""
    return np.array([np.bincount(graph.z, minlength=ELEMENTS) for graph in data])
