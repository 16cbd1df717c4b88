"""The protocol of Kneiding et al.: optimise, frequencies, a single point. Only what is wanted is computed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from ase.data import atomic_numbers

from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.stock import check_device
from oracles.engines.xtb import Xtb
from oracles.errors import CalculationError, SetupError
from oracles.molecules.assembly import check_buildable
from oracles.molecules.building import built
from oracles.molecules.complex import Complex
from oracles.molecules.ligand import Ligand
from oracles.molecules.xyz import write_structure
from oracles.orbitals.wavefunction import XTB, of_xtb
from oracles.properties.electronic import ELECTRONIC, electronic, polarisability
from oracles.searches.journal import Journal, Point
from oracles.searches.lessons import correction_for, load_lessons, save_lesson
from oracles.searches.relaxing import bonds_of, keeps_its_form, relaxed
from oracles.searches.search import IMAGINARY, KICK, MAX_KICKS, Search
from oracles.searches.thermochemistry import thermal
from oracles.searches.walker import farthest
from oracles.task import JOURNAL, Estimate, Oracle, Outcome, Task
from oracles.units import Array

THERMAL = ("zero_point_energy", "enthalpy", "free_energy", "entropy", "heat_capacity", "largest_frequency")
KNOWN = (*ELECTRONIC, "polarisability", *THERMAL)
SPELLINGS = {"polarizability": "polarisability", "dipole_moment": "dipole"}
MAX_ATOMS = 300


@dataclass(frozen=True)
class Properties(Oracle):
    """`level` is for the geometry, frequencies and polarisability, and `single_point`, if given, for the rest."""

    wanted: Sequence[str] = ()
    level: str = "pbe-d3bj/def2-svp"
    single_point: str | None = None
    optimise: bool = True
    device: Literal["cpu", "gpu"] = "cpu"
    max_steps: int = 60

    def __post_init__(self) -> None:
        for name in (each for each in self.wanted if SPELLINGS.get(each, each) not in KNOWN):
            raise SetupError(f"the properties oracle has no {name!r}; it gives {', '.join(KNOWN)}")
        for key in ("level", "single_point"):
            if text := getattr(self, key):
                object.__setattr__(self, key, "xtb" if text.strip().lower() in XTB else str(Level.parse(text)))
        if self._vibrates and not self.optimise:
            raise SetupError("frequencies and thermochemistry need a minimum; set optimise = true")

    @property
    def properties(self) -> list[str]:  # type: ignore[override]
        """With all that comes free."""
        taken = {SPELLINGS.get(each, each) for each in self.wanted}
        free = [each for each in (*ELECTRONIC, *THERMAL * self._vibrates) if each not in taken]
        return list(dict.fromkeys([*self.wanted, *free]))

    def identity(self) -> dict[str, Any]:
        level = "//".join(filter(None, [self.single_point, self.level]))
        return {"kind": "properties", "level": level, "optimised": self.optimise}

    def check(self, complex_: Complex) -> None:
        check_device(self.device)
        complex_.species.check_spin(complex_)
        self._functions(complex_.species.numbers[:1])

    def check_ligand(self, ligand: Ligand, metal: str) -> None:
        try:
            self._functions(ligand.numbers)
        except SetupError as error:
            raise CalculationError(f"{ligand.name}: {error}") from None
        if metal and len(ligand.donors) == 1:
            check_buildable(ligand, atomic_numbers[metal])

    def estimate(self, complex_: Complex) -> Estimate:
        atoms, size = len(complex_.species.numbers), self._functions(complex_.species.numbers) / 264
        steps = 1 + 10 * self.optimise + 6 * atoms * self._vibrates + 20 * bool(self.single_point)
        step = 5 * size**2.2 * (1 if complex_.species.multiplicity == 1 else 6)
        return Estimate(1 + (atoms / 30) ** 3 + steps * step, 500 + 330 * size**2.2)

    def __call__(self, task: Task) -> Outcome:
        journal, complex_ = Journal(task.folder / JOURNAL), task.candidate.complex
        try:
            if not 1 < len(complex_.species.numbers) <= MAX_ATOMS:
                raise CalculationError(f"it must have 2 to {MAX_ATOMS} atoms")
            self.check(complex_)
            values = self._evaluate(complex_.canonical() if isinstance(complex_, Complex) else complex_, task, journal)
            values = {name: float(values[SPELLINGS.get(name, name)]) for name in self.properties}
            return Outcome("ok", values, gradient_calls=len(journal))
        except (CalculationError, SetupError) as error:
            return Outcome("failed", reason=str(error), gradient_calls=len(journal))

    @property
    def _vibrates(self) -> bool:
        return any(each in THERMAL for each in self.wanted)

    def _functions(self, numbers: Sequence[int]) -> int:
        levels = [Level.parse(each) for each in (self.single_point, self.level) if each not in (None, "xtb")]
        return [0, *(sum(map(level.functions, numbers)) for level in levels)][-1]

    def _evaluate(self, complex_: Complex, task: Task, journal: Journal) -> dict[str, float]:
        species, gpu = complex_.species, self.device == "gpu"
        levels = {self.level, self.single_point or "xtb"} - {"xtb"}
        engines = {each: Dft(Level.parse(each), species, task.memory_mb, gpu=gpu) for each in levels}
        if not self.optimise:
            positions, wavenumbers = built(complex_), None
        elif self.level == "xtb":
            positions, wavenumbers = self._on_xtb(complex_)
        else:
            positions, wavenumbers = self._on_dft(complex_, engines[self.level], task, journal)
        last = engines.get(self.single_point or self.level)
        values = electronic(last.wavefunction(positions) if last else of_xtb(species, positions))
        write_structure(task.folder / "complex.xyz", complex_, species, positions)
        if "polarisability" in map(SPELLINGS.get, self.wanted, self.wanted):
            values["polarisability"] = polarisability(engines.get(self.level), species, positions)
        if wavenumbers is not None:
            np.savetxt(task.folder / "wavenumbers.txt", wavenumbers, "%.1f")
            if wavenumbers[0] < IMAGINARY:
                raise CalculationError(f"the structure has an imaginary mode of {-wavenumbers[0]:.0f}i cm-1")
            values |= thermal(species, positions, wavenumbers) | {"largest_frequency": wavenumbers[-1]}
            values |= {name: values[name] + values["energy"] for name in ("enthalpy", "free_energy")}
        return values

    def _on_xtb(self, complex_: Complex) -> tuple[Array, Array | None]:
        walker, wavenumbers = relaxed(complex_), None
        for tries_left in range(MAX_KICKS, -1, -1) if self._vibrates else ():
            walker.measure(central=True)
            wavenumbers, modes = walker.modes()
            if wavenumbers[0] > IMAGINARY or not tries_left:
                break
            walker.jump(KICK * modes[0] / farthest(modes[0]))
            if not walker.walk(steps=600):
                raise CalculationError("the geometry did not converge on xTB")
        keeps_its_form(complex_)(walker.positions)
        return walker.positions, wavenumbers

    def _on_dft(self, complex_: Complex, engine: Dft, task: Task, journal: Journal) -> tuple[Array, Array | None]:
        check, species = keeps_its_form(complex_), complex_.species

        def start() -> Array:
            """xTB's minimum, unless xTB, which knows no spin states, loses the isomer."""
            try:
                check(positions := relaxed(complex_, 1e-5).positions)
                return positions
            except CalculationError:
                return built(complex_)

        correction = correction_for(complex_, species.numbers, bonds_of(complex_), load_lessons(task.relatives))
        search = Search(engine, Xtb(species), correction, journal, check, self.max_steps)
        point: Point = search.minimum("minimum", start).point
        save_lesson(correction.lesson(), task.folder, "minimum")
        return point.positions, search.full_hessian("hessian", point).modes()[0] if self._vibrates else None
