"""A set of cards is an integer with bit `card` set for each.

A run holds at most one card of a rank, so a set describes it fully: its top is the lowest and its base the highest.
"""

from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import leading_zeros, trailing_zeros

ALL_CARDS = (1 << 52) - 1
ACES = 0xF
KINGS = 0xF << 48
CLUBS = ALL_CARDS // 0xF
NO_CARD = 64  # what `lowest` gives for an empty set


@kernel
def holds(cards: int, card: int) -> bool:
    return (cards >> card) & 1 != 0


@kernel
def lowest(cards: int) -> int:
    return trailing_zeros(cards)


@kernel
def highest(cards: int) -> int:
    return 63 - leading_zeros(cards)


@kernel
def only_lowest(cards: int) -> int:
    return cards & -cards


@kernel
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@kernel
def tail_from(run: int, card: int) -> int:
    """A card of a run, with the cards that lie on it."""
    return run & ((2 << card) - 1)
