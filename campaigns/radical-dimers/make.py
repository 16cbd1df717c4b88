"""Writes dimers.xyz: two flat methyl radicals, stacked, slipped and tilted at random."""

from pathlib import Path

import ase.io
import numpy as np
from scipy.spatial.transform import Rotation

angles = np.radians([0, 120, 240])
methyl = np.vstack([[0, 0, 0], 1.08 * np.c_[np.cos(angles), np.sin(angles), 0 * angles]])
random, frames = np.random.default_rng(0), []
for number in range(1, 61):
    turn = Rotation.from_euler("zx", random.uniform([0, -25], [120, 25]), degrees=True)
    other = turn.apply(methyl) + random.uniform([-1.2, -1.2, 3.1], [1.2, 1.2, 4.0])
    info = {"name": f"pair{number}", "charge": 0, "multiplicity": 3}
    frames.append(ase.Atoms("CH3CH3", np.vstack([methyl, other]).round(5), info=info))
ase.io.write(Path(__file__).with_name("dimers.xyz"), frames)
