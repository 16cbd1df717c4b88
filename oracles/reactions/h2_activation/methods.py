"""The sentences on H2 activation for a paper's methods paragraph."""

from collections.abc import Iterator, Sequence

from oracles import citations
from oracles.optimize.stationary import GRADIENT_TOLERANCE
from oracles.task import Outcome
from oracles.theory import Theory


def describe_search(
    outcomes: Sequence[Outcome], theory: Theory, *, with_calculator: bool, on_xtb: bool, with_rotamers: bool
) -> Iterator[str]:
    """How these `ok` and `barrierless` outcomes were found. The level of theory is described before it."""
    statuses = {outcome.status for outcome in outcomes}
    if "ok" in statuses:
        yield (
            f"Barriers to H2 activation{theory.cite(citations.FRIEDERICH)} are electronic energies of the transition "
            "state relative to the separated complex and H2."
        )
        target = "the calculator" if with_calculator else "DFT"
        baseline = theory.xtb() if on_xtb else "a cheaper calculator of the authors'"
        yield (
            f"Structures were optimised on a surface of {baseline} plus a Δ-model fitted to energies and gradients "
            f"from {target}, until no component of the gradient from {target} exceeded {GRADIENT_TOLERANCE:g} "
            f"Hartree/bohr. Each transition state has one imaginary mode on that surface, whose curvature {target} "
            "confirmed, and connects H2 with the dihydride."
        )
        if with_rotamers:
            yield "Ligand rotamers were searched, and the lowest transition state and reactant found were used."
        else:
            yield "No rotamers were searched: the least crowded arrangement of the ligands was used."
    if count := sum("free_barrier" in outcome.properties for outcome in outcomes):
        yield f"Free-energy barriers, for {count} of them, are of ideal gases at 298.15 K and 1 atm."
    if "barrierless" in statuses:
        yield "A complex counts as barrierless if a relaxed scan from separated H2 to the dihydride had no maximum."
