"""What the benchmarks share. Import it first: it sets one thread before NumPy loads."""

import csv
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from campaign.dispatch.local import NO_SPINNING, THREAD_COUNTS

os.environ.update(NO_SPINNING | dict.fromkeys(THREAD_COUNTS, "1"))

from campaign import Space

CAMPAIGNS = Path(__file__).parent.parent / "campaigns"
WORK = Path(os.environ.get("BENCHMARK_WORK", Path(__file__).parent / "work")).resolve()


def space(ligands: Any) -> Space:
    """Of Vaska's type, from an example's name or from ligand sets."""
    ligands = CAMPAIGNS / ligands / "ligands.csv" if isinstance(ligands, str) else ligands
    return Space("Ir", 1, "square-planar", ligands, ["A", "B", "A", "C"])


def reference(name: str, folder: str = "vaska") -> Path:
    if "REFERENCE_DATA" not in os.environ:
        raise SystemExit("set REFERENCE_DATA to the folder that holds vaska/barriers.csv")
    return Path(os.environ["REFERENCE_DATA"]) / folder / name


def published() -> dict[tuple[str, ...], dict[str, str]]:
    with reference("barriers.csv").open() as file:
        return {(row["A1"], row["B"], row["A2"], row["C"]): row for row in csv.DictReader(file)}


def kept(name: str, compute: Callable[[], Any]) -> Any:
    """Computed once, so that a long benchmark can be stopped and run again. Delete the work folder to start anew."""
    path = WORK / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def run(*parts: Callable[[], object]) -> None:
    """Those that the command line names, or all."""
    named = {each.__name__: each for each in parts}
    if not named.keys() >= set(sys.argv[1:]):
        raise SystemExit(f"the parts are {', '.join(named)}")
    for name in sys.argv[1:] or named:
        print(f"-- {name}", flush=True)
        named[name]()
