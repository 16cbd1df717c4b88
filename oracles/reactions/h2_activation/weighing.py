"""Finding the lowest channel, without converging one that is safely out of contention."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from oracles.errors import CalculationError
from oracles.optimize.search import AboveCeilingError
from oracles.reactions.h2_activation.protocol import Protocol, TransitionState
from oracles.units import KCAL

log = logging.getLogger(__name__)

# How far a channel must lie above the lowest to be dropped. Wider margins are safer, and converge more losers.
ROTAMER_MARGIN = 2.0 * KCAL  # of a converged saddle: what turning its ligands might still gain
SEARCH_MARGIN = 3.0 * KCAL  # of an unconverged one: that, and the error of the corrected surface


@dataclass
class Weighing:
    """What became of each channel, by its name. Energies are in Hartree."""

    converged: dict[str, TransitionState] = field(default_factory=dict)
    dropped: dict[str, float] = field(default_factory=dict)  # an energy that its way is known to reach
    failed: dict[str, CalculationError] = field(default_factory=dict)
    barrierless: str = ""  # no other channel can beat this one, so the weighing ends with it

    @property
    def lowest_energy(self) -> float:
        return min((top.energy for top in self.converged.values()), default=math.inf)

    @property
    def lowest(self) -> str:
        return min(self.converged, key=lambda name: self.converged[name].energy)


def weigh(protocols: Sequence[Protocol]) -> Weighing:
    """Channels are taken in the order given, so the likeliest should come first."""
    weighing, by_name = Weighing(), {protocol.channel: protocol for protocol in protocols}
    # Every channel gets the quick search before any gets a slow one, which a ceiling can then cut short.
    for search in (Protocol.from_guess, Protocol.from_scan, Protocol.from_afar):
        for protocol in protocols:
            name = protocol.channel
            if name in weighing.converged or name in weighing.dropped:
                continue
            if search is Protocol.from_guess and weighing.converged:
                protocol.learn_from(by_name[weighing.lowest])
            try:
                top = search(protocol, weighing.lowest_energy + SEARCH_MARGIN)
            except AboveCeilingError as error:
                gap = (error.energy - weighing.lowest_energy) / KCAL
                log.info("%s is out of contention, over %.1f kcal/mol above %s", name, gap, weighing.lowest)
                weighing.dropped[name] = error.energy
            except CalculationError as error:
                log.info("%s: %s", name, error)
                weighing.failed[name] = error
                continue
            else:
                if top is None:
                    return Weighing(barrierless=name)
                weighing.converged[name] = top
            weighing.failed.pop(name, None)
    _try_rotamers(weighing, by_name)
    return weighing


def _try_rotamers(weighing: Weighing, protocols: dict[str, Protocol]) -> None:
    for name, top in sorted(weighing.converged.items(), key=lambda item: item[1].energy):
        if not protocols[name].tries_rotamers:
            continue
        if top.energy > weighing.lowest_energy + ROTAMER_MARGIN:
            weighing.dropped[name] = weighing.converged.pop(name).energy
        else:
            weighing.converged[name] = protocols[name].lowest_rotamer(top)
