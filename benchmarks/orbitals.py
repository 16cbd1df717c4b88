"""Natural orbitals and the properties oracle beside published ones: orbitals.py [nbo speed palladium]"""

import pickle
import tarfile
import tempfile
import time
from functools import cache
from pathlib import Path

from common import WORK, reference, run

import networkx as nx
import numpy as np
import pandas as pd
from replays import palladium as known_palladium

from oracles import Properties, Task
from oracles.molecules.species import Species
from oracles.molecules.structure import read_structures
from oracles.orbitals.graphs import describe, read_gml, undirected
from oracles.orbitals.nbo import Nbo
from oracles.engines.wavefunction import Wavefunction
from oracles.engines.named import engine_at
from oracles.units import ANGSTROM


@cache
def unpacked() -> Path:
    if not (folder := WORK / "uNatQ_graphs").exists():
        with tarfile.open(reference("nbo/graphs.tar.xz")) as archive:
            archive.extractall(WORK, filter="data")
    return folder


def published_graph(stem: str) -> nx.Graph:
    return read_gml(unpacked() / f"{stem}.gml")


def density(stem: str) -> tuple[Wavefunction, float]:
    """At the published geometry, with the seconds that it took."""
    if not (path := WORK / f"{stem}.pickle").exists():
        nodes, began = published_graph(stem).nodes.values(), time.process_time()
        species, positions = Species([it["atomic_number"] for it in nodes]), [it["position"] for it in nodes]
        own = engine_at("pbe/def2-svp", species).wavefunction(np.array(positions, float) * ANGSTROM)
        path.write_bytes(pickle.dumps((own, time.process_time() - began)))
    return pickle.loads(path.read_bytes())


def nbo(seed: int = 0, count: int = 20) -> None:
    """Drawn at random, with every B ligand in turn, among those without the two largest A ligands."""
    table, rows = pd.read_csv(reference("barriers.csv")).sample(frac=1, random_state=seed), []
    table = table[~table.file.str.contains("pph3|pet3")]
    for stem in table.iloc[np.argsort(table.groupby("B").cumcount().to_numpy(), kind="stable")].file[:count]:
        theirs, (own, seconds), began = published_graph(stem), density(stem), time.process_time()
        ours = undirected(found := Nbo.of(own))
        pairs = [(ours.nodes[at], theirs.nodes[at]) for at in ours]
        rows.append(
            {
                "charge": np.mean([abs(one["natural_charge"] - other["natural_charge"]) for one, other in pairs]),
                "wiberg": np.mean([abs(found.wiberg[i, j] - order) for i, j, order in theirs.edges.data("bond_order")]),
                "edges": len(nx.intersection(ours, theirs).edges) / len(nx.compose(ours, theirs).edges),
                "lone pairs": np.mean([one["lone_pair_count"] == other["n_lone_pairs"] for one, other in pairs]),
                "metal's lone pairs": pairs[0][0]["lone_pair_count"] == pairs[0][1]["n_lone_pairs"],
                "share of the DFT's time": (time.process_time() - began) / seconds,
            }
        )
    print(pd.DataFrame(rows).mean().round(4).to_string())


def speed() -> None:
    chosen = [each for each in read_structures(reference("complexes.xyz.gz", "photo")) if len(each.numbers) == 80][:6]
    moments = [time.process_time()]
    for each in chosen:
        describe("u-natqg", "xtb", each.species, each.positions)
        moments.append(time.process_time())
    print("seconds for the xTB graph of 80 atoms:", *np.diff(moments).round(2))


def palladium() -> None:
    known, rows, began = known_palladium(), [], time.process_time()
    for row in known.frame.sample(50, random_state=0).to_dict("records"):
        with tempfile.TemporaryDirectory() as folder:
            task = Task(known.space.find([row[site] for site in known.space.columns]), Path(folder))
            outcome = Properties(["gap", "polarisability"], "xtb")(task)
        if outcome.reason:
            print(f"{task.candidate.complex}: {outcome.reason}")
        else:
            rows.append([source[name] for source in (outcome.properties, row) for name in ("gap", "polarisability")])
    gap, size, their_gap, their_size = np.transpose(rows)
    print(f"{len(rows)} of 50 succeed, in {(time.process_time() - began) / 50:.1f} core-seconds each")
    print(f"polarisability off by a median {np.median(abs(size / their_size - 1)):.1%}")
    print(f"gap r {np.corrcoef(gap, their_gap)[0, 1]:.2f}")


if __name__ == "__main__":
    run(nbo, speed, palladium)
