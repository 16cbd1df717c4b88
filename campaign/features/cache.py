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

log = logging.getLogger(__name__)

FILE = "features.db"
WORTH_PROCESSES = 6.0  # seconds
SAVED_EVERY = 5.0


class Cache:
    """Without a folder it keeps nothing. A description that failed is its `CalculationError`."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = folder and folder / FILE

    def core_seconds(self) -> float:
        if not (self._path and self._path.exists()):
            return 0.0
        with self._opened() as db:
            return db.execute("SELECT total(seconds) FROM descriptions").fetchone()[0]

    def get(self, what: str, describe: Callable[[Any], Any], complexes: Sequence[Any]) -> list[Any]:
        with self._opened() as db:
            query = "SELECT value FROM descriptions WHERE what = ? AND key = ?"
            found = {
                it.key: _DataOnly(io.BytesIO(row[0])).load()
                for it in complexes
                if (row := db.execute(query, [what, it.key]).fetchone())
            }
            lacking = list({it.key: it for it in complexes if it.key not in found}.values())
            unsaved, saved = [], time.time()
            for each, (value, seconds) in zip(lacking, _computed(what, describe, lacking), strict=True):
                found[each.key] = value
                unsaved += [(what, each.key, seconds, pickle.dumps(value))] if self._path else []
                if time.time() - saved > SAVED_EVERY or each is lacking[-1]:
                    with db:
                        db.executemany("INSERT OR IGNORE INTO descriptions VALUES (?, ?, ?, ?)", unsaved)
                    unsaved, saved = [], time.time()
        return [found[each.key] for each in complexes]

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


def _timed(describe: Callable[[Any], Any], complex_: Any) -> tuple[Any, float]:
    began = time.thread_time()
    try:
        value = describe(complex_)
    except CalculationError as error:
        value = CalculationError(f"{complex_}: {error}")
    return value, time.thread_time() - began


def _computed(what: str, describe: Callable[[Any], Any], complexes: Sequence[Any]) -> Iterator[tuple[Any, float]]:
    """The first ones, here, show whether the rest are worth starting processes for."""
    from joblib import Parallel, delayed, parallel_config

    for done, each in enumerate(complexes, 1):
        yield (result := _timed(describe, each))
        if done > 1 and (left := result[1] * (len(complexes) - done)) > WORTH_PROCESSES:
            log.info("describing %d structures by %s: about %.2g core-minutes", len(complexes), what, left / 60)
            with parallel_config("loky", inner_max_num_threads=1):
                workers = Parallel(-1, return_as="generator")
            yield from workers(delayed(_timed)(describe, it) for it in complexes[done:])
            return
