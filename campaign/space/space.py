"""A metal, a geometry and a ligand set per site."""

import difflib
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import chemical_symbols
from numpy.typing import NDArray

from campaign.space.ligand_table import read_ligands
from oracles.errors import SetupError
from oracles.molecules.complex import Complex
from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand
from oracles.task import Candidate

MAX_ARRANGEMENTS = 20_000_000

LigandSets = Mapping[str, Sequence[Ligand] | Mapping[str, str]]


class Space:
    """Complexes that a rotation maps onto each other count once.

    `ligands` is the path of a table, or for each set its `Ligand`s or a mapping from name to SMILES.
    """

    def __init__(
        self,
        metal: str,
        oxidation_state: int,
        geometry: str,
        ligands: str | Path | LigandSets,
        sites: Sequence[str],
        charges: Sequence[int] | None = None,
        multiplicity: int = 1,
    ) -> None:
        self.metal, self.oxidation_state = metal.strip().capitalize(), oxidation_state
        self.geometry = Geometry("-".join(geometry.lower().replace("_", " ").split()))
        self.sites, self.charges, self.multiplicity = (
            tuple(site.strip() for site in sites),
            charges,
            multiplicity,
        )
        if self.metal not in chemical_symbols[1:]:
            raise SetupError(f"metal {metal!r} is no element; write its symbol, such as Ir")
        if len(sites) != len(self.geometry):
            raise SetupError(f"sites names {len(sites)} sets, but {geometry} has {len(self.geometry)} sites")
        sets = read_ligands(ligands) if isinstance(ligands, str | Path) else ligands
        listed = {site: _members(sets, site, self.sites) for site in self.sites}
        self.named: dict[str, Ligand] = {}
        first_names: dict[Ligand, Ligand] = {}
        for ligand in (ligand for members in listed.values() for ligand in members):
            if self.named.setdefault(ligand.name, first_names.setdefault(ligand, ligand)) != ligand:
                raise SetupError(f"two different ligands are named {ligand.name!r}; rename one")
        # In the order of their SMILES, so that nothing depends on names or on the order of rows.
        self.ligands = sorted(first_names, key=lambda ligand: ligand.smiles)
        self._index = {ligand: index for index, ligand in enumerate(self.ligands)}
        self._ranks = [{each: rank for rank, each in enumerate(dict.fromkeys(listed[site]))} for site in self.sites]
        self.members = [np.array(sorted(self._index[each] for each in ranks)) for ranks in self._ranks]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """A, B, A, C gives A1, B, A2, C."""
        numbers = [self.sites[: at + 1].count(site) for at, site in enumerate(self.sites)]
        columns = [f"{s}{n}" if self.sites.count(s) > 1 else s for s, n in zip(self.sites, numbers, strict=True)]
        if len({*columns, "round", "status", "reason"}) < len(columns) + 3:
            raise SetupError(f"sites would give the columns {', '.join(columns)}, which clash; rename a set")
        return tuple(columns)

    @cached_property
    def symmetries(self) -> list[tuple[int, ...]]:
        """The rotations that take every site to one of the same set."""
        return [turn for turn in self.geometry.rotations if tuple(self.sites[at] for at in turn) == self.sites]

    @cached_property
    def rows(self) -> NDArray:
        """(complexes, sites) indices into `ligands`."""
        arrangements = math.prod(map(len, self.members))
        if arrangements > MAX_ARRANGEMENTS or len(self.ligands) ** len(self.sites) >= 2**63:
            raise SetupError(
                f"the ligand sets give {arrangements:,} arrangements; the limit is {MAX_ARRANGEMENTS:,}. Trim a set"
            )
        grids = np.meshgrid(*(each.astype(np.int32) for each in self.members), indexing="ij", copy=False)
        rows = np.stack(grids, -1).reshape(-1, len(self.sites))
        if self.charges is not None:
            totals = self.oxidation_state + np.array([each.charge for each in self.ligands], np.int16)[rows].sum(1)
            if not np.isin(totals, self.charges).any():
                raise SetupError(f"no complex has a charge in {self.charges}; they have {np.unique(totals).tolist()}")
            rows = rows[np.isin(totals, self.charges)]
        return rows[np.unique(self.codes(rows), return_index=True)[1]]

    def __len__(self) -> int:
        return len(self.rows)

    def identity(self) -> dict[str, Any]:
        keys = ["metal", "oxidation_state", "multiplicity", "sites"]
        return {key: getattr(self, key) for key in keys} | {"geometry": self.geometry.name}

    def codes(self, rows: NDArray) -> NDArray:
        """One integer for each complex, however it is turned. `rows` is sorted by it."""
        codes = np.full(len(rows), np.iinfo(np.int64).max)
        for turn in self.geometry.rotations:
            turned = np.ravel_multi_index([rows[:, at] for at in turn], [len(self.ligands)] * len(turn))
            np.minimum(codes, turned, out=codes)
        return codes

    def row_of(self, complex_: Complex) -> list[int]:
        return [self._index[ligand] for ligand in complex_.ligands]

    def candidate(self, ligands: Sequence[Ligand]) -> Candidate:
        complex_ = Complex(self.metal, self.oxidation_state, self.geometry, tuple(ligands), self.multiplicity)
        return Candidate(self.columns, complex_)

    def at(self, row: Sequence[int]) -> Candidate:
        """Turned so that the ligands listed first in their sets come first."""
        fitting = self._fitting([self.ligands[index] for index in row])
        return self.candidate(min(fitting, key=lambda turned: [*map(dict.__getitem__, self._ranks, turned)]))

    def find(self, names: Sequence[str]) -> Candidate:
        """From a ligand name per site, in any rotation. One that fits the sites as it stands is kept so."""
        if len(names) != len(self.sites):
            raise SetupError(f"give {len(self.sites)} ligands, one for each of {', '.join(self.columns)}")
        fitting = self._fitting([self._ligand(name) for name in names])
        if not fitting:
            site, name = next(
                (site, name)
                for site, name, ranks in zip(self.columns, names, self._ranks, strict=True)
                if self._ligand(name) not in ranks
            )
            raise SetupError(f"{name} is not in the set of site {site}; the order is {', '.join(self.columns)}")
        candidate = self.candidate(fitting[0])
        if self.charges is not None and candidate.complex.charge not in self.charges:
            raise SetupError(f"{candidate.complex} has charge {candidate.complex.charge}, not one of {self.charges}")
        return candidate

    def _fitting(self, ligands: Sequence[Ligand]) -> list[list[Ligand]]:
        turned = ([ligands[at] for at in turn] for turn in self.geometry.rotations)
        return [each for each in turned if all(map(dict.__contains__, self._ranks, each))]

    def _ligand(self, name: str) -> Ligand:
        if name in self.named:
            return self.named[name]
        alike = self._folded.get(name.strip().casefold(), set())
        if len(alike) == 1:
            return next(iter(alike))
        close = sorted(each.name for each in alike) or difflib.get_close_matches(name, list(self.named)[:2000], 3)
        raise SetupError(f"no ligand is named {name!r}" + (f"; did you mean {' or '.join(close)}?" if close else ""))

    @cached_property
    def _folded(self) -> dict[str, set[Ligand]]:
        folded: dict[str, set[Ligand]] = {}
        for name, ligand in self.named.items():
            folded.setdefault(name.casefold(), set()).add(ligand)
        return folded


def _members(sets: LigandSets, site: str, sites: Sequence[str]) -> list[Ligand]:
    """Letter case tells sets apart only where `sites` uses both."""
    names = [name for name in sets if name == site or (name not in sites and name.casefold() == site.casefold())]
    members = []
    for each in map(sets.__getitem__, names):
        members += [Ligand(*item) for item in each.items()] if isinstance(each, Mapping) else list(each)
    if not members:
        raise SetupError(f"sites names the set {site!r}, but no ligand is in it; the sets are {', '.join(sets)}")
    return members
