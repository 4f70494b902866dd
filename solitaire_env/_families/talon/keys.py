"""Hashes of a position, for the senses in which two are the same, and masking the moves that recreate a recent one.

Between moves that cannot be reversed, the runs and the waste's size settle the position. Its key is a weighted sum of
those, counted from the last such move, so what a move adds to the key depends on that move alone.
"""

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.moves import DRAW, is_pile, source_of, target_of, turns_stock
from solitaire_env._core.places import FOUNDATION, SLOT
from solitaire_env._core.state import MAX_CARDS, Recent, leave_position, was_recent
from solitaire_env._families.talon.moves import card_of, run_at
from solitaire_env._families.talon.progress import draws_fold
from solitaire_env._families.talon.state import (
    UNLIMITED,
    PackedRules,
    State,
    buried_card,
    highest,
    is_anchored,
    reserve_card,
    stock_is_known,
    stock_size,
    tail_from,
)
from solitaire_env._jit.declare import kernel, vectorised
from solitaire_env._jit.hashes import extend, random_bits, scramble
from solitaire_env._jit.intrinsics import clear_record, wrapping_add, wrapping_multiply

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
def search_key(state: State, rules: PackedRules) -> int:
    """`progress_key`, and also the same all along a cycle of draws and redeals."""
    size = state.waste_size
    on_cycle = draws_fold(state, rules) and (size == state.talon_size or size % rules.draw == 0)
    return progress_key(state, rules, 0 if on_cycle else size)


# A set of cards is weighed in two halves, since its high bits alone would reach too few bits of the key.
_HALF = 26
_WEIGHTS = np.random.RandomState(0).randint(-(2**63), 2**63 - 1, (SLOT, 2), dtype=np.int64)
_SHIFTS = (_WEIGHTS[None, :] - _WEIGHTS[:, None]).copy()  # by source, target and half


@kernel
def remember_position(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    if _can_reverse(state, rules, move):
        leave_position(recent, _turn_change(state, rules, move) if turns_stock(move) else _shift_change(state, move))
    else:
        clear_record(recent)


@kernel
def is_turn_a_repeat(state: State, rules: PackedRules, recent: Recent, move: int) -> bool:
    """For a draw or a redeal."""
    return was_recent(recent, _turn_change(state, rules, move))


@kernel
def is_shift_a_repeat(state: State, recent: Recent, move: int) -> bool:
    """For any other move."""
    return was_recent(recent, _shift_change(state, move))


@kernel
def _can_reverse(state: State, rules: PackedRules, move: int) -> bool:
    """False where no position before this move can ever come again."""
    source = source_of(move)
    if is_pile(source):
        return state.buried[source] == 0 or card_of(move) != highest(state.run[source])
    if turns_stock(move):
        return rules.passes == UNLIMITED and state.redeals > 0
    return source == FOUNDATION


@kernel
def _turn_change(state: State, rules: PackedRules, move: int) -> int:
    """A card in the waste weighs 1."""
    return min(rules.draw, stock_size(state)) if move == DRAW else -state.waste_size


@kernel
def _shift_change(state: State, move: int) -> int:
    """Cards that move lose their source's weight, and gain their target's."""
    source, target, card = source_of(move), target_of(move), card_of(move)
    carried = tail_from(run_at(state, source), card) | 1 << card
    low_half, high_half = carried & (1 << _HALF) - 1, carried >> _HALF
    return wrapping_add(
        wrapping_multiply(low_half, _SHIFTS[source, target, 0]),
        wrapping_multiply(high_half, _SHIFTS[source, target, 1]),
    )
