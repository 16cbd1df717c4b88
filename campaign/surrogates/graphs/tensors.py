"""Graphs as torch-geometric data."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx
import torch
from torch_geometric.data import Data

from oracles.orbitals.graphs import LABELS


def to_data(graph: nx.Graph) -> Data:
    """`x`, `edge_attr` and `u`, the whole graph's, hold the attributes in the order of their names.

    `z` holds atomic numbers and `pos` positions in Å. An undirected edge is there both ways.
    """
    nodes, edges = [graph.nodes[at] for at in range(len(graph))], list(graph.edges.data())
    edges += [] if graph.is_directed() else [(j, i, own) for i, j, own in edges]
    return Data(
        x=_table(nodes),
        edge_index=torch.tensor([each[:2] for each in edges], dtype=torch.long).reshape(-1, 2).T,
        edge_attr=_table(own for *_, own in edges),
        u=_table([graph.graph]),
        z=torch.tensor([each["atomic_number"] for each in nodes]),
        pos=torch.tensor([each["position"] for each in nodes], dtype=torch.float32),
    )


def _table(attributes: Iterable[Mapping[str, Any]]) -> torch.Tensor:
    rows = [[own[key] for key in sorted(own.keys() - LABELS)] for own in attributes]
    return torch.tensor(rows, dtype=torch.float32)
