"""Relaxing any complex or structure on xTB."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from oracles.engines.xtb import Xtb
from oracles.errors import CalculationError
from oracles.molecules.bonding import adjacency
from oracles.molecules.building import built
from oracles.molecules.complex import Complex
from oracles.molecules.integrity import check_bonds, check_isomer
from oracles.searches.internals import Internals
from oracles.searches.walker import Walker
from oracles.units import Array


def bonds_of(complex_: Any) -> list[tuple[int, int]]:
    """A structure's are found by distance, and join its molecules where they are nearest."""
    if isinstance(complex_, Complex):
        return complex_.bonds
    tree = minimum_spanning_tree(cdist(complex_.positions, complex_.positions)).toarray() > 0
    return [
        (i, j)
        for i, j in np.argwhere(np.triu(adjacency(complex_.numbers, complex_.positions) | tree | tree.T)).tolist()
    ]


def keeps_its_form(complex_: Any) -> Callable[[Array], None]:
    """Raises `CalculationError` for a complex that is no longer the one asked for. A structure may go where it will."""

    def check(positions: Array) -> None:
        if isinstance(complex_, Complex):
            check_bonds(complex_, positions)
            check_isomer(complex_, positions)

    return check


def relaxed(complex_: Any, tolerance: float = 1e-6) -> Walker:
    """A walker at xTB's minimum."""
    walker = Walker(Xtb(complex_.species), Internals(complex_.species.numbers, bonds_of(complex_)), built(complex_))
    if not walker.walk(tolerance, steps=600):
        raise CalculationError("the geometry did not converge on xTB")
    return walker


def ready(complex_: Any) -> Array:
    """Positions to describe it at: a structure's own, or a complex's after a rough relaxation."""
    return relaxed(complex_, 1e-4).positions if isinstance(complex_, Complex) else complex_.positions
