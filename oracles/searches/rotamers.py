"""Low rotamers on the cheap surface, by turning or reshaping one ligand at a time."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from oracles.errors import CalculationError
from oracles.molecules.assembly import conformers, fitted
from oracles.molecules.complex import Complex
from oracles.searches.internals import Bend, Distances, Restraint
from oracles.searches.search import Search, Stationary, WrongPointError
from oracles.searches.walker import Walker
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)

TURNS = np.radians([180, 90])
RESHAPES = 6
RIVALS, TRIALS = 4, 2  # rotamers weighed against a converged one, and how many of them DFT may be asked about
WORTHWHILE = 0.08 * KCAL
LEAST_DOUBT, MOST_DOUBT = 0.2 * KCAL, 0.5 * KCAL  # about how far xTB misranks rotamers
ALIKE = 0.004  # per bohr, in the sorted inverse distances


def alike(one: Array, other: Array) -> bool:
    """Whether two structures are one rotamer, up to mirroring and renumbering."""
    return bool(abs(np.sort(1 / pdist(one)) - np.sort(1 / pdist(other))).max() < ALIKE)


class Rotamers:
    """The distinct minima found so far, lowest first."""

    def __init__(self, search: Search, complex_: Complex, held: Sequence[Restraint], seed: int) -> None:
        self._search, self._complex, self._held = search, complex_, held
        self._random = np.random.default_rng(seed)
        self._tried: list[Array] = []
        self.found: list[Walker] = []

    def relax(self, starts: Iterable[Array]) -> "Rotamers":
        for start in starts:
            if any(alike(start, each) for each in [*self._tried, *(walker.positions for walker in self.found)]):
                continue
            self._tried.append(start)
            # A symmetric start would never leave its mirror plane.
            walker = self._search.walker(start + self._random.normal(0, 0.01, start.shape), *self._held)
            try:
                walker.walk(tolerance=1e-4)
                if self.found and walker.energy > self.found[0].energy + 2.5 * KCAL:
                    continue
                walker.walk(tolerance=4e-6)
                self._search.check(walker.positions)
            except CalculationError as error:
                log.info("on the cheap surface %s", error)
                continue
            ranked = sorted([*self.found, walker], key=lambda each: each.energy)
            twins = [each for each in ranked if alike(each.positions, walker.positions)]
            self.found = [each for each in ranked if each not in twins[1:]]
        return self

    def explore(self) -> "Rotamers":
        for site in range(len(self._complex.ligands)):
            self.relax(self._changes(site, self.lowest()))
        log.info(
            "rotamers, kcal/mol: %s",
            np.round([(each.energy - self.found[0].energy) / KCAL for each in self.found], 2),
        )
        return self

    def lowest(self) -> Array:
        """If the cheap surface holds none together, the first start: DFT will decide."""
        return self.found[0].positions if self.found else self._tried[0]

    def close(self) -> list[Array]:
        """Those that DFT might put lowest."""
        return [each.positions for each in self.found if each.energy < self.found[0].energy + 2 * MOST_DOUBT]

    def _changes(self, site: int, positions: Array) -> Iterator[Array]:
        ligand, atoms = self._complex.ligands[site], self._complex.atoms_of[site]
        axis = positions[self._complex.donors[site]] - positions[0]
        for angle in TURNS:
            turned = positions.copy()
            turn = Rotation.from_rotvec(axis * angle / np.linalg.norm(axis))
            turned[atoms] = turn.apply(positions[atoms] - positions[0]) + positions[0]
            if abs(turned - positions).max() > 1.0:
                yield turned
        shapes = conformers(ligand)
        for shape in shapes[:RESHAPES] if len(shapes) > 1 else []:
            yield fitted(self._complex, self._search.correction.internals.numbers, self.lowest(), site, shape[None])


def lowest_rival(
    search: Search,
    stage: str,
    best: Stationary,
    starts: Sequence[Array],
    converge: Callable[[str], Stationary],
    uphill: Distances | None = None,
) -> Stationary:
    """Asks DFT about the rotamers that may lie lower than `best`, and converges those that do."""
    held = [Restraint(uphill, uphill(best.point.positions)[0])] if uphill else []
    rivals, settled = list(starts[:RIVALS]), [best.point.positions]
    for trial in range(TRIALS if rivals else 0):
        name = f"{stage} rival {trial + 1}"
        if known := search.journal.points(name):
            start = known[0].positions
        elif hopes := _hopes(search.afresh(), best.point.positions, rivals, settled):
            index, start = min(hopes, key=lambda each: each[0])[1:]
            del rivals[index]
        else:
            break
        try:
            near = search.rough(name, start.copy, *held, within=0.5 * KCAL, above=best.point.energy)
            settled += [start, near.positions]
            if near.energy < best.point.energy - WORTHWHILE:
                best = min(best, converge(name), key=lambda each: each.point.energy)
                settled.append(best.point.positions)
        except WrongPointError as error:
            log.info("that rotamer is no rival: %s", error)
    return best


def _hopes(
    search: Search, best: Array, rivals: Sequence[Array], settled: Sequence[Array]
) -> list[tuple[float, int, Array]]:
    """For each new rival that might be worth a call: how low it might lie, its index, and its relaxed structure."""
    # Rotamers differ little in their bonds and at the metal, where the cheap surface is worst: keep what DFT found.
    bonds = search.correction.internals.bonds
    bends = map(Bend, combinations([atom for metal, atom in bonds if metal == 0], 2))
    held = [Restraint(each, each(best)[0], 2.0) for each in [*bends, *(Distances([(*bond, 1.0)]) for bond in bonds)]]
    incumbent = search.walker(best, *held)
    incumbent.walk(tolerance=1e-5)
    hopes = []
    for index, start in enumerate(rivals):
        rival = search.walker(start, *held)
        try:
            rival.walk(tolerance=1e-5)
            search.check(rival.positions)
        except CalculationError:
            continue
        if not any(alike(rival.positions, each) for each in [incumbent.positions, *settled]):
            gap = rival.energy - incumbent.energy
            doubt = min(LEAST_DOUBT + search.correction.doubt(rival.positions, best), MOST_DOUBT)
            log.info("a rival at %+.2f ± %.2f kcal/mol", gap / KCAL, doubt / KCAL)
            if gap - doubt < -WORTHWHILE:
                hopes.append((gap - doubt, index, rival.positions))
    return hopes
