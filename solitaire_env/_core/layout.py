"""What an environment's numbers mean: its observation's fields, and its actions."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from solitaire_env._core.moves import EMPTY_PILE
from solitaire_env._core.places import ANY_PILE, CELL, PLACES, name_of
from solitaire_env._plumbing.arrays import Array

_VAGUE_PLACES = {ANY_PILE: "tableau", EMPTY_PILE: "empty"}


@dataclasses.dataclass(frozen=True)
class Action:
    """What an action number means. Piles are named `t0`, `t1` and so on, cells `c0`, and slots `s0`.

    Attributes:
        kind: "draw", "redeal", "home", "build", "takeback", "park" for a move to a cell, or "pair" for removing the
            top cards of both the source and the target.
        source: A pile, cell or slot; "stock", "waste", "reserve" or "foundation"; or "tableau" for whichever pile has
            the card.
        target: A pile or slot; "waste", "stock", "foundation" or "removed"; "empty" for the leftmost empty pile;
            "cell" for the leftmost free cell; or "tableau" for any pile.
        detail: What tells apart actions with one source and target.
    """

    kind: str
    source: str
    target: str
    detail: str = ""


@dataclasses.dataclass(frozen=True)
class Field:
    """One part of an observation.

    Attributes:
        place: Where it lies along the observation's last axis.
        shape: What that slice is read as.
        low: Its least value.
        high: Its greatest value, or one for each column.
        columns: Names along the last axis of `shape`, if its entries differ in meaning.
        meaning: What it holds, in words.
        padding: The value that stands for what is absent or unseen.
    """

    place: slice
    shape: tuple[int, ...]
    low: float
    high: Any
    columns: tuple[str, ...]
    meaning: str
    padding: float = 0

    def of(self, observation: Array) -> Array:
        """This field of one observation or of a batch: from shape (..., length) to a view of shape (..., *shape)."""
        return observation[..., self.place].reshape(*observation.shape[:-1], *self.shape)


@dataclasses.dataclass(frozen=True)
class Layout:
    """What an environment's numbers mean.

    Attributes:
        observation: Each field by name, in order.
        actions: The meaning of each action number.
        step_limit: The steps after which an episode is truncated.
    """

    observation: dict[str, Field]
    actions: tuple[Action, ...]
    step_limit: int


class ActionList:
    """Numbers actions as a family adds them."""

    def __init__(self) -> None:
        self.actions: list[Action] = []
        self.first = np.zeros((PLACES, PLACES + 1), np.int16)  # as in `ActionNumbers`

    def add(self, kind: str, source: int, target: int, details: Iterable[str] = ("",)) -> None:
        self.first[source, target] = len(self.actions)
        source_name, target_name = (_VAGUE_PLACES.get(place) or name_of(place) for place in (source, target))
        self.actions.extend(
            Action(kind, source_name, "cell" if target == CELL else target_name, detail) for detail in details
        )


def columns_dtype(names: Iterable[str]) -> np.dtype[Any]:
    """A record of int8 columns, for a kernel to write by name."""
    return np.dtype([(name, np.int8) for name in names])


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
