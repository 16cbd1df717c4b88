import networkx as nx
import numpy as np
import pytest
import torch

from campaign.surrogates.graphs import to_data
from campaign.surrogates.graphs.architectures import ARCHITECTURES
from campaign.surrogates.graphs.tensors import GraphData


def chain(atoms):
    random, graph = np.random.default_rng(atoms), nx.path_graph(atoms)
    for at in graph:
        graph.add_node(at, atomic_number=6 + at, position=(random.normal(size=3) * 2).tolist())
    nx.set_edge_attributes(graph, {edge: random.random() for edge in graph.edges}, "bond_order")
    graph.graph["atoms"] = atoms
    return to_data(graph)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_graph_gets_the_same_number_alone_and_in_a_batch(kind):
    torch.manual_seed(0)
    graphs = [chain(3), chain(7), chain(2)]
    network = ARCHITECTURES[kind](graphs[0].x.shape[1], 1, 1)
    with torch.no_grad():
        alone, together = [network(graph).item() for graph in graphs], network(GraphData.joined(graphs)).tolist()
    assert together == pytest.approx(alone, abs=1e-5)
    assert len(set(alone)) == 3
