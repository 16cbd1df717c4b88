"""The barrier to oxidative addition of H2 at a square-planar complex.

The reaction and its barrier are those of Friederich, dos Passos Gomes, De Bin, Aspuru-Guzik and Balcells, Chem. Sci.
11, 4584 (2020), doi:10.1039/D0SC00445F. Begin at `oracle.H2Activation.evaluate`. Energies are in Hartree and positions
are (atoms, 3) in bohr, unless a name's comment says otherwise.
"""
