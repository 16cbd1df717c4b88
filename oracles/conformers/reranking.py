"""Turning ligands at a converged point. xTB misranks such rotamers by up to 1 kcal/mol, so DFT decides."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from oracles.conformers.rotamers import turned
from oracles.errors import CalculationError
from oracles.molecules.assembly import alike
from oracles.molecules.complex import Complex
from oracles.optimize.internals import Bend, Distances, Restraint
from oracles.optimize.search import Search, Stationary
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

WORTHWHILE = 0.08 * KCAL
LEAST_DOUBT, MOST_DOUBT = 0.3 * KCAL, 1.0 * KCAL
OVER = 180  # degrees
TILT = 90  # tilts a flat ligand the other way, which xTB ranks well enough to be believed
BENT = 0.5  # bohr that turning a rod over moves its centre
CLASH = 5 * KCAL  # a rigid turn that costs more is relaxed before DFT sees it
ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth"


def lowest_rotamer(
    search: Search,
    complex_: Complex,
    stage: str,
    best: Stationary,
    converge: Callable[[str], Stationary],
    held_near: Callable[[Array], Sequence[Restraint]] | None = None,
) -> tuple[Stationary, list[str]]:
    """Tries, one by one, the turns of a ligand that may lie lower, and keeps those that do.

    At a saddle, `held_near` gives the restraints that keep a rotamer from sliding off it.
    Also returns a sentence for each rotamer that seems lower still, but could not be converged.
    """
    unsettled = []
    for site, degrees in _turns(complex_, best.point.positions, at_saddle=held_near is not None):
        name, here = f"{stage} with {_ligand(complex_, site)} turned by {degrees}°", best.point.positions
        if known := search.journal.points(name):
            start: Array | None = known[0].positions
        else:
            start = _promising(search.afresh(), complex_, here, site, degrees)
        if start is None:
            continue
        held = held_near(here) if held_near else []
        try:
            best = _lower(search, name, start, held, best, converge)
        except _UnsettledError as error:
            unsettled.append((name, error))
    doubts = []
    for name, rival in unsettled:
        if rival.energy is None:
            doubts.append(f"the {name} might be lower, as its search failed: {rival}")
        elif (gap := best.point.energy - rival.energy) > WORTHWHILE:
            doubts.append(f"the {name} may be {gap / KCAL:.1f} kcal/mol lower, but its search failed: {rival}")
    return best, doubts


class _UnsettledError(Exception):
    def __init__(self, cause: CalculationError, energy: float | None) -> None:
        super().__init__(str(cause))
        self.energy = energy  # the estimate, if the search got that far


def _lower(
    search: Search,
    stage: str,
    start: Array,
    held: Sequence[Restraint],
    best: Stationary,
    converge: Callable[[str], Stationary],
) -> Stationary:
    """The lower of `best` and the rotamer at `start`. A failed search is made again, relaxed more tightly first."""
    estimate = None
    for name, within in [(stage, 0.4 * KCAL), (f"{stage}, again", 0.05 * KCAL)]:
        try:
            near = search.rough(name, start.copy, *held, within=within, above=best.point.energy)
            if near.energy >= best.point.energy - WORTHWHILE:
                return best
            estimate, start = near.energy, near.positions
            return min(best, converge(name), key=lambda each: each.point.energy)
        except CalculationError as error:
            log.info("%s: %s", name, error)
            fault = error
        if estimate is None and (points := search.journal.points(name)):
            start = min(points, key=lambda point: point.energy).positions
    raise _UnsettledError(fault, estimate)


def _ligand(complex_: Complex, site: int) -> str:
    """Such as `CO`, or `the second PH3`."""
    names = [ligand.name for ligand in complex_.ligands]
    name = names[site]
    return name if names.count(name) == 1 else f"the {ORDINALS[names[:site].count(name)]} {name}"


def _turns(complex_: Complex, positions: Array, at_saddle: bool) -> Iterator[tuple[int, int]]:
    """Sites and degrees."""
    for site, ligand in enumerate(complex_.ligands):
        arms = [complex_.species.numbers[at] for at in complex_.arms(site)]
        if not at_saddle:
            yield from [(site, OVER)] * ligand.has_two_faces + [(site, TILT)] * (len(arms) == 2)
        elif ligand.is_linear:  # DFT bends an isocyanide that xTB keeps straight, so which way is an accident
            shift = (turned(complex_, positions, site, np.pi) - positions)[complex_.atoms_of[site]].mean(0)
            yield from [(site, OVER)] * bool(np.linalg.norm(shift) > BENT)
        elif ligand.has_two_faces and (len(arms) < 3 or 1 in arms):  # for PMe3 and its like, the cheap ranking stands
            yield site, OVER


def _promising(search: Search, complex_: Complex, best: Array, site: int, degrees: int) -> Array | None:
    """Where DFT should look, if the rival might be the lower one."""
    bonds, rigid = search.delta_model.internals.bonds, turned(complex_, best, site, np.radians(degrees))
    if complex_.ligands[site].is_linear:
        return rigid
    if alike(rigid, best):
        return None
    # Rotamers differ little in their bonds and at the metal, where the cheap surface is worst: keep what DFT found.
    core: list[Bend | Distances] = [Distances([(*bond, 1.0)]) for bond in bonds]
    core += map(Bend, combinations([atom for metal, atom in bonds if metal == 0], 2))
    held = [Restraint(each, each(best)[0], 2.0) for each in core]
    incumbent, rival = search.optimiser(best, *held), search.optimiser(rigid, *held)
    try:
        strain = search.surface(rigid)[0] - search.surface(best)[0]
        incumbent.optimise(tolerance=1e-5)
        rival.optimise(tolerance=1e-5)
        search.check(rival.positions)
    except CalculationError:
        return None
    gap = rival.energy - incumbent.energy
    doubt = min(LEAST_DOUBT + 2 * search.delta_model.doubt(rigid, best), MOST_DOUBT) * (degrees == OVER)
    log.info("%s turned by %d°: %+.2f ± %.2f kcal/mol", _ligand(complex_, site), degrees, gap / KCAL, doubt / KCAL)
    if min(gap, strain) - doubt > -WORTHWHILE:
        return None
    return rigid if degrees == OVER and strain < CLASH else rival.positions
