"""From the weighed channels of one complex to its numbers and its files."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from oracles.errors import CalculationError
from oracles.files import written_whole
from oracles.molecules.xyz import write_structure
from oracles.optimize.priors import save_prior
from oracles.optimize.search import Stationary
from oracles.optimize.thermochemistry import thermal
from oracles.reactions.h2_activation import extras
from oracles.reactions.h2_activation.protocol import Hydrogen, Protocol, Reactant
from oracles.reactions.h2_activation.structures import channel_folder
from oracles.reactions.h2_activation.weighing import Weighing
from oracles.task import Outcome
from oracles.units import ANGSTROM, KCAL

ESTIMATE_SD = 1.5  # kcal/mol, of the barrier of a channel that was dropped


@dataclass
class Barriers:
    """All channels count from one reactant, that of the lowest."""

    protocols: dict[str, Protocol]
    weighing: Weighing
    reactant: Reactant
    hydrogen: Hydrogen
    also: Sequence[str]
    folder: Path

    def outcomes(self) -> dict[str, Outcome]:
        """Of each channel. It leaves their structures in the folder."""
        weighing, found = self.weighing, {}
        lowest = self.protocols[weighing.lowest]
        if lowest.stored_reactant is None:
            _write(self.folder / "reactant.xyz", lowest, self.reactant.minimum)
            save_prior(self.reactant.search.delta_model.prior(), self.folder, "reactant")
        for name in weighing.converged:
            try:
                found[name] = self._converged(name)
            except CalculationError as error:
                if name == weighing.lowest:
                    raise
                found[name] = Outcome("failed", reason=str(error))
        for name, energy in weighing.dropped.items():
            barrier = self._relative(energy)
            reason = f"out of contention at roughly {barrier:.0f} kcal/mol or more"
            found[name] = Outcome("stopped", reason=reason, estimates={"barrier": (barrier, ESTIMATE_SD)})
        for name, failure in weighing.failed.items():
            found[name] = Outcome("failed", reason=str(failure))
        return found

    def _converged(self, name: str) -> Outcome:
        protocol, top = self.protocols[name], self.weighing.converged[name]
        positions = top.saddle.point.positions
        (folder := channel_folder(self.folder, name)).mkdir(parents=True, exist_ok=True)
        info: dict[str, Any] = {"channel": name, "imaginary_wavenumber": -top.saddle.wavenumber}
        if protocol.stored_ts is None:
            _write(folder / "ts.xyz", protocol, top.saddle, **info)
            save_prior(protocol.with_hydrogen.delta_model.prior(), self.folder, f"ts-{folder.name}")
        values = {"barrier": self._relative(top.energy), "d_hh": protocol.adduct.d_hh(positions)[0] / ANGSTROM}
        counts = name == self.weighing.lowest
        if "free_barrier" in self.also or (counts and "hessian" in self.also):
            values["imaginary_wavenumber"], real = extras.saddle_modes(protocol, top, folder)
        if "free_barrier" in self.also:
            added = thermal(protocol.adduct.species, positions, real)["free_energy"] - self._thermal_apart
            values["free_barrier"] = values["barrier"] + added / KCAL
        if counts and "reaction_energy" in self.also:
            product = extras.dihydride(protocol, top)
            _write(folder / "dihydride.xyz", protocol, product, channel=name)
            values["reaction_energy"] = self._relative(product.point.energy)
        if counts and "natural_charges" in self.also:
            charges = extras.natural_charges(protocol, top)
            _write(folder / "ts.xyz", protocol, top.saddle, **info, natural_charges=charges)
            values |= {"metal_charge": charges[0], "h2_charge": charges[-2:].sum()}
        reason = "; ".join([*top.doubts, *self.reactant.doubts])
        return Outcome("ok", {key: float(value) for key, value in values.items()}, reason)

    def _relative(self, energy: float) -> float:
        """In kcal/mol, from the complex and H2 apart."""
        return (energy - self.reactant.minimum.point.energy - self.hydrogen.energy) / KCAL

    @cached_property
    def _thermal_apart(self) -> float:
        lowest = self.protocols[self.weighing.lowest]
        return extras.thermal_apart(lowest, self.reactant.search, self.reactant.minimum, self.hydrogen)


def lowest_of(channels: dict[str, Outcome]) -> Outcome:
    """The result of a complex, from those of its channels, one of which is `ok`. Its reason holds every doubt."""
    answered = {name: outcome for name, outcome in channels.items() if "barrier" in outcome.properties}
    lowest = min(answered, key=lambda name: answered[name].properties["barrier"])
    properties = dict(answered[lowest].properties)
    doubts = [doubt for outcome in answered.values() for doubt in outcome.reason.split("; ") if doubt]
    for name, outcome in channels.items():
        if outcome.status == "failed":
            doubts.append(f"{name} might be lower, as its search failed: {outcome.reason}")
    free = {name: it.properties["free_barrier"] for name, it in answered.items() if "free_barrier" in it.properties}
    if lowest in free and (freest := min(free, key=free.__getitem__)) != lowest:
        properties["free_barrier"] = free[freest]
        doubts.append(f"free_barrier is that of {freest}, which is lower in free energy")
    named = {name: replace(outcome, channel=name) for name, outcome in channels.items()}
    return Outcome("ok", properties, "; ".join(dict.fromkeys(doubts)), channel=lowest, channels=named)


def copy_files(source: Path, target: Path) -> None:
    """Those of one channel. Any that the source lacks go from the target too."""
    target.mkdir(parents=True, exist_ok=True)
    for name in ("ts.xyz", "dihydride.xyz", extras.WAVENUMBERS):
        if (source / name).exists():
            with written_whole(target / name) as draft:
                shutil.copyfile(source / name, draft)
        else:
            (target / name).unlink(missing_ok=True)


def _write(path: Path, protocol: Protocol, found: Stationary, **info: Any) -> None:
    adduct, point = protocol.adduct, found.point
    species = adduct.species if len(point.positions) == len(adduct.species.numbers) else adduct.complex.species
    write_structure(path, adduct.complex, species, point.positions, energy_hartree=point.energy, **info)
