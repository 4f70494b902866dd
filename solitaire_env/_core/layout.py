"""How an observation's fields are described."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

from solitaire_env._jit.declare import Array


@dataclasses.dataclass(frozen=True)
class Field:
    """One part of an observation."""

    place: slice  # along the observation's last axis
    shape: tuple[int, ...]  # what that slice is read as
    low: float
    high: Any  # a number, or one for each column
    columns: tuple[str, ...]  # names along the last axis of `shape`, if its entries differ in meaning
    meaning: str
    padding: float = 0  # stands for what is absent or unseen

    def of(self, observation: Array) -> Array:
        """This field of one observation, or of a batch of them."""
        return observation[..., self.place].reshape(*observation.shape[:-1], *self.shape)


FieldPlan = tuple[str, tuple[int, ...], Any, tuple[str, ...], str]


def side_by_side(plans: Iterable[FieldPlan]) -> dict[str, Field]:
    """Lay out fields in order, each given as its name, shape, high, columns and meaning."""
    fields = {}
    start = 0
    for name, shape, high, columns, meaning in plans:
        end = start + math.prod(shape)
        if end > start:
            fields[name] = Field(slice(start, end), shape, 0, high, columns, meaning)
        start = end
    return fields
