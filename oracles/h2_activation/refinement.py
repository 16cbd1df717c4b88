"""Finished barriers again at another level of theory, at their stored geometries."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.h2_activation.protocol import HYDROGEN, relaxed_hydrogen
from oracles.molecules.species import Species
from oracles.molecules.xyz import read_structure
from oracles.task import Oracle, Outcome, Task
from oracles.units import ANGSTROM, KCAL


@dataclass(frozen=True)
class Refinement(Oracle):
    level: str
    sources: Mapping[str, Path]  # each complex's job folder, by its key
    device: str = "cpu"

    properties = ("barrier",)

    def identity(self) -> dict[str, Any]:
        return {"kind": "single points", "level": self.level}

    def __call__(self, task: Task) -> Outcome:
        hydrogen = relaxed_hydrogen(self._engine(HYDROGEN, task))
        barrier = self._energy(task, "ts") - self._energy(task, "reactant") - hydrogen.energy
        return Outcome("ok", {"barrier": barrier / KCAL}, gradient_calls=0)

    def _engine(self, species: Species, task: Task) -> Dft:
        return Dft(Level.parse(self.level), species, task.memory_mb, gpu=self.device == "gpu")

    def _energy(self, task: Task, name: str) -> float:
        kept = task.folder / f"{name}-hartree.txt"  # for a later attempt
        if not kept.exists():
            atoms = read_structure(self.sources[task.candidate.complex.key] / f"{name}.xyz")
            species = Species(atoms.numbers.tolist(), int(atoms.info["charge"]), int(atoms.info["multiplicity"]))
            energy = self._engine(species, task).energy(atoms.positions * ANGSTROM)
            kept.with_suffix(".part").write_text(repr(energy))
            kept.with_suffix(".part").rename(kept)
        return float(kept.read_text())
