"""Natural orbitals, their graphs, and networks on them."""

import tarfile

import networkx as nx
import numpy as np
import pytest
from helpers import campaign, cli, query, space

from campaign import describe
from campaign.surrogates.graphs import GraphNetwork, outliers, to_data
from campaign.surrogates.graphs.architectures import ARCHITECTURES
from oracles.engines.named import engine_at
from oracles.molecules.species import Species
from oracles.orbitals.graphs import directed, read_gml, undirected
from oracles.orbitals.nbo import Nbo
from oracles.units import ANGSTROM

ZEISE = """10
name=zeise charge=-1
Pt 0 0 0
Cl 0 0 -2.34
Cl 2.31 0 0
Cl -2.31 0 0
C 0 0.70 2.02
C 0 -0.70 2.02
H 0.92 1.25 2.23
H -0.92 1.25 2.23
H 0.92 -1.25 2.23
H -0.92 -1.25 2.23
"""
DIBORANE = [
    (0, 0, 0.88),
    (0, 0, -0.88),
    (0.97, 0, 0),
    (-0.97, 0, 0),
    *((0, y, z) for y in (1.04, -1.04) for z in (1.46, -1.46)),
]


def analysed(numbers, positions, level="xtb", multiplicity=1):
    engine = engine_at(level, Species(numbers, 0, multiplicity))
    return Nbo.of(engine.wavefunction(np.array(positions, float) * ANGSTROM))


def water(length):
    return undirected(analysed([8, 1, 1], [(0, 0, 0), (length, 0, 0), (-0.24, 0.93, 0)]))


@pytest.mark.parametrize("level", ["xtb", "pbe/def2-svp"])
def test_zeise_s_salt_shows_donation_and_back_donation(tmp_path, level):
    (tmp_path / "z.xyz").write_text(ZEISE)
    cli("describe", tmp_path / "z.xyz", "--with", "d-natqg", "--with", "u-natqg", "--level", level, "--out", tmp_path)
    arrows, lines = (read_gml(tmp_path / name / "zeise.gml") for name in ("d-natqg", "u-natqg"))
    assert arrows.edges[4, 0]["donor_is_bd"] and arrows.edges[4, 0]["e2_max"] > 20
    assert arrows.edges[0, 4]["donor_is_lp"] and arrows.edges[0, 4]["acceptor_is_bd_anti"]
    assert nx.is_connected(lines) and 1.2 < lines.edges[4, 5]["bond_order"] < 1.7
    assert sum(dict(lines.nodes.data("natural_charge")).values()) == pytest.approx(-1, abs=1e-6)


def test_diborane_has_two_three_centre_bonds():
    found = analysed([5, 5, *[1] * 6], DIBORANE)
    assert sorted(orbital.atoms for orbital in found.orbitals if orbital.kind == "3C") == [(0, 1, 2), (0, 1, 3)]
    assert sum(orbital.occupancy for orbital in found.orbitals) == pytest.approx(12, abs=1e-6)


@pytest.mark.parametrize("level", ["xtb", "pbe/def2-svp"])
def test_an_unpaired_electron_is_a_half_filled_lone_pair(level):
    found = analysed([6, 1, 1, 1], [(0, 0, 0), (1.08, 0, 0), (-0.54, 0.935, 0), (-0.54, -0.935, 0)], level, 2)
    assert [orbital.occupancy for orbital in found.orbitals if orbital.kind == "LP"] == pytest.approx([1], abs=0.02)


def test_our_graph_of_a_published_complex_is_the_published_one(tmp_path, reference):
    with tarfile.open(reference / "nbo/graphs.tar.xz") as archive:
        member = next(member for member in archive if "dft-iz_1_dft-iz_1_dft-co_1_fluoride" in member.name)
        archive.extract(member, tmp_path, filter="data")
    theirs = read_gml(tmp_path / member.name)
    nodes = theirs.nodes.values()
    numbers = [node["atomic_number"] for node in nodes]
    ours = undirected(analysed(numbers, [node["position"] for node in nodes], "pbe/def2-svp"))
    assert set(map(frozenset, ours.edges)) == set(map(frozenset, theirs.edges))
    assert all(abs(ours.nodes[at]["natural_charge"] - theirs.nodes[at]["natural_charge"]) < 0.005 for at in ours)
    assert "barrier" in theirs.graph["targets"] and to_data(theirs).u.shape == (1, 4)


def test_graphs_are_built_from_published_nbo_data(reference):
    path = reference.parent / "nbo/ZUYHEG.json"
    graph = describe(path, "u-natqg")["ZUYHEG"]
    assert nx.is_connected(graph) and graph.edges[3, 4]["three_centre"]
    assert min(energy for *_, energy in directed(Nbo.read(path)).edges.data("e2_max")) > 1


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_every_network_learns(kind):
    lengths = np.linspace(0.85, 1.15, 12)
    graphs = [*map(water, lengths)]
    network = GraphNetwork(
        kind, graphs[::2], lengths[::2] - 76, offsets=True, steps=150, validation=(graphs[1:4:2], lengths[1:4:2] - 76)
    )
    assert abs(network.predict(graphs[1:-1:2]) + 76 - lengths[1:-1:2]).mean() < 0.02


def test_outliers_are_judged_among_their_own_metal():
    values = np.r_[np.linspace(0, 1, 49), 10, np.linspace(9.5, 10.5, 50)]
    flags = outliers(values, ["Pd"] * 50 + ["Ir"] * 50)
    assert flags[49] and not flags[60:90].any()


@pytest.mark.parametrize("model", [{"surrogate": "mpnn"}, {"features": "natural"}], ids=str)
def test_a_campaign_picks_by_xtb_graphs_and_pays_for_them_once(tmp_path, model):
    few = space(exclude=["AsH3", "CNH"])
    for budget in (8, 9):
        campaign(tmp_path, space=few, model=model, budget={"evaluations": budget}).run()
    assert query(tmp_path, "SELECT method FROM rounds")[1:] == [("confidence-bound",)] * 2
    assert query(tmp_path, "SELECT count(*), total(core_seconds) > 0.1 FROM overheads") == [(1, 1)]
