"""Reordering a winning line so that it goes through the stock fewer times.

Where passes are unlimited, the solver takes any card of the talon as if for free, though fetching it may take a pass.
"""

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, NO_MOVE, source_of, target_of
from solitaire_env._core.state import SPELLING, is_won
from solitaire_env._core.topics import of_solver
from solitaire_env._families.talon.moves import card_of, turn_up
from solitaire_env._families.talon.progress import list_progress
from solitaire_env._families.talon.search import search_start
from solitaire_env._families.talon.single_moves import spell_progress
from solitaire_env._families.talon.state import STATE, PackedRules, State
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import copy_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board

_FAILED = 1 << 30


def reorder(board: Board, line: Array) -> Array:
    if board.rules.passes != "unlimited":
        return line
    room = 2 * board.rules.cards + 1  # each card leaves its dealt place once, and goes home once
    best, trial, options = (np.empty(size, np.int64) for size in (len(line) + room, len(line) + room, 2 * MAX_MOVES))
    best[: len(line)] = line
    return best[: _reorder(search_start(board).state, board.packed, best, len(line), trial, options)]


@entry
@of_solver
def _reorder(states: Array, packed: Array, line: Array, length: int, trial: Array, options: Array) -> int:
    """At each step, play whichever move leads to the shortest win if the rest of the line follows it."""
    rules, state, after = packed[0], states[0], scratch(STATE)
    candidates, working = options[:MAX_MOVES], options[MAX_MOVES:]
    done = 0
    while done < length:
        copy_record(after, state)
        first_cost = _play(after, rules, line[done])
        cost = first_cost + _follow(after, rules, line[done + 1 : length], trial, working, _FAILED)[0]
        for move in candidates[: list_progress(state, rules, candidates)]:
            copy_record(after, state)
            move_cost = _play(after, rules, move)
            # A tie goes to the quicker move, which often lets a later one be played in passing.
            if move_cost < first_cost and length < len(line):
                rest, count = _follow(after, rules, line[done:length], trial, working, cost - move_cost)
                if rest < _FAILED and move_cost + rest <= cost:  # a line with take-backs may itself have failed
                    line[done], length, cost, first_cost = move, done + 1 + count, move_cost + rest, move_cost
                    for index in range(count):
                        line[done + 1 + index] = trial[index]
        _play(state, rules, line[done])
        done += 1
    return length


@kernel
def _follow(state: State, rules: PackedRules, line: Array, played: Array, options: Array, most: int) -> tuple[int, int]:
    """Send the line's cards where it sent them, where that can be done. Returns the single moves, and the moves played.

    The first is _FAILED unless that wins within `most`.
    """
    cost = count = 0
    for intended in line:
        move = _most_like(intended, options[: list_progress(state, rules, options)])
        if move != NO_MOVE:
            cost += _play(state, rules, move)
            played[count] = move
            count += 1
            if cost > most:
                return _FAILED, 0
    return cost if is_won(state, rules) else _FAILED, count


@kernel
def _most_like(intended: int, options: Array) -> int:
    best, best_likeness = NO_MOVE, -1
    for move in options:
        likeness = int(source_of(move) == source_of(intended)) + int(move == intended)
        if card_of(move) == card_of(intended) and target_of(move) == target_of(intended) and likeness > best_likeness:
            best, best_likeness = move, likeness
    return best


@kernel
def _play(state: State, rules: PackedRules, move: int) -> int:
    spelling = scratch(SPELLING)
    spell_progress(state, rules, move, spelling)
    turn_up(state, rules)
    return spelling.length
