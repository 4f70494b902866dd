"""Plain exhaustive search, with none of the solver's pruning. It is compiled, to cover thousands of positions.

Over single moves it relies only on `list_moves` and `play_move`, which other tests hold to the plain-list reference.
"""

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, source_of
from solitaire_env._core.places import FOUNDATION
from solitaire_env._core.state import is_won
from solitaire_env._jit.declare import entry
from solitaire_env._jit.intrinsics import copy_record
from solitaire_env._seam.moves import exact_key, list_progress, play_move, play_progress
from solitaire_env._seam.required import list_moves

_LIMIT = 1 << 14
_WON, _LOST, _TOO_LARGE = range(3)


def winnable(game, *, takebacks=True, progress=False):
    """True or False, or None where there are too many positions to tell."""
    stack = np.empty(_LIMIT + 1, game._board.state.dtype)
    stack[0] = game._board.state[0]
    seen, moves = np.zeros(2 * _LIMIT, np.int64), np.empty(MAX_MOVES, np.int64)
    every = bool(game.rules.draw == "row" and game.position()["stock"])  # a row tells the empty piles apart
    result = _search(stack, game._board.packed, seen, moves, takebacks, progress, every)
    return None if result == _TOO_LARGE else result == _WON


@entry
def _search(stack, packed, seen, moves, takebacks, progress, every):
    rules, parent = packed[0], stack[_LIMIT]
    waiting = stored = 1
    while waiting:
        # Take the most promising of the latest positions, so that wins are found before the limit.
        best = waiting - 1
        for index in range(max(0, waiting - 32), waiting):
            best = index if stack[index].home > stack[best].home else best
        waiting -= 1
        copy_record(parent, stack[best])
        copy_record(stack[best], stack[waiting])
        if is_won(parent, rules):
            return _WON
        count = list_progress(parent, rules, moves) if progress else list_moves(parent, rules, moves, every)
        for move in moves[:count]:
            if source_of(move) == FOUNDATION and not takebacks:
                continue
            child = stack[waiting]
            copy_record(child, parent)
            if progress:
                play_progress(child, rules, move)
            else:
                play_move(child, rules, move)
            key = exact_key(child, rules, True)
            slot = key % len(seen)
            while seen[slot] != 0 and seen[slot] != key:
                slot = (slot + 1) % len(seen)
            if seen[slot] == 0:
                seen[slot] = key
                waiting += 1
                stored += 1
                if stored == _LIMIT:
                    return _TOO_LARGE
    return _LOST


def count_progress_moves(game):
    return _count_progress(game._board.state, game._board.packed, np.empty(MAX_MOVES, np.int64))


@entry
def _count_progress(states, packed, moves):
    return list_progress(states[0], packed[0], moves)
