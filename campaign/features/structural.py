"""Representations that need a 3D structure: the one given, or for a complex of ligands one relaxed on xTB."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from campaign import settings
from campaign.features.cache import Cache
from oracles.descriptors import Blocks
from oracles.errors import CalculationError, SetupError

log = logging.getLogger(__name__)

MOST_STRUCTURES, MOST_NUMBERS = 200_000, 300_000_000
MOST_MATCHED, LANDMARKS = 2000, 30


def describer(name: str, moda: settings.Moda, level: str = "xtb") -> tuple[str, Callable[[Any], Any]]:
    """What its results are cached under, and a function of a complex or structure."""
    if name == "moda":
        from oracles.descriptors.moda import Moda

        return repr(own := Moda(**moda.model_dump(exclude_none=True))), partial(_at_its_geometry, own)
    if name in ("bob", "soap", "soap-rematch"):
        module = import_module(f"oracles.descriptors.{name.removesuffix('-rematch')}")
        return name, partial(_at_its_geometry, getattr(module, name.replace("soap-rematch", "local_soap")))
    from oracles.orbitals.graphs import describe

    return f"{name} at {level}", partial(_at_its_geometry, partial(describe, name, level))


def _at_its_geometry(describe: Callable[..., Any], complex_: Any) -> Any:
    from oracles.optimize.relaxing import ready

    return describe(complex_.species, ready(complex_))


@dataclass(frozen=True)
class Columns:
    """Where each block of a description goes in a row. Shorter and absent ones are padded with zeros."""

    widths: Mapping[str, int]

    @classmethod
    def of(cls, descriptions: Sequence[Blocks]) -> Columns:
        shapes = {(name, block.shape[-1]) for each in descriptions for name, block in each.items()}
        return cls(dict(sorted(shapes)))

    @property
    def labels(self) -> list[str]:
        labels = []
        for name, width in self.widths.items():
            part, _, own = name.partition(" ")
            ends = own.split("|") if "|" in own or width == 1 else [f"{own} {at + 1}" for at in range(width)]
            labels += [f"{part} {end}" for end in ends]
        return labels

    def table(self, descriptions: Sequence[Blocks]) -> NDArray:
        if len(descriptions) * (width := sum(self.widths.values())) > MOST_NUMBERS:
            raise SetupError(
                f"{len(descriptions):,} structures of {width:,} features are over the limit of {MOST_NUMBERS:,}"
            )
        table, start = np.zeros((len(descriptions), width)), 0
        for name, width in self.widths.items():
            for row, each in zip(table, descriptions, strict=True):
                if name in each:
                    row[start : start + min(len(each[name]), width)] = each[name][:width]
            start += width
        return table


class Described:
    """One representation of all candidates, which settle its columns, and later of whatever else is asked for."""

    def __init__(
        self, name: str, moda: settings.Moda, cache: Cache, complexes: Sequence[Any], level: str = "xtb"
    ) -> None:
        if len(complexes) > (most := MOST_MATCHED if name == "soap-rematch" else MOST_STRUCTURES):
            raise SetupError(
                f"{name} is computed for every candidate, and {len(complexes):,} are over the limit of {most:,}"
            )
        self._get = partial(cache.get, *describer(name, moda, level))
        found = self._get(complexes)
        self.failures = [each for each in found if isinstance(each, CalculationError)]
        if not (good := [each for each in found if not isinstance(each, CalculationError)]):
            raise SetupError(f"{name} cannot be computed: {self.failures[0]}")
        self._vectorised: Callable[[Sequence[Any]], Sequence[Any]] = lambda descriptions: descriptions
        if name == "soap-rematch":
            self._vectorised = _Matching(good)
        if not isinstance(good[0], dict):  # graphs
            self._columns, self._stand_in = None, good[0]
        else:
            self._columns = Columns.of(vectors := self._vectorised(good))
            table = self._columns.table(vectors)
            self.labels, self._stand_in, good = self._columns.labels, table.mean(0), list(table)
        rows = iter(good)
        self.known = {
            it.key: next(rows)
            for it, own in zip(complexes, found, strict=True)
            if not isinstance(own, CalculationError)
        }

    def __call__(self, complexes: Sequence[Any]) -> list[Any]:
        """One that cannot be described passes for an ordinary one; the oracle will have the last word."""
        others = [each for each in complexes if each.key not in self.known]
        for each, own in zip(others, self._get(others) if others else [], strict=True):
            if isinstance(own, CalculationError):
                log.warning("no features for %s", own)
                self.known[each.key] = self._stand_in
            else:
                self.known[each.key] = self._columns.table(self._vectorised([own]))[0] if self._columns else own
        return [self.known[each.key] for each in complexes]


class _Matching:
    """Vectors whose products approximate the REMatch kernel of local SOAP, by Nystroem's method."""

    def __init__(self, descriptions: Sequence[Blocks]) -> None:
        from dscribe.kernels import REMatchKernel

        chosen = [descriptions[at] for at in np.random.default_rng(0).permutation(len(descriptions))[:LANDMARKS]]
        self._parts = {}
        for part in sorted({name.split()[0] for each in chosen for name in each}):
            columns = Columns(
                {name: it for name, it in Columns.of(descriptions).widths.items() if name.startswith(part)}
            )
            marks = [_atoms(columns, each) for each in chosen]
            gamma = 1 / (2 * np.vstack(marks).var(0).sum() + 1e-30)
            kernel = REMatchKernel(metric="rbf", gamma=gamma, alpha=1.0, threshold=1e-6)
            values, vectors = np.linalg.eigh(kernel.create(marks))
            kept = values > 1e-6 * values.max()
            self._parts[part] = columns, marks, kernel, vectors[:, kept] / np.sqrt(values[kept])

    def __call__(self, descriptions: Sequence[Blocks]) -> list[Blocks]:
        tables = {
            f"{part} rematch": kernel.create([_atoms(columns, each) for each in descriptions], marks) @ projection
            for part, (columns, marks, kernel, projection) in self._parts.items()
        }
        return [{name: table[at] for name, table in tables.items()} for at in range(len(descriptions))]


def _atoms(columns: Columns, local: Blocks) -> NDArray:
    count = len(next(iter(local.values())))
    return np.hstack([local.get(name, np.zeros((count, width))) for name, width in columns.widths.items()])
