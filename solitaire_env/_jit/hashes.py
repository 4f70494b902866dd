"""SplitMix64, the source of every hash and random number in the kernels, and an open-addressed set of such hashes.

Deals are defined by it, so it must never change.
"""

import numpy as np

from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import prefetch, wrapping_add, wrapping_multiply
from solitaire_env._plumbing.arrays import Array

# The published constants, as signed 64-bit numbers.
_GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MULTIPLIER = 0x94D049BB133111EB - 2**64


@kernel
def _shift_unsigned(bits: int, places: int) -> int:
    return (bits >> places) & ~(-1 << (64 - places))


@kernel
def scramble(bits: int) -> int:
    bits = wrapping_multiply(bits ^ _shift_unsigned(bits, 30), _FIRST_MULTIPLIER)
    bits = wrapping_multiply(bits ^ _shift_unsigned(bits, 27), _SECOND_MULTIPLIER)
    return bits ^ _shift_unsigned(bits, 31)


@kernel
def random_bits(stream: int, index: int) -> int:
    """The `index`th 64 bits of a stream."""
    return scramble(wrapping_add(stream, wrapping_multiply(index + 1, _GOLDEN_GAMMA)))


@kernel
def random_below(stream: int, index: int, limit: int) -> int:
    """The `index`th number of a stream, from 0 to `limit` - 1."""
    return (random_bits(stream, index) & (2**63 - 1)) % limit


@kernel
def shuffle(values: Array, count: int, seed: int) -> None:
    stream = scramble(seed)
    for last in range(count - 1, 0, -1):
        other = random_below(stream, last, last + 1)
        values[last], values[other] = values[other], values[last]


@kernel
def extend(key: int, value: int) -> int:
    """A hash with one more value in it."""
    return random_bits(key, 0) ^ value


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
