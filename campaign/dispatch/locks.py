"""Locks that the system lets go of when their holder dies, so none is ever stale."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def acquire(path: Path, patience: float = 1.0) -> IO[str] | None:
    """The open file that holds the lock, or None. The patience, in seconds, outlasts another's `is_held`."""
    file = path.open("a")
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except BlockingIOError:
            if time.monotonic() >= deadline:
                file.close()
                return None
            time.sleep(0.02)


def is_held(path: Path) -> bool:
    """Whether any process, this one included, holds the lock."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False


class DriverLock:
    """A campaign's lock. Drivers in one process share it, and take turns: one may be a half-used generator."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._users = 0
        self._file: IO[str] | None = None
        self._counting = threading.RLock()  # the garbage collector may close a generator anywhere
        self._turn = threading.Lock()

    @staticmethod
    def of(path: Path) -> DriverLock:
        """This process's one lock object for the file."""
        return _driver_locks.setdefault((os.getpid(), path.resolve()), DriverLock(path))

    @contextmanager
    def held(self, patience: float = 1.0) -> Iterator[bool]:
        """Whether this process has it."""
        with self._counting:
            self._users += 1
        try:
            with self._counting:
                self._file = self._file or acquire(self._path, patience)
            yield self._file is not None
        finally:
            with self._counting:
                self._users -= 1
                if self._file and not self._users:
                    self._file.close()
                    self._file = None

    @contextmanager
    def turn(self, patience: float = 1.0) -> Iterator[bool]:
        """Whether no other thread is driving."""
        taken = self._turn.acquire(timeout=patience)
        try:
            yield taken
        finally:
            if taken:
                self._turn.release()


_driver_locks: dict[tuple[int, Path], DriverLock] = {}  # by process id too, since a fork copies this
