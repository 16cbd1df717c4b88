"""A space of complexes: a metal, a geometry and a set of ligands for each site."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, cast

import numpy as np
from ase.data import chemical_symbols
from numpy.typing import NDArray

from campaign.space import symmetry
from campaign.space.catalogue import Catalogue
from campaign.space.chelates import Bindings, chelate_bindings
from campaign.space.exclusions import Exclude, Exclusions
from campaign.space.ligand_sets import LigandSets, sets_on
from campaign.space.protocol import LISTED, Part, Permutation, SearchSpace
from oracles.errors import SetupError, spelt
from oracles.molecules.complex import Complex, site_groups
from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand
from oracles.molecules.molecule import Molecule
from oracles.task import Candidate

MAX_LISTED = 30_000_000  # arrangements, when every candidate is asked for; more would take gigabytes
RESERVED = {"round", "status", "channel", "reason"}  # columns of `results`
NUMERALS = dict(enumerate(["0", "I", "II", "III", "IV", "V", "VI", "VII", "VIII"]))


class Space(SearchSpace):
    """Every way to put a ligand of its set on each site. Complexes that a rotation maps onto each other count once.

    `ligands` is the path of a table, or for each set its `Ligand`s or a mapping from name to SMILES. `sites` names the
    set of each site, and `charges` the total charges that a complex may have. Each entry of `exclude` names a ligand
    per site, for one complex, or fewer, for all complexes that have them all.

    Beside what `SearchSpace` describes, it has `members`, the indices into `ligands` of each site's set; `chelates`,
    the sites that each polydentate ligand spans; and `table`, the path of its ligand table if it has one.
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
        exclude: Exclude = (),
    ) -> None:
        self.metal = metal.strip().capitalize()
        self.oxidation_state = oxidation_state
        self.geometry = Geometry(spelt(geometry))
        self.sites = tuple(site.strip() for site in sites)
        self.charges = charges
        self.multiplicity = multiplicity
        self.exclude = exclude
        self.table = ligands if isinstance(ligands, str | Path) else None
        if self.metal not in chemical_symbols[1:]:
            raise SetupError(f"metal {metal!r} is no element; write its symbol, such as Ir")
        if len(sites) != len(self.geometry):
            raise SetupError(f"sites names {len(sites)} sets, but {geometry} has {len(self.geometry)} sites")

        sets = sets_on(self.sites, ligands)
        bindings = chelate_bindings(sets, self.sites, self.geometry)
        for spanned, ways in bindings.items():
            sets[self.sites[spanned[0]]] = [donor for way in ways for donor in way]
        self.chelates = tuple(bindings)
        self._catalogue = Catalogue((ligand for members in sets.values() for ligand in members), "ligand")
        self.ligands = self._catalogue.parts
        self._ranks = np.array([self._ranks_in(sets[site]) for site in self.sites])
        self.members = [np.flatnonzero(ranks >= 0) for ranks in self._ranks]
        self._fillings = self._fillings_with(bindings)
        self._ligand_charges = np.array([ligand.charge for ligand in self.ligands], np.int16)
        self._check_charges()
        self._exclusions = Exclusions(exclude, self)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The sites A, B, A, C give A1, B, A2, C."""
        columns = []
        for index, site in enumerate(self.sites):
            number = self.sites[: index + 1].count(site)
            columns.append(f"{site}{number}" if self.sites.count(site) > 1 else site)
        if len(set(columns) - RESERVED) < len(columns):
            raise SetupError(f"sites would give the columns {', '.join(columns)}, which clash; rename a set")
        return tuple(columns)

    @property
    def parts(self) -> list[Ligand]:
        return self.ligands

    @property
    def named(self) -> dict[str, Ligand]:
        return self._catalogue.named

    @cached_property
    def rotations(self) -> Sequence[Permutation]:
        return self.geometry.keeping(self.chelates)

    @cached_property
    def symmetries(self) -> list[Permutation]:
        return [rotation for rotation in self.rotations if tuple(self.sites[site] for site in rotation) == self.sites]

    @cached_property
    def arrangements(self) -> int:
        return math.prod(map(len, self._fillings.values()))

    @cached_property
    def rows(self) -> NDArray:
        if self.arrangements > MAX_LISTED:
            raise SetupError(f"{self.arrangements:,} arrangements are too many to list; the limit is {MAX_LISTED:,}")
        counts = [len(fillings) for fillings in self._fillings.values()]
        return self.distinct(self._filled(list(np.indices(counts, np.int32).reshape(len(counts), -1))))

    @cached_property
    def size(self) -> int:
        """A large space is counted without listing it, which ignores `exclude` and ligands that are in two sets."""
        if self.arrangements <= LISTED or self.chelates:
            return len(self.rows)
        charges = [self._ligand_charges[members].tolist() for members in self.members]
        allowed = None if self.charges is None else {charge - self.oxidation_state for charge in self.charges}
        return symmetry.count_isomers(self.symmetries, charges, allowed)

    def __len__(self) -> int:
        return self.size

    @property
    def noun(self) -> str:
        return f"{self.geometry.name} {self.metal} complexes"

    def describe(self, size: int) -> str:
        metal = f"{self.metal}({NUMERALS.get(self.oxidation_state, self.oxidation_state)})"
        return f"{size:,} {self.geometry.name} {metal} complexes of {len(self.ligands)} ligands"

    def default_features(self, suggested: Sequence[str]) -> Sequence[str]:
        return ()

    def identity(self) -> dict[str, Any]:
        identity: dict[str, Any] = {
            "metal": self.metal,
            "oxidation_state": self.oxidation_state,
            "multiplicity": self.multiplicity,
            "sites": self.sites,
        }
        if self.chelates:
            identity["chelates"] = self.chelates
        return identity | {"geometry": self.geometry.name}

    def filters(self) -> dict[str, Any]:
        return {"charges": self.charges, "exclude": self.exclude}

    def part(self, name: str) -> Ligand:
        return self._catalogue.find(name)

    def index_of(self, name: str) -> int:
        return self._catalogue.index[self.part(name)]

    def outsiders(self, keys: Sequence[str]) -> list[Ligand]:
        """A ligand's key is its SMILES, so all can be rebuilt."""
        return [Ligand(key, key) for key in keys]

    def find(self, names: Sequence[str]) -> Candidate:
        """The names may come in any rotation. One that fits the sites as it stands is kept so."""
        if len(names) != len(self.sites):
            raise SetupError(f"give {len(self.sites)} ligands, one for each of {', '.join(self.columns)}")
        row = self._fitted_to_sites(names)
        for spanned in self.chelates:
            if not (self._fillings[spanned] == [row[site] for site in spanned]).all(1).any():
                columns = " and ".join(self.columns[site] for site in spanned)
                raise SetupError(f"one ligand spans {columns}; name its donors there")
        complex_ = self._complex(self.ligands[index] for index in row)
        if self.charges is not None and complex_.charge not in self.charges:
            raise SetupError(f"{complex_} has charge {complex_.charge}, not one of {self.charges}")
        return Candidate(self.columns, complex_)

    def candidate(self, parts: Sequence[Part]) -> Candidate:
        return Candidate(self.columns, self._complex(cast("Sequence[Ligand]", parts)))

    def at(self, row: Sequence[int]) -> Candidate:
        return self.candidate([self.ligands[index] for index in self.turned(np.array([row]))[0]])

    def row_of(self, molecule: Molecule) -> list[int]:
        return [self._catalogue.index[ligand] for ligand in cast("Complex", molecule).ligands]

    def codes(self, rows: NDArray) -> NDArray:
        return symmetry.codes(rows, self.rotations)

    def allows(self, rows: NDArray) -> NDArray:
        # Whether the ligand in each column is in the set of each site: (columns, sites, complexes).
        in_set = np.array([[np.isin(column, members) for members in self.members] for column in rows.T])
        fits = np.any([in_set[rotation, range(len(rotation))].all(0) for rotation in self.rotations], 0)
        return fits & self._admits(np.where(fits[:, None], rows, 0))  # a withdrawn ligand has no charge to look up

    def distinct(self, rows: NDArray) -> NDArray:
        rows = rows[self._admits(rows)]
        return rows[np.unique(self.codes(rows), return_index=True)[1]]

    def sample(self, count: int, random: np.random.Generator) -> NDArray:
        rows = np.empty((0, len(self.sites)), int)
        for draws in (count, 10 * count, 100 * count, 1000 * count):  # the filters may admit few of those drawn
            if len(rows) >= count / 2:
                break
            choices = [random.choice(len(fillings), draws) for fillings in self._fillings.values()]
            rows = self.distinct(self._filled(choices))
        return random.permutation(rows)[:count]

    def neighbours(self, row: NDArray) -> NDArray:
        """Those with one ligand changed, or with two on sites of one set swapped or changed to the same."""
        found = []
        for spanned in self.chelates:
            changed = np.tile(row, (len(self._fillings[spanned]), 1))
            changed[:, spanned] = self._fillings[spanned]
            found.append(changed)
        singles = [list(sites) for sites in self._fillings if len(sites) == 1]
        pairs = [one + other for one, other in combinations(singles, 2) if self.sites[one[0]] == self.sites[other[0]]]
        for sites in singles + pairs:
            members = self.members[sites[0]]
            changed = np.tile(row, (len(members) + 1, 1))
            changed[0, sites] = row[sites[::-1]]
            changed[1:, sites] = members[:, None]
            found.append(changed)
        return self.distinct(np.vstack(found))

    def turned(self, rows: NDArray) -> NDArray:
        """So that the ligands listed first in their sets come first."""
        return symmetry.first_rotation(rows, self.rotations, self._ranks)

    def in_listed_order(self, rows: NDArray) -> NDArray:
        ranks = self._ranks[range(len(self.sites)), self.turned(rows)]
        return rows[np.lexsort(ranks.T[::-1])]

    def charges_of(self, rows: NDArray) -> NDArray:
        return self.oxidation_state + self._summed(self._ligand_charges, rows)

    def spin_classes(self, rows: NDArray) -> NDArray:
        """The parity of the ligands' electrons, since all complexes have one metal and one multiplicity."""
        return self._summed(np.array([sum(ligand.numbers) - ligand.charge for ligand in self.ligands]), rows) % 2

    def _ranks_in(self, members: Sequence[Ligand]) -> list[int]:
        """For each of `ligands` its place in a set, as the user listed that, or -1 if it is not in it."""
        ranks = {ligand: rank for rank, ligand in enumerate(dict.fromkeys(members))}
        return [ranks.get(ligand, -1) for ligand in self.ligands]

    def _fillings_with(self, bindings: Bindings) -> dict[tuple[int, ...], NDArray]:
        """For each site, or group of sites that a chelate spans, the (fillings, sites) indices into `ligands`."""
        fillings = {sites: self.members[sites[0]][:, None] for sites in site_groups(len(self.sites), self.chelates)}
        for spanned, ways in bindings.items():
            fillings[spanned] = np.unique([[self._catalogue.index[donor] for donor in way] for way in ways], axis=0)
        return fillings

    def _check_charges(self) -> None:
        if self.charges is None:
            return
        possible = {self.oxidation_state}
        for fillings in self._fillings.values():
            charges = set(self._ligand_charges[fillings[:, 0]].tolist())
            possible = {total + charge for total in possible for charge in charges}
        if possible.isdisjoint(self.charges):
            raise SetupError(f"no complex has a charge in {list(self.charges)}; they have {sorted(possible)}")

    def _complex(self, ligands: Iterable[Ligand]) -> Complex:
        return Complex(
            self.metal, self.oxidation_state, self.geometry, tuple(ligands), self.multiplicity, self.chelates
        )

    def _fitted_to_sites(self, names: Sequence[str]) -> list[int]:
        """The row of these ligands, in the first rotation that puts each on a site of its set."""
        given = [self.index_of(name) for name in names]
        for rotation in self.rotations:
            row = [given[site] for site in rotation]
            if all(self._ranks[site, index] >= 0 for site, index in enumerate(row)):
                return row
        misfit = next(site for site, index in enumerate(given) if self._ranks[site, index] < 0)
        raise SetupError(
            f"{names[misfit]} is not in the set of site {self.columns[misfit]}; the order is {', '.join(self.columns)}"
        )

    def _filled(self, choices: Sequence[NDArray]) -> NDArray:
        """Rows, from an array of indices into each of `_fillings`."""
        rows = np.empty((len(choices[0]), len(self.sites)), np.int32)
        for (sites, fillings), chosen in zip(self._fillings.items(), choices, strict=True):
            rows[:, sites] = fillings[chosen]
        return rows

    def _summed(self, values: NDArray, rows: NDArray) -> NDArray:
        """For each row, the sum of a value for each of `ligands`. A chelate counts once."""
        return values[rows[:, [sites[0] for sites in self._fillings]]].sum(1)

    def _admits(self, rows: NDArray) -> NDArray:
        admitted = self._exclusions.admits(rows)
        if self.charges is not None:
            admitted &= np.isin(self.charges_of(rows), self.charges)
        return admitted
