"""What every family's records have in common, and the records that all families share."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._jit.declare import Int32, Int64, kernel, record_dtype
from solitaire_env._plumbing.arrays import Array

MAX_DECKS = 4
MAX_PILES = 16
MAX_CARDS = 52 * MAX_DECKS
FACE_DOWN = 64  # added to a card
NO_PILE = -1
RECENT_POSITIONS = 16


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
    key: Int64  # of this position, counted in the family's own way
    keys: Annotated[Array, np.int64, RECENT_POSITIONS]


SPELLING = record_dtype(Spelling)
RECENT = record_dtype(Recent)


@kernel
def is_won(state: AnyState, rules: AnyRules) -> bool:
    return state.home == rules.cards


@kernel
def count_unseen(state: AnyState) -> int:
    count = 0
    for copies in state.unseen:
        count += copies
    return count
