"""What `also` adds to a barrier."""

from pathlib import Path

import numpy as np
from ase.data import atomic_masses

from oracles.engines.dft import Dft
from oracles.optimize.search import check_real
from oracles.optimize.stationary import Stationary, reaction_mode
from oracles.optimize.thermochemistry import thermal
from oracles.orbitals.atomic import NaturalAtoms
from oracles.reactions.h2_activation.hydrogen import HYDROGEN, Hydrogen
from oracles.reactions.h2_activation.protocol import Protocol, Reactant, TransitionState
from oracles.reactions.h2_activation.structures import WAVENUMBERS
from oracles.units import VIBRATION, Array


def saddle_modes(protocol: Protocol, ts: TransitionState, folder: Path) -> tuple[float, Array]:
    """From the full DFT Hessian, in cm^-1: the size of the imaginary wavenumber, and the real ones."""
    point = ts.saddle.point
    wavenumbers, modes = protocol.with_hydrogen.full_hessian(protocol.stage("ts hessian"), point).modes()
    np.savetxt(folder / WAVENUMBERS, wavenumbers, "%.1f")
    main, other = reaction_mode(wavenumbers, modes, protocol.adduct.reaction(point.positions)[1])
    check_real(wavenumbers[other], "the DFT Hessian has a second imaginary mode")
    return -wavenumbers[main], np.delete(wavenumbers, main)


def thermal_apart(protocol: Protocol, reactant: Reactant, hydrogen: Hydrogen) -> float:
    """G - E of the complex and H2, apart, in Hartree."""
    point = reactant.minimum.point
    wavenumbers = reactant.search.full_hessian(protocol.stage("reactant hessian"), point).modes()[0]
    check_real(wavenumbers[0], "the reactant's DFT Hessian has an imaginary mode")
    stretch = np.sqrt([2 * hydrogen.curvature / atomic_masses[1]]) * VIBRATION  # √(k/μ), with μ = m/2
    of_hydrogen = thermal(HYDROGEN, np.outer([0, 1], [0, 0, hydrogen.length]), stretch)
    of_complex = thermal(protocol.adduct.complex.species, point.positions, wavenumbers)
    return of_hydrogen["free_energy"] + of_complex["free_energy"]


def dihydride(protocol: Protocol, ts: TransitionState) -> Stationary:
    """The minimum that the transition state leads to."""
    search = protocol.with_hydrogen.checking(protocol.adduct.check_dihydride)
    optimiser = search.optimiser(ts.downhill, *protocol.adduct.frame(tilt=np.pi / 4))
    optimiser.optimise(tolerance=1e-5)
    return search.minimum(protocol.stage("dihydride"), lambda: optimiser.positions)


def natural_charges(protocol: Protocol, ts: TransitionState) -> Array:
    """Of each atom of the transition state: (atoms,), in e."""
    engine = protocol.with_hydrogen.target_level
    assert isinstance(engine, Dft)
    return NaturalAtoms.of(engine.wavefunction(ts.saddle.point.positions)).charges
