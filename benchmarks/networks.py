"""Graph networks: networks.py [barriers photo]"""

import pickle
import time
from collections.abc import Sequence
from typing import Any

from common import WORK, kept, reference, run

import numpy as np
import pandas as pd
from orbitals import published_graph

from campaign.surrogates.graphs import GraphNetwork, to_data
from oracles.errors import CalculationError
from oracles.molecules.structure import read_structures
from oracles.orbitals.graphs import GRAPHS
from oracles.orbitals.nbo import Nbo
from oracles.engines.xtb import Xtb


def errors(title: str, kind: str, graphs: Sequence[Any], targets: Any, split: Any, steps: int) -> None:
    def compute() -> list[Any]:
        train, held, test = (
            ([graphs[at] for at in np.flatnonzero(split == it)], targets[split == it])
            for it in ("train", "val", "test")
        )
        began, network = time.process_time(), GraphNetwork(kind, *train, validation=held, steps=steps)
        return [(network.predict(test[0]) - test[1]).tolist(), time.process_time() - began]

    found, seconds = kept(f"networks/{title}-{kind}-{steps}", compute)
    print(f"{title}, {kind}: MAE {np.mean(np.abs(found)):.3g} in {seconds:.0f} core-seconds", flush=True)


def barriers() -> None:
    table = pd.read_csv(reference("barriers.csv"))
    if not (path := WORK / "published-graphs.pickle").exists():
        path.write_bytes(pickle.dumps([to_data(published_graph(stem)) for stem in table.file]))
    errors("barrier", "mpnn", pickle.loads(path.read_bytes()), table.barrier.to_numpy(), table.split.to_numpy(), 6000)


def photo() -> None:
    """The complexes of up to 50 atoms, split 80:10:10. The gap is in mHa, and the dipole in D."""
    if not (path := WORK / "photo-graphs.pickle").exists():
        found = []
        for each in (it for it in read_structures(reference("complexes.xyz.gz", "photo")) if len(it.numbers) <= 50):
            try:
                nbo = Nbo.of(Xtb(each.species).wavefunction(each.positions))
                found.append(
                    (each.info, {name: to_data(GRAPHS[name](nbo)) for name in ("u-natqg", "d-natqg", "baseline")})
                )
            except CalculationError as error:
                print(each.name, error)
        path.write_bytes(pickle.dumps(found))
    found = pickle.loads(path.read_bytes())
    split = np.random.default_rng(0).permutation(np.resize(["train"] * 8 + ["val", "test"], len(found)))
    print(len(found), "complexes")
    for name, unit in [("gap", 1000), ("dipole_moment", 1)]:
        targets = unit * np.array([float(info[name]) for info, _ in found])
        for graph, kind in [
            ("u-natqg", "mpnn-g"),
            ("d-natqg", "mpnn-g"),
            ("baseline", "mpnn-g"),
            ("baseline", "schnet"),
        ]:
            errors(f"{name} {graph}", kind, [own[graph] for _, own in found], targets, split, 1500)


if __name__ == "__main__":
    run(barriers, photo)
