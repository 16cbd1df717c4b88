"""The smooth overlap of atomic positions (SOAP), by DScribe.

Bartók, Kondor and Csányi, Phys. Rev. B 87, 184115 (2013), doi:10.1103/PhysRevB.87.184115. The intramolecular part is
that of each molecule alone, and the intermolecular part is what the others add. Positions are (atoms, 3) in bohr.
"""

from functools import cache
from itertools import combinations_with_replacement

import ase
import numpy as np
from ase.data import chemical_symbols
from dscribe.descriptors import SOAP

from oracles.descriptors import Blocks
from oracles.molecules.bonding import moieties
from oracles.molecules.species import Species
from oracles.units import ANGSTROM, Array

# The cut-off and each atom's width, in Å, and the sizes of the radial and angular bases. Larger bases resolve more, and
# lengthen the vector.
SETTINGS = {"r_cut": 6.0, "n_max": 5, "l_max": 3, "sigma": 0.5}


def local_soap(species: Species, positions: Array) -> Blocks:
    """The power spectrum about each atom: a block of (atoms, coefficients) for each pair of elements."""
    atoms = ase.Atoms(species.numbers, positions / ANGSTROM)
    moiety_of = moieties(species.numbers, positions)
    symbols = tuple(chemical_symbols[number] for number in np.unique(species.numbers))
    descriptor = _descriptor(symbols)
    parts = {"intra": descriptor.create(atoms)}
    if moiety_of.any():
        alone = np.empty_like(parts["intra"])
        for moiety in np.unique(moiety_of):
            alone[moiety_of == moiety] = descriptor.create(atoms[moiety_of == moiety])
        parts = {"intra": alone, "inter": parts["intra"] - alone}
    return {
        f"{part} {'-'.join(pair)}": table[:, descriptor.get_location(pair)]
        for part, table in parts.items()
        for pair in combinations_with_replacement(symbols, 2)
    }


def soap(species: Species, positions: Array) -> Blocks:
    """`local_soap`, averaged over the atoms."""
    return {name: table.mean(0) for name, table in local_soap(species, positions).items()}


@cache
def _descriptor(symbols: tuple[str, ...]) -> SOAP:
    return SOAP(species=list(symbols), **SETTINGS)
