"""Bags: lists of row numbers, each of which stands for the sum of those rows of a matrix."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from solitaire_env._for_agents import as_float32, compiles, entry, kernel, lane_numbers, lanes_at, named, write_lanes
from solitaire_env._plumbing.arrays import Array

of_tokens_policy = compiles("the tokens policy", 4)


class Bags(NamedTuple):
    """Bag n holds `members[ends[n]:ends[n + 1]]`. So this is a sparse matrix of ones, in compressed rows."""

    ends: Array
    members: Array
    sizes: Array  # how many bags and members there are so far, while a kernel fills them

    @classmethod
    def with_room(cls, bags: int, members: int) -> Self:
        empty = cls(np.empty(bags + 1, np.int32), np.empty(members, np.int32), np.zeros(2, np.int64))
        empty.ends[0] = 0
        return empty

    def trimmed(self) -> Self:
        """A copy, so that the next graph is built in the same room. Fresh pages cost more than copying does."""
        return type(self)(self.ends[: self.sizes[0] + 1].copy(), self.members[: self.sizes[1]].copy(), self.sizes)

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.ends) - 1

    @classmethod
    def joined(cls, parts: Sequence[Self], shifts: Array) -> Self:
        """With each part's members raised by its shift."""
        starts = np.cumsum([0, *(len(part.members) for part in parts)]).tolist()
        ends = [parts[0].ends[:1], *(part.ends[1:] + start for part, start in zip(parts, starts, strict=False))]
        members = [part.members + shift for part, shift in zip(parts, shifts.tolist(), strict=False)]
        return cls(np.concatenate(ends), np.concatenate(members), np.sum([part.sizes for part in parts], axis=0))


@kernel
def add(bags: Bags, member: int) -> None:
    size = bags.sizes[1]
    bags.members[size], bags.sizes[1] = member, size + 1


@kernel
def close(bags: Bags) -> None:
    """End the bag that is being filled."""
    count = bags.sizes[0] + 1
    bags.ends[count], bags.sizes[0] = bags.sizes[1], count


def sum_bags(vectors: Array, bags: Bags) -> Array:
    """For each bag, the sum of those rows of a float32 matrix."""
    sums = np.empty((bags.count, vectors.shape[1]), np.float32)
    _kernels(vectors.shape[1])[0](np.ascontiguousarray(vectors), bags.ends, bags.members, sums)
    return sums


def spread_bags(vectors: Array, bags: Bags, rows: int) -> Array:
    """For each of so many rows, the sum of the vectors of the bags that hold it: the gradient of `sum_bags`."""
    sums = np.zeros((rows, vectors.shape[1]), np.float32)
    _kernels(vectors.shape[1])[1](np.ascontiguousarray(vectors), bags.ends, bags.members, sums)
    return sums


@functools.cache
def _kernels(width: int) -> tuple[Any, Any]:
    """Compiled for each width, so that a whole row stays in the CPU's registers."""
    lanes = math.gcd(width, 64)

    @entry
    @of_tokens_policy
    @named(str(width))
    def gather(vectors: Array, ends: Array, members: Array, sums: Array) -> None:
        for first in range(0, width, lanes):
            for bag in range(len(sums)):
                total = as_float32(lane_numbers(lanes) * 0)
                for place in range(ends[bag], ends[bag + 1]):
                    total += lanes_at(vectors, members[place] * width + first, lanes)
                write_lanes(sums, bag * width + first, total)

    @entry
    @of_tokens_policy
    @named(str(width))
    def scatter(vectors: Array, ends: Array, members: Array, sums: Array) -> None:
        for first in range(0, width, lanes):
            for bag in range(len(vectors)):
                added = lanes_at(vectors, bag * width + first, lanes)
                for place in range(ends[bag], ends[bag + 1]):
                    start = members[place] * width + first
                    write_lanes(sums, start, lanes_at(sums, start, lanes) + added)

    return gather, scatter
