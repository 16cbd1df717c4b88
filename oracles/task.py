"""What an oracle is given and what it gives back."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from oracles.citations import Citations
from oracles.errors import CalculationError, SetupError
from oracles.quantities import QUANTITIES, Quantity

if TYPE_CHECKING:
    from ase import Atoms

    from oracles.molecules.ligand import Ligand
    from oracles.molecules.molecule import Molecule
    from oracles.molecules.structure import Structure

type Status = Literal["ok", "failed", "barrierless", "stopped"]

LOWEST = "lowest"  # as a `channel`: all are weighed, and the lowest counts

JOURNAL = "gradients.jsonl"  # in a task's folder: a line for each step that a later attempt need not repeat


def gradient_calls(folder: Path) -> int:
    """How many the job in this folder has made so far."""
    return (folder / JOURNAL).read_bytes().count(b"\n") if (folder / JOURNAL).exists() else 0


def channel_named(text: str, names: Sequence[str], where: str) -> str:
    """The channel that the text stands for, in any letter case and with its sites in either order.

    Without `names`, any text is a channel.
    """

    def sites(name: str) -> list[str]:
        return sorted(re.split(r"[\s\-\N{EN DASH}]+", name.strip().casefold()))

    choices = [LOWEST, *names]
    found = [name for name in choices if name == text] or [name for name in choices if sites(name) == sites(text)]
    if names and not found:
        raise SetupError(f"{where} {text!r} is unknown; choose one of {', '.join(choices)}")
    return found[0] if found else text.strip()


def code_name(code: object) -> str:
    """What stands for the user's function or class in an oracle's `identity`. It survives moving the folder."""
    if isinstance(code, partial):
        return code_name(code.func)
    return getattr(code, "code_name", None) or getattr(code, "__name__", type(code).__name__)


@dataclass(frozen=True)
class Candidate(Mapping[str, str]):
    """A complex, which also reads as a mapping from site to ligand name: `candidate["B"]`.

    In a library it is a structure, whose one column is `name`.
    """

    sites: tuple[str, ...]
    complex: Molecule

    def __getitem__(self, site: str) -> str:
        return dict(zip(self.sites, self.complex.names, strict=True))[site]

    def __iter__(self) -> Iterator[str]:
        return iter(self.sites)

    def __len__(self) -> int:
        return len(self.sites)


@dataclass(frozen=True)
class Task:
    """One evaluation, as an oracle is asked for it."""

    candidate: Candidate
    folder: Path  # absolute, its own, and the same on every attempt
    hints: Mapping[str, float] = field(default_factory=dict)  # a prediction for each of `Oracle.hints`
    relatives: Sequence[Path] = ()  # folders of finished tasks that share ligands, the most alike first
    memory_mb: float = 4000
    seed: int = 0  # differs from try to try
    # An oracle may stop once it is sure that a property lies outside its range here.
    contention: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # By channel, what is known already, when a finished complex comes back for other channels or a new property.
    known: Mapping[str, Outcome] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """Only an `ok` outcome holds properties, and they are finite. Its `reason`, if any, says what stays in doubt."""

    status: Status
    properties: Mapping[str, float] = field(default_factory=dict)
    reason: str = ""
    gradient_calls: int | None = None
    estimates: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # mean and sd, if `stopped`
    core_seconds: float | None = None  # what a look-up is to be charged, as if it had been computed
    channel: str = ""  # the way of reacting that the properties belong to
    channels: Mapping[str, Outcome] = field(default_factory=dict)  # what became of each that was weighed

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Outcome:
        """The inverse of `dataclasses.asdict`."""
        channels = {name: cls.from_dict(channel) for name, channel in fields.get("channels", {}).items()}
        return cls(**{**fields, "channels": channels})

    def __post_init__(self) -> None:
        if self.status != "ok" and self.properties:
            raise ValueError(f"a {self.status} outcome holds no properties")
        for name, value in self.properties.items():
            if not math.isfinite(value):
                raise CalculationError(f"{name} is {value}")


@dataclass(frozen=True)
class Hint:
    """A property whose prediction helps the oracle start. All four numbers are in that property's unit."""

    default: float  # until there are results to predict from
    low: float  # predictions are clipped to this range
    high: float
    matters: float  # a change of prediction that makes a failure worth another try


@dataclass(frozen=True)
class Estimate:
    """What one evaluation is expected to need."""

    core_seconds: float
    memory_mb: float


class Oracle:
    """Subclass it and write `__call__`. It is pickled, and runs in a process of its own."""

    properties: Sequence[str] = ()  # empty if they are known only once it has run
    # Each property's unit, range and meaning. Read one with `quantity_of`, since undeclared names may be built in.
    quantities: Mapping[str, Quantity] = QUANTITIES
    hints: Mapping[str, Hint] = {}
    features: Sequence[str] = ("soap",)  # the representations that suit it, for a space of structures
    instant = False  # only looks up, so it needs no process
    manual = False  # never called: its results come through `tell`
    channel: str | None = None  # `LOWEST`, or the one channel that it is held to; the campaign settles it

    def identity(self) -> dict[str, Any]:
        """What must stay the same for its results to belong in one campaign."""
        return {"kind": "python"}

    def channels(self, sites: Sequence[str], symmetries: Sequence[Sequence[int]]) -> Sequence[str]:
        """The names of the ways to react that it tells apart, in a space with these columns and rotations."""
        return ()

    def select(
        self, sites: Sequence[str], wanted: Sequence[str], find: Callable[[Sequence[str]], Molecule]
    ) -> Sequence[Molecule] | None:
        """The only complexes that it knows, or None for all. `find` turns a ligand name per site into one."""
        return None

    def check_ligand(self, ligand: Ligand | Structure, metal: str) -> None:
        """Raises `CalculationError` if every complex of this ligand is bound to fail.

        A library's structures are put to it too, whole and with no `metal`.
        """

    def check(self, complex_: Molecule) -> None:
        """Raises `SetupError` if it cannot treat complexes like this one at all."""

    def estimate(self, complex_: Molecule) -> Estimate | None:
        """Rough needs of one evaluation."""
        return None

    def starts(self, complex_: Molecule, hints: Mapping[str, float]) -> dict[str, Atoms]:
        """Start geometries for someone else's calculation, each under what it is a guess of."""
        from oracles.molecules.building import built
        from oracles.molecules.xyz import as_atoms

        return {"complex": as_atoms(complex_, complex_.species, built(complex_))}

    def starts_of(self, candidate: Candidate, hints: Mapping[str, float]) -> dict[str, Atoms]:
        """The same, for an oracle that needs the names of the sites.

        A campaign calls it on what `oracles.starts.oracle_for_starts` returns.
        """
        return self.starts(candidate.complex, hints)

    def methods(self, molecules: Sequence[Molecule], outcomes: Sequence[Outcome], cite: Citations) -> str:
        """Its sentences for a paper's methods paragraph, which should be true of just these results.

        `outcomes` are the `ok` and `barrierless` ones that it computed, one for each of `molecules`; there is at
        least one. `cite("A. Author, J. Name 1, 23 (2020)")` adds a reference and returns its mark, such as ` [3]`.
        A `QuantumOracle` writes `describe` instead.
        """
        level = self.identity().get("level")
        return f"Results came from the authors' own code{f', at the level {level}' if level else ''}."

    def has_used(self, library: str, cite: Citations) -> bool:
        """Whether a library that its jobs loaded belongs in the list of software, given what `methods` has cited."""
        return True

    def partial_bonds(self, structure: Atoms) -> Sequence[tuple[int, int]]:
        """The bonds that form or break in a transition state that it left as `ts.xyz`, which a report draws dashed.

        Atoms count from 0.
        """
        return ()

    def structures_to_refine(self, folder: Path) -> Sequence[Path]:
        """The xyz files in a finished job's folder that its `refinement` reads, whether or not they are there.

        An oracle that can be refined writes this and `refinement`. A refinement is redone when these files change.
        """
        return ()

    def refinable(self, folder: Path) -> bool:
        """Whether the job that finished in this folder can be refined.

        Raises `DamagedFileError`, which names the file, if a structure that it should have left cannot be read.
        """
        from oracles.molecules.xyz import read_structure

        paths = self.structures_to_refine(folder)
        for path in paths:
            read_structure(path)
        return bool(paths)

    def refinement(self, level: str, sources: Mapping[str, Path]) -> Oracle:
        """The oracle that computes its results again at another level of theory, at their stored geometries.

        `sources` holds each molecule's job folder, by its key. `level` is the user's text; the returned oracle's
        `identity()["level"]` is its standard spelling, and the first of its `properties` is the one to minimise.
        """
        raise SetupError("there is no transition state to refine; run an h2-activation campaign first")

    def set_up_process(self, task: Task) -> None:
        """Called first in a job's own process, and nowhere else, so it may change what the whole process shares."""

    def __call__(self, task: Task) -> Outcome:
        """Raise `CalculationError`, or return a failed outcome, when the chemistry fails."""
        raise NotImplementedError
