"""How often random play wins a position."""

from solitaire_env._core.moves import MOVE_LIST
from solitaire_env._core.state import is_won
from solitaire_env._jit.declare import entry
from solitaire_env._jit.hashes import random_below
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board
from solitaire_env._seam.moves import play_move
from solitaire_env._seam.required import list_moves

_LONGEST_TRY = 1000  # moves


def is_won_by_luck(board: Board, tries: int, wins: int) -> bool:
    """Whether legal moves drawn at random win more than `wins` times in so many tries."""
    return _count_wins(board.state, board.packed, board.key(peek=True), tries, wins + 1) > wins


@entry
def _count_wins(states: Array, packed: Array, seed: int, tries: int, enough: int) -> int:
    rules, state, moves = packed[0], scratch_like(states[0]), scratch(MOVE_LIST).moves
    wins = 0
    for attempt in range(tries):
        copy_record(state, states[0])
        for turn in range(_LONGEST_TRY):
            count = list_moves(state, rules, moves, True)
            if count == 0:
                break
            play_move(state, rules, moves[random_below(seed, attempt * _LONGEST_TRY + turn, count)])
        wins += int(is_won(state, rules))
        if wins == enough:
            break
    return wins
