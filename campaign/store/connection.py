"""One thread's connection to `campaign.db`: opening it, waiting for its locks, and saying what is wrong with it.

All SQL here and in the store works on SQLite 3.26, which RHEL 8 has.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from oracles.errors import SetupError

log = logging.getLogger(__name__)

FILE = "campaign.db"
VERSION = 3  # of the schema; the last migration puts it in `PRAGMA user_version`
BUSY_SECONDS = 0.25  # for which SQLite waits at a time. A waiting writer keeps new readers out meanwhile
QUIET_SECONDS = 5.0  # of waiting, before it says so


class Connection:
    """There is no WAL, so that the folder may be on a network file system.

    Where the folder is read-only, it works on a copy in memory.
    """

    def __init__(self, folder: Path) -> None:
        self.path = path = folder / FILE
        self.read_only = not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists())
        self._checked = False
        if not path.exists():
            self._check_is_new("is missing")
        try:
            self._db = self._copy_in_memory() if self.read_only else _connect(path)
            self.execute("PRAGMA synchronous = FULL")
            version = self._version()
        except sqlite3.OperationalError as error:
            raise SetupError(f"{path} cannot be opened: {error}") from None
        if version > VERSION:
            raise SetupError(f"{path} has format {version}, and this release reads up to {VERSION}; upgrade it")
        if version == 0:
            self._check_is_new("is empty")
        if version < VERSION:
            from campaign.store.schema import migrate

            with self.transaction(writing=True), self._noticing_damage():
                migrate(self._db, folder)

    @property
    def in_transaction(self) -> bool:
        return self._db.in_transaction

    @contextmanager
    def transaction(self, writing: bool) -> Iterator[None]:
        """A writer takes the whole lock first: one that waited in COMMIT would keep every new reader out."""
        if writing and not self._checked:
            verdict = self.execute("PRAGMA quick_check(1)")[0][0]
            if verdict != "ok":
                raise self._damaged(" ".join(verdict.split()))
            self._checked = True
        self.execute("BEGIN EXCLUSIVE" if writing else "BEGIN")
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            self._db.rollback()
            raise

    def execute(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """The rows. It waits for as long as another program has the lock."""
        with self._noticing_damage():
            return self._patiently(self._db, query, [*map(_storable, values)])

    def check_writable(self) -> None:
        """Raises `SetupError` if it is read-only."""
        if self.read_only:
            raise SetupError(f"{self.path} or its folder is read-only; copy the campaign to where you can write")

    def _patiently(self, db: sqlite3.Connection, query: str, values: Sequence[object] = ()) -> list[Any]:
        began = time.monotonic()
        announced = False
        while True:
            try:
                return db.execute(query, values).fetchall()
            except sqlite3.OperationalError as error:
                if _primary_code(error) != sqlite3.SQLITE_BUSY:
                    raise
            if not announced and time.monotonic() - began > QUIET_SECONDS:
                log.warning("waiting for another program, such as a database browser, that has locked %s", self.path)
                announced = True
            time.sleep(1.0 if announced else 0.05)

    def _version(self) -> int:
        return self.execute("PRAGMA user_version")[0][0]

    def _copy_in_memory(self) -> sqlite3.Connection:
        copy = _connect(":memory:")
        if self.path.exists():
            with self._noticing_damage(), closing(_connect(self.path)) as original:
                original.execute("BEGIN")
                self._patiently(original, "SELECT count(*) FROM sqlite_master")
                original.backup(copy)
        return copy

    def _check_is_new(self, state: str) -> None:
        jobs = self.path.with_name("jobs")
        if any(jobs.glob("[0-9]*")):
            raise SetupError(
                f"{self.path} {state}, but {jobs} holds a campaign's work. "
                f"Restore {FILE} from a backup, or move jobs/ away to start anew"
            )

    def _damaged(self, detail: object) -> SetupError:
        return SetupError(f"{self.path} is damaged ({detail}); restore it from a backup")

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if _primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged(error) from None
            raise


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)


def _primary_code(error: sqlite3.Error) -> int:
    """The low byte of an extended result code. Errors of Python's own module have none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _storable(value: object) -> object:
    """A file name that is not UTF-8 reaches Python as lone surrogates, which SQLite refuses."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
