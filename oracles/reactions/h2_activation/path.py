"""The way from separated H2 to the dihydride: scanning it for a maximum, and following it down from a saddle."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracles.optimize.internals import Restraint
from oracles.optimize.search import Search
from oracles.optimize.stationary import Stationary, WrongPointError
from oracles.reactions.h2_activation.adduct import DIHYDRIDE_D_HH, Adduct
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

# The reaction coordinate, from H2 out of contact to a dihydride. A finer scan sees narrower maxima, and costs calls.
SCAN = np.arange(-2.5, 0.0, 0.15) * ANGSTROM
SCAN_TOLERANCE = 0.2 * KCAL  # of each point; enough for the sign of the slope
INTACT_D_HH = 0.85 * ANGSTROM  # H-H distances up to this are those of free or weakly held H2
# In bohr, off the saddle. Beside a flat top, the model surface can have a dimple that only the longer one clears.
FIRST_STEPS = 0.15, 0.4


class _ScanPoint(NamedTuple):
    slope: float  # of the energy along the reaction coordinate, in Hartree/bohr
    positions: Array


def scan(search: Search, stage: str, adduct: Adduct, start: Array) -> Array | None:
    """Near the first maximum met on a relaxed DFT scan outwards and inwards from `start`; None if it has none."""
    first = int(abs(SCAN - adduct.reaction(start)[0]).argmin())
    profile = {first: _scan_point(search, stage, adduct, first, start)}
    inwards, outwards = range(first + 1, len(SCAN)), range(first - 1, -1, -1)
    uphill_first = (inwards, outwards) if profile[first].slope > 0 else (outwards, inwards)
    for indices in uphill_first:
        for index in indices:
            previous = index - indices.step
            profile[index] = _scan_point(search, stage, adduct, index, profile[previous].positions)
            outer, inner = profile[min(index, previous)], profile[max(index, previous)]
            if outer.slope > 0 >= inner.slope:
                return outer.positions if outer.slope < -inner.slope else inner.positions
            if adduct.d_hh(profile[index].positions)[0] > DIHYDRIDE_D_HH:
                break
    innermost = profile[max(profile)]
    if innermost.slope > 0:
        raise WrongPointError("there is no dihydride: the energy only rises as H2 is pushed on to the metal")
    adduct.check(innermost.positions)
    return None


def _scan_point(search: Search, stage: str, adduct: Adduct, index: int, near: Array) -> _ScanPoint:
    """Relaxed, with a spring on the reaction coordinate. The spring's force balances the slope, and so measures it."""
    spring = Restraint(adduct.reaction, SCAN[index])
    restraints = spring, Restraint(adduct.twist, 0, force_constant=0.1)

    def start() -> Array:
        optimiser = search.optimiser(near, *restraints)
        optimiser.optimise(tolerance=1e-5, max_displacement=1.0)
        return optimiser.positions

    positions = search.rough(f"{stage} {index}", start, *restraints, within=SCAN_TOLERANCE).positions
    slope = spring.force_constant * (spring.target - adduct.reaction(positions)[0])
    log.info("at %.2f Å along the reaction the slope is %.5f", spring.target / ANGSTROM, slope)
    return _ScanPoint(slope, positions)


def confirm_ends(search: Search, stage: str, adduct: Adduct, saddle: Stationary) -> Array:
    """Checks that a saddle leads to the dihydride one way and to intact H2 the other. Returns the former.

    The model surface decides where it agrees. Where it does not, DFT is asked before the saddle is refused.
    """
    intact = min(INTACT_D_HH, adduct.d_hh(saddle.point.positions)[0] - 0.01 * ANGSTROM)

    def descend(where: str, sign: int, has_arrived: Callable[[Array], bool]) -> Array:
        for length in FIRST_STEPS:
            optimiser = saddle.optimiser.downhill(saddle.mode, sign * length)
            start = optimiser.positions
            for _ in range(10):
                if has_arrived(optimiser.positions) or optimiser.optimise(max_displacement=0.3, steps=15):
                    break
            if has_arrived(optimiser.positions):
                return optimiser.positions
        log.info("the model surface does not lead %s; asking DFT", where)
        end = search.rough(f"{stage} {where}", start.copy, within=0.005 * KCAL, until=has_arrived).positions
        if not has_arrived(end):
            raise WrongPointError(f"the saddle does not lead {where}")
        return end

    descend("back to H2", -1, lambda positions: adduct.d_hh(positions)[0] < intact)
    return descend("to the dihydride", 1, adduct.is_dihydride)
