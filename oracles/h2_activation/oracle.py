"""The H2-activation oracle: its settings, and the numbers that it makes of the searches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import atomic_masses

from oracles.engines import Engine
from oracles.engines.calculator import AseEngine, CalculatorFactory
from oracles.engines.cheap import SmoothXtb
from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.named import engine_at
from oracles.errors import SetupError, one_of
from oracles.h2_activation.adduct import Adduct
from oracles.h2_activation.channels import axes_are_told_apart, channel_names
from oracles.h2_activation.protocol import HYDROGEN, Hydrogen, Protocol, relaxed_hydrogen
from oracles.molecules.complex import Complex
from oracles.molecules.species import Species
from oracles.molecules.xyz import as_atoms, write_structure
from oracles.orbitals.atomic import NaturalAtoms
from oracles.quantum import QuantumOracle, check_steps
from oracles.searches.journal import Journal
from oracles.searches.lessons import load_lessons, save_lesson
from oracles.searches.search import Search, Stationary, WrongPointError, check_real, reaction_mode
from oracles.searches.thermochemistry import thermal
from oracles.task import LOWEST, Estimate, Hint, Outcome, Task, channel_named
from oracles.units import ANGSTROM, KCAL, VIBRATION, Array

EXTRAS = {
    "reaction_energy": ["reaction_energy"],
    "free_barrier": ["free_barrier", "imaginary_wavenumber"],
    "natural_charges": ["metal_charge", "h2_charge"],
    "hessian": ["imaginary_wavenumber"],
}
LEVEL = "pbe-d3/def2-svp"
STEPS = 23  # whose time a barrier takes
PREVIEW_SD = 1.0  # kcal/mol


@dataclass(frozen=True)
class H2Activation(QuantumOracle):
    """`barrier` is E(TS) - E(complex) - E(H2) in kcal/mol, and `d_hh` the H-H distance at the TS in Å."""

    level: str = LEVEL
    also: Sequence[str] = ()  # of EXTRAS
    max_steps: int = 40  # gradient calls for each stationary point
    rotamers: bool = True  # or else the least crowded arrangement is taken as it is
    calculator: CalculatorFactory | None = None  # instead of PySCF; `level` is then only its label
    cheap_calculator: CalculatorFactory | None = None  # instead of xTB
    channel: str | None = None  # such as B-C; by default the lowest counts

    hints = {"d_hh": Hint(default=0.93, low=0.8, high=1.1, matters=0.04)}  # noqa: RUF012

    def __post_init__(self) -> None:
        check_steps(self.max_steps)
        if not self.calculator:
            object.__setattr__(self, "level", str(Level.parse(self.level)))
        for name in self.also:
            one_of(EXTRAS, name, "also:")
        if self.calculator and "natural_charges" in self.also:
            raise SetupError("also: natural_charges needs PySCF's density, which an ASE calculator does not give")

    @property
    def properties(self) -> list[str]:  # type: ignore[override]
        return list(dict.fromkeys(["barrier", "d_hh", *(name for extra in self.also for name in EXTRAS[extra])]))

    def identity(self) -> dict[str, Any]:
        return {"kind": "h2-activation", "level": self.level, "engine": "ASE" if self.calculator else "PySCF"}

    def channels(self, sites: Sequence[str], symmetries: Sequence[Sequence[int]]) -> list[str]:
        names = channel_names(sites)
        if (
            self.channel
            and channel_named(self.channel, names, "channel") != LOWEST
            and not axes_are_told_apart(symmetries)
        ):
            raise SetupError(
                f"on these sites, a rotation takes {names[0]} to {names[1]}; take `channel` out of [oracle]"
            )
        return names

    def check(self, complex_: Complex) -> None:
        if not isinstance(complex_, Complex) or complex_.geometry.name != "square-planar" or complex_.chelates:
            raise SetupError("h2-activation needs square-planar complexes of monodentate ligands")
        super().check(complex_)

    def levels(self) -> list[str]:
        return [] if self.calculator else [self.level]

    def estimate(self, complex_: Complex) -> Estimate | None:
        return None if self.calculator else self.cost([*complex_.species.numbers, 1, 1], STEPS)

    def starts(self, complex_: Complex, hints: Mapping[str, float]) -> dict[str, Atoms]:
        adduct = Adduct.of(complex_.canonical())[0]
        top = as_atoms(adduct.complex, adduct.species, adduct.start(hints["d_hh"] * ANGSTROM), d_hh=hints["d_hh"])
        return {"reactant": super().starts(adduct.complex, hints)["complex"], "ts": top}

    def engine(self, species: Species, memory_mb: float) -> Engine:
        if self.calculator:
            return AseEngine(self.calculator, species)
        return engine_at(self.level, species, memory_mb, self.device)

    def _cheap_engine(self, species: Species) -> Engine:
        if self.cheap_calculator:
            return AseEngine(self.cheap_calculator, species)
        return SmoothXtb(species, Level.parse(LEVEL if self.calculator else self.level))

    def evaluate(self, complex_: Complex, task: Task, journal: Journal) -> Outcome:
        guess = task.hints.get("d_hh", self.hints["d_hh"].default) * ANGSTROM
        settings = (lambda species: self.engine(species, task.memory_mb)), self._cheap_engine
        lessons = load_lessons(task.relatives)
        protocols = [
            Protocol(adduct, task, journal, *settings, lessons, guess, self.max_steps, self.rotamers)
            for adduct in Adduct.of(complex_)
        ]
        hydrogen = relaxed_hydrogen(self.engine(HYDROGEN, task.memory_mb))
        if stopped := _out_of_contention(protocols, hydrogen):
            return stopped

        found, faults = [], []
        for protocol in protocols:
            try:
                if (top := protocol.transition_state()) is None:
                    reason = "a relaxed DFT scan from separated H2 to the dihydride has no maximum"
                    return Outcome("barrierless", reason=reason, gradient_calls=len(journal))
                found.append((protocol, *top))
            except WrongPointError as error:
                faults.append(error)
        if not found:
            raise faults[0]
        protocol, saddle, dihydride = min(found, key=lambda each: each[1].point.energy)
        _keep(protocol, "ts", saddle, imaginary_wavenumber=-saddle.wavenumber)
        alone = protocol.alone()
        reactant = protocol.reactant(alone, saddle.point.positions)
        _keep(protocol, "reactant", reactant)

        apart = reactant.point.energy + hydrogen.energy
        values = {
            "barrier": (saddle.point.energy - apart) / KCAL,
            "d_hh": protocol.adduct.d_hh(saddle.point.positions)[0] / ANGSTROM,
        }
        save_lesson(protocol.with_hydrogen.correction.lesson(), task.folder, "ts")
        save_lesson(alone.correction.lesson(), task.folder, "reactant")
        if "imaginary_wavenumber" in self.properties:
            values["imaginary_wavenumber"], real = _saddle_modes(protocol, saddle)
        if "free_barrier" in self.also:
            added = thermal(protocol.adduct.species, saddle.point.positions, real)["free_energy"]
            values["free_barrier"] = values["barrier"] + (added - _thermal(protocol, alone, reactant, hydrogen)) / KCAL
        if "reaction_energy" in self.also:
            values["reaction_energy"] = (_product(protocol, dihydride).point.energy - apart) / KCAL
        if "natural_charges" in self.also:
            engine = protocol.with_hydrogen.expensive
            assert isinstance(engine, Dft)
            charges = NaturalAtoms.of(engine.wavefunction(saddle.point.positions)).charges
            _keep(protocol, "ts", saddle, imaginary_wavenumber=-saddle.wavenumber, natural_charges=charges)
            values |= {"metal_charge": charges[0], "h2_charge": charges[-2:].sum()}
        return Outcome("ok", {name: float(value) for name, value in values.items()}, gradient_calls=len(journal))


def _keep(protocol: Protocol, name: str, found: Stationary, **info: Any) -> None:
    adduct, point = protocol.adduct, found.point
    species = adduct.complex.species if name == "reactant" else adduct.species
    path = protocol.task.folder / f"{name}.xyz"
    write_structure(path, adduct.complex, species, point.positions, energy_hartree=point.energy, **info)


def _out_of_contention(protocols: Sequence[Protocol], hydrogen: Hydrogen) -> Outcome | None:
    first = protocols[0]
    if "barrier" not in first.task.contention:
        return None
    try:
        estimate = (min(protocol.preview() for protocol in protocols) - hydrogen.energy) / KCAL
    except WrongPointError:
        return None
    low, high = first.task.contention["barrier"]
    if low - 2 * PREVIEW_SD <= estimate <= high + 2 * PREVIEW_SD:
        return None
    reason = f"out of contention at roughly {estimate:.0f} kcal/mol, unconverged"
    return Outcome("stopped", {}, reason, len(first.journal), {"barrier": (estimate, PREVIEW_SD)})


def _saddle_modes(protocol: Protocol, saddle: Stationary) -> tuple[float, Array]:
    """From the full DFT Hessian: the imaginary wavenumber, and the others."""
    wavenumbers, modes = protocol.with_hydrogen.full_hessian(protocol.stage("ts hessian"), saddle.point).modes()
    np.savetxt(protocol.task.folder / "ts-wavenumbers.txt", wavenumbers, "%.1f")
    main, other = reaction_mode(wavenumbers, modes, protocol.adduct.reaction(saddle.point.positions)[1])
    check_real(wavenumbers[other], "the DFT Hessian has a second imaginary mode")
    return -wavenumbers[main], np.delete(wavenumbers, main)


def _thermal(protocol: Protocol, search: Search, reactant: Stationary, hydrogen: Hydrogen) -> float:
    """G - E of the complex and H2, apart."""
    wavenumbers = search.full_hessian(protocol.stage("reactant hessian"), reactant.point).modes()[0]
    check_real(wavenumbers[0], "the reactant's DFT Hessian has an imaginary mode")
    stretch = np.sqrt([2 * hydrogen.curvature / atomic_masses[1]]) * VIBRATION
    of_hydrogen = thermal(HYDROGEN, np.outer([0, 1], [0, 0, hydrogen.length]), stretch)
    of_complex = thermal(protocol.adduct.complex.species, reactant.point.positions, wavenumbers)
    return of_hydrogen["free_energy"] + of_complex["free_energy"]


def _product(protocol: Protocol, start: Array) -> Stationary:
    search = protocol.with_hydrogen.checking(protocol.adduct.check_dihydride)
    walker = search.walker(start, *protocol.adduct.frame(np.pi / 4))
    walker.walk(tolerance=1e-5)
    product = search.minimum(protocol.stage("dihydride"), lambda: walker.positions)
    _keep(protocol, "dihydride", product)
    return product
