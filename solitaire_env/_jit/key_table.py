"""A set of position keys: an open-addressed array whose size is a power of two."""

import numpy as np

from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import prefetch
from solitaire_env._plumbing.arrays import Array


def table_size(keys: int) -> int:
    """A size that this many keys fill by at most two thirds."""
    return 1 << (keys * 3 // 2 + 1).bit_length()


def empty_table(keys: int) -> Array:
    return np.zeros(table_size(keys), np.int64)


@kernel
def insert(table: Array, key: int) -> bool:
    """Add a key, and return whether it is new."""
    key = key or 1
    slot = key & (len(table) - 1)
    while table[slot] != 0:
        if table[slot] == key:
            return False
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = key
    return True


@entry
def rehash(table: Array, larger: Array) -> None:
    for key in table:
        if key != 0:
            insert(larger, key)


@kernel
def prefetch_slot(table: Array, key: int) -> None:
    """Start fetching where a key would go, so that several waits for memory overlap."""
    prefetch(table, key & (len(table) - 1), 1)
