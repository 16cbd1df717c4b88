"""A natural bond orbital analysis: computed here, or read from the JSON form of Kneiding et al."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oracles.engines.wavefunction import Wavefunction
from oracles.errors import SetupError
from oracles.molecules.species import Species
from oracles.orbitals.atomic import NaturalAtoms
from oracles.orbitals.lewis import lewis_orbitals
from oracles.units import ANGSTROM, KCAL, Array

DONORS, ACCEPTORS = ("LP", "BD", "3C"), ("LV", "BD*", "3Cn", "3C*")
WEAKEST = 0.1  # kcal/mol
SMALLEST_GAP = 0.02  # Hartree; nearer levels are beyond perturbation theory


@dataclass(frozen=True)
class Orbital:
    kind: str
    atoms: Sequence[int]
    energy: float  # Hartree
    occupancy: float
    character: Sequence[float]  # shares of s, p and d, averaged over its hybrids


@dataclass(frozen=True)
class Nbo:
    species: Species
    positions: Array  # bohr
    charges: Array
    configurations: Array  # (atoms, 3) valence electrons in s, p and d
    wiberg: Array
    orbitals: Sequence[Orbital]
    interactions: Sequence[tuple[Orbital, Orbital, float]]  # donor, acceptor, and second-order energy in kcal/mol

    @classmethod
    def of(cls, own: Wavefunction) -> Nbo:
        """With unpaired electrons it works on the total density, so that they show as half-filled lone pairs."""
        atoms = NaturalAtoms.of(own)
        found = list(lewis_orbitals(atoms))
        vectors = np.transpose([parts.sum(1) for _, _, parts in found])
        fock = vectors.T @ atoms.orbitals.T @ own.fock @ atoms.orbitals @ vectors
        occupancies, spd = (vectors * (atoms.density @ vectors)).sum(0), own.angular == np.c_[:3]
        orbitals = [
            Orbital(kind, where, energy, occupancy, (spd @ parts**2 / ((parts**2).sum(0) + 1e-30)).mean(1).tolist())
            for (kind, where, parts), energy, occupancy in zip(
                found, fock.diagonal().tolist(), occupancies.tolist(), strict=True
            )
        ]
        gives, gaps = np.array([each.kind in DONORS for each in orbitals]), fock.diagonal() - fock.diagonal()[:, None]
        possible = gives[:, None] & ~gives & (gaps > SMALLEST_GAP)
        energies = possible * occupancies.round().clip(1, 2)[:, None] * fock**2 / gaps.clip(SMALLEST_GAP) / KCAL
        interactions = [(orbitals[i], orbitals[j], float(energies[i, j])) for i, j in np.argwhere(energies > WEAKEST)]
        return cls(
            own.species, own.positions, atoms.charges, atoms.configurations, atoms.wiberg, orbitals, interactions
        )

    @classmethod
    def read(cls, path: str | Path) -> Nbo:
        try:
            data = json.loads(Path(path).read_bytes())
            orbitals = {each[0]: Orbital(each[1], each[2], each[3], each[5], each[6][:3]) for each in data["nbo_data"]}
            return cls(
                Species(data["atomic_numbers"], data["charge"]),
                np.array(data["geometric_data"], float) * ANGSTROM,
                np.array(data["natural_atomic_charges"], float),
                np.array(data["natural_electron_configuration"], float)[:, :3],
                np.array(data["wiberg_bond_order_matrix"], float),
                list(orbitals.values()),
                [
                    (orbitals[i], orbitals[j], it[0])
                    for (i, j), it in data["sopa_data"]
                    if i in orbitals and j in orbitals
                ],
            )
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise SetupError(f"cannot read {path} as NBO data: {cause}") from None
