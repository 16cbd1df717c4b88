"""What a campaign would meet and cost, without running it."""

from collections.abc import Iterator

import numpy as np

from campaign.budget import Budget
from campaign.picker import Picker
from campaign.settings import Dispatch
from oracles.errors import CalculationError, SetupError

SAMPLE = 200


def spin_faults(picker: Picker) -> tuple[int, SetupError | None]:
    """How many candidates the oracle refuses, and why. One complex of each electron parity speaks for the rest."""
    odd = np.array([(sum(each.numbers) - each.charge) % 2 for each in picker.space.ligands], np.int8)
    parities = odd[picker.rows].sum(1) % 2
    count, fault = 0, None
    for parity in np.unique(parities):
        try:
            picker.oracle.check(picker.candidate(picker.rows[(parities == parity).argmax()]).complex)
        except SetupError as error:
            count, fault = count + int((parities == parity).sum()), error
    return count, fault


def report(picker: Picker, budget: Budget, dispatch: Dispatch) -> Iterator[str]:
    space, oracle, rows = picker.space, picker.oracle, picker.rows
    sizes = ", ".join(
        f"{site}: {len(each)}" for site, each in dict(zip(space.sites, space.members, strict=True)).items()
    )
    yield f"{len(rows)} candidates from {len(space.ligands)} ligands ({sizes})"
    unusable = []
    for index, ligand in enumerate(space.ligands):
        try:
            oracle.check_ligand(ligand, space.metal)
        except CalculationError as error:
            unusable.append(index)
            yield f"{error} ({(rows == index).any(1).sum()} complexes would fail)"
    count, fault = spin_faults(picker)
    if count:
        yield f"{count} complexes would fail, such as this: {fault}"
    rows = rows[~np.isin(rows, unusable).any(1)]
    sample = np.random.default_rng(0).permutation(len(rows))[:SAMPLE]
    estimates = [each for at in sample if (each := oracle.estimate(picker.candidate(rows[at]).complex))]
    if estimates:
        hours = float(np.mean([each.core_seconds for each in estimates])) / 3600
        total = min(hours * min(len(rows), budget.evaluations or len(rows)), budget.core_hours or np.inf)
        yield f"about {hours:.2g} core-hours an evaluation, and {total:.3g} core-hours in all"
        yield (
            f"up to {max(each.memory_mb for each in estimates) / 1000:.1f} GB of memory a job at full speed; "
            f"{dispatch.slots} workers may use {dispatch.memory_mb / 1000:.1f} GB each"
        )
