"""What every family's records have in common, and the records that all families share."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._jit.declare import Int16, Int32, Int64, kernel, record_dtype, vectorised
from solitaire_env._jit.hashes import extend, scramble
from solitaire_env._jit.intrinsics import wrapping_add, wrapping_multiply
from solitaire_env._jit.lanes import lanes_equal_to
from solitaire_env._plumbing.arrays import Array

MAX_DECKS = 4
MAX_PILES = 16
MAX_CELLS = 8
MAX_CARDS = 52 * MAX_DECKS
FACE_DOWN = 64  # added to a card
NO_PILE = -1
RECENT_POSITIONS = 16
# For each of clubs, diamonds, hearts and spades, a bit for each suit that builds on it, and so that it builds on.
SUITS_ON = {
    "alternate-colours": (0b0110, 0b1001, 0b1001, 0b0110),
    "any-suit": (0b1111, 0b1111, 0b1111, 0b1111),
    "same-suit": (0b0001, 0b0010, 0b0100, 0b1000),
}


class AnyState(Protocol):
    """A position: one fixed-size record, which is copied as bytes. A family adds whatever fields it likes."""

    home: int  # cards on the foundations
    turning: int  # the pile whose top card awaits `turn_up`, or NO_PILE
    unseen: Array  # int8: how many copies of each of the 52 cards a fair player has not seen


class AnyRules(Protocol):
    """`Rules` as data, so that a new game needs no compiling. A family adds the rest."""

    cards: int


class Spelling(Protocol):
    """The single moves of one progress move: at most two passes of draws and some shuffling."""

    length: Int64
    moves: Annotated[Array, np.int32, 2 * MAX_CARDS + 96]


class Recent(Protocol):
    """What an episode remembers since its last move that cannot be reversed. It starts as zeros."""

    count: Int32  # positions left behind
    spent: Int16  # these two are for a family whose progress moves can be undone, to ration them
    debt: Int16
    key: Int64  # of this position, counted in the family's own way
    keys: Annotated[Array, np.int64, RECENT_POSITIONS]


SPELLING = record_dtype(Spelling)
RECENT = record_dtype(Recent)


@kernel
def is_won(state: AnyState, rules: AnyRules) -> bool:
    return state.home == rules.cards


@kernel
@vectorised
def count_unseen(state: AnyState) -> int:
    count = 0
    for copies in state.unseen:
        count += copies
    return count


@kernel
def leave_position(recent: Recent, change: int) -> None:
    """Remember this position, before a move that adds `change` to the key."""
    recent.keys[recent.count % RECENT_POSITIONS] = recent.key
    recent.count += 1
    recent.key = wrapping_add(recent.key, change)


@kernel
def was_recent(recent: Recent, change: int) -> bool:
    """Whether a move that adds `change` to the key recreates a remembered position."""
    return lanes_equal_to(recent.keys, wrapping_add(recent.key, change)) != 0


@kernel
def with_history(key: int, recent: Recent) -> int:
    """A key extended by all that is remembered. Positions are counted from this one, since only differences matter."""
    key = extend(extend(key, recent.spent), recent.debt)
    for number in range(max(recent.count - RECENT_POSITIONS, 0), recent.count):
        key = extend(key, wrapping_add(recent.keys[number % RECENT_POSITIONS], wrapping_multiply(recent.key, -1)))
    return scramble(key)
