"""What an environment's numbers mean: its actions, its observation's fields, and those that all families share."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Annotated, Any, Protocol

import numpy as np

from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.moves import action_of, move_of
from solitaire_env._core.places import ANY_PILE, CELL, EMPTY_PILE, OPEN, PLACES, name_of
from solitaire_env._core.state import MAX_CARDS, AnyRules, AnyState
from solitaire_env._jit.declare import kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import clear, scratch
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
        self.first = np.zeros((PLACES, OPEN), np.int16)  # as in `ActionNumbers`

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


class Hidden(Protocol):
    """The cards that peeking adds to an observation."""

    cards: Annotated[Array, np.int8, MAX_CARDS]
    piles: Annotated[Array, np.int8, MAX_CARDS]  # NO_PILE for the stock


HIDDEN = record_dtype(Hidden)


def fractions(whole: int) -> Array:
    """Each count of cards over `whole`, up to 1. Looking up a float is cheaper than converting and dividing."""
    return np.minimum(np.arange(MAX_CARDS + 1) / whole, 1).astype(np.float32)


# Each card's first columns in the "features" observation.
RANK_AND_SUIT = np.array([(fractions(13)[card // 4 + 1], *np.eye(4)[card % 4]) for card in range(52)], np.float32)


@kernel
@vectorised
def write_mask_features(mask: Array, out: Array, at: int) -> None:
    for action in range(len(mask)):
        out[at + action] = mask[action]


@kernel
def write_hidden_features(hidden: Hidden, count: int, piles: int, out: Array) -> None:
    """Each card's rank, suit and pile, from 0 to 1, and then zeros."""
    clear(out[3 * count :])
    for index in range(count):
        out[3 * index] = (rank_of(hidden.cards[index]) + 1) / 13
        out[3 * index + 1] = (suit_of(hidden.cards[index]) + 1) / 4
        out[3 * index + 2] = (hidden.piles[index] + 1) / piles


def actions_observer(
    notes_dtype: np.dtype[Any], write_summary: Any, write_row: Any, list_hidden: Any, highs: Any, row_highs: Any
) -> Any:
    """A family's `observe_actions` kernel, from its parts.

    `write_summary(state, rules, notes, out)` also fills a record of notes, for `write_row(state, rules, peek, notes,
    move, out)` to use. Both write into zeros, and their values are then cut off at their columns' highs.
    """
    highs, row_highs, row_size = np.array(highs, np.int8), np.array(row_highs, np.int8), len(row_highs)

    @kernel
    def observe_actions(
        state: AnyState,
        rules: AnyRules,
        peek: bool,
        offers: Array,
        packed: bool,
        summary: Array,
        rows: Array,
        hidden: Array,
    ) -> None:
        """An offer's row is the one for its action, or if `packed`, for its place among the offers."""
        notes = scratch(notes_dtype)
        write_summary(state, rules, notes, summary)
        _cut_off(summary, highs)
        for index in range(len(offers)):
            row = rows[(index if packed else action_of(offers[index])) * row_size :]
            write_row(state, rules, peek, notes, move_of(offers[index]), row)
            _cut_off(row, row_highs)
        if peek:
            listed = scratch(HIDDEN)
            for index in range(list_hidden(state, rules, listed)):
                card = listed.cards[index]
                hidden[2 * index], hidden[2 * index + 1] = rank_of(card) + 1, suit_of(card) + 1

    return observe_actions


@kernel
@vectorised
def _cut_off(values: Array, highs: Array) -> None:
    for index in range(len(highs)):
        values[index] = min(values[index], highs[index])
