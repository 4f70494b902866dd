import numpy as np
import pytest

from solitaire_env._jit.declare import entry
from solitaire_env._jit.intrinsics import count_bits
from solitaire_env._jit.lanes import (
    as_int64,
    bits_of,
    lane_numbers,
    lanes_at,
    least,
    most,
    multiply_add,
    sum_of,
    where,
    write_lanes,
)


@entry
def compute(signed, unsigned, start, out):
    first, second = lanes_at(signed, start, 8), lanes_at(unsigned, 0, 8)
    write_lanes(out, 0, where((first > 0) & ~(second < 200), 1 - first, first >> 1))
    write_lanes(out, 8, least(second, 150) + (first == -3) - lane_numbers(8))
    write_lanes(out, 16, count_bits(as_int64(first) << 2))
    return bits_of(first != second), sum_of(as_int64(second))


def test_lanes_compute_as_numpy_does_and_are_bounds_checked():
    signed = np.array([9, -3, 127, -128, 0, 5, 64, -1, 7], np.int8)
    unsigned, out = np.array([253, 200, 128, 0, 255, 64, 199, 7], np.uint8), np.zeros((3, 8), np.int64)
    first, second = signed[1:].astype(int), unsigned.astype(int)
    assert compute(signed, unsigned, 1, out.ravel()) == (0b01010111, second.sum())
    assert out.tolist() == [
        np.where((first > 0) & (second >= 200), 1 - first, first >> 1).tolist(),
        (np.minimum(second, 150) + (first == -3) - np.arange(8)).tolist(),
        np.bitwise_count((first << 2).view(np.uint64)).tolist(),
    ]
    for start in (-1, 2):
        with pytest.raises(IndexError):
            compute(signed, unsigned, start, out.ravel())


@entry
def compute_floats(values, scale, out):
    first, second = lanes_at(values, 0, 4), lanes_at(values, 4, 4)
    write_lanes(out, 0, where(first > 0, first * second - 0.5, most(second, 0) + first))
    write_lanes(out, 4, multiply_add(first, scale, second))


def test_floats_do_too_and_a_multiply_add_rounds_once():
    values, out = np.array([1 + 2**-20, -2, 0, 3.5, -1, -4, 2, 0.25], np.float32), np.zeros(8, np.float32)
    first, second, scale = values[:4], values[4:], np.float32(1 - 2**-20)
    compute_floats(values, scale, out)
    assert out[:4].tolist() == np.where(first > 0, first * second - 0.5, np.maximum(second, 0) + first).tolist()
    assert out[4:].tolist() == (first.astype(float) * scale + second).astype(np.float32).tolist()
    assert out[4] == -(2**-40)
