"""From the weighed channels of one complex to its numbers and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from oracles.errors import CalculationError
from oracles.molecules.xyz import write_structure
from oracles.optimize.priors import save_prior
from oracles.optimize.stationary import Stationary
from oracles.optimize.thermochemistry import thermal
from oracles.reactions.h2_activation import extras
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.reactions.h2_activation.hydrogen import Hydrogen
from oracles.reactions.h2_activation.protocol import Protocol, Reactant
from oracles.reactions.h2_activation.structures import channel_folder
from oracles.reactions.h2_activation.weighing import Weighing
from oracles.task import Outcome
from oracles.units import ANGSTROM, KCAL

BARRIERLESS = "a relaxed scan from separated H2 to the dihydride has no maximum"
ESTIMATE_SD = 1.5  # kcal/mol, of the barrier of a channel that was dropped


@dataclass
class Barriers:
    """The numbers of each channel. All count from one reactant, that of the lowest."""

    protocols: Mapping[str, Protocol]  # by channel
    weighing: Weighing
    reactant: Reactant
    hydrogen: Hydrogen
    also: Sequence[str]
    folder: Path

    def outcomes(self) -> dict[str, Outcome]:
        """By channel. It leaves their structures and transferred priors in the folder."""
        weighing = self.weighing
        if not self.reactant.was_stored:
            _write(self.folder / "reactant.xyz", self.protocols[weighing.lowest].adduct, self.reactant.minimum)
            save_prior(self.reactant.search.delta_model.prior(), self.folder, "reactant")
        found = {}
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
        return found | failures(weighing)

    def _converged(self, name: str) -> Outcome:
        """Only the lowest channel gets the extras, but for the free energy, by which another may be the lowest."""
        protocol, ts = self.protocols[name], self.weighing.converged[name]
        adduct = protocol.adduct
        positions = ts.saddle.point.positions
        is_lowest = name == self.weighing.lowest
        folder = channel_folder(self.folder, name)
        folder.mkdir(parents=True, exist_ok=True)
        info = {"channel": name, "imaginary_wavenumber": -ts.saddle.wavenumber}
        if protocol.stored_ts is None:
            _write(folder / "ts.xyz", adduct, ts.saddle, **info)
            save_prior(protocol.with_hydrogen.delta_model.prior(), self.folder, f"ts-{folder.name}")

        values = {"barrier": self._relative(ts.energy), "d_hh": adduct.d_hh(positions)[0] / ANGSTROM}
        if "free_barrier" in self.also or (is_lowest and "hessian" in self.also):
            values["imaginary_wavenumber"], real_wavenumbers = extras.saddle_modes(protocol, ts, folder)
        if "free_barrier" in self.also:
            thermal_ts = thermal(adduct.species, positions, real_wavenumbers)["free_energy"]
            values["free_barrier"] = values["barrier"] + (thermal_ts - self._thermal_apart) / KCAL
        if is_lowest and "reaction_energy" in self.also:
            product = extras.dihydride(protocol, ts)
            _write(folder / "dihydride.xyz", adduct, product, channel=name)
            values["reaction_energy"] = self._relative(product.point.energy)
        if is_lowest and "natural_charges" in self.also:
            charges = extras.natural_charges(protocol, ts)
            _write(folder / "ts.xyz", adduct, ts.saddle, **info, natural_charges=charges)
            values |= {"metal_charge": charges[0], "h2_charge": charges[-2:].sum()}
        reason = "; ".join([*ts.caveats, *self.reactant.caveats])
        return Outcome("ok", {key: float(value) for key, value in values.items()}, reason)

    def _relative(self, energy: float) -> float:
        """From Hartree to kcal/mol above the complex and H2 apart."""
        return (energy - self.reactant.minimum.point.energy - self.hydrogen.energy) / KCAL

    @cached_property
    def _thermal_apart(self) -> float:
        return extras.thermal_apart(self.protocols[self.weighing.lowest], self.reactant, self.hydrogen)


def lowest_of(channels: Mapping[str, Outcome]) -> Outcome:
    """The result of a complex, from those of its channels, one of which is `ok`. Its reason holds every caveat."""
    barriers = _values("barrier", channels)
    lowest = min(barriers, key=barriers.__getitem__)
    properties = dict(channels[lowest].properties)
    caveats = [caveat for name in barriers for caveat in channels[name].reason.split("; ") if caveat]
    for name, outcome in channels.items():
        if outcome.status == "failed":
            caveats.append(f"{name} might be lower, as its search failed: {outcome.reason}")
    free_barriers = _values("free_barrier", {name: channels[name] for name in barriers})
    if lowest in free_barriers:
        lowest_free = min(free_barriers, key=free_barriers.__getitem__)
        if lowest_free != lowest:
            properties["free_barrier"] = free_barriers[lowest_free]
            caveats.append(f"free_barrier is that of {lowest_free}, which is lower in free energy")
    named = {name: replace(outcome, channel=name) for name, outcome in channels.items()}
    return Outcome("ok", properties, "; ".join(dict.fromkeys(caveats)), channel=lowest, channels=named)


def barrierless(channel: str, reactant: Reactant) -> Outcome:
    """The result of a complex that has no barrier along this channel."""
    return Outcome("barrierless", reason="; ".join([BARRIERLESS, *reactant.caveats]), channel=channel)


def failures(weighing: Weighing) -> dict[str, Outcome]:
    """The outcomes of the channels that failed every way."""
    return {name: Outcome("failed", reason=str(error)) for name, error in weighing.failed.items()}


def all_failed(channels: Mapping[str, Outcome]) -> Outcome:
    """The result of a complex whose channels have all failed. A reason that they share is given once."""
    reasons = {outcome.reason for outcome in channels.values()}
    if len(reasons) == 1:
        return Outcome("failed", reason=reasons.pop(), channels=channels)
    reason = "; ".join(f"along {name}, {outcome.reason}" for name, outcome in channels.items())
    return Outcome("failed", reason=reason, channels=channels)


def _values(key: str, channels: Mapping[str, Outcome]) -> dict[str, float]:
    """Of one property, for the channels that have it."""
    return {name: outcome.properties[key] for name, outcome in channels.items() if key in outcome.properties}


def _write(path: Path, adduct: Adduct, stationary: Stationary, **info: Any) -> None:
    point = stationary.point
    has_hydrogen = len(point.positions) == len(adduct.species.numbers)
    species = adduct.species if has_hydrogen else adduct.complex.species
    write_structure(path, adduct.complex, species, point.positions, energy_hartree=point.energy, **info)
