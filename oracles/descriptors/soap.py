"""SOAP, by DScribe. The intramolecular part is that of each molecule alone, and the other is what the rest adds."""

from functools import cache
from itertools import combinations_with_replacement

import ase
import numpy as np
from dscribe.descriptors import SOAP

from oracles.descriptors import Blocks
from oracles.molecules.bonding import moieties
from oracles.molecules.species import Species
from oracles.units import ANGSTROM, Array

SETTINGS = {"r_cut": 6.0, "n_max": 5, "l_max": 3, "sigma": 0.5}


def local_soap(species: Species, positions: Array) -> Blocks:
    """Each block is (atoms, numbers)."""
    atoms, owner = ase.Atoms(species.numbers, positions / ANGSTROM), moieties(species.numbers, positions)
    maker = _maker(symbols := tuple(atoms[np.unique(atoms.numbers, return_index=True)[1]].get_chemical_symbols()))
    parts = {"intra": maker.create(atoms)}
    if owner.any():
        alone = np.empty_like(parts["intra"])
        for each in np.unique(owner):
            alone[owner == each] = maker.create(atoms[owner == each])
        parts = {"intra": alone, "inter": parts["intra"] - alone}
    return {
        f"{part} {'-'.join(pair)}": table[:, maker.get_location(pair)]
        for part, table in parts.items()
        for pair in combinations_with_replacement(symbols, 2)
    }


def soap(species: Species, positions: Array) -> Blocks:
    return {name: table.mean(0) for name, table in local_soap(species, positions).items()}


@cache
def _maker(symbols: tuple[str, ...]) -> SOAP:
    return SOAP(species=list(symbols), **SETTINGS)
