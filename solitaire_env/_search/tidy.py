"""Spelling out a winning line of progress moves, without the moves that it can do without."""

import numpy as np

from solitaire_env._core.moves import MAX_MOVES
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._core.topics import of_solver
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import copy_record, leading_zeros, scratch_like
from solitaire_env._jit.lanes import bits_of, lanes_at
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board
from solitaire_env._seam.moves import list_progress, play_progress
from solitaire_env._seam.solver import drop_detours, line_key, reorder

_KEYS_AT_ONCE = 32


def spell_tidily(board: Board, progress_moves: Array) -> list[int]:
    """The single moves that these progress moves stand for, tidied so that they remain a line of progress moves."""
    options = np.empty(MAX_MOVES, np.int64)
    moves = reorder(board, progress_moves)
    keys = np.zeros(len(moves) + _KEYS_AT_ONCE, np.int64)
    moves = moves[: _take_shortcuts(board.state, board.packed, moves, keys, options)]
    return drop_detours(board, board.copy().play_progress(moves))


@kernel
def _key_after(state: AnyState, rules: AnyRules, move: int) -> int:
    play_progress(state, rules, move)
    return line_key(state, rules)


@entry
@of_solver
def _take_shortcuts(states: Array, packed: Array, moves: Array, keys: Array, options: Array) -> int:
    """Wherever one progress move does the work of several, put it in their place. Returns the new length."""
    rules, state, trial = packed[0], scratch_like(states[0]), scratch_like(states[0])
    copy_record(state, states[0])
    for index in range(len(moves)):
        keys[index] = _key_after(state, rules, moves[index])
    copy_record(state, states[0])
    length = 0
    index = 0
    while index < len(moves):
        move = moves[index]
        for option in options[: list_progress(state, rules, options)]:
            copy_record(trial, state)
            key = _key_after(trial, rules, option)
            for first in range(index + 1, len(moves), _KEYS_AT_ONCE):
                later = bits_of(lanes_at(keys, first, _KEYS_AT_ONCE) == key)
                if later:
                    move, index = option, first + 63 - leading_zeros(later)
        _key_after(state, rules, move)
        moves[length] = move
        length += 1
        index += 1
    return length
