"""Finished barriers again at another level of theory, at their stored geometries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from ase import Atoms

from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.files import written_whole
from oracles.molecules.species import Species
from oracles.molecules.xyz import read_structure
from oracles.reactions.h2_activation.hydrogen import HYDROGEN, relaxed_hydrogen
from oracles.reactions.h2_activation.structures import ts_files
from oracles.task import Oracle, Outcome, Task
from oracles.units import ANGSTROM, KCAL


@dataclass(frozen=True)
class Refinement(Oracle):
    """Single points of the reactant and of each converged channel's transition state. Only H2 is relaxed anew."""

    level: str
    sources: Mapping[str, Path]  # each complex's job folder, by its key
    device: str = "cpu"

    properties = ("barrier",)

    def identity(self) -> dict[str, Any]:
        return {"kind": "single points", "level": self.level}

    def __call__(self, task: Task) -> Outcome:
        """Channels can change places at another level, so each that was converged is computed again."""
        source = self.sources[task.candidate.complex.key]
        hydrogen = relaxed_hydrogen(self._engine(HYDROGEN, task))
        apart = self._energy(task, read_structure(source / "reactant.xyz")) + hydrogen.energy
        channels = {}
        for atoms in map(read_structure, ts_files(source)):
            name = str(atoms.info.get("channel", ""))
            channels[name] = Outcome("ok", {"barrier": (self._energy(task, atoms) - apart) / KCAL}, channel=name)
        lowest = min(channels.values(), key=lambda outcome: outcome.properties["barrier"])
        named = {name: outcome for name, outcome in channels.items() if name}  # formats 1 and 2 name no channel
        return replace(lowest, gradient_calls=0, channels=named)

    def _engine(self, species: Species, task: Task) -> Dft:
        return Dft(Level.parse(self.level), species, task.memory_mb, gpu=self.device == "gpu")

    def _energy(self, task: Task, atoms: Atoms) -> float:
        """In Hartree. It is kept on disk for a later attempt."""
        kept = task.folder / f"{sha256(atoms.positions.tobytes()).hexdigest()[:12]}-hartree.txt"
        if not kept.exists():
            species = Species(atoms.numbers.tolist(), int(atoms.info["charge"]), int(atoms.info["multiplicity"]))
            energy = self._engine(species, task).energy(atoms.positions * ANGSTROM)
            with written_whole(kept) as draft:
                draft.write_text(repr(energy))
        return float(kept.read_text())
