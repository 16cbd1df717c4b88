"""Finding the lowest channel, without converging one that is safely out of contention."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oracles.errors import CalculationError
from oracles.optimize.search import AboveCeilingError
from oracles.reactions.h2_activation.protocol import Protocol, TransitionState
from oracles.units import KCAL

log = logging.getLogger(__name__)

# How far a channel must lie above the lowest to be dropped. Wider margins are safer, and converge more losers.
ROTAMER_MARGIN = 2.0 * KCAL  # of a converged saddle: what turning its ligands might still gain
SEARCH_MARGIN = 3.0 * KCAL  # of an unconverged one: that, and the error of the model surface


@dataclass
class Weighing:
    """What became of each channel, by its name. Energies are in Hartree."""

    converged: dict[str, TransitionState] = field(default_factory=dict)
    dropped: dict[str, float] = field(default_factory=dict)  # an energy that its way is known to reach
    failed: dict[str, CalculationError] = field(default_factory=dict)
    barrierless: str = ""  # no other channel can beat this one, so the weighing ends with it

    @property
    def lowest_energy(self) -> float:
        """Of any converged channel; infinite while there is none."""
        return min((ts.energy for ts in self.converged.values()), default=math.inf)

    @property
    def lowest(self) -> str:
        """The name of the lowest converged channel."""
        return min(self.converged, key=lambda name: self.converged[name].energy)

    def try_rotamers(self, protocols: Mapping[str, Protocol]) -> None:
        """Lowers each converged channel to its best rotamer, or drops it if no rotamer could make it the lowest."""
        for name, ts in sorted(self.converged.items(), key=lambda item: item[1].energy):
            if not protocols[name].tries_rotamers:
                continue
            if ts.energy > self.lowest_energy + ROTAMER_MARGIN:
                self.dropped[name] = self.converged.pop(name).energy
            else:
                self.converged[name] = protocols[name].lowest_rotamer(ts)


def weigh(protocols: Sequence[Protocol]) -> Weighing:
    """Searches each channel until it is converged, dropped or has failed every way, and then tries rotamers.

    Channels are taken in the order given, so the likeliest should come first.
    """
    weighing = Weighing()
    by_name = {protocol.channel: protocol for protocol in protocols}
    # Every channel gets the quick search before any gets a slow one, which a ceiling can then cut short.
    for search in (Protocol.from_guess, Protocol.from_scan, Protocol.from_afar):
        for protocol in protocols:
            name = protocol.channel
            if name in weighing.converged or name in weighing.dropped:
                continue
            if search is Protocol.from_guess and weighing.converged:
                protocol.transfer_prior_from(by_name[weighing.lowest])
            try:
                ts = search(protocol, weighing.lowest_energy + SEARCH_MARGIN)
            except AboveCeilingError as error:
                gap = (error.energy - weighing.lowest_energy) / KCAL
                log.info("%s is out of contention, about %.1f kcal/mol above %s", name, gap, weighing.lowest)
                weighing.dropped[name] = error.energy
            except CalculationError as error:
                log.info("%s: %s", name, error)
                weighing.failed[name] = error
                continue
            else:
                if ts is None:
                    return Weighing(barrierless=name)
                weighing.converged[name] = ts
            weighing.failed.pop(name, None)
    weighing.try_rotamers(by_name)
    return weighing
