"""Graphs as tensors, under the attribute names that PyTorch Geometric made usual."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import networkx as nx
import torch
from torch import Tensor

from oracles.orbitals.graphs import LABELS


@dataclass(frozen=True, eq=False, repr=False)
class GraphData:
    """One graph, or a batch of them as one graph of many parts."""

    x: Tensor  # (nodes, attributes)
    edge_index: Tensor  # (2, edges): sources, then targets
    edge_attr: Tensor  # (edges, attributes)
    u: Tensor  # (graphs, attributes)
    z: Tensor  # (nodes,) atomic numbers
    pos: Tensor  # (nodes, 3) in Å
    batch: Tensor  # (nodes,) the graph that each belongs to

    @classmethod
    def joined(cls, graphs: Sequence[Self]) -> Self:
        """A batch of single graphs."""
        sizes = torch.tensor([len(graph.z) for graph in graphs])
        starts = sizes.cumsum(0) - sizes
        return cls(
            x=torch.cat([graph.x for graph in graphs]),
            edge_index=torch.cat([graph.edge_index + start for graph, start in zip(graphs, starts, strict=True)], 1),
            edge_attr=torch.cat([graph.edge_attr for graph in graphs]),
            u=torch.cat([graph.u for graph in graphs]),
            z=torch.cat([graph.z for graph in graphs]),
            pos=torch.cat([graph.pos for graph in graphs]),
            batch=torch.repeat_interleave(sizes),
        )

    def to(self, device: torch.device | str) -> Self:
        """A copy on that device."""
        return type(self)(**{name: tensor.to(device) for name, tensor in vars(self).items()})

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name}={list(tensor.shape)}" for name, tensor in vars(self).items())
        return f"GraphData({shapes})"


def to_data(graph: nx.Graph) -> GraphData:
    """`x`, `edge_attr` and `u`, the whole graph's, hold the attributes in the order of their names.

    `z` holds atomic numbers and `pos` positions in Å. An undirected edge is there both ways.
    """
    nodes = [graph.nodes[index] for index in range(len(graph))]
    edges = list(graph.edges.data())
    if not graph.is_directed():
        edges += [(j, i, attributes) for i, j, attributes in edges]
    return GraphData(
        x=_table(nodes),
        edge_index=torch.tensor([edge[:2] for edge in edges], dtype=torch.long).reshape(-1, 2).T,
        edge_attr=_table(attributes for *_, attributes in edges),
        u=_table([graph.graph]),
        z=torch.tensor([node["atomic_number"] for node in nodes]),
        pos=torch.tensor([node["position"] for node in nodes], dtype=torch.float32),
        batch=torch.zeros(len(nodes), dtype=torch.long),
    )


def _table(records: Iterable[Mapping[str, float]]) -> Tensor:
    rows = [[record[key] for key in sorted(record.keys() - LABELS)] for record in records]
    return torch.tensor(rows, dtype=torch.float32)
