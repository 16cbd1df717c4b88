"""Whether a closed shell is the ground state. The orbital gap screens, so only a narrow one pays for a triplet."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np
from ase import units
from scipy.spatial.distance import pdist

from oracles.engines.baseline import SmoothXtb
from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.errors import CalculationError
from oracles.molecules.integrity import site_angles
from oracles.molecules.molecule import Molecule
from oracles.molecules.species import Species
from oracles.optimize.internals import Bond, Distances, Restraint
from oracles.optimize.journal import Journal
from oracles.optimize.priors import delta_model_for
from oracles.optimize.relaxing import bonds_of
from oracles.optimize.search import Search
from oracles.orbitals.atomic import central_atom, is_metal
from oracles.units import KCAL, Array

log = logging.getLogger(__name__)


class GapScreen(NamedTuple):
    """The orbital gap in eV below which a triplet may compete. A wider one misses fewer, and costs more SCFs."""

    semilocal: float  # with a GGA
    per_exact_exchange: float  # what full exact exchange adds to that


# Compact orbitals gain the most from parallel spins.
COMPACT_SHELLS = GapScreen(2.5, 14.0)
OTHER_METALS = GapScreen(1.1, 7.0)
MAIN_GROUP = GapScreen(2.5, 10.0)
META_GGA_EXCHANGE = 0.07  # a meta-GGA's gap is wider too, as if by this share of exact exchange
XTB_OTHER_METALS = 0.9  # eV; xTB's gaps of their complexes are narrower than DFT's

LARGEST_RELAXATION = 60 * KCAL  # that a triplet may gain on leaving the singlet's geometry, where it may change state
UNSTABLE_WITHIN = 35 * KCAL  # a closed shell breaks its symmetry only if the vertical triplet is this near
RESOLUTION = 0.1 * KCAL  # states that are closer count as one
# A triplet this near may really be the lower. Without exact exchange, compact shells pair too readily.
FUNCTIONAL_ERROR, SEMILOCAL_COMPACT_ERROR = 3 * KCAL, 8 * KCAL
TRIPLET_TOLERANCE = 0.3 * KCAL  # of its relaxation: well within the functional's error, and quick to reach
MAX_STEPS = 20
PUCKER = 0.3  # bohr that each donor of a square plane is moved out of it, so that a triplet can find its tetrahedron


class LowerStateError(CalculationError):
    """The closed shell is not the ground state at this level."""


def spin_doubt(
    engine: Dft, molecule: Molecule, positions: Array, energy: float, journal: Journal, relax: bool = True
) -> str:
    """Why the closed shell with this energy may not be the ground state; "" if it is, or the engine's is an open shell.

    Positions are (atoms, 3) in bohr, and the energy is in Hartree. Raises `LowerStateError` if it is unstable or a
    triplet lies below it.

    It costs nothing if the gap is wide and the engine last ran at or beside `positions`. Every step that it takes goes
    into the journal. Without `relax`, the triplet keeps the singlet's geometry.
    """
    if engine.species.multiplicity > 1:
        return ""
    pairs = engine.level.molecule(engine.species, positions).nelectron // 2
    orbitals, energies = engine.orbitals(positions)
    if pairs == len(energies):  # a minimal basis may have no empty orbital
        return ""
    gap = (energies[pairs] - energies[pairs - 1]) * units.Hartree
    if gap > safe_gap(engine.species.numbers, engine.level):
        return ""
    log.info("the orbital gap is only %.2f eV; trying the triplet", gap)
    paired, homo, lumo = orbitals[:, : pairs - 1], orbitals[:, pairs - 1], orbitals[:, pairs]
    triplet = engine.unrestricted(np.c_[paired, homo, lumo], paired)
    margin = _functional_error(engine)
    try:
        above = _energy_at(positions, triplet, journal, "vertical triplet") - energy
        log.info("the vertical triplet is at %+.1f kcal/mol", above / KCAL)
        if -RESOLUTION < above < UNSTABLE_WITHIN:
            # Noodleman's broken-symmetry state, J. Chem. Phys. 74, 5737 (1981), from (HOMO ± LUMO) / √2.
            alpha, beta = (np.c_[paired, (homo + sign * lumo) / 2**0.5] for sign in (1, -1))
            gain = energy - _energy_at(positions, engine.unrestricted(alpha, beta), journal, "broken symmetry")
            if gain > RESOLUTION:
                raise LowerStateError(
                    f"the closed shell is unstable: a broken-symmetry singlet lies {gain / KCAL:.1f} kcal/mol lower"
                )
        if relax and -RESOLUTION < above < LARGEST_RELAXATION:
            window = energy - KCAL, energy + margin + 3 * KCAL
            above = min(above, _relaxed_energy(triplet, molecule, positions, journal, window) - energy)
            log.info("the relaxed triplet is at %+.1f kcal/mol or below", above / KCAL)
    except LowerStateError:
        raise
    except CalculationError as error:
        return f"the orbital gap is only {gap:.2f} eV, and a lower open shell could not be ruled out: {error}"
    if above < -RESOLUTION:
        raise LowerStateError(f"a triplet lies at least {-above / KCAL:.1f} kcal/mol below this singlet")
    if above < margin:
        return f"a triplet lies only {abs(above) / KCAL:.1f} kcal/mol above this singlet, within the functional's error"
    return ""


def xtb_spin_doubt(species: Species, gap: float) -> str:
    """The same from xTB's gap in eV, which is all that it can tell: it has no spin polarisation."""
    screen = _screen(species.numbers)
    safe = XTB_OTHER_METALS if screen == OTHER_METALS else screen.semilocal
    if species.multiplicity > 1 or gap > safe:
        return ""
    return f"the orbital gap is only {gap:.2f} eV, so a triplet may lie below this singlet; DFT can tell, xTB cannot"


def safe_gap(numbers: Sequence[int], level: Level) -> float:
    """In eV. A closed shell with a wider gap is taken to be the ground state. The screen is our own."""
    screen = _screen(numbers)
    exact_exchange = level.exact_exchange + (META_GGA_EXCHANGE if level.is_meta_gga else 0)
    return screen.semilocal + screen.per_exact_exchange * exact_exchange


def _screen(numbers: Sequence[int]) -> GapScreen:
    """Ti to Ni and the f block have compact shells."""
    if any(22 <= number <= 28 or 58 <= number <= 70 or number >= 91 for number in numbers):
        return COMPACT_SHELLS
    return OTHER_METALS if any(map(is_metal, numbers)) else MAIN_GROUP


def _functional_error(engine: Dft) -> float:
    is_compact = _screen(engine.species.numbers) == COMPACT_SHELLS
    return SEMILOCAL_COMPACT_ERROR if is_compact and not engine.level.has_exact_exchange else FUNCTIONAL_ERROR


def _energy_at(positions: Array, engine: Dft, journal: Journal, stage: str) -> float:
    for point in journal.points(stage):
        if np.allclose(point.positions, positions, atol=1e-6):
            return point.energy
    return journal.compute(stage, engine, positions).energy


def _relaxed_energy(
    triplet: Dft, molecule: Molecule, positions: Array, journal: Journal, window: tuple[float, float]
) -> float:
    """The lowest that was computed, once that is below the window, or converged, or bound to stay above it."""
    stage = "triplet"
    species = triplet.species
    bonds = bonds_of(molecule)
    delta_model = delta_model_for(molecule, species.numbers, bonds, ())
    search = Search(triplet, SmoothXtb(species, triplet.level), delta_model, journal, lambda _: None, MAX_STEPS)

    def lowest() -> float:
        return min(point.energy for point in journal.points(stage))

    def start() -> Array:
        """Off any symmetry that would hold it, and relaxed on xTB. A square plane is bent towards a tetrahedron."""
        shaken = positions + np.random.default_rng(0).normal(0, 0.02, positions.shape)
        puckered, springs = _towards_tetrahedron(species.numbers, bonds, shaken)
        optimiser = search.optimiser(puckered, *springs)
        with suppress(CalculationError):  # where xTB gives up, DFT goes on
            optimiser.optimise(tolerance=1e-4)
        return optimiser.positions

    search.rough(stage, start, within=TRIPLET_TOLERANCE, above=window[1], until=lambda _: lowest() < window[0])
    return lowest()


def _towards_tetrahedron(
    numbers: Sequence[int], bonds: Sequence[Bond], positions: Array
) -> tuple[Array, list[Restraint]]:
    """A square plane with one trans pair raised and the other lowered, and springs that close both to 120°.

    Anything else is left as it is.
    """
    metal = central_atom(numbers)
    donors = np.array([i + j - metal for i, j in bonds if metal in (i, j)])
    arms = positions[donors] - positions[metal]
    angles = site_angles(arms)
    trans = [[i, j] for i, j in combinations(range(len(donors)), 2) if angles[i, j] > 150]
    if len(donors) != 4 or len(trans) != 2:
        return positions, []
    normal = np.linalg.svd(arms)[2][-1]
    puckered = positions.copy()
    springs = []
    for side, pair in zip((1, -1), trans, strict=True):
        one, other = donors[pair].tolist()
        puckered[[one, other]] += side * PUCKER * normal
        closed = pdist(arms[pair])[0] * np.sin(np.pi / 3)
        springs.append(Restraint(Distances([(one, other, 1.0)]), closed, force_constant=0.2))
    return puckered, springs
