"""64-bit hashes of a position, for the several senses in which two positions are the same."""

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.talon.progress import draws_fold
from solitaire_env._families.talon.state import (
    UNLIMITED,
    PackedRules,
    State,
    buried_card,
    is_anchored,
    reserve_card,
    stock_is_known,
)
from solitaire_env._jit.declare import kernel, vectorised
from solitaire_env._jit.hashes import extend, random_bits, scramble
from solitaire_env._jit.intrinsics import wrapping_add, wrapping_multiply

# RandomState, unlike Generator, promises the same numbers in every NumPy.
_TALON_WEIGHTS = np.random.RandomState(0).randint(-(2**63), 2**63 - 1, MAX_CARDS, dtype=np.int64)


@kernel
def _passes_used(state: State, rules: PackedRules) -> int:
    return min(state.redeals, 1) if rules.passes == UNLIMITED else state.redeals


@kernel
def exact_key(state: State, rules: PackedRules, peek: bool) -> int:
    key = extend(_passes_used(state, rules), state.talon_size << 8 | state.waste_size)
    for index in range(state.talon_size if peek or stock_is_known(state) else state.waste_size):
        key = extend(key, state.cards[index])
    key = extend(key, state.reserve_size)
    for depth in range(state.reserve_size):
        key = extend(key, reserve_card(state, depth))
    for pile in range(rules.piles):
        key = extend(extend(key, state.run[pile]), state.buried[pile])
        for depth in range(state.buried[pile]):
            card = buried_card(state, pile, depth)
            key = extend(key, card if peek else min(card, FACE_DOWN))
    for deck in range(rules.decks):
        key = extend(key, state.foundation[deck])
    return scramble(key)


@kernel
@vectorised
def _talon_key(state: State) -> int:
    key = 0
    for index in range(state.talon_size):
        key = wrapping_add(key, wrapping_multiply(state.cards[index] + 1, _TALON_WEIGHTS[index]))
    return key


@kernel
def progress_key(state: State, rules: PackedRules, waste_size: int) -> int:
    """Among positions of one game, the same for those that differ only by rearranging or the order of the piles.

    `waste_size` stands in for the state's own, for callers that count some draws as rearranging too.
    """
    key = _talon_key(state)
    for pile in range(rules.piles):
        anchor = (state.buried[pile] + 1) * 16 + pile if is_anchored(state, rules, pile) else 0
        if not rules.runs_move:
            key = wrapping_add(key, random_bits(state.run[pile], anchor))
        elif anchor:  # the cards in runs are then whichever are nowhere else
            key ^= random_bits(0, anchor)
    for deck in range(rules.decks):
        key = extend(key, state.foundation[deck])
    passes = 0 if draws_fold(state, rules) else state.redeals + 1
    return scramble(extend(key, passes << 16 | state.reserve_size << 8 | waste_size))


@kernel
def settled_key(state: State, rules: PackedRules) -> int:
    return progress_key(state, rules, state.waste_size)


@kernel
def line_key(state: State, rules: PackedRules) -> int:
    """Where runs move, progress moves name no target pile, and so don't care how the cards are arranged."""
    return settled_key(state, rules) if rules.runs_move else exact_key(state, rules, True)


@kernel
def search_key(state: State, rules: PackedRules) -> int:
    """`progress_key`, and also the same all along a cycle of draws and redeals."""
    size = state.waste_size
    on_cycle = draws_fold(state, rules) and (size == state.talon_size or size % rules.draw == 0)
    return progress_key(state, rules, 0 if on_cycle else size)
