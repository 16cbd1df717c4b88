"""Networks from a batch of graphs to one number each."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from campaign.surrogates.graphs.layers import Set2Set, neighbours, scatter_sum
from campaign.surrogates.graphs.tensors import GraphData

# The sizes trade accuracy on large sets for the time of training.
WIDTH = 64  # of a node's state
ROUNDS = 4  # of the MPNN's messages
ELEMENTS = 119
RANK = 8  # matrices that an edge's own is mixed from
GAUSSIANS = 25  # that SchNet expands a distance in
WAVES = 16  # that MXMNet expands a distance in
HARMONICS = 7  # that MXMNet expands an angle in
LOCAL_CUTOFF, GLOBAL_CUTOFF = 5.0, 10.0  # Å


def _layers(*widths: int, last: bool = False) -> nn.Sequential:
    """Linear layers with SiLU between them, and with `last` after them too."""
    parts = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*parts) if last else nn.Sequential(*parts[:-1])


class Mpnn(nn.Module):
    """Messages through a matrix that the edge's attributes set, a GRU, and set2set: Gilmer et al., arXiv:1704.01212.

    The matrix is a mix of a few learned ones, which costs a tenth of making it whole for every edge. The arguments are
    the numbers of attributes of a node, of an edge, and of the whole graph.
    """

    def __init__(self, nodes: int, edges: int, whole: int = 0) -> None:
        super().__init__()
        self.whole = whole
        self.node = _layers(nodes, WIDTH, WIDTH)
        self.element = nn.Embedding(ELEMENTS, WIDTH)
        nn.init.zeros_(self.element.weight)  # so that an element never seen adds no noise
        self.edge = _layers(edges, WIDTH, RANK)
        self.matrices = nn.Linear(RANK * WIDTH, WIDTH)
        self.update = nn.GRUCell(WIDTH, WIDTH)
        self.pool = Set2Set(WIDTH, 3)
        self.out = _layers(2 * WIDTH + whole, 2 * WIDTH, 1)

    def forward(self, batch: GraphData) -> Tensor:
        state = self.node(batch.x) + self.element(batch.z)
        mix = self.edge(batch.edge_attr)[..., None]
        source, target = batch.edge_index
        for _ in range(ROUNDS):
            gathered = scatter_sum((mix * state.index_select(0, source)[:, None]).flatten(1), target, len(state))
            state = self.update(nn.functional.silu(self.matrices(gathered)), state)
        return self.out(torch.cat([self.pool(state, batch.batch), batch.u[:, : self.whole]], 1))[:, 0]


def _waves(distances: Tensor, cutoff: float) -> Tensor:
    """(edges, WAVES) sines of the distance, which fade to zero at the cutoff."""
    scaled = (distances / cutoff).clamp(1e-3, 1)[:, None]
    return torch.sin(torch.pi * scaled * torch.arange(1, WAVES + 1, device=scaled.device)) * (1 - scaled**2) ** 2


@dataclass(frozen=True)
class _Angles:
    """Pairs of edges that share an atom, as indices, and the (pairs, HARMONICS) cosines of multiples of their angle."""

    edge: Tensor
    other: Tensor
    cosines: Tensor


class _Plex(nn.Module):
    """One round of MXMNet: the global layer, a mapping across, and the local layer with its angles."""

    def __init__(self, edges: int) -> None:
        super().__init__()
        self.far = _layers(WIDTH, WIDTH, last=True)
        self.far_filter = nn.Linear(WAVES, WIDTH, bias=False)
        self.across = _layers(WIDTH, WIDTH, WIDTH)
        self.edge = _layers(2 * WIDTH + edges + WAVES, WIDTH, last=True)
        self.two_hop = _layers(HARMONICS, WIDTH)
        self.one_hop = _layers(HARMONICS, WIDTH)
        self.near_filter = nn.Linear(WAVES, WIDTH)
        self.back = _layers(WIDTH, WIDTH, WIDTH)
        self.out = _layers(WIDTH, WIDTH, 1)

    def forward(
        self, state: Tensor, batch: GraphData, pairs: Tensor, far_waves: Tensor, near_waves: Tensor, hops: list[_Angles]
    ) -> tuple[Tensor, Tensor]:
        """The nodes' new (nodes, WIDTH) state, and their (nodes,) shares of the output. `pairs` is the global layer."""
        source, target = pairs
        far_messages = self.far(state).index_select(0, source) * self.far_filter(far_waves)
        state = state + self.across(scatter_sum(far_messages, target, len(state)) / 10)
        source, target = batch.edge_index
        messages = self.edge(torch.cat([state[source], state[target], batch.edge_attr, near_waves], 1))
        for angles, weigh in zip(hops, (self.two_hop, self.one_hop), strict=True):
            passed = messages[angles.other] * weigh(angles.cosines)
            messages = messages + scatter_sum(passed, angles.edge, len(messages)) / 3
        state = state + self.back(scatter_sum(messages * self.near_filter(near_waves), target, len(state)))
        return state, self.out(state)[:, 0]


class MxmNet(nn.Module):
    """The multiplex network of Zhang, Liu and Xie, doi:10.48550/arXiv.2011.07457, with the graph as its local layer."""

    def __init__(self, nodes: int, edges: int) -> None:
        super().__init__()
        self.node = _layers(nodes, WIDTH, WIDTH)
        self.rounds = nn.ModuleList(_Plex(edges) for _ in range(3))

    def forward(self, batch: GraphData) -> Tensor:
        pairs, distances = neighbours(batch.pos, batch.batch, GLOBAL_CUTOFF)
        source, target = batch.edge_index
        bonds = batch.pos[target] - batch.pos[source]
        directions = nn.functional.normalize(bonds)
        hops = []
        for joint, far_end in ((source, target), (target, source)):  # edges into this one's start, then into its end
            edge, other = ((joint[:, None] == target) & (far_end[:, None] != source)).nonzero().T
            angles = (directions[edge] * directions[other]).sum(1).clamp(-1, 1).acos()
            cosines = torch.cos(angles[:, None] * torch.arange(HARMONICS, device=angles.device))
            hops.append(_Angles(edge, other, cosines))
        far_waves = _waves(distances, GLOBAL_CUTOFF)
        near_waves = _waves(bonds.norm(dim=1), LOCAL_CUTOFF)
        state = self.node(batch.x)
        total = batch.x.new_zeros(len(batch.x))
        for plex in self.rounds:
            state, share = plex(state, batch, pairs, far_waves, near_waves, hops)
            total = total + share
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
        self.before = nn.Linear(WIDTH, WIDTH, bias=False)
        self.after = _softplus_layers(WIDTH, WIDTH, WIDTH)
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
        self.element = nn.Embedding(ELEMENTS, WIDTH)
        self.out = _softplus_layers(WIDTH, WIDTH // 2, 1)
        self.interactions = nn.ModuleList(_Interaction() for _ in range(3))

    def forward(self, batch: GraphData) -> Tensor:
        pairs, distances = neighbours(batch.pos, batch.batch, LOCAL_CUTOFF)
        scaled = distances[:, None] / LOCAL_CUTOFF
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
