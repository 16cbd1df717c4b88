"""Descriptions of structures: computed in parallel, once."""

import io
import logging
import pickle
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from oracles.errors import CalculationError, SetupError
from oracles.molecules.molecule import Molecule

log = logging.getLogger(__name__)

FILE = "features.db"
PARALLEL_AFTER = 6.0  # seconds of work left, beyond which starting processes pays
SAVED_EVERY = 5.0  # seconds, which is what an interruption loses; less takes more commits


class Cache:
    """Keeps descriptions in the file `features.db` of a folder. Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = folder / FILE if folder else None

    def core_seconds(self) -> float:
        """What all the stored descriptions cost."""
        if not (self._path and self._path.exists()):
            return 0.0
        with self._opened() as db:
            return db.execute("SELECT total(seconds) FROM descriptions").fetchone()[0]

    def get[T](
        self, what: str, describe: Callable[[Molecule], T], molecules: Sequence[Molecule]
    ) -> list[T | CalculationError]:
        """Each molecule's description, or the error that it failed with. `what` names `describe` and its settings."""
        with self._opened() as db:
            found = {}
            for molecule in molecules:
                query = db.execute("SELECT value FROM descriptions WHERE what = ? AND key = ?", [what, molecule.key])
                if row := query.fetchone():
                    found[molecule.key] = _DataOnly(io.BytesIO(row[0])).load()
            lacking = list({molecule.key: molecule for molecule in molecules if molecule.key not in found}.values())
            unsaved = []
            last_saved = time.time()
            for molecule, (description, seconds) in zip(lacking, _computed(what, describe, lacking), strict=True):
                found[molecule.key] = description
                if self._path:
                    unsaved.append((what, molecule.key, seconds, pickle.dumps(description)))
                if time.time() - last_saved > SAVED_EVERY or molecule is lacking[-1]:
                    with db:
                        db.executemany("INSERT OR IGNORE INTO descriptions VALUES (?, ?, ?, ?)", unsaved)
                    unsaved.clear()
                    last_saved = time.time()
        return [found[molecule.key] for molecule in molecules]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path or ":memory:", timeout=120)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS descriptions (what, key, seconds, value, PRIMARY KEY (what, key))")
            db.execute("CREATE INDEX IF NOT EXISTS costs ON descriptions (seconds)")
            yield db


class _DataOnly(pickle.Unpickler):
    """A folder may come from someone else, and its cache must not run code."""

    def find_class(self, module: str, name: str) -> Any:
        arrays = module.startswith("numpy") and name in ("ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar")
        graphs = module.startswith("networkx.classes.") and name.isalpha() and name.endswith(("Graph", "View"))
        if not (arrays or graphs or (module, name) == ("oracles.errors", "CalculationError")):
            raise SetupError(f"{FILE} holds more than numbers and graphs; delete it")
        return super().find_class(module, name)


def _timed[T](describe: Callable[[Molecule], T], molecule: Molecule) -> tuple[T | CalculationError, float]:
    """The description or its error, and the core-seconds that it took."""
    began = time.thread_time()
    description: T | CalculationError
    try:
        description = describe(molecule)
    except CalculationError as error:
        description = CalculationError(f"{molecule}: {error}")
    return description, time.thread_time() - began


def _computed[T](
    what: str, describe: Callable[[Molecule], T], molecules: Sequence[Molecule]
) -> Iterator[tuple[T | CalculationError, float]]:
    """The first ones, computed here, show whether starting processes for the rest would pay."""
    from joblib import Parallel, delayed, parallel_config

    for done, molecule in enumerate(molecules, 1):
        description, seconds = _timed(describe, molecule)
        yield description, seconds
        seconds_left = seconds * (len(molecules) - done)
        if done > 1 and seconds_left > PARALLEL_AFTER:  # the very first also pays for imports
            log.info("describing %d structures by %s: about %.2g core-minutes", len(molecules), what, seconds_left / 60)
            with parallel_config("loky", inner_max_num_threads=1):
                workers = Parallel(-1, return_as="generator")
            yield from workers(delayed(_timed)(describe, other) for other in molecules[done:])
            return
