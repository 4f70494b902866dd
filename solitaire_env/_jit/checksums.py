"""Rows of 64-bit words whose last is a checksum of the rest. It guards against mistakes, and is no secret."""

import numpy as np

from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import wrapping_add, wrapping_multiply
from solitaire_env._plumbing.arrays import Array

_MOST_WORDS = 512
# Odd, so that a change to any one word always changes the sum.
_WEIGHTS = np.random.RandomState(1).randint(-(2**63), 2**63 - 1, _MOST_WORDS, dtype=np.int64) | 1


@kernel
def _checksum(row: Array) -> int:
    total = 1  # so that a row of zeros fails
    for index in range(len(row) - 1):
        folded = row[index] ^ (row[index] >> 32 & 0xFFFF_FFFF)  # a product never carries high bits down
        total = wrapping_add(total, wrapping_multiply(folded, _WEIGHTS[index]))
    return total


@entry
def seal(rows: Array) -> None:
    for index in range(len(rows)):
        rows[index, rows.shape[1] - 1] = _checksum(rows[index])


@entry
def first_unsealed(rows: Array) -> int:
    """The first row whose checksum is wrong, or -1."""
    for index in range(len(rows)):
        if rows[index, rows.shape[1] - 1] != _checksum(rows[index]):
            return index
    return -1
