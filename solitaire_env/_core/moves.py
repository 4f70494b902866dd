"""Moves as integers, and the actions that environments offer for them."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.places import MAX_PILES, PLACES, STOCK, WASTE
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._plumbing.arrays import Array

EMPTY_PILE = PLACES  # as an action's target: the leftmost empty pile

# A move has a byte each for its source and its target. The two bytes above those are the family's, to say which cards.
DRAW = STOCK | WASTE << 8
REDEAL = WASTE | STOCK << 8
PAIR = 255  # in place of a count of cards: the top cards of the source and the target are removed together
NO_MOVE = -1
MAX_MOVES = 4096  # above the most that any position has, of single or progress moves


class ActionNumbers(Protocol):
    first: Annotated[Array, np.int16, PLACES, PLACES + 1]  # the first action for each source and target


class MoveList(Protocol):
    moves: Annotated[Array, np.int64, MAX_MOVES]


ACTION_NUMBERS, MOVE_LIST = record_dtype(ActionNumbers), record_dtype(MoveList)


@kernel
def make_move(source: int, target: int, cards: int) -> int:
    return source | target << 8 | cards << 16


@kernel
def source_of(move: int) -> int:
    return move & 0xFF


@kernel
def target_of(move: int) -> int:
    return move >> 8 & 0xFF


@kernel
def is_pile(place: int) -> bool:
    return place < MAX_PILES


@kernel
def is_pair(move: int) -> bool:
    return move >> 16 == PAIR


@kernel
def turns_stock(move: int) -> bool:
    return move == DRAW or move == REDEAL


@kernel
def make_offer(action: int, move: int) -> int:
    """An offer is a legal action with the move that it now stands for. Offers sort by action."""
    return action << 32 | move


@kernel
def action_of(offer: int) -> int:
    return offer >> 32


@kernel
def move_of(offer: int) -> int:
    return offer & 0xFFFF_FFFF


@kernel
def offer_all(listed: Array, offers: Array) -> int:
    """For when every move would be a repeat, and so none is held back."""
    for index in range(len(listed)):
        offers[index] = listed[index]
    return len(listed)


def ends_of(move: int) -> tuple[int, int]:
    """A move's source and target, for Python."""
    return move & 0xFF, move >> 8 & 0xFF


def relabelled(move: int, labels: dict[int, int]) -> int:
    """The same move, with some piles known by other numbers."""
    source, target = (labels.get(place, place) for place in ends_of(move))
    return move & ~0xFFFF | target << 8 | source
