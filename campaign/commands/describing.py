"""Representations of the structures in a file."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from campaign.commands.display import write_csv
from campaign.features import GRAPHS, STRUCTURAL
from campaign.features.cache import Cache
from campaign.features.structural import Described
from campaign.settings import Moda
from oracles.errors import SetupError, one_of, spelt
from oracles.molecules.structure import Structure, read_structures

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

log = logging.getLogger(__name__)

LONGEST_STEM = 100  # characters of a graph's file name


def describe(
    structures: str | Path | Sequence[Structure],
    name: str,
    level: str = "xtb",
    moda: Mapping[str, str | None] | None = None,
    cache: str | Path | None = None,
) -> pd.DataFrame | dict[str, nx.Graph]:
    """The representation `name` of each structure, by the structure's name: a table of vectors, or networkx graphs.

    `structures` may be the path of an xyz file, or for graphs that of NBO data in JSON. `level` is that of the density
    behind a graph, `moda` has the settings of that descriptor, and `cache` is a folder to keep what was computed in.
    A structure that cannot be described is named in the log and left out.
    """
    import pandas as pd

    one_of(dict.fromkeys(sorted(STRUCTURAL)), name, "the representation")
    if isinstance(structures, str | Path):
        if _is_nbo_data(Path(structures)):
            return _of_nbo_data(Path(structures), name)
        structures = read_structures(structures)
    named: dict[str, Structure] = {}
    for number, structure in enumerate(structures, 1):
        if named.setdefault(structure.name, structure) != structure:
            raise SetupError(f"frame {number} is named {structure.name!r}, as an earlier one is; rename it")
    described = Described(name, Moda(**moda or {}), Cache(Path(cache) if cache else None), structures, level)
    for failure in described.failures:
        log.warning("left out: %s", failure)
    known = described.known
    found = {structure.name: known[structure.key] for structure in named.values() if structure.key in known}
    if name in GRAPHS:
        return found
    return pd.DataFrame(list(found.values()), pd.Index(found, name="name"), described.labels)


def write_descriptions(
    file: Path,
    names: Sequence[str],
    out: Path,
    level: str,
    charge: int | None,
    multiplicity: int | None,
    moda: Mapping[str, str | None],
) -> None:
    """Writes `NAME.csv` for vectors and a GML file for each graph, in a subfolder if there are several kinds."""
    structures = file if _is_nbo_data(file) else read_structures(file, charge, multiplicity)
    names = [spelt(name) for listed in names for name in listed.split(",")]
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        found = describe(structures, name, level, moda, out)
        if isinstance(found, dict):
            _write_graphs(found, out / name if len(GRAPHS & set(names)) > 1 else out)
        else:
            _write_vectors(found, out / f"{name}.csv")
        log.info("wrote %s of %d structures to %s", name, len(found), out)


def _write_graphs(graphs: Mapping[str, nx.Graph], folder: Path) -> None:
    import networkx as nx

    folder.mkdir(exist_ok=True)
    taken: set[str] = set()  # in lower case, since some file systems ignore case
    for name, graph in graphs.items():
        stem = re.sub(r"[^\w+-]", "_", name)[:LONGEST_STEM]
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        graph.name = name
        nx.write_gml(graph, folder / f"{stem}.gml")


def _write_vectors(vectors: pd.DataFrame, path: Path) -> None:
    rows = ([name, *(float(f"{value:.8g}") for value in values)] for name, *values in vectors.itertuples())
    with path.open("w", newline="", encoding="utf-8") as file:
        write_csv(["name", *vectors.columns], rows, file)


def _is_nbo_data(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _of_nbo_data(path: Path, name: str) -> dict[str, nx.Graph]:
    from oracles.orbitals import graphs
    from oracles.orbitals.nbo import Nbo

    if name not in GRAPHS:
        raise SetupError(f"{path} is NBO data, which gives {', '.join(sorted(GRAPHS))}; {name} needs an xyz file")
    return {path.stem: graphs.GRAPHS[name](Nbo.read(path))}
