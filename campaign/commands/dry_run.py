"""What a campaign would meet and cost, without running it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from campaign.settings import Budget, Dispatch
from campaign.space.pool import Pool
from campaign.space.space import Space
from oracles.errors import CalculationError, SetupError
from oracles.molecules.ligand import Ligand
from oracles.molecules.slips import has_carbene
from oracles.task import Oracle

# Larger samples give closer figures, and a slower check.
COUNTED = 20_000  # candidates; past it, counts are scaled up from a sample
COSTED = 200  # candidates whose cost is estimated
NAMED = 30  # ligands in one line


def sample(pool: Pool, count: int) -> NDArray:
    """The rows of up to `count` candidates, the same at every call."""
    return pool.sample(count, np.empty((0, len(pool.space.columns)), int), np.random.default_rng(0))


def refusals(pool: Pool, oracle: Oracle, rows: NDArray) -> tuple[int, SetupError | None]:
    """How many of these the oracle refuses, and one reason. A candidate of each spin class speaks for the rest."""
    classes = pool.space.spin_classes(rows)
    count = 0
    fault = None
    for spin_class in np.unique(classes):
        alike = rows[classes == spin_class]
        try:
            oracle.check(pool.candidate(alike[0]).complex)
        except SetupError as error:
            count += len(alike)
            fault = error
    return count, fault


def report(pool: Pool, oracle: Oracle, budget: Budget, dispatch: Dispatch) -> Iterator[str]:
    """The lines that `campaign check` prints."""
    space = pool.space
    rows = sample(pool, COUNTED)
    usable = np.ones(len(rows), bool)

    def scaled(count: int) -> str:
        return str(count) if len(rows) == pool.size else f"about {count / len(rows) * pool.size:.2g}"

    counts = zip(*np.unique(space.charges_of(rows), return_counts=True), strict=True)
    charges = "their charges: " + ", ".join(f"{_signed(charge)} ({scaled(count)})" for charge, count in counts)
    if isinstance(space, Space):
        yield f"{pool.size} candidates from {len(space.ligands)} ligands ({_set_sizes(space)})"
        yield charges
        yield from _ligands_of_note(space.ligands)
        for index, error in _unusable_ligands(space, oracle):
            holds_it = (rows == index).any(1)
            usable &= ~holds_it
            yield f"{error} ({scaled(holds_it.sum())} complexes would fail)"
    else:
        yield f"{pool.size} candidates"
        yield charges
    count, fault = refusals(pool, oracle, rows)
    if count:
        yield f"{scaled(count)} complexes would fail, such as this: {fault}"
    yield from _costs(pool, oracle, rows[usable], budget, dispatch)


def _signed(charge: int) -> str:
    return f"{charge:+d}" if charge else "0"


def _set_sizes(space: Space) -> str:
    sets = dict(zip(space.sites, space.members, strict=True))
    return ", ".join(f"{name}: {len(members)}" for name, members in sets.items())


def _ligands_of_note(ligands: Sequence[Ligand]) -> Iterator[str]:
    """Those that would show a slip in a SMILES."""
    kinds = defaultdict(list)
    for ligand in ligands:
        if ligand.charge:
            kinds[f"ligands of charge {_signed(ligand.charge)}"].append(ligand.name)
        if ligand.as_written:
            kinds["ligands taken as written"].append(ligand.name)
        elif has_carbene(ligand.skeleton):
            kinds["carbenes"].append(ligand.name)
    for kind, names in sorted(kinds.items()):
        more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
        yield f"{kind}: {', '.join(sorted(names)[:NAMED])}{more}"


def _unusable_ligands(space: Space, oracle: Oracle) -> Iterator[tuple[int, CalculationError]]:
    for index, ligand in enumerate(space.ligands):
        try:
            oracle.check_ligand(ligand, space.metal)
        except CalculationError as error:
            yield index, error


def _costs(pool: Pool, oracle: Oracle, rows: NDArray, budget: Budget, dispatch: Dispatch) -> Iterator[str]:
    """Nothing if the oracle makes no estimates."""
    costed = rows[np.random.default_rng(0).permutation(len(rows))[:COSTED]]
    estimates = list(filter(None, (oracle.estimate(pool.candidate(row).complex) for row in costed)))
    if not estimates:
        return
    hours = float(np.mean([estimate.core_seconds for estimate in estimates])) / 3600
    total = min(hours * min(pool.size, budget.evaluations or pool.size), budget.core_hours or np.inf)
    yield f"about {hours:.2g} core-hours an evaluation, and {total:.3g} core-hours in all"
    yield (
        f"up to {max(estimate.memory_mb for estimate in estimates) / 1000:.1f} GB of memory a job at full speed; "
        f"{dispatch.slots} workers may use {dispatch.memory_mb / 1000:.1f} GB each"
    )
