"""Every gradient of the target level, on disk as soon as it is known, so that none is paid for twice."""

import json
import logging
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

from oracles.engines import Engine
from oracles.units import Array

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Point:
    """The result of one call of the target level."""

    positions: Array  # (atoms, 3), in bohr
    energy: float  # Hartree
    gradient: Array  # (atoms, 3), in Hartree/bohr


class _Line(TypedDict):
    stage: str
    energy: float
    positions: list[list[float]]
    gradient: list[list[float]]


class Journal:
    """A line of JSON for each call, in bohr and Hartree, under the name of the stage that made it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: list[tuple[str, Point]] = []
        written = path.read_bytes() if path.exists() else b""
        whole = written[: written.rfind(b"\n") + 1]
        if whole != written:  # the writer died in the middle of a line
            os.truncate(path, len(whole))
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                self._remember(json.loads(line))
            except (ValueError, KeyError, TypeError) as error:
                log.warning("passed over: line %d of %s cannot be read: %s", number, path, error)

    def __len__(self) -> int:
        return len(self._entries)

    def points(self, stage: str) -> list[Point]:
        """Those of one stage, oldest first."""
        return [point for name, point in self._entries if name == stage]

    def compute(self, stage: str, engine: Engine, positions: Array) -> Point:
        """Calls the engine, and writes the result down before it returns."""
        began = time.perf_counter()
        energy, gradient = engine(positions)
        entry = _Line(stage=stage, energy=energy, positions=positions.tolist(), gradient=gradient.tolist())
        with self._path.open("a") as file:
            file.write(json.dumps(entry) + "\n")
            file.flush()
            os.fsync(file.fileno())
        point = self._remember(entry)
        log.info("call %d, %s: %.6f Ha in %.1f s", len(self), stage, energy, time.perf_counter() - began)
        return point

    def _remember(self, entry: _Line) -> Point:
        point = Point(np.array(entry["positions"]), entry["energy"], np.array(entry["gradient"]))
        self._entries.append((entry["stage"], point))
        return point
