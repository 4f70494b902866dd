"""Masking the moves that recreate a recent position.

Between moves that cannot be reversed, the runs and the waste's size settle the position. Its key is a weighted sum of
those, counted from the last such move, so what a move adds to the key depends on that move alone.
"""

import numpy as np

from solitaire_env._core.rules import MAX_PILES
from solitaire_env._envs.slot import RECENT_POSITIONS, Slot
from solitaire_env._families.talon.cardsets import highest, tail_from
from solitaire_env._families.talon.moves import (
    DRAW,
    FOUNDATION,
    PLACES,
    card_of,
    is_pile,
    source_of,
    target_of,
    turns_stock,
)
from solitaire_env._families.talon.state import UNLIMITED, PackedRules, State, stock_size
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import clear, wrapping_add, wrapping_multiply
from solitaire_env._jit.lanes import lanes_equal_to

# A set of cards is weighed in two halves, since its high bits alone would reach too few bits of the key.
_HALF = 26
_WEIGHTS = np.random.RandomState(0).randint(-(2**63), 2**63 - 1, (PLACES, 2), dtype=np.int64)
_SHIFTS = (_WEIGHTS[None, :] - _WEIGHTS[:, None]).copy()  # by source, target and half


@kernel
def forget_positions(slot: Slot) -> None:
    slot.recent_count = slot.key = 0
    clear(slot.recent)


@kernel
def remember_position(slot: Slot, rules: PackedRules, move: int) -> None:
    """Note the position that this move is about to leave."""
    if _can_reverse(slot.state, rules, move):
        slot.recent[slot.recent_count % RECENT_POSITIONS] = slot.key
        slot.recent_count += 1
        slot.key = _key_after(slot, rules, move)
    else:
        forget_positions(slot)


@kernel
def is_repeat(slot: Slot, rules: PackedRules, move: int) -> bool:
    return lanes_equal_to(slot.recent, _key_after(slot, rules, move)) != 0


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
def _key_after(slot: Slot, rules: PackedRules, move: int) -> int:
    state, source, target = slot.state, source_of(move), target_of(move)
    if turns_stock(move):
        return wrapping_add(slot.key, min(rules.draw, stock_size(state)) if move == DRAW else -state.waste_size)
    carried = tail_from(state.run[source % MAX_PILES] & (source - MAX_PILES) >> 63, card_of(move)) | 1 << card_of(move)
    low = wrapping_multiply(carried & (1 << _HALF) - 1, _SHIFTS[source, target, 0])
    high = wrapping_multiply(carried >> _HALF, _SHIFTS[source, target, 1])
    return wrapping_add(slot.key, wrapping_add(low, high))
