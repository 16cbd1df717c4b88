"""Errors on random splits of the published barriers: accuracy.py [sizes paper autocorrelations]"""

import time
from typing import Any

from common import reference, run

import numpy as np
import pandas as pd
from replays import vaska

from campaign import Model
from campaign.features.autocorrelations import Shells
from campaign.picking.surrogates import Surrogates
from campaign.space.pool import Pool
from campaign.store.records import Evaluation
from oracles import Ligand, Outcome

HELD_OUT = 390
known = vaska()
sites = [*known.space.columns]
results = [
    Evaluation.imagined({site: row[site] for site in sites}, Outcome("ok", {it: row[it] for it in ("barrier", "d_hh")}))
    for row in known.frame.to_dict("records")
]


def measure(name: str, labels: int, splits: int = 5, **model: Any) -> None:
    surrogates, errors, covered, began = Surrogates(Pool(known.space), Model(**model), {}), [], [], time.process_time()
    for split in range(splits):
        mixed = [results[at] for at in np.random.default_rng(split).permutation(len(results))]
        said = surrogates.model(name, mixed[HELD_OUT:][:labels]).predict(surrogates.index.rows_of(mixed[:HELD_OUT]))
        errors.append(abs(said.mean - [each.properties[name] for each in mixed[:HELD_OUT]]))
        covered.append(errors[-1] < 1.645 * said.result_sd)
    figures = f"MAE {np.mean(errors):.3g}, coverage {np.mean(covered):.0%}"
    print(name, labels, *model.values(), f"{figures}, {(time.process_time() - began) / splits:.2g} s", flush=True)


def sizes() -> None:
    for labels, splits in [(50, 20), (100, 20), (195, 10), (389, 10), (1557, 5)]:
        measure("barrier", labels, splits)
    measure("d_hh", 1557)


def paper() -> None:
    measure("barrier", 1557, 2, surrogate="gp", features=["fa5", "morgan", "rdkit"])
    measure("barrier", 1557, 1, surrogate="network", features=["fa5"])
    measure("barrier", 1557, 2, surrogate="boosting")
    measure("barrier", 1557, 2, surrogate="linear")


def autocorrelations() -> None:
    """The authors describe the complex with one more H on iridium."""
    theirs = pd.read_csv(reference("published.csv")).set_index("filename").loc[known.frame.file]
    rows = Surrogates(Pool(known.space), Model(), {}).index.rows_of(results)
    shells = Shells("Ir", 5, [*known.space.ligands, Ligand("H", "[H-:1]")], 5)
    ours = shells.full(np.c_[rows, np.full(len(rows), -1)]).reshape(len(rows), -1)
    columns = [f"{name}-{depth}_fa" for name in ("chi", "Z", "I", "T", "S") for depth in range(6)]
    graph = [at for at, name in enumerate(columns) if name[0] in "IT"]
    equal = np.isclose(ours, theirs[columns], rtol=1e-6)
    same = equal[:, graph].all(1)
    print(f"the same graph in {same.sum()} of {len(rows)}; all 30 columns equal in {equal[same].all(1).sum()} of those")


if __name__ == "__main__":
    run(sizes, paper, autocorrelations)
