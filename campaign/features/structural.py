"""Representations that need a 3D structure: the one given, or for a complex of ligands one relaxed on xTB."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from campaign.features.cache import Cache
from campaign.features.columns import Columns
from campaign.features.rematch import Rematch
from campaign.settings import Moda
from oracles.descriptors import Blocks
from oracles.errors import CalculationError, SetupError
from oracles.molecules.molecule import Molecule
from oracles.molecules.species import Species

if TYPE_CHECKING:
    from networkx import Graph

log = logging.getLogger(__name__)

MOST_STRUCTURES = 200_000
MOST_MATCHED = 2000  # for REMatch, which solves a transport problem for each structure and landmark

type Description = NDArray | Graph  # of one structure, as a model takes it


def describer(name: str, moda: Moda, level: str = "xtb") -> tuple[str, Callable[[Molecule], Blocks | Graph]]:
    """What a representation's results are cached under, and its function. `level` is for the natural orbitals."""
    if name == "moda":
        from oracles.descriptors import moda as descriptors

        descriptor = descriptors.Moda(**moda.model_dump(exclude_none=True))
        return repr(descriptor), partial(_at_its_geometry, descriptor)
    if name in ("bob", "soap", "soap-rematch"):
        module = import_module(f"oracles.descriptors.{name.removesuffix('-rematch')}")
        return name, partial(_at_its_geometry, getattr(module, "local_soap" if name == "soap-rematch" else name))
    from oracles.orbitals.graphs import describe

    return f"{name} at {level}", partial(_at_its_geometry, partial(describe, name, level))


def _at_its_geometry(describe: Callable[[Species, NDArray], Blocks | Graph], molecule: Molecule) -> Blocks | Graph:
    from oracles.optimize.relaxing import ready

    return describe(molecule.species, ready(molecule))


class Described:
    """One representation of all candidates, which settle its columns, and later of whatever else is asked for.

    Attributes:
        known: the vector or graph of each molecule, by its key.
        failures: the errors of the candidates that could not be described.
        labels: the headings of the columns; graphs have none.
    """

    def __init__(self, name: str, moda: Moda, cache: Cache, molecules: Sequence[Molecule], level: str = "xtb") -> None:
        most = MOST_MATCHED if name == "soap-rematch" else MOST_STRUCTURES
        if len(molecules) > most:
            raise SetupError(
                f"{name} is computed for every candidate, and {len(molecules):,} are over the limit of {most:,}"
            )
        self._cache = cache
        self._cache_key, self._describe = describer(name, moda, level)
        self.failures: list[CalculationError] = []
        keys, descriptions = [], []
        for molecule, description in zip(molecules, self._computed(molecules), strict=True):
            if isinstance(description, CalculationError):
                self.failures.append(description)
            else:
                keys.append(molecule.key)
                descriptions.append(description)
        if not descriptions:
            raise SetupError(f"{name} cannot be computed: {self.failures[0]}")
        self._rematch = Rematch(descriptions) if name == "soap-rematch" else None
        self._columns: Columns | None = None
        self.labels: list[str] = []
        self._typical: Description = descriptions[0]
        if isinstance(descriptions[0], dict):  # blocks, and not graphs
            vectors = self._pooled(descriptions)
            self._columns = Columns.of(vectors)
            self.labels = self._columns.labels
            table = self._columns.table(vectors)
            self._typical = table.mean(0)
            descriptions = list(table)
        self.known: dict[str, Description] = dict(zip(keys, descriptions, strict=True))

    def __call__(self, molecules: Sequence[Molecule]) -> list[Description]:
        """One that cannot be described passes for a typical one; the oracle will have the last word."""
        if new := [molecule for molecule in molecules if molecule.key not in self.known]:
            for molecule, description in zip(new, self._computed(new), strict=True):
                if isinstance(description, CalculationError):
                    log.warning("no features for %s", description)
                    self.known[molecule.key] = self._typical
                elif self._columns:
                    self.known[molecule.key] = self._columns.table(self._pooled([description]))[0]
                else:
                    self.known[molecule.key] = description
        return [self.known[molecule.key] for molecule in molecules]

    def _computed(self, molecules: Sequence[Molecule]) -> list[Blocks | Graph | CalculationError]:
        return self._cache.get(self._cache_key, self._describe, molecules)

    def _pooled(self, descriptions: Sequence[Blocks]) -> Sequence[Blocks]:
        """For whole structures. Only those for REMatch come atom by atom."""
        return self._rematch(descriptions) if self._rematch else descriptions
