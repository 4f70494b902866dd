"""Memory for a step's large arrays. Fresh pages from the system cost more to touch than a step takes to fill them."""

import math
import weakref
from typing import Any

import numpy as np

from solitaire_env._plumbing.arrays import Array

_FEWEST_BYTES = 1 << 22  # the allocator reuses smaller blocks by itself
_MOST_SPARES = 2


class Recycler:
    """Makes arrays of one shape, in memory that is used again once nothing refers to an array or any view of it."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._spares: list[Array] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)

    def empty(self) -> Array:
        if self._bytes < _FEWEST_BYTES:
            return np.empty(self._shape, self._dtype)
        memory = self._spares.pop() if self._spares else np.empty(self._bytes, np.uint8)
        del self._spares[_MOST_SPARES:]
        # By way of a memoryview, `lent` becomes the base of every later view, and so outlives them all.
        lent = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(lent, self._spares.append, memory)
        return lent.reshape(self._shape)
