"""Closed-shell GGA with Coulomb fitting, on PySCF's integrals, grids and functionals, arranged for speed."""
