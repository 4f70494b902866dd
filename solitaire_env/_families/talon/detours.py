"""Dropping a winning line's detours: moves that only rearrange cards, and that it can do without."""

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, NO_MOVE, is_pile, make_move, relabelled, source_of, target_of
from solitaire_env._core.state import NO_PILE, is_won
from solitaire_env._core.topics import of_solver
from solitaire_env._families.talon.keys import progress_key
from solitaire_env._families.talon.moves import card_of, list_moves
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
