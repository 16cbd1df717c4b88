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
from oracles.optimize.search import Search
from oracles.optimize.stationary import Stationary
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

FLIP = 180  # degrees: turns a ligand over
TILT = 90  # degrees: tilts a flat ligand the other way, which xTB ranks well enough to be believed
LEAST_GAIN = 0.08 * KCAL  # for which a rotamer is converged; a smaller one would spend calls on noise
# How far too high the model surface may put a flipped ligand. Wider margins miss fewer rotamers, and cost DFT calls.
LEAST_MARGIN, MOST_MARGIN = 0.3 * KCAL, 1.0 * KCAL
# How near its minimum a rotamer is relaxed before it is judged; and before a second search, if the first fails.
FIRST_TOLERANCE, SECOND_TOLERANCE = 0.4 * KCAL, 0.05 * KCAL
BENT = 0.5  # bohr that flipping a linear ligand must move its centre, for that to be another rotamer
CLASH = 5 * KCAL  # a rigid turn that costs more is relaxed before DFT sees it
ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth"


class _UnsettledError(Exception):
    """A rotamer's search failed twice."""

    def __init__(self, cause: CalculationError, energy: float | None) -> None:
        super().__init__(str(cause))
        self.energy = energy  # the estimate in Hartree, if the search got that far


def lowest_rotamer(
    search: Search,
    complex_: Complex,
    stage: str,
    best: Stationary,
    converge: Callable[[str], Stationary],
    held_near: Callable[[Array], Sequence[Restraint]] | None = None,
) -> tuple[Stationary, list[str]]:
    """Tries, one by one, the turns of a ligand that may lie below `best`, and keeps those that do.

    `converge` finishes the search that the journal holds under a stage's name. At a saddle, `held_near` gives the
    restraints that keep a rotamer from sliding off it.

    Returns the lowest point, and a sentence for each rotamer that may be lower still, but could not be converged.
    """
    unsettled: dict[str, _UnsettledError] = {}
    for site, degrees in _turns(complex_, best.point.positions, at_saddle=held_near is not None):
        name = f"{stage} with {_ligand_name(complex_, site)} turned by {degrees}°"
        positions = best.point.positions
        start: Array | None
        if begun := search.journal.points(name):
            start = begun[0].positions
        else:
            start = _promising_start(search.afresh(), complex_, positions, site, degrees)
        if start is None:
            continue
        restraints = held_near(positions) if held_near else []
        try:
            best = _lower(search, name, start, restraints, best, converge)
        except _UnsettledError as error:
            unsettled[name] = error
    return best, list(_caveats(unsettled, best.point.energy))


def _caveats(unsettled: dict[str, _UnsettledError], lowest_energy: float) -> Iterator[str]:
    for name, error in unsettled.items():
        if error.energy is None:
            yield f"the {name} might be lower, as its search failed: {error}"
        elif (gap := lowest_energy - error.energy) > LEAST_GAIN:
            yield f"the {name} may be {gap / KCAL:.1f} kcal/mol lower, but its search failed: {error}"


def _lower(
    search: Search,
    stage: str,
    start: Array,
    restraints: Sequence[Restraint],
    best: Stationary,
    converge: Callable[[str], Stationary],
) -> Stationary:
    """The lower of `best` and the rotamer at `start`. A failed search is made again, relaxed more tightly first."""
    estimate = None
    for name, tolerance in [(stage, FIRST_TOLERANCE), (f"{stage}, again", SECOND_TOLERANCE)]:
        try:
            rotamer = search.rough(name, start.copy, *restraints, within=tolerance, above=best.point.energy)
            if rotamer.energy >= best.point.energy - LEAST_GAIN:
                return best
            estimate = rotamer.energy
            start = rotamer.positions
            return min(best, converge(name), key=lambda stationary: stationary.point.energy)
        except CalculationError as error:
            log.info("%s: %s", name, error)
            fault = error
        points = search.journal.points(name)
        if estimate is None and points:
            start = min(points, key=lambda point: point.energy).positions
    raise _UnsettledError(fault, estimate)


def _ligand_name(complex_: Complex, site: int) -> str:
    """Such as `CO`, or `the second PH3`."""
    names = [ligand.name for ligand in complex_.ligands]
    name = names[site]
    return name if names.count(name) == 1 else f"the {ORDINALS[names[:site].count(name)]} {name}"


def _turns(complex_: Complex, positions: Array, at_saddle: bool) -> Iterator[tuple[int, int]]:
    """The sites and degrees that are worth a look."""
    for site, ligand in enumerate(complex_.ligands):
        on_donor = [complex_.species.numbers[atom] for atom in complex_.arms(site)]
        if not at_saddle:
            if ligand.has_two_faces:
                yield site, FLIP
            if len(on_donor) == 2:
                yield site, TILT
        elif ligand.is_linear:  # DFT bends an isocyanide that xTB keeps straight, so which way is an accident
            shift = (turned(complex_, positions, site, np.pi) - positions)[complex_.atoms_of[site]].mean(0)
            if np.linalg.norm(shift) > BENT:
                yield site, FLIP
        elif ligand.has_two_faces and (len(on_donor) < 3 or 1 in on_donor):  # for PMe3 and its like, xTB is right
            yield site, FLIP


def _promising_start(search: Search, complex_: Complex, best: Array, site: int, degrees: int) -> Array | None:
    """Where DFT should look, if on the model surface the turned rotamer might be the lower one."""
    rigid = turned(complex_, best, site, np.radians(degrees))
    if complex_.ligands[site].is_linear:
        return rigid
    if alike(rigid, best):
        return None
    restraints = _core_restraints(search, best)
    unturned = search.optimiser(best, *restraints)
    rotamer = search.optimiser(rigid, *restraints)
    try:
        strain = search.surface(rigid)[0] - search.surface(best)[0]
        unturned.optimise(tolerance=1e-5)
        rotamer.optimise(tolerance=1e-5)
        search.check(rotamer.positions)
    except CalculationError:
        return None
    gap = rotamer.energy - unturned.energy
    margin = 0.0
    if degrees == FLIP:
        margin = min(LEAST_MARGIN + 2 * search.delta_model.difference_sd(rigid, best), MOST_MARGIN)
    name = _ligand_name(complex_, site)
    log.info("%s turned by %d°: %+.2f ± %.2f kcal/mol", name, degrees, gap / KCAL, margin / KCAL)
    if min(gap, strain) - margin > -LEAST_GAIN:
        return None
    return rigid if degrees == FLIP and strain < CLASH else rotamer.positions


def _core_restraints(search: Search, positions: Array) -> list[Restraint]:
    """Rotamers differ little in their bonds and at the metal, where the baseline is worst: keep what DFT found."""
    bonds = search.delta_model.internals.bonds
    on_metal = [atom for metal, atom in bonds if metal == 0]
    core: list[Bend | Distances] = [Distances([(*bond, 1.0)]) for bond in bonds]
    core += [Bend(ends) for ends in combinations(on_metal, 2)]
    return [Restraint(coordinate, coordinate(positions)[0], force_constant=2.0) for coordinate in core]
