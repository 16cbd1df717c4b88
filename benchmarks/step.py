"""One warm DFT step beside stock PySCF's defaults, on one core: step.py [A1 B A2 C] [--give-up-at RATIO]"""

import argparse
import multiprocessing
import resource
import time

from common import space

import numpy as np
from stock import LEVEL, Stock

from oracles.engines.dft import Dft
from oracles.h2_activation.adduct import Adduct
from oracles.units import ANGSTROM

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("ligands", nargs="*", default=["imidazole", "F", "imidazole", "CO"])
parser.add_argument("--give-up-at", type=float, default=1000, help="stop stock PySCF once it is this much slower")
options = parser.parse_args()

adduct = Adduct.of(space("vaska").find(options.ligands).complex)[0]
first = adduct.start(0.93 * ANGSTROM)
second = first + np.random.default_rng(0).normal(0, 0.02, first.shape)
tuned = Dft(LEVEL, adduct.species, memory_mb=7500)
tuned(first)
stock = Stock(adduct.species, tuned.density)  # both go on from the same converged density

began = time.perf_counter()
tuned(second)
ours = time.perf_counter() - began
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
print(f"{len(first)} atoms, {len(stock.density)} functions: tuned {ours:.1f} s, {peak:.1f} GB", flush=True)

child = multiprocessing.get_context("fork").Process(target=stock, args=[second], daemon=True)
began = time.perf_counter()
child.start()
child.join(ours * options.give_up_at)
theirs, more = time.perf_counter() - began, "over " * child.is_alive()
assert child.is_alive() or child.exitcode == 0
print(f"stock {more}{theirs:.0f} s: {more}{theirs / ours:.1f} times")
