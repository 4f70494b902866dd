"""A set of position keys: an open-addressed array whose size is a power of two."""

import numpy as np

from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import scramble
from solitaire_env._jit.intrinsics import prefetch
from solitaire_env._plumbing.arrays import Array

_BELOW_TIME = 2**56 - 1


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


@kernel
def is_earliest(table: Array, key: int, time: int, keep: bool) -> bool:
    """For a table whose keys give their top byte to a time: whether it lacks this key with this time or an earlier one.

    If so, and if `keep`, it then has it. Times are compared only within one block of 128.
    """
    key = (key ^ scramble(time >> 7)) & _BELOW_TIME or 1
    slot, timed = key & (len(table) - 1), (time & 127) << 56 | key
    while table[slot] != 0 and table[slot] & _BELOW_TIME != key:
        slot = (slot + 1) & (len(table) - 1)
    is_new = table[slot] == 0 or timed < table[slot]
    if is_new and keep:
        table[slot] = timed
    return is_new


@entry
def rehash(table: Array, larger: Array) -> None:
    for key in table:
        if key != 0:
            insert(larger, key)


@kernel
def prefetch_slot(table: Array, key: int) -> None:
    """Start fetching where a key would go, so that several waits for memory overlap."""
    prefetch(table, key & (len(table) - 1), 1)
