"""Any complex's properties, as Kneiding et al. get them: optimise, frequencies, a single point."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from ase import units
from ase.data import atomic_masses

from oracles.engines import Engine
from oracles.engines.baseline import SmoothXtb
from oracles.engines.costs import stock_seconds
from oracles.engines.level import Level
from oracles.engines.named import engine_at, is_xtb
from oracles.engines.wavefunction import Wavefunction
from oracles.engines.xtb import Xtb
from oracles.errors import CalculationError, DamagedFileError, SetupError
from oracles.files import written_whole
from oracles.molecules.building import built
from oracles.molecules.complex import Complex
from oracles.molecules.xyz import read_structure, write_structure
from oracles.optimize.internals import Internals
from oracles.optimize.journal import Journal, Point
from oracles.optimize.optimiser import Optimiser
from oracles.optimize.priors import delta_model_for, load_priors, save_prior
from oracles.optimize.relaxing import bonds_of, keeps_its_form, relaxed, vibrations
from oracles.optimize.search import Search, check_real
from oracles.optimize.symmetry import straightened
from oracles.optimize.thermochemistry import thermal
from oracles.orbitals.atomic import NaturalAtoms, central_atom
from oracles.quantum import QuantumOracle, check_steps
from oracles.spin import LowerStateError, spin_doubt, xtb_spin_doubt
from oracles.task import Estimate, Outcome, Task
from oracles.units import ANGSTROM, Array

ELECTRONIC = ("gap", "homo", "lumo", "dipole", "metal_charge", "energy")
THERMAL = ("zero_point_energy", "enthalpy", "free_energy", "entropy", "heat_capacity", "largest_frequency")
KNOWN = (*ELECTRONIC, "polarisability", *THERMAL)
SPELLINGS = {"polarizability": "polarisability", "dipole_moment": "dipole"}
DEBYE = units.Bohr / units.Debye
STRUCTURE, KEPT, MINIMUM = "complex.xyz", "properties.json", "minimum"
# Whose time each part takes.
STEPS, COLD_SCF_STEPS, POLARISABILITY_STEPS, XTB_STEPS = 7, 1.2, 1.5, 100


@dataclass(frozen=True)
class Properties(QuantumOracle):
    """Only what is `wanted`, or wanted `also`, is computed.

    `level` is for the geometry, frequencies and polarisability, and `single_point`, if given, for the rest.
    """

    wanted: Sequence[str] = ()
    level: str = "pbe-d3bj/def2-svp"
    single_point: str | None = None
    optimise: bool = True
    also: Sequence[str] = ()
    max_steps: int = 60

    def __post_init__(self) -> None:
        check_steps(self.max_steps)
        if unknown := [name for name in self._asked if name not in KNOWN]:
            raise SetupError(f"the properties oracle has no {unknown[0]!r}; it gives {', '.join(KNOWN)}")
        for key in ("level", "single_point"):
            if text := getattr(self, key):
                object.__setattr__(self, key, "xtb" if is_xtb(text) else str(Level.parse(text)))
        if self._vibrates and not self.optimise:
            raise SetupError("frequencies and thermochemistry need a minimum; set optimise = true")

    @property
    def properties(self) -> list[str]:  # type: ignore[override]
        """With all that comes free."""
        computed = ELECTRONIC + THERMAL if self._vibrates else ELECTRONIC
        free = [name for name in computed if name not in self._asked]
        return list(dict.fromkeys([*self.wanted, *self.also, *free]))

    def identity(self) -> dict[str, Any]:
        level = "//".join(filter(None, [self.single_point, self.level]))
        return {"kind": "properties", "level": level, "optimised": self.optimise}

    def levels(self) -> list[str]:
        return [each for each in (self.level, self.single_point) if each and each != "xtb"]

    def estimate(self, complex_: Complex) -> Estimate:
        numbers, multiplicity = complex_.species.numbers, complex_.species.multiplicity
        atoms, hessian = len(numbers), 6 * max(len(numbers) - 2, 1) if self._vibrates else 0
        xtb_steps = XTB_STEPS + hessian if self.level == "xtb" else XTB_STEPS
        parts = [Estimate(1 + xtb_steps / XTB_STEPS * (atoms / 30) ** 3, 500)]
        if self.level != "xtb":
            steps = (STEPS if self.optimise else 0) + hessian
            if "polarisability" in self._asked:  # its SCFs are always stock PySCF's
                seconds = stock_seconds(Level.parse(self.level), numbers, multiplicity)
                parts.append(Estimate(POLARISABILITY_STEPS * seconds, 0))
            parts.append(self.cost(numbers, steps, multiplicity, self.level))
        if self._last_level != "xtb":
            parts.append(self.cost(numbers, COLD_SCF_STEPS, multiplicity, self._last_level))
        return Estimate(sum(part.core_seconds for part in parts), max(part.memory_mb for part in parts))

    def evaluate(self, complex_: Complex, task: Task, journal: Journal) -> Outcome:
        """Called again in the same folder, it computes only what is not there yet."""
        species, folder = complex_.species, task.folder
        engine = cache(lambda level: engine_at(level, species, task.memory_mb, self.device))
        stored = self._stored_structure(complex_, folder)
        if not self.optimise:
            positions = built(complex_) if stored is None else stored
        elif self.level == "xtb":
            positions, wavenumbers = self._on_xtb(complex_, stored)
        else:
            search = self._search(complex_, engine(self.level), task, journal)
            minimum = _minimum(search, complex_, folder, is_converged=stored is not None)
            positions = minimum.positions
        write_structure(folder / STRUCTURE, complex_, species, positions, level=self._geometry_level)

        kept = _Kept(folder / KEPT, self.identity()["level"], positions)
        values = kept.get("electronic", lambda: _electronic(engine(self._last_level).wavefunction(positions)))
        doubt = kept.get("doubt", lambda: self._doubt(complex_, positions, values, engine, journal))
        if "polarisability" in self._asked:
            polarisability = kept.get("polarisability", lambda: engine(self.level).polarisability(positions))
            values = values | {"polarisability": polarisability}
        if self._vibrates:
            if self.level != "xtb":
                wavenumbers = _dft_wavenumbers(search, minimum)
            np.savetxt(folder / "wavenumbers.txt", wavenumbers, "%.1f")
            check_real(wavenumbers[0], "the structure has an imaginary mode")
            values = values | thermal(species, positions, wavenumbers) | {"largest_frequency": wavenumbers[-1]}
            values |= {name: values[name] + values["energy"] for name in ("enthalpy", "free_energy")}
        named = {name: float(values[SPELLINGS.get(name, name)]) for name in self.properties}
        return Outcome("ok", named, doubt, gradient_calls=len(journal))

    @property
    def _last_level(self) -> str:
        return self.single_point or self.level

    @property
    def _geometry_level(self) -> str:
        return self.level if self.optimise else "none"

    @property
    def _asked(self) -> list[str]:
        return [SPELLINGS.get(each, each) for each in (*self.wanted, *self.also)]

    @property
    def _vibrates(self) -> bool:
        return any(each in THERMAL for each in self._asked)

    def _stored_structure(self, complex_: Complex, folder: Path) -> Array | None:
        """What an earlier call converged on."""
        try:
            atoms = read_structure(folder / STRUCTURE)
        except DamagedFileError:
            return None
        is_same = atoms.numbers.tolist() == list(complex_.species.numbers)
        is_same &= atoms.info.get("level", self._geometry_level) == self._geometry_level
        return atoms.positions * ANGSTROM if is_same else None

    def _on_xtb(self, complex_: Complex, stored: Array | None) -> tuple[Array, Array]:
        """The minimum, and its wavenumbers if they are wanted."""
        positions, wavenumbers = relaxed(complex_).positions if stored is None else stored, np.empty(0)
        if self._vibrates:
            linear, internals = straightened(positions), Internals(complex_.species.numbers, bonds_of(complex_))
            optimiser = Optimiser(Xtb(complex_.species), internals, positions if linear is None else linear)
            wavenumbers = vibrations(optimiser)
            positions = optimiser.positions
        keeps_its_form(complex_)(positions)
        return positions, wavenumbers

    def _search(self, complex_: Complex, engine: Engine, task: Task, journal: Journal) -> Search:
        species = complex_.species
        delta_model = delta_model_for(complex_, species.numbers, bonds_of(complex_), load_priors(task.relatives))
        baseline = SmoothXtb(species, Level.parse(self.level))
        return Search(engine, baseline, delta_model, journal, keeps_its_form(complex_), self.max_steps)

    def _doubt(
        self,
        complex_: Complex,
        positions: Array,
        values: dict[str, float],
        engine: Callable[[str], Any],
        journal: Journal,
    ) -> str:
        """About the spin state. The triplet may relax only at the level at which the singlet has."""
        try:
            if self.optimise and self.level != "xtb":
                energy = journal.points(MINIMUM)[-1].energy
                return spin_doubt(engine(self.level), complex_, positions, energy, journal)
            if self._last_level == "xtb":
                return xtb_spin_doubt(complex_.species, values["gap"])
            doubt = spin_doubt(engine(self._last_level), complex_, positions, values["energy"], journal, relax=False)
        except LowerStateError as error:
            return str(error)
        if doubt or not self.optimise:
            return doubt
        return xtb_spin_doubt(complex_.species, _electronic(engine("xtb").wavefunction(positions))["gap"])


class _Kept:
    """Results at one level and geometry, on disk as soon as they are known. The journal holds only gradients."""

    def __init__(self, path: Path, level: str, positions: Array) -> None:
        self._path = path
        self._entries: dict[str, Any] = {"level": level, "positions": positions.tolist()}
        with suppress(OSError, ValueError, KeyError):  # what is missing or damaged is computed again
            earlier = json.loads(path.read_text())
            if earlier["level"] == level and np.allclose(earlier["positions"], positions, atol=1e-5):
                self._entries = earlier

    def get[T](self, name: str, compute: Callable[[], T]) -> T:
        if name not in self._entries:
            self._entries[name] = compute()
            with written_whole(self._path) as draft:
                draft.write_text(json.dumps(self._entries))
        return self._entries[name]


def _minimum(search: Search, complex_: Complex, folder: Path, is_converged: bool) -> Point:
    if is_converged and (points := search.journal.points(MINIMUM)):
        return points[-1]

    def start() -> Array:
        """xTB's minimum, unless xTB, which knows no spin states, loses the isomer."""
        try:
            search.check(positions := relaxed(complex_, 1e-5).positions)
            return positions
        except CalculationError:
            return built(complex_)

    point = search.minimum(MINIMUM, start).point
    save_prior(search.delta_model.prior(), folder, MINIMUM)
    return point


def _dft_wavenumbers(search: Search, minimum: Point) -> Array:
    """A molecule that is all but linear is made exactly so, or one of its bends would count as a rotation."""
    linear = straightened(minimum.positions)
    if linear is not None and len(linear) > 2:
        minimum = (search.journal.points("linear") or [search.journal.compute("linear", search.target_level, linear)])[
            0
        ]
    return search.full_hessian("hessian", minimum).modes()[0]


def _electronic(own: Wavefunction) -> dict[str, float]:
    """In eV, debye (of an ion, about its centre of mass), e and Hartree."""
    numbers = list(own.species.numbers)
    dipole = own.dipole - own.species.charge * np.average(own.positions, 0, atomic_masses[numbers])
    levels = np.array([own.lumo - own.homo, own.homo, own.lumo]) * units.Hartree
    charge = NaturalAtoms.of(own).charges[central_atom(numbers)]
    return dict(zip(ELECTRONIC, [*levels, np.linalg.norm(dipole) * DEBYE, charge, own.energy], strict=True))
