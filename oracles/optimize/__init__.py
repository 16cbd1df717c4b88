"""Minima and saddles on a baseline surface (xTB) plus a Δ-model of the target level (DFT).

Everything here is in Hartree and bohr. Positions and gradients have the shape (atoms, 3); steps and modes are flat,
(3 * atoms,), as are the rows and columns of a Hessian. docs/theory.md has the equations in one place.
"""
