"""Relaxing any complex or structure on xTB."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from oracles.engines.xtb import Xtb
from oracles.errors import CalculationError
from oracles.molecules.bonding import adjacency
from oracles.molecules.building import built
from oracles.molecules.complex import Complex
from oracles.molecules.integrity import check_bonds, check_isomer
from oracles.molecules.molecule import Molecule
from oracles.optimize.internals import Bond, Internals
from oracles.optimize.optimiser import Check, Optimiser
from oracles.optimize.stationary import IMAGINARY, MAX_MODE_DISPLACEMENTS, MODE_DISPLACEMENT
from oracles.units import Array

TOLERANCE = 1e-6  # Hartree: tight enough for frequencies
ROUGH_TOLERANCE = 1e-4  # Hartree: enough for descriptors, which many candidates need
MAX_STEPS = 600


def bonds_of(molecule: Molecule) -> list[Bond]:
    """A structure's are found by distance, and join its fragments where they are nearest."""
    if isinstance(molecule, Complex):
        return molecule.bonds
    tree = minimum_spanning_tree(cdist(molecule.positions, molecule.positions)).toarray() > 0
    joined = adjacency(molecule.species.numbers, molecule.positions) | tree | tree.T
    return [(i, j) for i, j in np.argwhere(np.triu(joined)).tolist()]


def keeps_its_form(molecule: Molecule) -> Check:
    """A check that a complex keeps its bonds and is the isomer asked for. A structure may go where it will."""

    def check(positions: Array) -> None:
        if isinstance(molecule, Complex):
            check_bonds(molecule, positions)
            check_isomer(molecule, positions)

    return check


def relaxed(molecule: Molecule, tolerance: float = TOLERANCE) -> Optimiser:
    """An optimiser within `tolerance` Hartree of xTB's minimum."""
    internals = Internals(molecule.species.numbers, bonds_of(molecule))
    optimiser = Optimiser(Xtb(molecule.species), internals, built(molecule))
    _converge(optimiser, tolerance)
    return optimiser


def vibrations(optimiser: Optimiser) -> Array:
    """The wavenumbers in cm^-1 at a relaxed optimiser, which is first moved off any imaginary mode that it can be."""
    optimiser.compute_hessian(central=True)
    wavenumbers, modes = optimiser.modes()
    for _ in range(MAX_MODE_DISPLACEMENTS):
        if wavenumbers[0] > IMAGINARY:
            break
        optimiser.displace(modes[0], MODE_DISPLACEMENT)
        _converge(optimiser)
        optimiser.compute_hessian(central=True)
        wavenumbers, modes = optimiser.modes()
    return wavenumbers


def ready(molecule: Molecule) -> Array:
    """Positions (atoms, 3) in bohr to describe it at: a structure's own, or a complex's after a rough relaxation."""
    if isinstance(molecule, Complex):
        return relaxed(molecule, ROUGH_TOLERANCE).positions
    return molecule.positions


def _converge(optimiser: Optimiser, tolerance: float = TOLERANCE) -> None:
    if not optimiser.optimise(tolerance, steps=MAX_STEPS):
        raise CalculationError("the geometry did not converge on xTB")
