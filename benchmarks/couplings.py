"""Orbital descriptors on the radicals of the MODA paper: couplings.py [errors learning clusters speed oracle]"""

import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

from common import WORK, kept, reference, run

import numpy as np
import pandas as pd

from campaign import Campaign, Library, Model, describe, representations
from campaign.features.cache import Cache
from campaign.picking.surrogates import Surrogates
from campaign.space.pool import Pool
from campaign.store.records import Evaluation
from oracles import Coupling, Outcome, Table, Task
from oracles.descriptors.moda import Moda
from oracles.molecules.structure import Structure, read_structures


@cache
def frames(name: str) -> list[Structure]:
    return read_structures(reference(f"{name}.xyz.gz", "radicals"))


def couplings(structures: list[Structure]) -> np.ndarray:
    return np.array([float(each.info["coupling"]) for each in structures])


@cache
def surrogates(**model: Any) -> Surrogates:
    WORK.mkdir(parents=True, exist_ok=True)
    return Surrogates(Pool(Library(frames("ttta_300K") + frames("ttta_250K"))), Model(**model), {}, Cache(WORK))


def error(training: list[Structure], **model: Any) -> float:
    """On all of the 250 K trajectories."""

    def results(own: list[Structure]) -> list[Evaluation]:
        return [Evaluation.imagined({"name": it.name}, Outcome("ok", {"J": float(it.info["coupling"])})) for it in own]

    own, test = surrogates(**model), frames("ttta_250K")
    return abs(
        own.model("J", results(training)).predict(own.index.rows_of(results(test))).mean - couplings(test)
    ).mean()


def drawn(count: int, seed: int = 0) -> list[Structure]:
    return [frames("ttta_300K")[at] for at in np.random.default_rng(seed).permutation(len(frames("ttta_300K")))[:count]]


def errors() -> None:
    for features in ("moda", "soap", "bob"):
        by_gp, by_ridge = (
            error(drawn(3000), features=features, surrogate=it, groups="dimer") for it in ("gp", "kernel-ridge")
        )
        print(f"{features}: MAE {by_gp:.1f} by the GP, {by_ridge:.1f} by kernel ridge", flush=True)


def learning() -> None:
    print(
        f"1,000 at random: {np.mean([error(drawn(1000, seed), features='moda') for seed in range(3)]):.2f}", flush=True
    )
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "features.db").symlink_to(WORK / "features.db")
        space, table = Library(frames("ttta_300K")), Table(reference("ttta_300K.xyz.gz", "radicals"))
        parts = {
            "objective": {"learn": "coupling"},
            "budget": {"evaluations": 500},
            "loop": {"initial": 25, "batch": 25},
        }
        campaign = Campaign(folder, space=space, oracle=table, model={"features": "moda"}, **parts)
        campaign.run()
        picked = [space.named[name] for name in campaign.results().name]
    for count in (200, 300, 500):
        print(f"the first {count} picks: {error(picked[:count], features='moda'):.2f}")


def clusters() -> None:
    for name, count in [("phyl", 61), ("thil", 181)]:
        own = frames(name)[:count]
        for features in ("moda", "soap"):
            table = describe(own, features)
            labels = representations.clusters(table, 5, representations.shares(table, couplings(own)))
            explained = pd.Series(couplings(own)).groupby(labels).transform("mean").var(ddof=0) / couplings(own).var()
            print(
                f"{name}, {features}: {(labels == labels[::-1]).mean():.0%} mirror-symmetric, R2 {explained:.2f}",
                *labels[::4],
            )


def speed() -> None:
    moda, own = Moda(), drawn(200)
    moda(own[0].species, own[0].positions)
    began = time.process_time()
    for each in own:
        moda(each.species, each.positions)
    print(f"{(time.process_time() - began) / len(own) * 1000:.1f} ms a dimer")


def oracle() -> None:
    own = frames("ttta_250K")
    for target in (-3000, -500, 0):
        each = own[abs(couplings(own) - target).argmin()]

        def compute(each: Structure = each) -> list[Any]:
            with tempfile.TemporaryDirectory() as folder:
                began, outcome = time.process_time(), Coupling()(Task(Library([each]).at([0]), Path(folder)))
                return [outcome.properties, round(time.process_time() - began)]

        print(each.name, each.info["coupling"], *kept(f"coupling/{each.name}", compute), "core-s", flush=True)


if __name__ == "__main__":
    run(errors, learning, clusters, speed, oracle)
