"""Locks that the system lets go of when their holder dies, so none is ever stale."""

import fcntl
import time
from pathlib import Path
from typing import IO


def acquire(path: Path, patience: float = 1.0) -> IO[str] | None:
    """The open file that holds the lock, or None. The patience outlasts another's `is_held`."""
    file, deadline = path.open("a"), time.monotonic() + patience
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
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (FileNotFoundError, BlockingIOError) as error:
        return isinstance(error, BlockingIOError)
    return False
