"""Sums, neighbours and pooling over a batch of graphs."""

import torch
from torch import Tensor, nn


def scatter_sum(values: Tensor, index: Tensor, size: int) -> Tensor:
    """(size, ...): row i is the sum of the rows of `values` whose `index` is i."""
    return values.new_zeros(size, *values.shape[1:]).index_add(0, index, values)


def padded(values: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
    """Nodes' rows as (graphs, most nodes, ...) filled up with zeros, and the mask of real ones. `owner` is sorted."""
    sizes = owner.bincount()
    real = torch.arange(int(sizes.max()), device=owner.device) < sizes[:, None]
    dense = values.new_zeros(*real.shape, *values.shape[1:])
    dense[real] = values
    return dense, real


def neighbours(positions: Tensor, owner: Tensor, cutoff: float) -> tuple[Tensor, Tensor]:
    """The radius graph, (2, edges), and its distances."""
    dense, real = padded(positions, owner)
    apart = torch.cdist(dense, dense, compute_mode="donot_use_mm_for_euclid_dist")
    index = real.flatten().cumsum(0).view_as(real) - 1
    graph, i, j = ((apart < cutoff) & (apart > 0) & real[:, None] & real[..., None]).nonzero().T
    return torch.stack([index[graph, i], index[graph, j]]), apart[graph, i, j]


class Set2Set(nn.Module):
    """Pools (nodes, width) to (graphs, 2 width). Vinyals, Bengio and Kudlur, arXiv:1511.06391, eqs 3-7."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.lstm = nn.LSTMCell(2 * width, width)

    def forward(self, state: Tensor, owner: Tensor) -> Tensor:
        memories, real = padded(state, owner)
        pooled = state.new_zeros(len(memories), self.lstm.input_size)
        hidden = None
        for _ in range(self.steps):
            hidden = self.lstm(pooled, hidden)
            query = hidden[0]
            attention = (memories * query[:, None]).sum(2).masked_fill(~real, -torch.inf).softmax(1)
            pooled = torch.cat([query, (attention[..., None] * memories).sum(1)], 1)
        return pooled
