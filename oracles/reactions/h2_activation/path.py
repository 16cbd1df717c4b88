"""The way from separated H2 to the dihydride: scanning it for a maximum, and following it down from a saddle."""

import logging
from collections.abc import Callable

import numpy as np

from oracles.optimize.internals import Restraint
from oracles.optimize.search import Search, Stationary, WrongPointError
from oracles.reactions.h2_activation.adduct import CLEAVAGE, Adduct
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

SCAN = np.arange(-2.5, 0.0, 0.15) * ANGSTROM  # the reaction coordinate, from H2 out of contact to a dihydride
INTACT = 0.85 * ANGSTROM  # H-H distances up to this are those of free or weakly held H2


def scan(search: Search, stage: str, adduct: Adduct, start: Array) -> Array | None:
    """Near the first maximum met on a relaxed DFT scan outwards and inwards from `start`; None if it has none."""
    profile: dict[int, tuple[float, Array]] = {}  # the slope along the reaction, and the structure

    def relax(index: int, near: Array) -> None:
        held = Restraint(adduct.reaction, SCAN[index]), Restraint(adduct.twist, 0, 0.1)

        def guess() -> Array:
            optimiser = search.optimiser(near, *held)
            optimiser.optimise(tolerance=1e-5, reach=1.0)
            return optimiser.positions

        positions = search.rough(f"{stage} {index}", guess, *held, within=0.2 * KCAL).positions
        profile[index] = held[0].stiffness * (SCAN[index] - adduct.reaction(positions)[0]), positions
        log.info("at %.2f Å along the reaction the slope is %.5f", SCAN[index] / ANGSTROM, profile[index][0])

    first = int(abs(SCAN - adduct.reaction(start)[0]).argmin())
    relax(first, start)
    inwards, outwards = range(first + 1, len(SCAN)), range(first - 1, -1, -1)
    for indices in (inwards, outwards) if profile[first][0] > 0 else (outwards, inwards):
        for index in indices:
            last = index - indices.step
            relax(index, profile[last][1])
            (rising, before), (falling, after) = profile[min(index, last)], profile[max(index, last)]
            if rising > 0 >= falling:
                return before if rising < -falling else after
            if adduct.d_hh(profile[index][1])[0] > CLEAVAGE[1]:
                break
    slope, last_structure = profile[max(profile)]
    if slope > 0:
        raise WrongPointError("there is no dihydride: the energy only rises as H2 is pushed on to the metal")
    adduct.check(last_structure)
    return None


def confirm_ends(search: Search, stage: str, adduct: Adduct, saddle: Stationary) -> Array:
    """Checks that a saddle leads to the dihydride one way and to intact H2 the other. Returns the former.

    The cheap surface decides where it agrees. Where it does not, DFT is asked before the saddle is refused.
    """
    intact = min(INTACT, adduct.d_hh(saddle.point.positions)[0] - 0.01 * ANGSTROM)

    def descend(where: str, sign: int, there: Callable[[Array], bool]) -> Array:
        # Beside a flat top, the corrected surface can have a dimple that a longer first step clears.
        for length in (0.15, 0.4):
            optimiser = saddle.optimiser.downhill(saddle.mode, sign * length)
            start = optimiser.positions
            for _ in range(10):
                if there(optimiser.positions) or optimiser.optimise(reach=0.3, steps=15):
                    break
            if there(optimiser.positions):
                return optimiser.positions
        log.info("the cheap surface does not lead %s; asking DFT", where)
        end = search.rough(f"{stage} {where}", start.copy, within=0.005 * KCAL, until=there).positions
        if not there(end):
            raise WrongPointError(f"the saddle does not lead {where}")
        return end

    descend("back to H2", -1, lambda at: adduct.d_hh(at)[0] < intact)
    return descend("to the dihydride", 1, adduct.is_dihydride)
