"""Any complex's properties: optimise, frequencies, a single point.

The protocol is that of tmQMg: H. Kneiding et al., Digital Discovery 2, 618 (2023), doi:10.1039/D2DD00129B.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from ase import units
from ase.data import atomic_masses

from oracles import citations
from oracles.engines import Engine
from oracles.engines.baseline import SmoothXtb
from oracles.engines.costs import stock_seconds
from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.named import engine_at, is_xtb
from oracles.engines.wavefunction import Wavefunction
from oracles.engines.xtb import Xtb
from oracles.errors import CalculationError, DamagedFileError, SetupError
from oracles.files import written_whole
from oracles.molecules.building import built
from oracles.molecules.molecule import Molecule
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
from oracles.theory import Theory
from oracles.units import ANGSTROM, Array

ELECTRONIC = ("gap", "homo", "lumo", "dipole", "metal_charge", "energy")
THERMAL = ("zero_point_energy", "enthalpy", "free_energy", "entropy", "heat_capacity", "largest_frequency")
KNOWN = (*ELECTRONIC, "polarisability", *THERMAL)
SPELLINGS = {"polarizability": "polarisability", "dipole_moment": "dipole"}
DEBYE = units.Bohr / units.Debye  # per e bohr

STRUCTURE = "complex.xyz"
CHECKPOINT = "properties.json"
MINIMUM = "minimum"  # the optimisation's name in the journal

# For estimates of cost alone: the time that each part usually takes, in energies and gradients.
OPTIMISATION_STEPS = 7
COLD_SCF_STEPS = 1.2
POLARISABILITY_STEPS = 1.5
XTB_STEPS = 100


@dataclass(frozen=True)
class Properties(QuantumOracle):
    """Electronic and thermal properties of a complex or a structure, in the units of `oracles.quantities`.

    Attributes:
        wanted, also: The properties to compute, of `KNOWN`. Those that come free with them are given too.
        level: For the geometry, frequencies and polarisability. It may be `xtb`.
        single_point: If given, the level for the `ELECTRONIC` properties.
        optimise: Or else the structure is taken as it is given or built.
        max_steps: The most DFT gradients that the optimisation may take.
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
        if self._needs_frequencies and not self.optimise:
            raise SetupError("frequencies and thermochemistry need a minimum; set optimise = true")
        computed = ELECTRONIC + THERMAL if self._needs_frequencies else ELECTRONIC
        free = [name for name in computed if name not in self._asked]
        object.__setattr__(self, "properties", list(dict.fromkeys([*self.wanted, *self.also, *free])))

    def identity(self) -> dict[str, Any]:
        level = "//".join(filter(None, [self.single_point, self.level]))
        return {"kind": "properties", "level": level, "optimised": self.optimise}

    def levels(self) -> list[str]:
        return [level for level in (self.level, self.single_point) if level and level != "xtb"]

    def estimate(self, complex_: Molecule) -> Estimate:
        numbers, multiplicity = complex_.species.numbers, complex_.species.multiplicity
        # Central differences along the 3N - 6 vibrations.
        hessian_steps = 6 * max(len(numbers) - 2, 1) if self._needs_frequencies else 0
        xtb_steps = XTB_STEPS + hessian_steps if self.level == "xtb" else XTB_STEPS
        parts = [Estimate(1 + xtb_steps / XTB_STEPS * (len(numbers) / 30) ** 3, 500)]
        if self.level != "xtb":
            steps = (OPTIMISATION_STEPS if self.optimise else 0) + hessian_steps
            if "polarisability" in self._asked:  # its SCFs are always stock PySCF's
                seconds = stock_seconds(Level.parse(self.level), numbers, multiplicity)
                parts.append(Estimate(POLARISABILITY_STEPS * seconds, 0))
            parts.append(self.cost(numbers, steps, multiplicity, self.level))
        if self._electronic_level != "xtb":
            parts.append(self.cost(numbers, COLD_SCF_STEPS, multiplicity, self._electronic_level))
        return Estimate(sum(part.core_seconds for part in parts), max(part.memory_mb for part in parts))

    def evaluate(self, complex_: Molecule, task: Task, journal: Journal) -> Outcome:
        """Called again in the same folder, it computes only what is not there yet."""
        species, folder = complex_.species, task.folder

        @cache
        def engine(level: str) -> Dft | Xtb:
            return engine_at(level, species, task.memory_mb, self.device)

        stored = self._stored_structure(complex_, folder)
        if not self.optimise:
            positions = built(complex_) if stored is None else stored
        elif self.level == "xtb":
            positions, wavenumbers = self._xtb_minimum(complex_, stored)
        else:
            search = self._search(complex_, engine(self.level), task, journal)
            minimum = _dft_minimum(search, complex_, folder, is_converged=stored is not None)
            positions = minimum.positions
        write_structure(folder / STRUCTURE, complex_, species, positions, level=self._geometry_level)

        saved = _Checkpoint(folder / CHECKPOINT, self.identity()["level"], positions)
        values = saved.get("electronic", lambda: _electronic(engine(self._electronic_level).wavefunction(positions)))
        doubt = saved.get("doubt", lambda: self._spin_doubt(complex_, positions, values, engine, journal))
        if "polarisability" in self._asked:
            polarisability = saved.get("polarisability", lambda: engine(self.level).polarisability(positions))
            values = values | {"polarisability": polarisability}
        if self._needs_frequencies:
            if self.level != "xtb":
                wavenumbers = _dft_wavenumbers(search, minimum)
            np.savetxt(folder / "wavenumbers.txt", wavenumbers, "%.1f")
            check_real(wavenumbers[0], "the structure has an imaginary mode")
            values = values | thermal(species, positions, wavenumbers) | {"largest_frequency": wavenumbers[-1]}
            for name in ("enthalpy", "free_energy"):  # so far only the thermal corrections
                values[name] += values["energy"]
        properties = {name: float(values[SPELLINGS.get(name, name)]) for name in self.properties}
        return Outcome("ok", properties, doubt, gradient_calls=len(journal))

    def describe(self, outcomes: Sequence[Outcome], theory: Theory) -> Iterator[str]:
        computed = {SPELLINGS.get(name, name) for outcome in outcomes for name in outcome.properties}
        levels = [self.level, self._electronic_level] if self.optimise else [self._electronic_level]
        if not self.optimise:
            yield "The structures were not optimised."
        elif self.level == "xtb":
            yield f"Structures were optimised at {theory.level(self.level)}."
        else:
            yield (
                f"Structures were optimised at {theory.level(self.level)}, by steps on a surface of {theory.xtb()} "
                "plus a Δ-model fitted to that level's energies and gradients."
            )
        if computed.intersection(THERMAL):
            yield "Frequencies and thermochemistry are of that level."
        yield f"Electronic properties were computed at {theory.level(self._electronic_level)}."
        if "polarisability" in computed and self.level == "xtb":
            yield f"Polarisabilities are those of the D4 model{theory.cite(citations.D4)}."
        elif "polarisability" in computed:
            yield f"Polarisabilities were computed by finite fields at {theory.level(self.level)}."
            levels.append(self.level)
        for level in dict.fromkeys(levels):
            if level != "xtb":
                yield from theory.numerics(level)

    @property
    def _electronic_level(self) -> str:
        return self.single_point or self.level

    @property
    def _geometry_level(self) -> str:
        return self.level if self.optimise else "none"

    @property
    def _asked(self) -> list[str]:
        return [SPELLINGS.get(name, name) for name in (*self.wanted, *self.also)]

    @property
    def _needs_frequencies(self) -> bool:
        return any(name in THERMAL for name in self._asked)

    def _stored_structure(self, complex_: Molecule, folder: Path) -> Array | None:
        """What an earlier call converged on: (atoms, 3), in bohr."""
        try:
            atoms = read_structure(folder / STRUCTURE)
        except DamagedFileError:
            return None
        same_atoms = atoms.numbers.tolist() == list(complex_.species.numbers)
        same_level = atoms.info.get("level", self._geometry_level) == self._geometry_level
        return atoms.positions * ANGSTROM if same_atoms and same_level else None

    def _xtb_minimum(self, complex_: Molecule, stored: Array | None) -> tuple[Array, Array]:
        """Its positions in bohr, and its wavenumbers in cm^-1 if they are wanted."""
        positions = relaxed(complex_).positions if stored is None else stored
        wavenumbers = np.empty(0)
        if self._needs_frequencies:
            linear = straightened(positions)
            internals = Internals(complex_.species.numbers, bonds_of(complex_))
            optimiser = Optimiser(Xtb(complex_.species), internals, positions if linear is None else linear)
            wavenumbers = vibrations(optimiser)
            positions = optimiser.positions
        keeps_its_form(complex_)(positions)
        return positions, wavenumbers

    def _search(self, complex_: Molecule, target_level: Engine, task: Task, journal: Journal) -> Search:
        species = complex_.species
        delta_model = delta_model_for(complex_, species.numbers, bonds_of(complex_), load_priors(task.relatives))
        baseline = SmoothXtb(species, Level.parse(self.level))
        return Search(target_level, baseline, delta_model, journal, keeps_its_form(complex_), self.max_steps)

    def _spin_doubt(
        self,
        complex_: Molecule,
        positions: Array,
        values: dict[str, float],
        engine: Callable[[str], Any],
        journal: Journal,
    ) -> str:
        """Why another spin state may lie lower, or "". The triplet may relax only at the level that the singlet did."""
        try:
            if self.optimise and self.level != "xtb":
                energy = journal.points(MINIMUM)[-1].energy
                return spin_doubt(engine(self.level), complex_, positions, energy, journal)
            if self._electronic_level == "xtb":
                return xtb_spin_doubt(complex_.species, values["gap"])
            single_point = engine(self._electronic_level)
            doubt = spin_doubt(single_point, complex_, positions, values["energy"], journal, relax=False)
        except LowerStateError as error:
            return str(error)
        if doubt or not self.optimise:
            return doubt
        return xtb_spin_doubt(complex_.species, _electronic(engine("xtb").wavefunction(positions))["gap"])


class _Checkpoint:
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


def _dft_minimum(search: Search, complex_: Molecule, folder: Path, is_converged: bool) -> Point:
    if is_converged and (points := search.journal.points(MINIMUM)):
        return points[-1]

    def start() -> Array:
        """xTB's minimum, unless xTB, which knows no spin states, loses the isomer."""
        try:
            positions = relaxed(complex_, 1e-5).positions
            search.check(positions)
        except CalculationError:
            return built(complex_)
        return positions

    point = search.minimum(MINIMUM, start).point
    save_prior(search.delta_model.prior(), folder, MINIMUM)
    return point


def _dft_wavenumbers(search: Search, minimum: Point) -> Array:
    """In cm^-1, lowest first.

    A molecule that is all but linear is made exactly so, or one of its bends would count as a rotation.
    """
    linear = straightened(minimum.positions)
    if linear is not None and len(linear) > 2:
        earlier = search.journal.points("linear")
        minimum = earlier[0] if earlier else search.journal.compute("linear", search.target_level, linear)
    return search.full_hessian("hessian", minimum).modes()[0]


def _electronic(wavefunction: Wavefunction) -> dict[str, float]:
    """The `ELECTRONIC` properties. An ion's dipole depends on the origin, which is its centre of mass."""
    numbers = list(wavefunction.species.numbers)
    centre_of_mass = np.average(wavefunction.positions, 0, atomic_masses[numbers])
    dipole = wavefunction.dipole - wavefunction.species.charge * centre_of_mass
    return {
        "gap": (wavefunction.lumo - wavefunction.homo) * units.Hartree,
        "homo": wavefunction.homo * units.Hartree,
        "lumo": wavefunction.lumo * units.Hartree,
        "dipole": float(np.linalg.norm(dipole)) * DEBYE,
        "metal_charge": NaturalAtoms.of(wavefunction).charges[central_atom(numbers)],
        "energy": wavefunction.energy,
    }
