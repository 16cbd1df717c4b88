"""What a campaign would meet and cost, without running it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from campaign.settings import Dispatch
from campaign.settings.budget import Budget
from campaign.space.pool import Pool
from campaign.space.space import Space
from oracles.errors import CalculationError, SetupError
from oracles.molecules.ligand import Ligand
from oracles.molecules.slips import has_carbene
from oracles.task import Oracle

SAMPLE = 200
NAMED = 30  # ligands in one line
COUNTED = 20_000  # candidates; past it, counts are estimated from a sample


def some(pool: Pool, count: int) -> NDArray:
    return pool.sample(count, np.empty((0, len(pool.space.columns)), int), np.random.default_rng(0))


def spin_faults(pool: Pool, oracle: Oracle, rows: NDArray) -> tuple[int, SetupError | None]:
    """How many of these the oracle refuses, and why. One complex of each electron parity speaks for the rest."""
    parities = pool.space.spin_classes(rows)
    count, fault = 0, None
    for parity in np.unique(parities):
        try:
            oracle.check(pool.candidate(rows[(parities == parity).argmax()]).complex)
        except SetupError as error:
            count, fault = count + int((parities == parity).sum()), error
    return count, fault


def _signed(charge: int) -> str:
    return f"{charge:+d}" if charge else "0"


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


def report(pool: Pool, oracle: Oracle, budget: Budget, dispatch: Dispatch) -> Iterator[str]:
    space, rows = pool.space, some(pool, COUNTED)

    def scaled(count: int) -> str:
        return str(count) if len(rows) == pool.size else f"about {count / len(rows) * pool.size:.2g}"

    if isinstance(space, Space):
        sets = dict(zip(space.sites, space.members, strict=True))
        sizes = ", ".join(f"{name}: {len(members)}" for name, members in sets.items())
        yield f"{pool.size} candidates from {len(space.ligands)} ligands ({sizes})"
    else:
        yield f"{pool.size} candidates"
    charges = zip(*np.unique(space.charges_of(rows), return_counts=True), strict=True)
    yield "their charges: " + ", ".join(f"{_signed(charge)} ({scaled(count)})" for charge, count in charges)
    if isinstance(space, Space):
        yield from _ligands_of_note(space.ligands)
    unusable = []
    for index, ligand in enumerate(space.ligands):
        try:
            oracle.check_ligand(ligand, space.metal)
        except CalculationError as error:
            unusable.append(index)
            yield f"{error} ({scaled((rows == index).any(1).sum())} complexes would fail)"
    count, fault = spin_faults(pool, oracle, rows)
    if count:
        yield f"{scaled(count)} complexes would fail, such as this: {fault}"
    rows = rows[~np.isin(rows, unusable).any(1)]
    sample = np.random.default_rng(0).permutation(len(rows))[:SAMPLE]
    estimates = [each for at in sample if (each := oracle.estimate(pool.candidate(rows[at]).complex))]
    if estimates:
        hours = float(np.mean([each.core_seconds for each in estimates])) / 3600
        total = min(hours * min(pool.size, budget.evaluations or pool.size), budget.core_hours or np.inf)
        yield f"about {hours:.2g} core-hours an evaluation, and {total:.3g} core-hours in all"
        yield (
            f"up to {max(each.memory_mb for each in estimates) / 1000:.1f} GB of memory a job at full speed; "
            f"{dispatch.slots} workers may use {dispatch.memory_mb / 1000:.1f} GB each"
        )
