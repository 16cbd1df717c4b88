"""A natural bond orbital (NBO) analysis: computed here, or read from the JSON form of Kneiding et al.

Reed, Curtiss and Weinhold, Chem. Rev. 88, 899 (1988), doi:10.1021/cr00088a005, review the method.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oracles.engines.wavefunction import Wavefunction
from oracles.errors import SetupError
from oracles.molecules.species import Species
from oracles.orbitals.atomic import NaturalAtoms
from oracles.orbitals.lewis import lewis_orbitals
from oracles.units import ANGSTROM, KCAL, Array

DONORS = ("LP", "BD", "3C")
ACCEPTORS = ("LV", "BD*", "3Cn", "3C*")
WEAKEST = 0.1  # kcal/mol; weaker interactions are many, and are not listed
SMALLEST_GAP = 0.02  # Hartree; nearer levels are beyond perturbation theory


@dataclass(frozen=True)
class Orbital:
    """A natural bond orbital."""

    kind: str  # one of `DONORS` or `ACCEPTORS`; see `lewis.KINDS`
    atoms: Sequence[int]
    energy: float  # Hartree
    occupancy: float
    character: Sequence[float]  # shares of s, p and d, averaged over its hybrids


class Interaction(NamedTuple):
    """The donation from a filled orbital into an empty one."""

    donor: Orbital
    acceptor: Orbital
    energy: float  # E(2), in kcal/mol


@dataclass(frozen=True)
class Nbo:
    """The results of an analysis."""

    species: Species
    positions: Array  # (atoms, 3) in bohr
    charges: Array  # (atoms,) natural charges
    configurations: Array  # (atoms, 3) valence electrons in s, p and d
    wiberg: Array  # (atoms, atoms) bond indices
    orbitals: Sequence[Orbital]
    interactions: Sequence[Interaction]

    @classmethod
    def of(cls, wavefunction: Wavefunction) -> Nbo:
        """With unpaired electrons it works on the total density, so that they show as half-filled lone pairs."""
        natural = NaturalAtoms.of(wavefunction)
        lewis = list(lewis_orbitals(natural))
        vectors = np.transpose([orbital.parts.sum(1) for orbital in lewis])
        fock = vectors.T @ natural.orbitals.T @ wavefunction.fock @ natural.orbitals @ vectors
        energies = fock.diagonal().tolist()
        occupancies = (vectors * (natural.density @ vectors)).sum(0).tolist()
        in_spd = np.array([wavefunction.angular == l for l in range(3)])
        orbitals = []
        for (kind, atoms, parts), energy, occupancy in zip(lewis, energies, occupancies, strict=True):
            character = (in_spd @ parts**2 / ((parts**2).sum(0) + 1e-30)).mean(1)
            orbitals.append(Orbital(kind, atoms, energy, occupancy, character.tolist()))
        return cls(
            wavefunction.species,
            wavefunction.positions,
            natural.charges,
            natural.configurations,
            natural.wiberg,
            orbitals,
            _interactions(orbitals, fock),
        )

    @classmethod
    def read(cls, path: str | Path) -> Nbo:
        """From one JSON file as published with doi:10.1039/d2dd00129b. Raises `SetupError` for any other."""
        try:
            data = json.loads(Path(path).read_bytes())
            orbitals = {
                row[0]: Orbital(kind=row[1], atoms=row[2], energy=row[3], occupancy=row[5], character=row[6][:3])
                for row in data["nbo_data"]
            }
            return cls(
                Species(data["atomic_numbers"], data["charge"]),
                np.array(data["geometric_data"], float) * ANGSTROM,
                np.array(data["natural_atomic_charges"], float),
                np.array(data["natural_electron_configuration"], float)[:, :3],
                np.array(data["wiberg_bond_order_matrix"], float),
                list(orbitals.values()),
                [
                    Interaction(orbitals[donor], orbitals[acceptor], values[0])
                    for (donor, acceptor), values in data["sopa_data"]
                    if donor in orbitals and acceptor in orbitals
                ],
            )
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise SetupError(f"cannot read {path} as NBO data: {cause}") from None


def _interactions(orbitals: Sequence[Orbital], fock: Array) -> list[Interaction]:
    """By second-order perturbation theory: E(2) = q_i F_ij^2 / (F_jj - F_ii), for the donor i and the acceptor j.

    F is the Fock matrix in these orbitals, and q_i the donor's occupancy, rounded to one or two electrons.
    """
    is_donor = np.array([orbital.kind in DONORS for orbital in orbitals])
    electrons = np.round([orbital.occupancy for orbital in orbitals]).clip(1, 2)
    gaps = fock.diagonal() - fock.diagonal()[:, None]
    energies = electrons[:, None] * fock**2 / gaps.clip(SMALLEST_GAP) / KCAL
    listed = is_donor[:, None] & ~is_donor & (gaps > SMALLEST_GAP) & (energies > WEAKEST)
    return [Interaction(orbitals[i], orbitals[j], float(energies[i, j])) for i, j in np.argwhere(listed)]
