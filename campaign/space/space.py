"""A metal, a geometry and a ligand set per site."""

import difflib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import chemical_symbols
from numpy.typing import NDArray

from campaign.space.chelates import Bites, bites
from campaign.space.ligand_table import read_ligands
from oracles.errors import SetupError, spelt
from oracles.molecules.complex import Complex, site_groups
from oracles.molecules.geometry import Geometry
from oracles.molecules.ligand import Ligand
from oracles.tables.sheets import FAULTS_SHOWN
from oracles.task import Candidate

LISTED = 200_000  # arrangements; a larger space is sampled and searched
MAX_LISTED = 30_000_000  # when every candidate is asked for
BASE = np.uint64(0x9E3779B97F4A7C15)  # codes wrap round; with a large odd base, two meet about once in 2**64

LigandSets = Mapping[str, Sequence[Ligand] | Mapping[str, str]]


class Space:
    """Complexes that a rotation maps onto each other count once.

    `ligands` is the path of a table, or for each set its `Ligand`s or a mapping from name to SMILES.
    Each entry of `exclude` names a ligand per site, for one complex, or fewer, for all complexes that have them all.
    """

    of_ligands = True

    def __init__(
        self,
        metal: str,
        oxidation_state: int,
        geometry: str,
        ligands: str | Path | LigandSets,
        sites: Sequence[str],
        charges: Sequence[int] | None = None,
        multiplicity: int = 1,
        exclude: Sequence[Sequence[str] | str] = (),
    ) -> None:
        self.metal, self.oxidation_state = metal.strip().capitalize(), oxidation_state
        self.geometry = Geometry(spelt(geometry))
        self.sites, self.charges, self.multiplicity = tuple(map(str.strip, sites)), charges, multiplicity
        if self.metal not in chemical_symbols[1:]:
            raise SetupError(f"metal {metal!r} is no element; write its symbol, such as Ir")
        if len(sites) != len(self.geometry):
            raise SetupError(f"sites names {len(sites)} sets, but {geometry} has {len(self.geometry)} sites")
        self.table = ligands if isinstance(ligands, str | Path) else None
        sets = read_ligands(ligands) if isinstance(ligands, str | Path) else ligands
        listed = {site: _members(sets, site, self.sites) for site in self.sites}
        if not self.table:  # a table's are checked as it is read, where their lines are known
            _check_meant([ligand for members in listed.values() for ligand in members])
        spanned = bites(listed, self.sites, self.geometry)
        listed |= {self.sites[own[0]]: [tooth for way in ways for tooth in way] for own, ways in spanned.items()}
        self.chelates = tuple(spanned)
        self.rotations = self.geometry.keeping(self.chelates)
        self._arrange(listed, spanned, exclude)

    def _arrange(
        self, listed: Mapping[str, Sequence[Ligand]], spanned: Bites, exclude: Sequence[Sequence[str] | str]
    ) -> None:
        self.named: dict[str, Ligand] = {}
        first_names: dict[Ligand, Ligand] = {}
        for ligand in (ligand for members in listed.values() for ligand in members):
            if self.named.setdefault(ligand.name, first_names.setdefault(ligand, ligand)) != ligand:
                raise SetupError(f"two different {self._noun}s are named {ligand.name!r}; rename one")
        # In the order of their SMILES, so that nothing depends on names or on the order of rows.
        self.ligands = sorted(first_names, key=lambda ligand: ligand.key)
        self._index = {ligand: index for index, ligand in enumerate(self.ligands)}
        self._ranks = [{each: rank for rank, each in enumerate(dict.fromkeys(listed[site]))} for site in self.sites]
        self.members = [np.array(sorted(self._index[each] for each in ranks)) for ranks in self._ranks]
        self._rank_of = np.array([[ranks.get(each, -1) for each in self.ligands] for ranks in self._ranks])
        self._charge_of = np.array([each.charge for each in self.ligands], np.int16)
        # For the sites of each ligand, the (ways, sites) indices that can fill them.
        self._ways = {own: self.members[own[0]][:, None] for own in site_groups(len(self.sites), self.chelates)}
        for own, teeth in spanned.items():
            self._ways[own] = np.unique([[self._index[tooth] for tooth in way] for way in teeth], axis=0)
        possible = [self.oxidation_state]
        for ways in self._ways.values():
            possible = np.unique(np.add.outer(possible, np.unique(self._charge_of[ways[:, 0]]))).tolist()
        if self.charges is not None and not set(self.charges) & set(possible):
            raise SetupError(f"no complex has a charge in {list(self.charges)}; they have {possible}")
        self.exclude, self._excluded = exclude, [self._exclusion(names) for names in exclude]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """A, B, A, C gives A1, B, A2, C."""
        numbers = [self.sites[: at + 1].count(site) for at, site in enumerate(self.sites)]
        columns = [f"{s}{n}" if self.sites.count(s) > 1 else s for s, n in zip(self.sites, numbers, strict=True)]
        if len({*columns, "round", "status", "channel", "reason"}) < len(columns) + 4:
            raise SetupError(f"sites would give the columns {', '.join(columns)}, which clash; rename a set")
        return tuple(columns)

    @cached_property
    def symmetries(self) -> list[tuple[int, ...]]:
        """The rotations that take every site to one of the same set."""
        return [turn for turn in self.rotations if tuple(self.sites[at] for at in turn) == self.sites]

    @cached_property
    def arrangements(self) -> int:
        """Ways to fill the sites, before turned, wrongly charged and excluded ones are taken out."""
        return math.prod(map(len, self._ways.values()))

    @cached_property
    def rows(self) -> NDArray:
        """(complexes, sites) indices into `ligands`, in the order of their codes."""
        if self.arrangements > MAX_LISTED:
            raise SetupError(f"{self.arrangements:,} arrangements are too many to list; the limit is {MAX_LISTED:,}")
        return self.distinct(
            self._filled(np.indices([*map(len, self._ways.values())], np.int32).reshape(len(self._ways), -1))
        )

    @cached_property
    def size(self) -> int:
        """Of a large space by Burnside's lemma, which ignores `exclude` and ligands that are in two sets."""
        if self.arrangements <= LISTED or self.chelates:
            return len(self.rows)
        counts = [self._count_by_charge(turn) for turn in self.symmetries]
        allowed = (count for each in counts for charge, count in each.items() if charge in (self.charges or each))
        return sum(allowed) // len(counts)

    def __len__(self) -> int:
        return self.size

    def identity(self) -> dict[str, Any]:
        keys = ["metal", "oxidation_state", "multiplicity", "sites"]
        return {key: getattr(self, key) for key in keys + ["chelates"] * bool(self.chelates)} | {
            "geometry": self.geometry.name
        }

    def codes(self, rows: NDArray) -> NDArray:
        """One integer for each complex, however it is turned."""
        codes, columns = np.full(len(rows), np.iinfo(np.uint64).max), rows.T.astype(np.uint64)
        for turn in self.rotations:
            turned = np.zeros_like(codes)
            for at in turn:
                turned *= BASE
                turned += columns[at]
            np.minimum(codes, turned, out=codes)
        return codes

    def allows(self, rows: NDArray) -> NDArray:
        """Whether each is a candidate. Indices past `ligands` stand for withdrawn ones."""
        fits = np.array([[np.isin(column, each) for each in self.members] for column in rows.T])
        fitting = np.any([fits[turn, range(len(turn))].all(0) for turn in self.rotations], 0)
        return fitting & self._admits(rows * fitting[:, None])

    def distinct(self, rows: NDArray) -> NDArray:
        """The candidates among arrangements, once each, in the order of their codes."""
        rows = rows[self._admits(rows)]
        return rows[np.unique(self.codes(rows), return_index=True)[1]]

    def sample(self, count: int, random: np.random.Generator) -> NDArray:
        """Up to `count` candidates, by chance."""
        rows = np.empty((0, len(self.sites)), int)
        for draws in (count, 10 * count, 100 * count, 1000 * count):
            if len(rows) < count / 2:
                rows = self.distinct(self._filled([random.choice(len(each), draws) for each in self._ways.values()]))
        return random.permutation(rows)[:count]

    def neighbours(self, row: NDArray) -> NDArray:
        """The candidates with one ligand changed, or two on sites of one set swapped or changed to the same."""
        moves = [[*own] for own in self._ways if len(own) == 1]
        moves += [i + j for i, j in combinations(moves, 2) if self.sites[i[0]] == self.sites[j[0]]]
        found = [np.tile(row, (len(self._ways[own]), 1)) for own in self.chelates]
        for changed, own in zip(found, self.chelates, strict=True):
            changed[:, own] = self._ways[own]
        for sites in moves:
            changed = np.tile(row, (len(self.members[sites[0]]) + 1, 1))
            changed[1:, sites], changed[0, sites] = self.members[sites[0]][:, None], row[sites[::-1]]
            found.append(changed)
        return self.distinct(np.vstack(found))

    def row_of(self, complex_: Complex) -> list[int]:
        return [self._index[ligand] for ligand in complex_.ligands]

    def candidate(self, ligands: Sequence[Ligand]) -> Candidate:
        complex_ = Complex(
            self.metal, self.oxidation_state, self.geometry, tuple(ligands), self.multiplicity, self.chelates
        )
        return Candidate(self.columns, complex_)

    def outsiders(self, keys: Sequence[str]) -> list[Ligand]:
        """Ligands that it lacks, from their keys."""
        return [Ligand(key, key) for key in keys]

    def in_listed_order(self, rows: NDArray) -> NDArray:
        return rows[np.lexsort(self._rank_of[range(len(self.sites)), self.turned(rows)].T[::-1])]

    def turned(self, rows: NDArray) -> NDArray:
        """So that the ligands listed first in their sets come first."""
        best, lowest = rows.copy(), np.full(rows.shape, len(self.ligands))
        for turn in self.rotations:
            ranks = self._rank_of[range(len(turn)), rows[:, turn]]
            first = (ranks != lowest).argmax(1)[:, None]
            better = (ranks >= 0).all(1) & np.take_along_axis(ranks < lowest, first, 1)[:, 0]
            best[better], lowest[better] = rows[better][:, turn], ranks[better]
        return best

    def at(self, row: Sequence[int]) -> Candidate:
        return self.candidate([self.ligands[index] for index in self.turned(np.array([row]))[0]])

    def find(self, names: Sequence[str]) -> Candidate:
        """From a ligand name per site, in any rotation. One that fits the sites as it stands is kept so."""
        if len(names) != len(self.sites):
            raise SetupError(f"give {len(self.sites)} ligands, one for each of {', '.join(self.columns)}")
        fitting = self._fitting([self.ligand(name) for name in names])
        if not fitting:
            site, name = next(
                (site, name)
                for site, name, ranks in zip(self.columns, names, self._ranks, strict=True)
                if self.ligand(name) not in ranks
            )
            raise SetupError(f"{name} is not in the set of site {site}; the order is {', '.join(self.columns)}")
        for own in self.chelates:
            if not (self._ways[own] == [self._index[fitting[0][at]] for at in own]).all(1).any():
                raise SetupError(
                    f"one ligand spans {' and '.join(self.columns[at] for at in own)}; name its donors there"
                )
        candidate = self.candidate(fitting[0])
        if self.charges is not None and candidate.complex.charge not in self.charges:
            raise SetupError(f"{candidate.complex} has charge {candidate.complex.charge}, not one of {self.charges}")
        return candidate

    def _filled(self, choices: Any) -> NDArray:
        """Rows, from an index into each of `_ways`."""
        rows = np.empty((len(choices[0]), len(self.sites)), np.int32)
        for (own, ways), chosen in zip(self._ways.items(), choices, strict=True):
            rows[:, own] = ways[chosen]
        return rows

    def charges_of(self, rows: NDArray) -> NDArray:
        return self.oxidation_state + self._charge_of[rows[:, [sites[0] for sites in self._ways]]].sum(1)

    def _admits(self, rows: NDArray) -> NDArray:
        admitted = np.ones(len(rows), bool)
        if self.charges is not None:
            admitted = np.isin(self.charges_of(rows), self.charges)
        if whole := [each for each in self._excluded if len(each) == len(self.sites)]:
            admitted &= ~np.isin(self.codes(rows), self.codes(np.array(whole)))
        for part in (Counter(each) for each in self._excluded if len(each) < len(self.sites)):
            admitted &= np.any([(rows == ligand).sum(1) < count for ligand, count in part.items()], 0)
        return admitted

    def _count_by_charge(self, turn: Sequence[int]) -> Counter[int]:
        """The arrangements that a rotation leaves as they are: those with one ligand on each of its cycles."""
        counts, left = Counter({self.oxidation_state: 1}), set(turn)
        while left:
            site, length = min(left), 0
            while site in left:
                left.remove(site)
                site, length = turn[site], length + 1
            before, counts = counts, Counter()
            for charge, ligands in Counter(self._charge_of[self.members[site]].tolist()).items():
                counts.update({total + length * charge: count * ligands for total, count in before.items()})
        return counts

    def _exclusion(self, names: Sequence[str] | str) -> list[int]:
        names = [names] if isinstance(names, str) else names
        try:
            if not 0 < len(names) < len(self.sites):
                return self.row_of(self.find(names).complex)
            return [self._index[self.ligand(name)] for name in names]
        except SetupError as error:
            raise SetupError(f"exclude {list(names)}: {error}") from None

    def _fitting(self, ligands: Sequence[Ligand]) -> list[list[Ligand]]:
        turned = ([ligands[at] for at in turn] for turn in self.rotations)
        return [each for each in turned if all(map(dict.__contains__, self._ranks, each, strict=True))]

    def ligand(self, name: str) -> Ligand:
        if name in self.named:
            return self.named[name]
        alike = self._folded.get(name.strip().casefold(), set())
        if len(alike) == 1:
            return next(iter(alike))
        close = sorted(each.name for each in alike) or difflib.get_close_matches(name, list(self.named)[:2000], 3)
        raise SetupError(
            f"no {self._noun} is named {name!r}" + (f"; did you mean {' or '.join(close)}?" if close else "")
        )

    @property
    def _noun(self) -> str:
        return "ligand" if self.of_ligands else "structure"

    @cached_property
    def _folded(self) -> dict[str, set[Ligand]]:
        folded: dict[str, set[Ligand]] = {}
        for name, ligand in self.named.items():
            folded.setdefault(name.casefold(), set()).add(ligand)
        return folded


def _check_meant(ligands: Sequence[Ligand]) -> None:
    faults = []
    for ligand in ligands:
        try:
            ligand.check_meant()
        except SetupError as error:
            faults.append(str(error))
    if faults:
        raise SetupError("\n".join(faults[:FAULTS_SHOWN]))


def _members(sets: LigandSets, site: str, sites: Sequence[str]) -> list[Ligand]:
    """Letter case tells sets apart only where `sites` uses both."""
    names = [name for name in sets if name == site or (name not in sites and name.casefold() == site.casefold())]
    members = []
    for each in map(sets.__getitem__, names):
        members += [Ligand(*item) for item in each.items()] if isinstance(each, Mapping) else list(each)
    if not members:
        raise SetupError(f"sites names the set {site!r}, but no ligand is in it; the sets are {', '.join(sets)}")
    return members
