"""64-bit hashes of a position, for the senses in which two positions are the same."""

import numpy as np

from solitaire_env._core.cards import CARD_LANES, FACE_DOWN
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.piles.state import PackedRules, State, size_of, stock_card
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend, random_bits, scramble
from solitaire_env._jit.intrinsics import wrapping_add
from solitaire_env._jit.lanes import lane_numbers, lanes_at, lanes_of, least, sum_of, where

# RandomState, unlike Generator, promises the same numbers in every NumPy.
_WEIGHTS = np.random.RandomState(3).randint(-(2**63), 2**63 - 1, MAX_CARDS, dtype=np.int64) | 1
_AT_ONCE = 16  # cards


@kernel
def _pile_key(state: State, pile: int, peek: bool) -> int:
    key, size = 0, size_of(state, pile)
    for height in range(0, size, _AT_ONCE):
        cards = lanes_at(state.cards, state.starts[pile] + height, _AT_ONCE)
        cards = where(lane_numbers(_AT_ONCE) < size - height, least(cards, 127 if peek else FACE_DOWN) + 1, 0)
        key = wrapping_add(key, sum_of(cards * lanes_at(_WEIGHTS, height, _AT_ONCE)))
    return key


@kernel
def exact_key(state: State, rules: PackedRules, peek: bool) -> int:
    key = extend(0, state.stock_size)
    for index in range(state.stock_size if peek else 0):
        key = extend(key, stock_card(state, index))
    for pile in range(rules.piles):
        key = extend(key, _pile_key(state, pile, peek))
    for cell in range(rules.cells):
        key = extend(key, state.cells[cell])
    return scramble(extend(key, sum_of(lanes_of(state.copies_home) * lanes_at(_WEIGHTS, 0, CARD_LANES))))


@kernel
def search_key(state: State, rules: PackedRules) -> int:
    """Cells may trade places, and so may piles, unless a row is still to be drawn or they hold face-down cards.

    Within one game, a pile's number and size say which its face-down cards are, and the rest say which are home.
    """
    key = random_bits(0, state.stock_size)
    for pile in range(rules.piles):
        if size_of(state, pile):
            is_fixed = state.stock_size > 0 or state.hidden[pile] > 0
            key = wrapping_add(key, random_bits(_pile_key(state, pile, False), pile + 1 if is_fixed else 0))
    for cell in range(rules.cells):
        key = wrapping_add(key, random_bits(state.cells[cell], -2))
    return key
