"""Representations of the structures in a file."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from campaign.commands.display import write_csv
from campaign.features import GRAPHS, STRUCTURAL
from campaign.features.cache import Cache
from campaign.features.structural import Described
from campaign.settings import Moda
from oracles.errors import SetupError, one_of, spelt
from oracles.molecules.structure import Structure, read_structures

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def describe(
    structures: str | Path | Sequence[Structure],
    name: str,
    level: str = "xtb",
    moda: Mapping[str, str | None] | None = None,
    cache: str | Path | None = None,
) -> pd.DataFrame | dict[str, Any]:
    """By structure's name: a table for vectors, and networkx graphs for graphs. `cache` is a folder."""
    import pandas as pd

    one_of(dict.fromkeys(sorted(STRUCTURAL)), name, "the representation")
    if isinstance(structures, str | Path) and Path(structures).suffix.lower() == ".json":
        return _of_nbo_data(Path(structures), name)
    frames = read_structures(structures) if isinstance(structures, str | Path) else structures
    named: dict[str, Structure] = {}
    for number, each in enumerate(frames, 1):
        if named.setdefault(each.name, each) != each:
            raise SetupError(f"frame {number} is named {each.name!r}, as an earlier one is; rename it")
    own = Described(name, Moda(**moda or {}), Cache(Path(cache) if cache else None), frames, level)
    for failure in own.failures:
        log.warning("left out: %s", failure)
    found = {key: own.known[each.key] for key, each in named.items() if each.key in own.known}
    return found if name in GRAPHS else pd.DataFrame([*found.values()], pd.Index(found, name="name"), own.labels)


def write_descriptions(
    file: Path,
    names: Sequence[str],
    out: Path,
    level: str,
    charge: int | None,
    multiplicity: int | None,
    moda: Mapping[str, str | None],
) -> None:
    import networkx as nx

    frames = file if file.suffix.lower() == ".json" else read_structures(file, charge, multiplicity)
    names = [spelt(name) for each in names for name in each.split(",")]
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        if isinstance(found := describe(frames, name, level, moda, out), dict):
            (folder := out / name if len(GRAPHS & set(names)) > 1 else out).mkdir(exist_ok=True)
            stems: set[str] = set()
            for key, graph in found.items():
                stem = re.sub(r"[^\w+-]", "_", key)[:100]
                while stem.lower() in stems:
                    stem += "_"
                stems.add(stem.lower())
                graph.name = key
                nx.write_gml(graph, folder / f"{stem}.gml")
        else:
            with (out / f"{name}.csv").open("w", newline="", encoding="utf-8") as table:
                write_csv(
                    ["name", *found],
                    ([key, *(float(f"{it:.8g}") for it in row)] for key, *row in found.itertuples()),
                    table,
                )
        log.info("wrote %s of %d structures to %s", name, len(found), out)


def _of_nbo_data(path: Path, name: str) -> dict[str, Any]:
    from oracles.orbitals import graphs
    from oracles.orbitals.nbo import Nbo

    if name not in GRAPHS:
        raise SetupError(f"{path} is NBO data, which gives {', '.join(sorted(GRAPHS))}; {name} needs an xyz file")
    return {path.stem: graphs.GRAPHS[name](Nbo.read(path))}
