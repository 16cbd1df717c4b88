"""One warm DFT step beside stock PySCF's defaults, on one core: step.py [A1 B A2 C] [--give-up-at RATIO]"""

import argparse
import multiprocessing
import os
import resource
import time
from collections.abc import Sequence

from common import space

import numpy as np
from stock import LEVEL, Stock

from oracles.engines.dft import Dft
from oracles.h2_activation.adduct import Adduct
from oracles.units import ANGSTROM


def step(ligands: Sequence[str], give_up_at: float = 1000) -> tuple[int, float, float]:
    """Basis functions, and the core-seconds of each."""
    adduct = Adduct.of(space("quickstart" if "PH3" in ligands else "vaska").find(ligands).complex)[0]
    first = adduct.start(0.93 * ANGSTROM)
    second = first + np.random.default_rng(0).normal(0, 0.02, first.shape)
    tuned = Dft(LEVEL, adduct.species, memory_mb=7500)
    tuned(first)
    stock = Stock(adduct.species, tuned.density)  # both go on from the same converged density

    began = time.process_time()
    tuned(second)
    ours, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{len(first)} atoms, {len(stock.density)} functions: tuned {ours:.1f} s, {peak:.1f} GB", flush=True)

    child, began = multiprocessing.get_context("fork").Process(target=stock, args=[second]), sum(os.times()[2:4])
    child.start()
    child.join(ours * give_up_at)
    more = "over " * child.is_alive()
    assert more or child.exitcode == 0
    child.kill()
    child.join()
    theirs = sum(os.times()[2:4]) - began
    print(f"stock {more}{theirs:.0f} s: {more}{theirs / ours:.1f} times", flush=True)
    return len(stock.density), ours, theirs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ligands", nargs="*", default=["imidazole", "F", "imidazole", "CO"])
    parser.add_argument("--give-up-at", type=float, default=1000, help="stop stock PySCF once it is this much slower")
    step(**vars(parser.parse_args()))
