"""Any complex's properties, as Kneiding et al. get them: optimise, frequencies, a single point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ase import units
from ase.data import atomic_masses

from oracles.engines import Engine
from oracles.engines.cheap import SmoothXtb
from oracles.engines.level import Level
from oracles.engines.named import engine_at, is_xtb
from oracles.engines.wavefunction import Wavefunction
from oracles.errors import CalculationError, SetupError
from oracles.molecules.building import built
from oracles.molecules.complex import Complex
from oracles.molecules.xyz import write_structure
from oracles.orbitals.atomic import NaturalAtoms, central_atom
from oracles.quantum import QuantumOracle, check_steps
from oracles.searches.journal import Journal
from oracles.searches.lessons import correction_for, load_lessons, save_lesson
from oracles.searches.relaxing import bonds_of, keeps_its_form, relaxed, vibrations
from oracles.searches.search import Search, check_real
from oracles.searches.thermochemistry import thermal
from oracles.task import Estimate, Outcome, Task
from oracles.units import Array

ELECTRONIC = ("gap", "homo", "lumo", "dipole", "metal_charge", "energy")
THERMAL = ("zero_point_energy", "enthalpy", "free_energy", "entropy", "heat_capacity", "largest_frequency")
KNOWN = (*ELECTRONIC, "polarisability", *THERMAL)
SPELLINGS = {"polarizability": "polarisability", "dipole_moment": "dipole"}
DEBYE = units.Bohr / units.Debye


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
        for name in (each for each in self._asked if each not in KNOWN):
            raise SetupError(f"the properties oracle has no {name!r}; it gives {', '.join(KNOWN)}")
        for key in ("level", "single_point"):
            if text := getattr(self, key):
                object.__setattr__(self, key, "xtb" if is_xtb(text) else str(Level.parse(text)))
        if self._vibrates and not self.optimise:
            raise SetupError("frequencies and thermochemistry need a minimum; set optimise = true")

    @property
    def properties(self) -> list[str]:  # type: ignore[override]
        """With all that comes free."""
        free = [each for each in (*ELECTRONIC, *THERMAL * self._vibrates) if each not in self._asked]
        return list(dict.fromkeys([*self.wanted, *self.also, *free]))

    def identity(self) -> dict[str, Any]:
        level = "//".join(filter(None, [self.single_point, self.level]))
        return {"kind": "properties", "level": level, "optimised": self.optimise}

    def levels(self) -> list[str]:
        return [each for each in (self.level, self.single_point) if each and each != "xtb"]

    def estimate(self, complex_: Complex) -> Estimate:
        atoms = len(complex_.species.numbers)
        steps = 1 + 10 * self.optimise + 6 * atoms * self._vibrates + 20 * bool(self.single_point)
        dft = self.cost(complex_.species.numbers, steps * (1 if complex_.species.multiplicity == 1 else 6))
        return Estimate(1 + (atoms / 30) ** 3 + dft.core_seconds, dft.memory_mb)

    def evaluate(self, complex_: Complex, task: Task, journal: Journal) -> Outcome:
        species, last = complex_.species, self.single_point or self.level
        engines = {each: engine_at(each, species, task.memory_mb, self.device) for each in {self.level, last}}
        if not self.optimise:
            positions, wavenumbers = built(complex_), None
        elif self.level == "xtb":
            positions, wavenumbers = self._on_xtb(complex_)
        else:
            positions, wavenumbers = self._on_dft(complex_, engines[self.level], task, journal)
        values = _electronic(engines[last].wavefunction(positions))
        write_structure(task.folder / "complex.xyz", complex_, species, positions)
        if "polarisability" in self._asked:
            values["polarisability"] = engines[self.level].polarisability(positions)
        if wavenumbers is not None:
            np.savetxt(task.folder / "wavenumbers.txt", wavenumbers, "%.1f")
            check_real(wavenumbers[0], "the structure has an imaginary mode")
            values |= thermal(species, positions, wavenumbers) | {"largest_frequency": wavenumbers[-1]}
            values |= {name: values[name] + values["energy"] for name in ("enthalpy", "free_energy")}
        named = {name: float(values[SPELLINGS.get(name, name)]) for name in self.properties}
        return Outcome("ok", named, gradient_calls=len(journal))

    @property
    def _asked(self) -> list[str]:
        return [SPELLINGS.get(each, each) for each in (*self.wanted, *self.also)]

    @property
    def _vibrates(self) -> bool:
        return any(each in THERMAL for each in self._asked)

    def _on_xtb(self, complex_: Complex) -> tuple[Array, Array | None]:
        walker = relaxed(complex_)
        wavenumbers = vibrations(walker) if self._vibrates else None
        keeps_its_form(complex_)(walker.positions)
        return walker.positions, wavenumbers

    def _on_dft(self, complex_: Complex, engine: Engine, task: Task, journal: Journal) -> tuple[Array, Array | None]:
        check, species = keeps_its_form(complex_), complex_.species

        def start() -> Array:
            """xTB's minimum, unless xTB, which knows no spin states, loses the isomer."""
            try:
                check(positions := relaxed(complex_, 1e-5).positions)
                return positions
            except CalculationError:
                return built(complex_)

        correction = correction_for(complex_, species.numbers, bonds_of(complex_), load_lessons(task.relatives))
        search = Search(engine, SmoothXtb(species, Level.parse(self.level)), correction, journal, check, self.max_steps)
        point = search.minimum("minimum", start).point
        save_lesson(correction.lesson(), task.folder, "minimum")
        return point.positions, search.full_hessian("hessian", point).modes()[0] if self._vibrates else None


def _electronic(own: Wavefunction) -> dict[str, float]:
    """In eV, debye (of an ion, about its centre of mass), e and Hartree."""
    numbers = list(own.species.numbers)
    dipole = own.dipole - own.species.charge * np.average(own.positions, 0, atomic_masses[numbers])
    levels = np.array([own.lumo - own.homo, own.homo, own.lumo]) * units.Hartree
    charge = NaturalAtoms.of(own).charges[central_atom(numbers)]
    return dict(zip(ELECTRONIC, [*levels, np.linalg.norm(dipole) * DEBYE, charge, own.energy], strict=True))
