"""Episodes as rows of 64-bit words, which end with two tags and a checksum. That catches mistakes, not forgeries."""

import numpy as np

from solitaire_env._core.topics import of_environment
from solitaire_env._jit.declare import entry, kernel, vectorised
from solitaire_env._jit.intrinsics import wrapping_add, wrapping_multiply
from solitaire_env._plumbing.arrays import Array

NEW, KNOWN, OTHER_GAME, OTHER_LIMIT = range(-4, 0)
ANY_LIMIT = -1
_MOST_WORDS = 512
# Odd, so that a change to any one word always changes the sum.
_WEIGHTS = np.random.RandomState(1).randint(-(2**63), 2**63 - 1, _MOST_WORDS, dtype=np.int64) | 1


@kernel
@vectorised
def _checksum(row: Array) -> int:
    total = 1  # so that a row of zeros fails
    for index in range(len(row) - 1):
        folded = row[index] ^ (row[index] >> 32 & 0xFFFF_FFFF)  # a product never carries high bits down
        total = wrapping_add(total, wrapping_multiply(folded, _WEIGHTS[index]))
    return total


@entry
@of_environment
def seal(rows: Array) -> None:
    for index in range(len(rows)):
        rows[index, rows.shape[1] - 1] = _checksum(rows[index])


@entry
@of_environment
def inspect(rows: Array, game_tag: int, limit_tag: int, known: Array) -> int:
    """The first row whose checksum is wrong; else what is wrong with a tag; else whether the checksums are `known`."""
    is_known = len(known) == len(rows)
    for index in range(len(rows)):
        row, last = rows[index], rows.shape[1] - 1
        if row[last] != _checksum(row):
            return index
        if row[last - 2] != game_tag:
            return OTHER_GAME
        if row[last - 1] != limit_tag and limit_tag != ANY_LIMIT:
            return OTHER_LIMIT
        is_known = is_known and known[index] == row[last]
    return KNOWN if is_known else NEW
