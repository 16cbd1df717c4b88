"""What the oracles that run DFT or xTB share: their size limit, checks, journal and methods text."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ase.data import atomic_numbers

from oracles import citations
from oracles.citations import Citations
from oracles.engines.costs import step_memory_mb, step_seconds
from oracles.engines.level import Level
from oracles.engines.stock import check_card, check_device
from oracles.engines.xtb import borrow_openblas
from oracles.errors import CalculationError, SetupError
from oracles.molecules.assembly import check_buildable
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.molecules.molecule import Molecule
from oracles.molecules.structure import Structure
from oracles.optimize.journal import Journal
from oracles.task import JOURNAL, Estimate, Oracle, Outcome, Task
from oracles.theory import Theory

MAX_ATOMS = 300
# A job loads these whether or not it calls them. Each was used only if the methods text cites what it does.
CITED_FOR = {"pyscf": citations.PYSCF, "tblite": citations.XTB, "dftd4": citations.XTB, "dftd3": citations.D3}


def check_steps(max_steps: int) -> None:
    """Raises `SetupError` unless it allows a step."""
    if max_steps < 1:
        raise SetupError(f"max_steps is {max_steps}; it must be at least 1")


@dataclass(frozen=True)
class QuantumOracle(Oracle):
    """Subclasses write `levels`, `evaluate` and `describe`."""

    device: Literal["cpu", "gpu"] = field(default="cpu", kw_only=True)

    def levels(self) -> Sequence[str]:
        """Those of PySCF that it uses, the main one first."""
        raise NotImplementedError

    def evaluate(self, complex_: Molecule, task: Task, journal: Journal) -> Outcome:
        """Of a complex that has passed the checks. It may raise `CalculationError`."""
        raise NotImplementedError

    def describe(self, outcomes: Sequence[Outcome], theory: Theory) -> Iterator[str]:
        """The sentences of its methods text, true of just these `ok` and `barrierless` outcomes.

        `theory` has the shared words, with their citations::

            yield f"Energies were computed at {theory.level(self.level)}."
            yield from theory.numerics(self.level)
            yield f"Barriers are defined as before{theory.cite(citations.FRIEDERICH)}."
        """
        for level in self.levels():
            yield f"Calculations were made with PySCF{theory.cite(citations.PYSCF)} at {theory.level(level)}."

    def methods(self, molecules: Sequence[Molecule], outcomes: Sequence[Outcome], cite: Citations) -> str:
        sentences = []
        if isinstance(molecules[0], Complex):
            sentences.append(f"Start structures were built with RDKit{cite(citations.RDKIT)}.")
        theory = Theory([molecule.species for molecule in molecules], cite, on_gpu=self.device == "gpu")
        return " ".join([*sentences, *self.describe(outcomes, theory)])

    def has_used(self, library: str, cite: Citations) -> bool:
        return library not in CITED_FOR or CITED_FOR[library] in cite.references

    def functions(self, numbers: Sequence[int]) -> int:
        """The number of basis functions at the main level. Raises `SetupError` if any level's lacks an element."""
        counts = [sum(map(Level.parse(level).functions, numbers)) for level in self.levels()]
        return counts[0] if counts else 0

    def cost(self, numbers: Sequence[int], steps: float, multiplicity: int = 1, level: str | None = None) -> Estimate:
        """Of that many energies and gradients on the CPU, by default at the main level."""
        parsed = Level.parse(level or self.levels()[0])
        return Estimate(
            steps * step_seconds(parsed, numbers, multiplicity), step_memory_mb(parsed, numbers, multiplicity)
        )

    def check(self, complex_: Molecule) -> None:
        check_device(self.device)
        self.functions(complex_.species.numbers[:1])
        complex_.species.check_spin(complex_)

    def check_ligand(self, ligand: Ligand | Structure, metal: str) -> None:
        if len(ligand.numbers) > MAX_ATOMS:
            raise CalculationError(f"{ligand.name!r} is over the limit of {MAX_ATOMS} atoms")
        try:
            self.functions(ligand.numbers)
        except SetupError as error:
            raise CalculationError(f"{ligand.name!r}: {error}") from None
        if isinstance(ligand, Ligand) and len(ligand.donors) == 1:
            check_buildable(ligand, atomic_numbers[metal])

    def set_up_process(self, task: Task) -> None:
        borrow_openblas()
        os.chdir(task.folder)  # where a user's calculator leaves its files

    def __call__(self, task: Task) -> Outcome:
        """What is wrong with this complex is a failed outcome. What would be wrong with any raises `SetupError`."""
        journal = Journal(task.folder / JOURNAL)
        complex_ = task.candidate.complex
        if self.device == "gpu" and self.levels():
            check_card()
        try:
            self._check_whole(complex_)
            return self.evaluate(complex_.canonical(), task, journal)
        except CalculationError as error:
            return Outcome("failed", reason=str(error), gradient_calls=len(journal))

    def _check_whole(self, complex_: Molecule) -> None:
        if not 1 < len(complex_.species.numbers) <= MAX_ATOMS:
            raise CalculationError(f"it is outside the limit of 2 to {MAX_ATOMS} atoms")
        try:
            self.check(complex_)
            if isinstance(complex_, Complex):
                for ligand in complex_.ligands:
                    self.check_ligand(ligand, complex_.metal)
            else:
                self.check_ligand(complex_, "")
        except SetupError as error:  # its elements, spin or geometry
            raise CalculationError(str(error)) from None
