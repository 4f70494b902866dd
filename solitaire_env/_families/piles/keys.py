"""64-bit hashes of a position, for the senses in which two positions are the same."""

import numpy as np

from solitaire_env._core.cards import CARD_LANES
from solitaire_env._families.lists import KEY_WEIGHTS, list_key, size_of
from solitaire_env._families.piles.state import PackedRules, State, stock_card
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend, random_bits, scramble
from solitaire_env._jit.intrinsics import eight_bytes, wrapping_add
from solitaire_env._jit.lanes import lanes_at, lanes_of, sum_of

_BYTES = np.array([*(256**count - 1 for count in range(8)), -1])  # masks for the lowest so many


@kernel
def exact_key(state: State, rules: PackedRules, peek: bool) -> int:
    key = extend(0, state.stock_size)
    for index in range(state.stock_size if peek else 0):
        key = extend(key, stock_card(state, index))
    for pile in range(rules.piles):
        key = extend(key, list_key(state, pile, peek))
    for cell in range(rules.cells):
        key = extend(key, state.cells[cell])
    return scramble(extend(key, sum_of(lanes_of(state.copies_home) * lanes_at(KEY_WEIGHTS, 0, CARD_LANES))))


@kernel
def search_key(state: State, rules: PackedRules) -> int:
    """Cells may trade places, and so may piles, unless a row is still to be drawn or they hold face-down cards.

    Within one game, a pile's number and size say which its face-down cards are, and the rest say which are home.
    """
    key = random_bits(0, state.stock_size)
    for pile in range(rules.piles):
        if size_of(state, pile):
            is_fixed = state.stock_size > 0 or state.hidden[pile] > 0
            key = wrapping_add(key, random_bits(_pile_key(state, pile), pile + 1 if is_fixed else 0))
    for cell in range(rules.cells):
        key = wrapping_add(key, random_bits(state.cells[cell], -2))
    return key


@kernel
def _pile_key(state: State, pile: int) -> int:
    """A short pile with no face-down card is read as two integers, which is quicker than weighing each card."""
    size, start = size_of(state, pile), state.starts[pile]
    if state.hidden[pile] or size >= 16:
        return list_key(state, pile, False)
    lower, upper = eight_bytes(state.cards, start), eight_bytes(state.cards, start + 8)
    return extend(lower & _BYTES[min(size, 8)], (upper & _BYTES[max(size - 8, 0)]) << 8 | size)
