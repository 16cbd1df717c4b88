"""This checkout beside another, such as the last release: release.py PATH

Each measurement runs in a process of its own, on one checkout and then the other.
"""

import json
import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from common import CAMPAIGNS

import ase.io
import numpy as np
from replays import ours, vaska

from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.molecules.species import Species
from oracles.units import ANGSTROM

REPEATS, ROUNDS, STEPS = 3, 12, 3
TS = CAMPAIGNS / "vaska-small/jobs/0008-oxazoline-I-oxazoline-CO/ts.xyz"


def measure(seed: int) -> dict[str, Any]:
    """A replay of the published table, and warm DFT steps. Times are core-seconds."""
    picks, moments = [], []
    for evaluations in islice(ours(vaska(), {"minimize": "barrier"}, seed), ROUNDS):
        picks += [evaluation.key for evaluation in evaluations]
        moments.append(time.process_time())
    atoms, random = ase.io.read(TS), np.random.default_rng(seed)
    engine = Dft(Level.parse("pbe-d3/def2-svp"), Species(atoms.numbers.tolist()))
    engine(atoms.positions * ANGSTROM)
    began = time.process_time()
    energies = [engine(atoms.positions * ANGSTROM + random.normal(0, 0.01, (len(atoms), 3)))[0] for _ in range(STEPS)]
    step = (time.process_time() - began) / STEPS
    return {"picks": picks, "round": median(np.diff(moments[1:])), "step": step, "energies": energies}


def measured_on(checkout: Path, seed: int) -> dict[str, Any]:
    command = [sys.executable, __file__, "--seed", str(seed)]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(checkout)}, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def compare(other: Path) -> None:
    pairs = [(measured_on(CAMPAIGNS.parent.resolve(), seed), measured_on(other, seed)) for seed in range(REPEATS)]
    print("seeds with the same picks:", sum(this["picks"] == that["picks"] for this, that in pairs), "of", REPEATS)
    apart = max(abs(np.subtract(this["energies"], that["energies"])).max() for this, that in pairs)
    print(f"energies differ by up to {apart:.0e} Hartree")
    for name in ("round", "step"):
        here, there = (median(row[name] for row in side) for side in zip(*pairs, strict=True))
        print(f"a {name}: {here:.3f} core-seconds here, {there:.3f} there; ratio {here / there:.2f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--seed", seed]:
            print(json.dumps(measure(int(seed))))
        case [path]:
            compare(Path(path).resolve())
        case _:
            raise SystemExit(__doc__)
