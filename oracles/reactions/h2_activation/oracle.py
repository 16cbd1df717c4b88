"""The H2-activation oracle: its settings, and the numbers that it makes of the searches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ase import Atoms, units

from oracles.engines import Engine
from oracles.engines.baseline import SmoothXtb
from oracles.engines.calculator import AseEngine, CalculatorFactory
from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.named import engine_at
from oracles.engines.xtb import Xtb
from oracles.errors import CalculationError, SetupError, one_of
from oracles.molecules.complex import Complex
from oracles.molecules.species import Species
from oracles.molecules.xyz import as_atoms
from oracles.optimize.journal import Journal
from oracles.optimize.priors import load_priors
from oracles.quantum import QuantumOracle, check_steps
from oracles.reactions.h2_activation.barriers import Barriers, copy_files, lowest_of
from oracles.reactions.h2_activation.channels import axes_are_told_apart, channel_names
from oracles.reactions.h2_activation.guesses import D_HH, guesses
from oracles.reactions.h2_activation.protocol import HYDROGEN, Hydrogen, Protocol, Reactant, relaxed_hydrogen
from oracles.reactions.h2_activation.structures import channel_folder, readable, related_ts
from oracles.reactions.h2_activation.weighing import weigh
from oracles.spin import spin_doubt, xtb_spin_doubt
from oracles.task import LOWEST, Candidate, Estimate, Outcome, Task, channel_named, code_name
from oracles.units import ANGSTROM, KCAL, Array

EXTRAS = {
    "reaction_energy": ["reaction_energy"],
    "free_barrier": ["free_barrier", "imaginary_wavenumber"],
    "natural_charges": ["metal_charge", "h2_charge"],
    "hessian": ["imaginary_wavenumber"],
}
LEVEL = "pbe-d3/def2-svp"
STEPS, STEPS_OF_ANOTHER_CHANNEL, STEPS_OF_PRODUCT = 20, 9, 7  # whose time each takes
BARRIERLESS = "a relaxed scan from separated H2 to the dihydride has no maximum"
PREVIEW_SD = 1.0  # kcal/mol


@dataclass(frozen=True)
class H2Activation(QuantumOracle):
    """`barrier` is E(TS) - E(complex) - E(H2) in kcal/mol, and `d_hh` the H-H distance at the TS in Å."""

    level: str | None = None  # by default LEVEL
    also: Sequence[str] = ()  # of EXTRAS
    max_steps: int = 40  # gradient calls for each stationary point
    rotamers: bool = True  # or else the least crowded arrangement is taken as it is
    calculator: CalculatorFactory | None = None  # instead of PySCF; `level` is then only its label
    cheap_calculator: CalculatorFactory | None = None  # instead of xTB
    channel: str | None = None  # such as B-C; by default the lowest counts

    hints = {"d_hh": D_HH}  # noqa: RUF012

    def __post_init__(self) -> None:
        check_steps(self.max_steps)
        if not self.calculator:
            object.__setattr__(self, "level", str(Level.parse(self.level or LEVEL)))
        for name in self.also:
            one_of(EXTRAS, name, "also:")
        if self.calculator and "natural_charges" in self.also:
            raise SetupError("also: natural_charges needs PySCF's density, which an ASE calculator does not give")

    @property
    def properties(self) -> list[str]:  # type: ignore[override]
        return list(dict.fromkeys(["barrier", "d_hh", *(name for extra in self.also for name in EXTRAS[extra])]))

    def identity(self) -> dict[str, Any]:
        identity = {
            "kind": "h2-activation",
            "engine": "ASE" if self.calculator else "PySCF",
            "calculator": code_name(self.calculator) if self.calculator else None,
            "rotamers": self.rotamers,
        }
        return identity | ({"level": self.level} if self.level else {})

    def channels(self, sites: Sequence[str], symmetries: Sequence[Sequence[int]]) -> list[str]:
        one, other = names = channel_names(sites)
        held = channel_named(self.channel or LOWEST, names, "[oracle] channel") != LOWEST
        if held and not axes_are_told_apart(symmetries):
            raise SetupError(f"on these sites, a rotation takes {one} to {other}; take `channel` out of [oracle]")
        return names

    def check(self, complex_: Complex) -> None:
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

    def estimate(self, complex_: Complex) -> Estimate | None:
        if self.calculator:
            return None
        numbers, all_channels = [*complex_.species.numbers, 1, 1], self.channel in (None, LOWEST)
        steps = STEPS + (STEPS_OF_ANOTHER_CHANNEL if all_channels else 0)
        if "reaction_energy" in self.also:
            steps += STEPS_OF_PRODUCT
        hessians = 2 if "free_barrier" in self.also else 1 if "hessian" in self.also else 0
        return self.cost(numbers, steps + hessians * 6 * (len(numbers) - 2), complex_.multiplicity)

    def starts_of(self, candidate: Candidate, hints: Mapping[str, float]) -> dict[str, Atoms]:
        """The reactant and a `ts`; if another channel is to be weighed, also a `ts-` with its name."""
        found = {"reactant": self.starts(candidate.complex.canonical(), hints)["complex"]}
        order = channel_names(candidate.sites)
        ways = guesses(candidate, self.channel or LOWEST, hints["d_hh"])
        for guess in sorted(ways, key=lambda guess: order.index(guess.channel)):
            adduct, positions = guess.adduct, guess.adduct.start(guess.d_hh * ANGSTROM)
            kind = f"ts-{channel_folder(Path(), guess.channel).name}" if "ts" in found else "ts"
            found[kind] = as_atoms(adduct.complex, adduct.species, positions, d_hh=guess.d_hh, channel=guess.channel)
        return found

    def engine(self, species: Species, memory_mb: float, folder: Path | None = None) -> Engine:
        if self.calculator:
            return AseEngine(self.calculator, species, folder)
        return engine_at(self._dft_level, species, memory_mb, self.device)

    def evaluate(self, complex_: Complex, task: Task, journal: Journal) -> Outcome:
        return replace(self._weighed(task, journal), gradient_calls=len(journal))

    @property
    def _dft_level(self) -> str:
        """Under a calculator `level` is any text, and only the cheap surface's dispersion asks for this."""
        return self.level if self.level and not self.calculator else LEVEL

    def _baseline_engine(self, species: Species, folder: Path) -> Engine:
        if self.cheap_calculator:
            return AseEngine(self.cheap_calculator, species, folder)
        return SmoothXtb(species, Level.parse(self._dft_level))

    def _weighed(self, task: Task, journal: Journal) -> Outcome:
        protocols = self._protocols(task, journal)
        known = {name: outcome for name, outcome in task.known.items() if name in protocols}
        for name, outcome in known.items():
            if outcome.status == "barrierless":
                return replace(outcome, channel=name)
        if not any(outcome.status == "ok" for outcome in known.values()):
            known = {}
        for name, outcome in known.items():
            protocol = protocols[name]
            if outcome.status == "ok":
                protocol.stored_ts = _stored_ts(task.folder, name)
            lacking = outcome.status == "ok" and not outcome.properties.keys() >= set(self.properties)
            if protocol.stored_ts is None and not lacking:
                del protocols[name]  # what is known of it stands
        if not protocols:
            return lowest_of(known)

        hydrogen = relaxed_hydrogen(self.engine(HYDROGEN, task.memory_mb, task.folder))
        if not known and (stopped := _out_of_contention(list(protocols.values()), task, hydrogen)):
            return stopped
        weighing = weigh(sorted(protocols.values(), key=lambda protocol: protocol.stored_ts is None))
        if weighing.barrierless:
            doubts = self._reactant(protocols[weighing.barrierless], None).doubts
            return Outcome("barrierless", reason="; ".join([BARRIERLESS, *doubts]), channel=weighing.barrierless)
        failed = {name: Outcome("failed", reason=str(error)) for name, error in weighing.failed.items()}
        if not weighing.converged:
            if known:
                return lowest_of(failed | known)
            return Outcome("failed", reason=_one_reason(failed), channels=failed)

        lowest = protocols[weighing.lowest]
        if any(protocol.stored_ts is not None for protocol in protocols.values()):
            lowest.stored_reactant = _positions(task.folder / "reactant.xyz")
        reactant = self._reactant(lowest, weighing.converged[weighing.lowest].saddle.point.positions)
        found = Barriers(protocols, weighing, reactant, hydrogen, self.also, task.folder).outcomes()
        for name, earlier in known.items():  # their numbers stay as they are
            added = found[name].properties if name in found and earlier.status == "ok" else {}
            found[name] = replace(earlier, properties={**added, **earlier.properties})
        outcome = lowest_of(found)
        copy_files(channel_folder(task.folder, outcome.channel), task.folder)
        return outcome

    def _protocols(self, task: Task, journal: Journal) -> dict[str, Protocol]:
        priors, related = load_priors(task.relatives), related_ts(task.relatives)
        return {
            guess.channel: Protocol(
                channel=guess.channel,
                adduct=guess.adduct,
                d_hh=guess.d_hh * ANGSTROM,
                journal=journal,
                target_level=lambda species: self.engine(species, task.memory_mb, task.folder),
                baseline=lambda species: self._baseline_engine(species, task.folder),
                priors=priors,
                related=related,
                max_calls=self.max_steps,
                rotamers=self.rotamers,
                seed=task.seed,
            )
            for guess in guesses(task.candidate, self.channel or LOWEST, task.hints.get("d_hh", D_HH.default), related)
        }

    def _reactant(self, protocol: Protocol, saddle: Array | None) -> Reactant:
        """Raises `CalculationError` if another spin state lies below it."""
        reactant, complex_ = protocol.reactant(saddle), protocol.adduct.complex
        engine, point = reactant.search.target_level, reactant.minimum.point
        if isinstance(engine, Dft):
            doubt = spin_doubt(engine, complex_, point.positions, point.energy, protocol.journal)
        else:  # a calculator shows no orbitals
            orbitals = Xtb(complex_.species).wavefunction(point.positions)
            doubt = xtb_spin_doubt(complex_.species, (orbitals.lumo - orbitals.homo) * units.Hartree)
        return replace(reactant, doubts=[*reactant.doubts, doubt]) if doubt else reactant


def _group(number: int) -> int:
    """Of the periodic table, for an element of the d block, and 0 for any other."""
    for first in (21, 39, 71):  # Sc, Y and Lu, of group 3
        if first <= number < first + 10:
            return number - first + 3
    return 0


def _stored_ts(folder: Path, channel: str) -> Array | None:
    """A job of format 1 or 2 has its only channel's files at the top, so they are first copied to its folder."""
    if not any(folder.glob("channels/*/ts.xyz")):
        copy_files(folder, channel_folder(folder, channel))
    return _positions(channel_folder(folder, channel) / "ts.xyz")


def _positions(path: Path) -> Array | None:
    return next((atoms.positions * ANGSTROM for atoms in readable([path])), None)


def _one_reason(failed: Mapping[str, Outcome]) -> str:
    reasons = {outcome.reason for outcome in failed.values()}
    if len(reasons) == 1:
        return reasons.pop()
    return "; ".join(f"along {name}, {outcome.reason}" for name, outcome in failed.items())


def _out_of_contention(protocols: Sequence[Protocol], task: Task, hydrogen: Hydrogen) -> Outcome | None:
    if "barrier" not in task.contention:
        return None
    try:
        estimate = (min(protocol.preview() for protocol in protocols) - hydrogen.energy) / KCAL
    except CalculationError:
        return None
    low, high = task.contention["barrier"]
    if low - 2 * PREVIEW_SD <= estimate <= high + 2 * PREVIEW_SD:
        return None
    reason = f"out of contention at roughly {estimate:.0f} kcal/mol, unconverged"
    return Outcome("stopped", reason=reason, estimates={"barrier": (estimate, PREVIEW_SD)})
