"""What keeps an episode from going round in circles.

Moves that recreate a recent position are masked. A position's key is a weighted sum of its cards, counted from the last
irreversible move, so what a move adds to the key depends on that move alone.

Progress actions also spend an allowance. It is refilled by a draw, a turn-up or a move home, of which a game has only
so many, and by leaving fewer flaws than there have been since the last of those, which cannot go on for ever.
"""

import numpy as np

from solitaire_env._core.moves import is_pile, source_of, target_of
from solitaire_env._core.places import CELL, SLOT
from solitaire_env._core.state import MAX_CARDS, Recent, leave_position, was_recent
from solitaire_env._families.lists import ALLOWANCE, card_at, size_of
from solitaire_env._families.piles.moves import count_of
from solitaire_env._families.piles.progress import fills_pile, flaw_left, flaw_made, is_irreversible
from solitaire_env._families.piles.state import PackedRules, State
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import clear_record, wrapping_add, wrapping_multiply

_WEIGHTS = np.random.RandomState(2).randint(-(2**63), 2**63 - 1, (SLOT, MAX_CARDS), dtype=np.int64)  # by height


@kernel
def remember_position(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    if is_irreversible(state, move):
        clear_record(recent)
    else:
        leave_position(recent, _change_in_key(state, move))


@kernel
def remember_progress(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    if not is_irreversible(state, move):
        debt = _debt_after(state, rules, recent, move)
        recent.spent, recent.debt = (0, 0) if debt < 0 else (recent.spent + 1, debt)
    remember_position(state, rules, recent, move)


@kernel
def is_repeat(state: State, recent: Recent, move: int) -> bool:
    return recent.count > 0 and not is_irreversible(state, move) and was_recent(recent, _change_in_key(state, move))


@kernel
def is_affordable(state: State, rules: PackedRules, recent: Recent, move: int) -> bool:
    """Piles can always be filled for a draw, which is safe: emptying one again must be paid for."""
    if recent.spent < ALLOWANCE or is_irreversible(state, move) or (state.stock_size > 0 and fills_pile(state, move)):
        return True
    return _debt_after(state, rules, recent, move) < 0


@kernel
def _debt_after(state: State, rules: PackedRules, recent: Recent, move: int) -> int:
    """How many more flaws a move leaves than the fewest that there have been."""
    return recent.debt + flaw_made(state, rules, move) - flaw_left(state, rules, move)


@kernel
def _change_in_key(state: State, move: int) -> int:
    source, target, count = source_of(move), target_of(move), count_of(move)
    height_left = size_of(state, source) - count if is_pile(source) else 0
    height_reached = size_of(state, target) if is_pile(target) else 0
    change = 0
    for index in range(count):
        card = card_at(state, source, count - 1 - index) if is_pile(source) else state.cells[source - CELL]
        change = wrapping_add(change, wrapping_multiply(card + 1, _WEIGHTS[target, height_reached + index]))
        change = wrapping_add(change, wrapping_multiply(-card - 1, _WEIGHTS[source, height_left + index]))
    return change
