"""Networks from a batch of graphs to one number each."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from campaign.surrogates.graphs.layers import Set2Set, neighbours, scatter_sum
from campaign.surrogates.graphs.tensors import GraphData

WIDTH, ROUNDS = 64, 4
ELEMENTS = 119
RANK = 8  # matrices that an edge's own is mixed from
GAUSSIANS = 25  # that SchNet expands a distance in
LOCAL_REACH, GLOBAL_REACH = 5.0, 10.0  # Å


def _layers(*widths: int, last: bool = False) -> nn.Sequential:
    parts = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*parts[: None if last else -1])


class Mpnn(nn.Module):
    """Gilmer's: messages through a matrix that the edge's attributes set, a GRU, and set2set.

    The matrix is a mix of a few learned ones, which costs a tenth of making it whole for every edge.
    """

    def __init__(self, nodes: int, edges: int, whole: int = 0) -> None:
        super().__init__()
        self.whole = whole
        self.node, self.element = _layers(nodes, WIDTH, WIDTH), nn.Embedding(ELEMENTS, WIDTH)
        nn.init.zeros_(self.element.weight)  # so that an element never seen adds no noise
        self.edge, self.matrices = _layers(edges, WIDTH, RANK), nn.Linear(RANK * WIDTH, WIDTH)
        self.update, self.pool = nn.GRUCell(WIDTH, WIDTH), Set2Set(WIDTH, 3)
        self.out = _layers(2 * WIDTH + whole, 2 * WIDTH, 1)

    def forward(self, batch: GraphData) -> Tensor:
        state, mix = self.node(batch.x) + self.element(batch.z), self.edge(batch.edge_attr)[..., None]
        source, target = batch.edge_index
        for _ in range(ROUNDS):
            gathered = scatter_sum((mix * state.index_select(0, source)[:, None]).flatten(1), target, len(state))
            state = self.update(nn.functional.silu(self.matrices(gathered)), state)
        return self.out(torch.cat([self.pool(state, batch.batch), batch.u[:, : self.whole]], 1))[:, 0]


def _waves(distances: Tensor, reach: float, count: int = 16) -> Tensor:
    scaled = (distances / reach).clamp(1e-3, 1)[:, None]
    return torch.sin(torch.pi * scaled * torch.arange(1, count + 1, device=scaled.device)) * (1 - scaled**2) ** 2


class _Plex(nn.Module):
    """One round of MXMNet: the global layer, a mapping across, and the local layer with its angles."""

    def __init__(self, edges: int) -> None:
        super().__init__()
        self.far, self.far_filter = _layers(WIDTH, WIDTH, last=True), nn.Linear(16, WIDTH, bias=False)
        self.across, self.edge = _layers(WIDTH, WIDTH, WIDTH), _layers(2 * WIDTH + edges + 16, WIDTH, last=True)
        self.two_hop, self.one_hop = _layers(7, WIDTH), _layers(7, WIDTH)
        self.near_filter = nn.Linear(16, WIDTH)
        self.back, self.out = _layers(WIDTH, WIDTH, WIDTH), _layers(WIDTH, WIDTH, 1)

    def forward(self, state: Tensor, far: tuple, near: tuple, hops: list[tuple]) -> tuple[Tensor, Tensor]:
        (source, target), waves = far
        heard = scatter_sum(self.far(state).index_select(0, source) * self.far_filter(waves), target, len(state))
        state = state + self.across(heard / 10)
        (source, target), waves, attributes = near
        messages = self.edge(torch.cat([state[source], state[target], attributes, waves], 1))
        for (other, edge, angles), weigh in zip(hops, (self.two_hop, self.one_hop), strict=True):
            messages = messages + scatter_sum(messages[other] * weigh(angles), edge, len(messages)) / 3
        state = state + self.back(scatter_sum(messages * self.near_filter(waves), target, len(state)))
        return state, self.out(state)[:, 0]


class MxmNet(nn.Module):
    """Zhang, Liu and Xie's multiplex network, with the graph that it is given as the local layer."""

    def __init__(self, nodes: int, edges: int) -> None:
        super().__init__()
        self.node, self.rounds = _layers(nodes, WIDTH, WIDTH), nn.ModuleList(_Plex(edges) for _ in range(3))

    def forward(self, batch: GraphData) -> Tensor:
        pairs, distances = neighbours(batch.pos, batch.batch, GLOBAL_REACH)
        source, target = batch.edge_index
        bonds = batch.pos[target] - batch.pos[source]
        directions, hops = nn.functional.normalize(bonds), []
        for joint in (source, target):  # edges that lead into this one, then those that end where it does
            edge, other = ((joint[:, None] == target) & ((source + target - joint)[:, None] != source)).nonzero().T
            angles = (directions[edge] * directions[other]).sum(1).clamp(-1, 1).acos()
            hops.append((other, edge, torch.cos(angles[:, None] * torch.arange(7, device=angles.device))))
        far = pairs, _waves(distances, GLOBAL_REACH)
        near = batch.edge_index, _waves(bonds.norm(dim=1), LOCAL_REACH), batch.edge_attr
        state, total = self.node(batch.x), batch.x.new_zeros(len(batch.x))
        for plex in self.rounds:
            state, part = plex(state, far, near, hops)
            total = total + part
        return scatter_sum(total, batch.batch, len(batch.u)) / 10


class _ShiftedSoftplus(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return nn.functional.softplus(values) - math.log(2)


def _softplus_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    first, last = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)
    for layer in (first, last):
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(first, _ShiftedSoftplus(), last)


class _Interaction(nn.Module):
    """SchNet's continuous-filter convolution (eq 2), between its atom-wise layers."""

    def __init__(self) -> None:
        super().__init__()
        self.before, self.after = nn.Linear(WIDTH, WIDTH, bias=False), _softplus_layers(WIDTH, WIDTH, WIDTH)
        self.filter = _softplus_layers(GAUSSIANS, WIDTH, WIDTH)
        nn.init.xavier_uniform_(self.before.weight)

    def forward(self, state: Tensor, pairs: Tensor, gaussians: Tensor, cutoff: Tensor) -> Tensor:
        source, target = pairs
        messages = self.before(state).index_select(0, source) * self.filter(gaussians) * cutoff
        return self.after(scatter_sum(messages, target, len(state)))


class SchNet(nn.Module):
    """Sees only elements and positions. Schütt et al., arXiv:1706.08566, with a cosine cutoff."""

    def __init__(self) -> None:
        super().__init__()
        self.element, self.out = nn.Embedding(ELEMENTS, WIDTH), _softplus_layers(WIDTH, WIDTH // 2, 1)
        self.interactions = nn.ModuleList(_Interaction() for _ in range(3))

    def forward(self, batch: GraphData) -> Tensor:
        pairs, distances = neighbours(batch.pos, batch.batch, LOCAL_REACH)
        scaled = distances[:, None] / LOCAL_REACH
        gaussians = torch.exp(-0.5 * (scaled * (GAUSSIANS - 1) - torch.arange(GAUSSIANS, device=scaled.device)) ** 2)
        cutoff = (torch.cos(torch.pi * scaled) + 1) / 2
        state = self.element(batch.z)
        for interaction in self.interactions:
            state = state + interaction(state, pairs, gaussians, cutoff)
        return scatter_sum(self.out(state)[:, 0], batch.batch, len(batch.u)) / 10


# From the numbers of node, edge and whole-graph attributes.
ARCHITECTURES = {
    "mpnn": lambda nodes, edges, whole: Mpnn(nodes, edges),
    "mpnn-g": Mpnn,
    "mxmnet": lambda nodes, edges, whole: MxmNet(nodes, edges),
    "schnet": lambda nodes, edges, whole: SchNet(),
}
