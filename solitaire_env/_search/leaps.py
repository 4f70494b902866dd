"""How the solver leaps over draws, in a family that has `lateness`. It peeks.

A leap is a move, with the number of draws and redeals that come before it in its fourth byte. Leaps reach every win.
"""

from solitaire_env._core.moves import MOVE_LIST, NO_MOVE, REDEAL, turns_stock
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import forced_move, play_move
from solitaire_env._seam.required import list_moves
from solitaire_env._seam.solver import could_precede_draw, lateness, stock_move

_TURNS_SHIFT, _MOST_TURNS = 24, 255  # more than a whole round of any stock


@kernel
def takes_leaps(state: AnyState, rules: AnyRules) -> bool:
    return lateness(state, rules) >= 0


@kernel
def list_leaps(start: AnyState, rules: AnyRules, leaps: Array) -> int:
    """Every move that one round of the stock can bring. A second round would only bring the same ones later."""
    state, moves = scratch_like(start), scratch(MOVE_LIST).moves
    copy_record(state, start)
    count = redeals = 0
    for turns in range(_MOST_TURNS + 1):
        before = count
        for move in moves[: list_moves(state, rules, moves, False)]:
            leaps[count] = turns << _TURNS_SHIFT | move
            count += int(not turns_stock(move) and not (turns and could_precede_draw(state, move)))
        forced = forced_move(state, rules) if count > before else NO_MOVE
        if forced != NO_MOVE:
            leaps[before] = turns << _TURNS_SHIFT | forced
            return before + 1
        turn = stock_move(state, rules)
        redeals += int(turn == REDEAL)
        if turn == NO_MOVE or redeals == 2:
            break
        play_move(state, rules, turn)
    return count


@kernel
def start_leap(state: AnyState, rules: AnyRules, leap: int, played: Array) -> tuple[int, int]:
    """Play a leap's draws, and write as many as `played` holds. Returns their count, and the move that is left."""
    turns = leap >> _TURNS_SHIFT
    for index in range(turns):
        turn = stock_move(state, rules)
        play_move(state, rules, turn)
        if index < len(played):
            played[index] = turn
    return turns, leap - (turns << _TURNS_SHIFT)
