"""Training a graph network, on a GPU if there is one."""

from collections.abc import Sequence
from copy import deepcopy, replace
from typing import Any

import networkx as nx
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from campaign.surrogates.graphs.architectures import ARCHITECTURES, ELEMENTS
from campaign.surrogates.graphs.tensors import GraphData, to_data
from oracles.errors import one_of

CHECKS = 10  # of the validation error, over the last half of training


class GraphNetwork:
    """Graphs are networkx's, or what `to_data` makes of them.

    With `offsets`, an energy per element is fitted first, and the network learns the rest. With `validation`, graphs
    and targets, the weights that do best on those are kept.
    """

    BATCH = 32

    def __init__(
        self,
        kind: str,
        graphs: Sequence[Any],
        targets: ArrayLike,
        *,
        validation: tuple[Sequence[Any], ArrayLike] | None = None,
        weights: ArrayLike | None = None,
        offsets: bool = False,
        steps: int = 3000,
        seed: int = 0,
        device: str | None = None,
    ) -> None:
        build, data, values = one_of(ARCHITECTURES, kind, "the network"), _data(graphs), np.asarray(targets, float)
        self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self._offsets = np.linalg.lstsq(_elements(data), values)[0] if offsets else np.zeros(ELEMENTS)
        values = values - _elements(data) @ self._offsets
        self._centre, self._scale = values.mean(), values.std() or 1.0
        tables = {key: torch.cat([getattr(graph, key) for graph in data]) for key in ("x", "edge_attr", "u")}
        self._moments = {key: (it.mean(0), it.std(0, correction=0).clamp(min=0.02)) for key, it in tables.items()}
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = build(*(each.shape[-1] for each in tables.values())).to(self._device)
            own = [(values - self._centre) / self._scale, np.ones(len(values)) if weights is None else weights]
            held = validation and (_data(validation[0]), np.asarray(validation[1]))
            self._train(data, torch.tensor(np.array(own), dtype=torch.float32, device=self._device), steps, held)

    @torch.no_grad()
    def predict(self, graphs: Sequence[Any]) -> NDArray:
        data = _data(graphs)
        raw = torch.cat(
            [self._network(self._batch(data[at : at + self.BATCH])) for at in range(0, len(data), self.BATCH)]
        )
        return raw.double().cpu().numpy() * self._scale + self._centre + _elements(data) @ self._offsets

    def _train(self, data: list[GraphData], own: torch.Tensor, steps: int, held: Any) -> None:
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.08)
        lowest, best, queue = np.inf, None, list[torch.Tensor]()
        for left in range(steps - 1, -1, -1):
            queue = queue or list(torch.randperm(len(data)).tensor_split(max(len(data) // self.BATCH, 1)))
            targets, weights = own[:, chosen := queue.pop()]
            said = self._network(self._batch([data[at] for at in chosen.tolist()]))
            optimiser.zero_grad()
            (torch.nn.functional.smooth_l1_loss(said, targets, reduction="none", beta=0.05) * weights).mean().backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            due = held and left < steps / 2 and left % (steps // (2 * CHECKS) + 1) == 0
            if due and (error := abs(self.predict(held[0]) - held[1]).mean()) < lowest:
                lowest, best = error, deepcopy(self._network.state_dict())
        if best:
            self._network.load_state_dict(best)

    def _batch(self, data: list[GraphData]) -> GraphData:
        batch = GraphData.joined(data)
        scaled = {key: ((getattr(batch, key) - mean) / sd).clamp(-10, 10) for key, (mean, sd) in self._moments.items()}
        return replace(batch, **scaled).to(self._device)


def outliers(properties: ArrayLike, metals: Sequence[str], share: float = 0.04) -> NDArray:
    """Flags about this share of each metal's complexes, by an isolation forest on their (complexes, properties)."""
    from sklearn.ensemble import IsolationForest

    table, flags = np.reshape(properties, (len(metals), -1)), np.zeros(len(metals), bool)
    for own in (np.array(metals) == each for each in set(metals)):
        if own.sum() >= 1 / share:
            flags[own] = IsolationForest(contamination=share, random_state=0).fit_predict(table[own]) < 0
    return flags


def _data(graphs: Sequence[Any]) -> list[GraphData]:
    return [to_data(graph) if isinstance(graph, nx.Graph) else graph for graph in graphs]


def _elements(data: Sequence[GraphData]) -> NDArray:
    return np.array([np.bincount(graph.z, minlength=ELEMENTS) for graph in data])
