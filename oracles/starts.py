"""Which oracle builds the start structures for someone else's calculation."""

from collections.abc import Collection

from oracles.molecules.complex import Complex
from oracles.molecules.molecule import Molecule
from oracles.task import Oracle


def oracle_for_starts(oracle: Oracle, molecule: Molecule, wanted: Collection[str], channel: str | None) -> Oracle:
    """The oracle whose `hints` and `starts_of` to use, in a campaign that has molecules like this one.

    That is the campaign's own oracle, with one exception. A manual oracle, a table or a function knows no reaction,
    and where `barrier` is `wanted` of square-planar complexes, its users get the starts of H2 activation, along the
    campaign's `channel`.
    """
    is_square = isinstance(molecule, Complex) and molecule.geometry.name == "square-planar"
    builds_starts = type(oracle).starts is not Oracle.starts or type(oracle).starts_of is not Oracle.starts_of
    if oracle.hints or builds_starts or not is_square or "barrier" not in wanted:
        return oracle
    from oracles.reactions.h2_activation.oracle import H2Activation  # loads PySCF

    return H2Activation(channel=channel or None)
