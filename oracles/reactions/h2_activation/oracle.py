"""The H2-activation oracle: its settings, what it declares, and its recipe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ase import Atoms

from oracles import citations
from oracles.engines import Engine
from oracles.engines.baseline import SmoothXtb
from oracles.engines.calculator import AseEngine, CalculatorFactory
from oracles.engines.level import Level
from oracles.engines.named import engine_at
from oracles.errors import SetupError, one_of
from oracles.molecules.complex import Complex
from oracles.molecules.molecule import Molecule
from oracles.molecules.species import Species
from oracles.molecules.xyz import as_atoms
from oracles.optimize.journal import Journal
from oracles.optimize.priors import load_priors
from oracles.quantities import QUANTITIES
from oracles.quantum import QuantumOracle, check_steps
from oracles.reactions.h2_activation.barriers import Barriers, barrierless, failures
from oracles.reactions.h2_activation.channels import axes_are_told_apart, channel_names
from oracles.reactions.h2_activation.contention import out_of_contention
from oracles.reactions.h2_activation.guesses import D_HH, guesses
from oracles.reactions.h2_activation.hydrogen import HYDROGEN, relaxed_hydrogen
from oracles.reactions.h2_activation.known import KnownChannels
from oracles.reactions.h2_activation.methods import describe_search
from oracles.reactions.h2_activation.protocol import Protocol
from oracles.reactions.h2_activation.refinement import Refinement
from oracles.reactions.h2_activation.structures import channel_folder, copy_files, related_ts, ts_files
from oracles.reactions.h2_activation.weighing import weigh
from oracles.task import LOWEST, Candidate, Estimate, Outcome, Task, channel_named, code_name, gradient_calls
from oracles.theory import Theory
from oracles.units import ANGSTROM

ALWAYS = ["barrier", "d_hh"]
# The properties that each word of `also` adds.
EXTRAS = {
    "reaction_energy": ["reaction_energy"],
    "free_barrier": ["free_barrier", "imaginary_wavenumber"],
    "natural_charges": ["metal_charge", "h2_charge"],
    "hessian": ["imaginary_wavenumber"],
}
# Tables of results use the same names, so the units, ranges and meanings are the built-in ones.
DECLARED = {name: QUANTITIES[name] for names in (ALWAYS, *EXTRAS.values()) for name in names}
LEVEL = "pbe-d3/def2-svp"
# For estimates of cost: the number of gradients whose time each part takes.
STEPS, STEPS_OF_ANOTHER_CHANNEL, STEPS_OF_PRODUCT = 20, 9, 7


@dataclass(frozen=True)
class H2Activation(QuantumOracle):
    """`barrier` is E(TS) - E(complex) - E(H2) in kcal/mol, and `d_hh` the H-H distance at the TS in Å."""

    level: str | None = None  # by default LEVEL
    also: Sequence[str] = ()  # of EXTRAS
    max_steps: int = 40  # gradient calls for each stationary point
    rotamers: bool = True  # or else the least crowded arrangement is taken as it is
    calculator: CalculatorFactory | None = None  # the target level, instead of PySCF; `level` is then only its label
    cheap_calculator: CalculatorFactory | None = None  # the baseline, instead of xTB
    channel: str | None = None  # such as B-C; by default the lowest counts

    quantities = DECLARED
    hints = {"d_hh": D_HH}  # noqa: RUF012

    def __post_init__(self) -> None:
        check_steps(self.max_steps)
        if not self.calculator:
            object.__setattr__(self, "level", str(Level.parse(self.level or LEVEL)))
        for name in self.also:
            one_of(EXTRAS, name, "also:")
        if self.calculator and "natural_charges" in self.also:
            raise SetupError("also: natural_charges needs PySCF's density, which an ASE calculator does not give")
        added = [name for extra in self.also for name in EXTRAS[extra]]
        object.__setattr__(self, "properties", list(dict.fromkeys([*ALWAYS, *added])))

    def evaluate(self, complex_: Molecule, task: Task, journal: Journal) -> Outcome:
        """The lowest barrier of the complex, and what became of each channel."""
        known = KnownChannels(task, self._protocols(task, journal), self.properties)
        if known.answer:
            return known.answer
        protocols = known.left

        # H2 is relaxed, and a new complex whose rough barrier is out of contention goes no further.
        hydrogen = relaxed_hydrogen(self.engine(HYDROGEN, task.memory_mb, task.folder))
        if not known.outcomes and (stopped := out_of_contention(protocols.values(), task, hydrogen)):
            return stopped

        # The transition state of each channel that may be the lowest is converged, and its rotamers are tried.
        weighing = weigh(list(protocols.values()))
        if weighing.barrierless:
            return barrierless(weighing.barrierless, protocols[weighing.barrierless].reactant())
        if not weighing.converged:
            return known.with_failures(failures(weighing))

        # The reactant is relaxed from the lowest transition state, and its rotamers and spin state are checked.
        lowest_ts = weighing.converged[weighing.lowest].saddle.point.positions
        reactant = protocols[weighing.lowest].reactant(lowest_ts, known.stored_reactant())

        # All barriers count from that reactant and H2. The lowest is the complex's, and its files go to the top.
        barriers = Barriers(protocols, weighing, reactant, hydrogen, self.also, task.folder)
        outcome = known.with_found(barriers.outcomes())
        copy_files(channel_folder(task.folder, outcome.channel), task.folder)
        return outcome

    def __call__(self, task: Task) -> Outcome:
        return replace(super().__call__(task), gradient_calls=gradient_calls(task.folder))

    def describe(self, outcomes: Sequence[Outcome], theory: Theory) -> Iterator[str]:
        if self.calculator:
            label = f" ({self.level})" if self.level else ""
            yield f"Energies and gradients came from the authors' ASE calculator{theory.cite(citations.ASE)}{label}."
        else:
            yield f"Energies and gradients were computed at {theory.level(self._dft_level)}."
            yield from theory.numerics(self._dft_level, added=HYDROGEN.numbers)
        yield from describe_search(
            outcomes,
            theory,
            with_calculator=self.calculator is not None,
            on_xtb=self.cheap_calculator is None,
            with_rotamers=self.rotamers,
        )

    def identity(self) -> dict[str, Any]:
        identity = {
            "kind": "h2-activation",
            "engine": "ASE" if self.calculator else "PySCF",
            "calculator": code_name(self.calculator) if self.calculator else None,
            "rotamers": self.rotamers,
        }
        if self.level:
            identity["level"] = self.level
        return identity

    def channels(self, sites: Sequence[str], symmetries: Sequence[Sequence[int]]) -> list[str]:
        names = channel_names(sites)
        is_held_to_one = channel_named(self.channel or LOWEST, names, "[oracle] channel") != LOWEST
        if is_held_to_one and not axes_are_told_apart(symmetries):
            raise SetupError(
                f"on these sites, a rotation takes {names[0]} to {names[1]}; take `channel` out of [oracle]"
            )
        return names

    def check(self, complex_: Molecule) -> None:
        if not isinstance(complex_, Complex) or complex_.geometry.name != "square-planar" or complex_.chelates:
            raise SetupError("h2-activation needs square-planar complexes of monodentate ligands")
        if _group(complex_.species.numbers[0]) - complex_.oxidation_state < 2:
            raise SetupError(
                f"{complex_.metal}({complex_.oxidation_state}) has no two d electrons to give to H2; "
                "h2-activation needs a transition metal that has"
            )
        super().check(complex_)

    def levels(self) -> list[str]:
        return [] if self.calculator else [self._dft_level]

    def estimate(self, complex_: Molecule) -> Estimate | None:
        if self.calculator:
            return None
        numbers = [*complex_.species.numbers, *HYDROGEN.numbers]
        steps_of_hessian = 6 * (len(numbers) - 2)
        steps = STEPS
        if self.channel in (None, LOWEST):
            steps += STEPS_OF_ANOTHER_CHANNEL
        if "reaction_energy" in self.also:
            steps += STEPS_OF_PRODUCT
        if "free_barrier" in self.also:
            steps += 2 * steps_of_hessian
        elif "hessian" in self.also:
            steps += steps_of_hessian
        return self.cost(numbers, steps, complex_.species.multiplicity)

    def starts_of(self, candidate: Candidate, hints: Mapping[str, float]) -> dict[str, Atoms]:
        """The reactant and a `ts`; if another channel is to be weighed, also a `ts-` with its name."""
        found = {"reactant": self.starts(candidate.complex.canonical(), hints)["complex"]}
        names = channel_names(candidate.sites)
        channels = guesses(candidate, self.channel or LOWEST, hints["d_hh"])
        for guess in sorted(channels, key=lambda guess: names.index(guess.channel)):
            adduct = guess.adduct
            positions = adduct.start(guess.d_hh * ANGSTROM)
            kind = f"ts-{channel_folder(Path(), guess.channel).name}" if "ts" in found else "ts"
            found[kind] = as_atoms(adduct.complex, adduct.species, positions, d_hh=guess.d_hh, channel=guess.channel)
        return found

    def partial_bonds(self, structure: Atoms) -> list[tuple[int, int]]:
        """The metal is the first atom, and H2 the last two."""
        last = len(structure) - 1
        return [(0, last), (0, last - 1), (last - 1, last)]

    def structures_to_refine(self, folder: Path) -> list[Path]:
        return list(dict.fromkeys([folder / "ts.xyz", folder / "reactant.xyz", *ts_files(folder)]))

    def refinement(self, level: str, sources: Mapping[str, Path]) -> Refinement:
        return Refinement(str(Level.parse(level)), sources, self.device)

    def engine(self, species: Species, memory_mb: float, folder: Path | None = None) -> Engine:
        """The target level. A calculator leaves its files under `folder`."""
        if self.calculator:
            return AseEngine(self.calculator, species, folder)
        return engine_at(self._dft_level, species, memory_mb, self.device)

    @property
    def _dft_level(self) -> str:
        """Under a calculator `level` is any text, and only the baseline's dispersion asks for this."""
        return self.level if self.level and not self.calculator else LEVEL

    def _baseline(self, species: Species, folder: Path) -> Engine:
        if self.cheap_calculator:
            return AseEngine(self.cheap_calculator, species, folder)
        return SmoothXtb(species, Level.parse(self._dft_level))

    def _protocols(self, task: Task, journal: Journal) -> list[Protocol]:
        """One for each channel that is asked for, the likeliest to be lowest first."""
        priors = load_priors(task.relatives)
        related = related_ts(task.relatives)
        predicted_d_hh = task.hints.get("d_hh", D_HH.default)
        return [
            Protocol(
                channel=guess.channel,
                adduct=guess.adduct,
                d_hh=guess.d_hh * ANGSTROM,
                journal=journal,
                target_level=lambda species: self.engine(species, task.memory_mb, task.folder),
                baseline=lambda species: self._baseline(species, task.folder),
                priors=priors,
                related=related,
                max_calls=self.max_steps,
                rotamers=self.rotamers,
                seed=task.seed,
            )
            for guess in guesses(task.candidate, self.channel or LOWEST, predicted_d_hh, related)
        ]


def _group(number: int) -> int:
    """Of the periodic table, for an element of the d block, and 0 for any other."""
    for first in (21, 39, 71):  # Sc, Y and Lu, of group 3
        if first <= number < first + 10:
            return number - first + 3
    return 0
