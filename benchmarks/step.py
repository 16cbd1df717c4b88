"""One warm DFT step: beside stock PySCF's defaults on one core, and on two threads."""

import os
import resource
import time
from collections.abc import Callable
from functools import partial

from common import kept, run, space

import numpy as np
from stock import LEVEL, Stock
from threadpoolctl import threadpool_limits

from oracles.engines.dft import Dft
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.units import ANGSTROM, Array

SIZES = ["PH3 Cl PH3 CO", "imidazole F imidazole CO", "PMe3 Cl PMe3 CO", "PPh3 Cl PPh3 CO"]


def converged(ligands: str) -> tuple[Dft, Callable[[], Array]]:
    """The tuned engine at the complex + H2, and what gives small moves from there."""
    adduct = Adduct.of(space("quickstart" if "PH3" in ligands else "vaska").find(ligands.split()).complex)[0]
    first, random = adduct.start(0.93 * ANGSTROM), np.random.default_rng(0)
    (tuned := Dft(LEVEL, adduct.species, memory_mb=7500))(first)
    return tuned, lambda: first + random.normal(0, 0.02, first.shape)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    began = clock()
    work()
    return clock() - began


def step(ligands: str) -> list[float]:
    """Basis functions, and the core-seconds of ours and of stock's."""

    def compute() -> list[float]:
        tuned, moved = converged(ligands)
        stock, second = Stock(tuned.species, tuned.density), moved()  # both go on from the same density
        ours = seconds(partial(tuned, second))
        print(f"peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
        return [len(stock.density), ours, seconds(partial(stock, second))]

    functions, ours, theirs = found = kept(f"step/{ligands}", compute)
    print(
        f"{ligands}, {functions} functions: {ours:.1f} s; stock {theirs:.0f} s; {theirs / ours:.0f} times", flush=True
    )
    return found


def sizes() -> None:
    for each in SIZES:
        step(each)


def threads() -> None:
    """It needs two idle cores."""
    tuned, moved = converged("PEt3 Cl PEt3 CO")
    for count in (1, 2):
        with threadpool_limits(count):
            print(f"{count} of {os.cpu_count()} cores: {seconds(partial(tuned, moved()), time.perf_counter):.1f} s")


if __name__ == "__main__":
    run(sizes, threads)
