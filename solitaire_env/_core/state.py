"""What every family's records have in common, and the records that all families share."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._jit.declare import Int16, Int32, Int64, kernel, record_dtype, vectorised
from solitaire_env._jit.hashes import extend, scramble, shuffle
from solitaire_env._jit.intrinsics import wrapping_add, wrapping_multiply
from solitaire_env._jit.lanes import bits_of, lanes_of
from solitaire_env._plumbing.arrays import Array

MAX_DECKS = 4
MAX_CARDS = 52 * MAX_DECKS
NO_PILE = -1
RECENT_POSITIONS = 16


class AnyState(Protocol):
    """A position: one fixed-size record, which is copied as bytes. A family adds whatever fields it likes.

    One that plays `start_home = "first-card"` also has `base`, the rank that starts a foundation, from 0 for an Ace.
    """

    home: int  # how many of the cards that must go home have
    redeals: int
    turning: int  # 0, unless a card awaits `turn_up`
    unseen: Array  # int8: how many copies of each of the 52 cards a fair player has not seen


class AnyRules(Protocol):
    """`Rules` as data, so that a new game needs no compiling. A family adds the rest."""

    cards: int
    goal: int


class Spelling(Protocol):
    """The single moves of one progress move: at most two passes of draws and some rearranging."""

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
    return state.home == rules.goal


@kernel
@vectorised
def count_unseen(state: AnyState) -> int:
    count = 0
    for copies in state.unseen:
        count += copies
    return count


@kernel
def list_unseen(state: AnyState, seed: int, cards: Array) -> int:
    """Write the unseen cards, in an order that depends on the seed alone, and return their count."""
    count = 0
    for card in range(52):
        for _ in range(state.unseen[card]):
            cards[count] = card
            count += 1
    shuffle(cards, count, seed)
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
    return bits_of(lanes_of(recent.keys) == wrapping_add(recent.key, change)) != 0


@kernel
def with_history(key: int, recent: Recent) -> int:
    """A key extended by all that is remembered. Positions are counted from this one, since only differences matter."""
    key = extend(extend(key, recent.spent), recent.debt)
    for number in range(max(recent.count - RECENT_POSITIONS, 0), recent.count):
        key = extend(key, wrapping_add(recent.keys[number % RECENT_POSITIONS], wrapping_multiply(recent.key, -1)))
    return scramble(key)
