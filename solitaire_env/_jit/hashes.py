"""SplitMix64, the source of every hash and random number in the kernels.

Deals are defined by it, so it must never change.
"""

from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import wrapping_add, wrapping_multiply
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
