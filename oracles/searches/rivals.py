"""Turning ligands over at a converged point. xTB misranks such rotamers by up to 1 kcal/mol, so DFT decides."""

import logging
from collections.abc import Callable
from itertools import combinations

import numpy as np

from oracles.errors import CalculationError
from oracles.molecules.assembly import alike
from oracles.molecules.complex import Complex
from oracles.searches.internals import Bend, Distances, Restraint
from oracles.searches.rotamers import turned
from oracles.searches.search import Search, Stationary
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

WORTHWHILE = 0.08 * KCAL
LEAST_DOUBT, MOST_DOUBT = 0.3 * KCAL, 1.0 * KCAL
CLASH = 5 * KCAL  # a rigid turn that costs more is relaxed before DFT sees it


def lowest_rival(
    search: Search,
    complex_: Complex,
    stage: str,
    best: Stationary,
    converge: Callable[[str], Stationary],
    uphill: Distances | None = None,
) -> Stationary:
    """Turns over, one by one, the ligands that may lie lower that way, and keeps the turns that do."""
    for site, ligand in enumerate(complex_.ligands):
        arms = [atom.GetAtomicNum() for atom in ligand.molecule.GetAtomWithIdx(ligand.donor).GetNeighbors()]
        if not ligand.has_two_faces:
            continue
        if uphill and len(arms) == 3 and 1 not in arms:
            continue  # crowding decides how PMe3 and its like are turned, so the cheap ranking stands
        name, here = f"{stage} with ligand {site + 1} turned", best.point.positions
        if known := search.journal.points(name):
            start: Array | None = known[0].positions
        else:
            start = _promising(search.afresh(), here, turned(complex_, here, site, np.pi))
        if start is None:
            continue
        held = [Restraint(uphill, uphill(here)[0])] if uphill else []
        try:
            near = search.rough(name, start.copy, *held, within=0.4 * KCAL, above=best.point.energy)
            if near.energy < best.point.energy - WORTHWHILE:
                best = min(best, converge(name), key=lambda each: each.point.energy)
        except CalculationError as error:
            log.info("that rotamer is no rival: %s", error)
    return best


def _promising(search: Search, best: Array, rigid: Array) -> Array | None:
    """Where DFT should look, if the rival might be the lower one."""
    # Rotamers differ little in their bonds and at the metal, where the cheap surface is worst: keep what DFT found.
    bonds = search.correction.internals.bonds
    core: list[Bend | Distances] = [Distances([(*bond, 1.0)]) for bond in bonds]
    core += map(Bend, combinations([atom for metal, atom in bonds if metal == 0], 2))
    held = [Restraint(each, each(best)[0], 2.0) for each in core]
    incumbent, rival = search.walker(best, *held), search.walker(rigid, *held)
    try:
        strain = search.surface(rigid)[0] - search.surface(best)[0]
        incumbent.walk(tolerance=3e-5)
        rival.walk(tolerance=3e-5)
        search.check(rival.positions)
    except CalculationError:
        return None
    gap = rival.energy - incumbent.energy
    doubt = min(LEAST_DOUBT + 2 * search.correction.doubt(rigid, best), MOST_DOUBT)
    log.info("a rival at %+.2f ± %.2f kcal/mol, %+.2f if rigid", gap / KCAL, doubt / KCAL, strain / KCAL)
    if alike(rigid, best) or min(gap, strain) - doubt > -WORTHWHILE:
        return None
    return rigid if strain < CLASH else rival.positions
