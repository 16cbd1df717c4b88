"""The two halves of a quasi-Newton iteration: the step that a Hessian suggests, and the Hessian that a step leaves."""

from typing import NamedTuple

import numpy as np

from oracles.optimize.internals import internal_basis
from oracles.units import Array

SOFTEST = 1e-4  # Hartree/bohr^2. A flatter mode is given this curvature; a lower floor lets free rotors swing
LEVEL_SHIFTS = [0, *SOFTEST * 1.5 ** np.arange(40)]  # tried in turn, until the step is within the trust radius
CLEARLY_NEGATIVE = -10 * SOFTEST  # the curvature of a mode that is worth following uphill
LEAST_OVERLAP = 0.3  # of such a mode with the reaction coordinate; with less, a search may climb a rotor's barrier


class Step(NamedTuple):
    displacement: Array  # (3 * atoms,), in bohr
    energy_change: float  # Hartree: what a full Newton step would climb plus what it would descend


def largest_displacement(shift: Array) -> float:
    """How far the atom that moves most goes. The shift is (atoms, 3) or flat."""
    return float(np.linalg.norm(shift.reshape(-1, 3), axis=1).max())


def ts_bfgs_update(hessian: Array, step: Array, gradient_change: Array) -> Array:
    """The Hessian B after a step s that changed the gradient by y. The new one meets the secant condition B s = y.

        B ← B + j uᵀ + u jᵀ - (jᵀ s) u uᵀ,    j = y - B s,    u = M s / (sᵀ M s),    M = y yᵀ + |B| s sᵀ |B|

    |B| is B with the absolute values of its eigenvalues. Unlike BFGS, this needs no positive definite B; unlike
    Powell's update, which has M = I, it spares the soft modes.

    It is the TS-BFGS update of Anglada and Bofill, J. Comput. Chem. 19, 349 (1998),
    doi:10.1002/(SICI)1096-987X(199802)19:3<349::AID-JCC8>3.0.CO;2-T, as written by Hermes, Sargsyan, Najm and Zádor,
    J. Chem. Theory Comput. 15, 6536 (2019), doi:10.1021/acs.jctc.9b00869.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    absolute_b_s = eigenvectors @ (abs(eigenvalues) * (step @ eigenvectors))
    m_s = gradient_change * (gradient_change @ step) + absolute_b_s * (absolute_b_s @ step)
    s_m_s = m_s @ step
    if s_m_s <= 1e-24:  # too short a step to say anything
        return hessian
    u = m_s / s_m_s
    j = gradient_change - hessian @ step
    half_update = np.outer(j - (j @ step) / 2 * u, u)
    return hessian + half_update + half_update.T


def partitioned_step(
    positions: Array,
    gradient: Array,
    hessian: Array,
    trust_radius: float,
    climb: Array,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Step:
    """A level-shifted Newton step, up along the unit vector `climb` and down along all else. Zeros climb nothing.

        s = t c - Σ v_i (g_i + t h_i) / (b_i + λ)
        t = (gᵀ c - Σ h_i g_i / (b_i + λ)) / (|cᵀ B c - Σ h_i² / (b_i + λ)| + λ)

    g is the flat `gradient`, B the `hessian` and c the `climb`. v_i are the eigenvectors of B across c, b_i the sizes
    of their eigenvalues, g_i = gᵀ v_i and h_i = cᵀ B v_i. So t is the slope along c over the curvature, both as they
    are once all else has relaxed; it is kept within `bounds`. No curvature counts as less than SOFTEST. λ is the least
    of the LEVEL_SHIFTS with which no atom moves further than `trust_radius`.

    The partition is that of Banerjee, Adams, Simons and Shepard, J. Phys. Chem. 89, 52 (1985),
    doi:10.1021/j100247a015. The couplings h_i, by which c need not be an eigenvector, and the shift are our own.
    """
    basis = internal_basis(positions, climb)
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ hessian @ basis)
    curvatures = np.maximum(abs(eigenvalues), SOFTEST)
    modes = basis @ eigenvectors
    slopes = gradient @ modes
    couplings = climb @ hessian @ modes
    climb_curvature = float(climb @ hessian @ climb)
    energy_change = 0.0
    for level_shift in LEVEL_SHIFTS:
        response = couplings / (curvatures + level_shift)
        relaxed_slope = float(gradient @ climb - response @ slopes)
        relaxed_curvature = max(abs(float(climb_curvature - response @ couplings)), SOFTEST)
        rise = min(max(relaxed_slope / (relaxed_curvature + level_shift), bounds[0]), bounds[1])
        displacement = rise * climb - modes @ (slopes / (curvatures + level_shift) + rise * response)
        if level_shift == 0:
            energy_change = float(slopes**2 @ (1 / curvatures) + abs(relaxed_slope * rise)) / 2
        if largest_displacement(displacement) <= trust_radius:
            break
    return Step(displacement, energy_change)


def climbing_direction(positions: Array, hessian: Array, reaction: Array) -> Array:
    """The negative mode most like the unit vector `reaction`, or that vector itself if none is like it."""
    basis = internal_basis(positions)
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ hessian @ basis)
    overlaps = np.where(eigenvalues < CLEARLY_NEGATIVE, abs(reaction @ basis @ eigenvectors), 0)
    if overlaps.max() > LEAST_OVERLAP:
        return basis @ eigenvectors[:, overlaps.argmax()]
    return reaction
