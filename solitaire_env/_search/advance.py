"""A step of a search: one chosen move, and those that follow it without branching."""

from solitaire_env._core.moves import NO_MOVE
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._jit.declare import kernel
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import forced_move, shift_progress
from solitaire_env._seam.required import turn_up


@kernel
def advance(state: AnyState, rules: AnyRules, move: int, peek: bool, played: Array) -> int:
    """Play a progress move (or NO_MOVE) and the forced moves after it. Unless `peek`, stop short of a turn-up.

    Returns how many moves that made, and writes as many of them as `played` holds.
    """
    count = 0
    if move == NO_MOVE:
        move = forced_move(state, rules)
    while move != NO_MOVE:
        shift_progress(state, rules, move)
        if count < len(played):
            played[count] = move
        count += 1
        if peek:
            turn_up(state, rules)
        move = forced_move(state, rules) if not state.turning else NO_MOVE
    return count
