"""GGA with Coulomb fitting, on PySCF's integrals, grids and functionals, arranged for speed.

All is in atomic units. docs/theory.md has the equations.
"""
