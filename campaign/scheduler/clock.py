"""The wall time that a run charges to the budget."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from campaign.store.store import Store

EVERY = 10.0  # seconds between writes: a driver that is killed has run up to this long for free


class Clock:
    """Begins a run in the store, and keeps its seconds up to date."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.transaction():
            self._run = store.begin_run()
        self._began = self._written = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not GeneratorExit:  # a half-used generator may be dropped hours later
            self.tick(0)

    def tick(self, every: float = EVERY) -> None:
        """Writes the time so far, unless that was done less than `every` seconds ago."""
        if time.monotonic() - self._written >= every:
            self._written = time.monotonic()
            with self._store.transaction():
                self._store.time_run(self._run, self._written - self._began)

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """The time away counts only if the run goes on, and no other run has counted it."""
        self.tick(1)
        left_at = time.monotonic()
        last_run = self._store.last_run()
        yield
        if self._store.last_run() != last_run:
            self._began += time.monotonic() - left_at
