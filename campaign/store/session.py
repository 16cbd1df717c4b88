"""What all parts of the store share: a connection for each thread, transactions, and plain statements."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from campaign.store.connection import Connection
from campaign.store.records import Evaluation


def now() -> str:
    """As the tables hold times: ISO 8601, in UTC, to the second."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class _ThreadState(threading.local):
    """Each thread gets its own on first use."""

    def __init__(self, folder: Path) -> None:
        self.connection = Connection(folder)
        self.cached: dict[int, Evaluation] = {}  # every pick by its id, as `everything` last read them
        self.cached_at: int | None = None  # the store's `version` then
        self.stale: set[int] = set()  # picks that this connection has written to since


class Session:
    """An open `campaign.db`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._thread = _ThreadState(folder)

    @property
    def read_only(self) -> bool:
        """Whether it is a copy in memory, because the folder cannot be written to."""
        return self._connection.read_only

    def check_writable(self) -> None:
        """Raises `SetupError` if it is read-only."""
        self._connection.check_writable()

    @contextmanager
    def transaction(self, kind: Literal["IMMEDIATE", "DEFERRED"] = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. Inside another, it is part of that one. A `DEFERRED` one only reads."""
        if self._connection.in_transaction:
            yield
            return
        try:
            with self._connection.transaction(writing=kind == "IMMEDIATE"):
                yield
        except BaseException:
            self._thread.cached_at = None
            raise

    def version(self) -> int:
        """Changes whenever another connection commits."""
        return self._one("PRAGMA data_version")

    @property
    def _connection(self) -> Connection:
        return self._thread.connection

    def _mark_changed(self, pick: int) -> None:
        """Every write that alters a pick's `Evaluation` calls this, since `version` ignores this connection's."""
        self._thread.stale.add(pick)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._connection.execute(query, values)

    def _one(self, query: str, *values: object) -> Any:
        return self._connection.execute(query, values)[0][0]

    def _write(self, query: str, values: Sequence[object]) -> None:
        self.check_writable()
        self._connection.execute(query, values)

    def _insert(self, table: str, **values: object) -> int:
        """Returns the new row's id."""
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        self._write(query, list(values.values()))
        return self._one("SELECT last_insert_rowid()")
