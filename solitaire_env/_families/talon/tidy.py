"""Tidying a winning line: dropping moves that only rearrange cards, and going through the stock fewer times.

Where passes are unlimited, the solver takes any card of the talon as if for free, though fetching it may take a pass.
"""

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, NO_MOVE, is_pile, make_move, relabelled, source_of, target_of
from solitaire_env._core.state import NO_PILE, SPELLING, is_won
from solitaire_env._core.topics import of_solver
from solitaire_env._families.talon.keys import progress_key
from solitaire_env._families.talon.moves import card_of, list_moves, turn_up
from solitaire_env._families.talon.progress import list_progress
from solitaire_env._families.talon.search import search_start
from solitaire_env._families.talon.single_moves import spell_progress
from solitaire_env._families.talon.state import STATE, PackedRules, State
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import copy_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board
from solitaire_env._seam.moves import play_move


def drop_detours(board: Board, line: list[int]) -> list[int]:
    if board.rules.moves == "runs":  # elsewhere detours are what tells one progress move from another
        moves = np.array(line, np.int64)
        count = _drop_detours(board.state, board.packed, moves, moves.copy(), np.empty(MAX_MOVES, np.int64))
        line = moves[:count].tolist()
    return _without_cycles(board, line)


def _without_cycles(board: Board, line: list[int]) -> list[int]:
    """Cut out each stretch that returns to an earlier position, even with the piles in another order."""
    board = board.copy()
    kept: list[int] = []
    label = {pile: pile for pile in range(len(board.rules.piles))}  # the kept line's name for each of `board`'s piles
    seen: dict[object, tuple[int, list[int]]] = {}  # the moves kept by then, and the sorted piles' labels
    for move in [NO_MOVE, *line]:
        if move != NO_MOVE:
            board.play(move)
            kept.append(relabelled(move, label))
        key, piles = _sorted_by_pile(board)
        length, labels = seen.setdefault(key, (len(kept), [label[pile] for pile in piles]))
        del kept[length:]
        while len(seen) > length + 1:
            seen.popitem()
        label = dict(zip(piles, labels, strict=True))
    return kept


def _sorted_by_pile(board: Board) -> tuple[object, list[int]]:
    """A key that ignores the order of piles that could trade places, and the order that it puts the piles in."""
    runs, buried = board.state["run"][0].tolist(), board.state["buried"][0].tolist()
    piles = sorted((runs[pile], pile if buried[pile] else NO_PILE, pile) for pile in range(len(board.rules.piles)))
    return (board.settled_key(), *(pile[:2] for pile in piles)), [pile[2] for pile in piles]


@entry
@of_solver
def _drop_detours(states: Array, packed: Array, line: Array, trial: Array, options: Array) -> int:
    """Drop each pile-to-pile detour that the line wins without, alone or joined to the same card's next move."""
    rules, state, after = packed[0], scratch(STATE), scratch(STATE)
    copy_record(state, states[0])
    for index in range(len(line)):
        move = line[index]
        if move == NO_MOVE:
            continue
        copy_record(after, state)
        play_move(after, rules, move)
        is_detour = is_pile(source_of(move)) and is_pile(target_of(move))
        is_detour = is_detour and progress_key(after, rules, 0) == progress_key(state, rules, 0)
        if not (is_detour and _drop(state, rules, line[index:], trial[index:], options)):
            copy_record(state, after)
    length = 0
    for move in line:
        if move != NO_MOVE:
            line[length] = move
            length += 1
    return length


@kernel
def _drop(state: State, rules: PackedRules, line: Array, trial: Array, options: Array) -> bool:
    """Drop the line's first move if it still wins when the cards move on straight from where they were."""
    source, target, card = source_of(line[0]), target_of(line[0]), card_of(line[0])
    replay = scratch(STATE)
    copy_record(replay, state)
    trial[0] = NO_MOVE
    astray = True
    for index in range(1, len(line)):
        move = line[index]
        if move != NO_MOVE and astray:
            if source_of(move) == target and card_of(move) <= card:
                astray = card_of(move) != card
                move = NO_MOVE if target_of(move) == source else make_move(source, target_of(move), card_of(move))
            elif target_of(move) == target:
                move = make_move(source_of(move), source, card_of(move))
        trial[index] = move
        if move != NO_MOVE:
            if not _is_legal(replay, rules, move, options):
                return False
            play_move(replay, rules, move)
    if not is_won(replay, rules):
        return False
    for index in range(len(line)):
        line[index] = trial[index]
    return True


@kernel
def _is_legal(state: State, rules: PackedRules, move: int, options: Array) -> bool:
    for option in options[: list_moves(state, rules, options, True)]:
        if option == move:
            return True
    return False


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
