"""Masking the moves that recreate a recent position.

Between moves that cannot be reversed, the runs and the waste's size settle the position. Its key is a weighted sum of
those, counted from the last such move, so what a move adds to the key depends on that move alone.
"""

import numpy as np

from solitaire_env._core.moves import DRAW, is_pile, source_of, target_of, turns_stock
from solitaire_env._core.places import FOUNDATION, SLOT
from solitaire_env._core.state import Recent, leave_position, was_recent
from solitaire_env._families.talon.cardsets import highest, tail_from
from solitaire_env._families.talon.moves import card_of, run_at
from solitaire_env._families.talon.state import UNLIMITED, PackedRules, State, stock_size
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import clear_record, wrapping_add, wrapping_multiply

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
