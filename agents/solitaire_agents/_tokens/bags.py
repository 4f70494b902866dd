"""Bags: lists of row numbers, each of which stands for the sum of those rows of a matrix."""

from typing import NamedTuple, Self

import numpy as np

from solitaire_env._for_agents import compiles, entry, kernel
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
        return type(self)(self.ends[: self.sizes[0] + 1], self.members[: self.sizes[1]], self.sizes)

    def transposed(self, rows: int) -> Self:
        """For each of a matrix's rows, the bags that hold it. Summing over these gives the gradient."""
        turned = type(self)(np.zeros(rows + 1, np.int32), np.empty_like(self.members), self.sizes)
        _transpose(self.ends, self.members, turned.ends, turned.members)
        return turned


@kernel
def add(bags: Bags, member: int) -> None:
    bags.members[bags.sizes[1]] = member
    bags.sizes[1] += 1


@kernel
def close(bags: Bags) -> None:
    """End the bag that is being filled."""
    bags.sizes[0] += 1
    bags.ends[bags.sizes[0]] = bags.sizes[1]


@entry
@of_tokens_policy
def _transpose(ends: Array, members: Array, turned_ends: Array, turned_members: Array) -> None:
    for member in members:
        turned_ends[member + 1] += 1
    total = 0
    for row in range(1, len(turned_ends)):  # each starts where its bag does, and moves to its end as that is filled
        total, turned_ends[row] = total + turned_ends[row], total
    for bag in range(len(ends) - 1):
        for member in members[ends[bag] : ends[bag + 1]]:
            turned_members[turned_ends[member + 1]] = bag
            turned_ends[member + 1] += 1
