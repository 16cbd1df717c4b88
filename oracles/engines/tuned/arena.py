"""The memory allowance, as one buffer that every geometry reuses."""

import math
import threading
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64  # bytes; arrays start a whole number of these into the buffer


class Arena:
    """A buffer of a fixed size, from which arrays are taken in turn.

    Its pages are committed only when first written. Reusing them saves faulting them in at every step, which is slow.
    """

    def __init__(self, megabytes: float) -> None:
        self._buffer = np.empty(max(int(megabytes * 1e6), 0), np.uint8)
        self.used = 0

    def take(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray | None:
        """An array in the buffer, or None once it is full: the caller then recomputes on each use."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if self.used + size > len(self._buffer):
            return None
        array = self._buffer[self.used : self.used + size].view(dtype).reshape(shape)
        self.used += math.ceil(size / CACHE_LINE) * CACHE_LINE
        return array


def emptied_arena(megabytes: float) -> Arena:
    """The arena of this thread, whose engines take turns with it. Arrays that were taken before are void."""
    arena = _shared(megabytes, threading.get_ident())
    arena.used = 0
    return arena


@lru_cache(maxsize=1)
def _shared(megabytes: float, thread: int) -> Arena:
    """`thread` is only the cache's key."""
    return Arena(megabytes)
