"""The memory allowance, as one buffer that every geometry reuses."""

import math
import threading
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Arena:
    """Pages are committed only when first written, and faulting them in anew each step is slow."""

    def __init__(self, megabytes: float) -> None:
        self._buffer = np.empty(max(int(megabytes * 1e6), 0), np.uint8)
        self.used = 0

    def take(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray | None:
        """An array in the buffer, or None once it is full: the caller then recomputes on each use."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if self.used + size > len(self._buffer):
            return None
        array = self._buffer[self.used : self.used + size].view(dtype).reshape(shape)
        self.used += -(-size // 64) * 64
        return array


def emptied_arena(megabytes: float) -> Arena:
    """Engines that take turns in one thread share one allowance."""
    arena = _shared(megabytes, threading.get_ident())
    arena.used = 0
    return arena


@lru_cache(maxsize=1)
def _shared(megabytes: float, thread: int) -> Arena:
    return Arena(megabytes)
