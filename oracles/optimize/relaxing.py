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
from oracles.optimize.internals import Internals
from oracles.optimize.optimiser import Optimiser
from oracles.optimize.search import IMAGINARY, KICK, MAX_KICKS
from oracles.units import Array

TOLERANCE = 1e-6  # Hartree


def bonds_of(complex_: Any) -> list[tuple[int, int]]:
    """A structure's are found by distance, and join its molecules where they are nearest."""
    if isinstance(complex_, Complex):
        return complex_.bonds
    tree = minimum_spanning_tree(cdist(complex_.positions, complex_.positions)).toarray() > 0
    joined = adjacency(complex_.numbers, complex_.positions) | tree | tree.T
    return [(i, j) for i, j in np.argwhere(np.triu(joined)).tolist()]


def keeps_its_form(complex_: Any) -> Callable[[Array], None]:
    """Raises `CalculationError` for a complex that is no longer the one asked for. A structure may go where it will."""

    def check(positions: Array) -> None:
        if isinstance(complex_, Complex):
            check_bonds(complex_, positions)
            check_isomer(complex_, positions)

    return check


def relaxed(complex_: Any, tolerance: float = TOLERANCE) -> Optimiser:
    """A walker at xTB's minimum."""
    optimiser = Optimiser(
        Xtb(complex_.species), Internals(complex_.species.numbers, bonds_of(complex_)), built(complex_)
    )
    _converge(optimiser, tolerance)
    return optimiser


def vibrations(optimiser: Optimiser) -> Array:
    """The wavenumbers at a relaxed walker, once it has left any imaginary mode that it can."""
    for kicks_left in range(MAX_KICKS, -1, -1):
        optimiser.measure(central=True)
        wavenumbers, modes = optimiser.modes()
        if wavenumbers[0] > IMAGINARY or not kicks_left:
            break
        optimiser.jump(modes[0], KICK)
        _converge(optimiser)
    return wavenumbers


def _converge(optimiser: Optimiser, tolerance: float = TOLERANCE) -> None:
    if not optimiser.optimise(tolerance, steps=600):
        raise CalculationError("the geometry did not converge on xTB")


def ready(complex_: Any) -> Array:
    """Positions to describe it at: a structure's own, or a complex's after a rough relaxation."""
    return relaxed(complex_, 1e-4).positions if isinstance(complex_, Complex) else complex_.positions
