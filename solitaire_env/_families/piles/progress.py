"""Progress moves: the single moves that are usually worth making.

Few moves here are irreversible, so these can go round in circles, and can miss a win. The solver goes on to every move
before it calls a game lost, and `repeats.py` makes an environment's episodes end.
"""

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.moves import DRAW, NO_MOVE, is_pile, source_of, target_of
from solitaire_env._core.places import FOUNDATION
from solitaire_env._families.lists import IN_CELL, JOINED, ONE_CARD, card_at, join_of, size_of
from solitaire_env._families.piles.moves import can_draw, capacity, count_of, lead_card, list_moves
from solitaire_env._families.piles.state import (
    PackedRules,
    State,
    count_empty_piles,
    count_free_cells,
    flaw_on_table,
    is_wanted,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.lanes import lanes_of, sum_of
from solitaire_env._plumbing.arrays import Array


@kernel
def progress_stock_move(state: State, rules: PackedRules) -> int:
    return DRAW if can_draw(state, rules) else NO_MOVE


@kernel
def list_progress(state: State, rules: PackedRules, moves: Array) -> int:
    count = list_moves(state, rules, moves, False)
    # A draw waits for every pile to be filled, even if that takes splitting a run.
    must_split = state.stock_size > 0
    for move in moves[:count]:
        must_split = must_split and not (fills_pile(state, move) and not _splits_run(state, rules, move))
    kept = 0
    for move in moves[:count]:
        is_needed = must_split and fills_pile(state, move)
        if is_needed or not _splits_run(state, rules, move) or _is_worth_splitting(state, rules, move):
            moves[kept] = move
            kept += 1
    return kept


@kernel
def fills_pile(state: State, move: int) -> bool:
    return is_pile(target_of(move)) and size_of(state, target_of(move)) == 0


@kernel
def _splits_run(state: State, rules: PackedRules, move: int) -> bool:
    """Whether a move between piles takes cards off one that they are joined to."""
    source = source_of(move)
    leaves_card = is_pile(source) and count_of(move) < size_of(state, source)
    return leaves_card and is_pile(target_of(move)) and flaw_left(state, rules, move) == JOINED


@kernel
def _is_worth_splitting(state: State, rules: PackedRules, move: int) -> bool:
    """It lets a card go home, or makes a longer run of one suit, or the run is too long to move whole."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    length = state.run[source]
    if is_wanted(state, card_at(state, source, count)):
        return True
    joins_in_suit = rules.suits_matter and size_of(state, target) > 0 and flaw_made(state, rules, move) == JOINED
    if joins_in_suit and count + state.run[target] > length:
        return True
    most = capacity(rules, count_free_cells(state, rules), count_empty_piles(state, rules) - 1)
    return length > (1 if rules.moves == ONE_CARD else most)


@kernel
def flaw_left(state: State, rules: PackedRules, move: int) -> int:
    """How much was wrong with where a move's lead card lay."""
    source, count, card = source_of(move), count_of(move), lead_card(state, move)
    if not is_pile(source):
        return IN_CELL
    if count == size_of(state, source):
        return flaw_on_table(card)
    return join_of(rules, card, card_at(state, source, count))


@kernel
def flaw_made(state: State, rules: PackedRules, move: int) -> int:
    """How much is wrong with where it lands."""
    target, card = target_of(move), lead_card(state, move)
    if not is_pile(target):
        return JOINED if target == FOUNDATION else IN_CELL
    return join_of(rules, card, card_at(state, target, 0)) if size_of(state, target) else flaw_on_table(card)


@kernel
def total_flaws(state: State, rules: PackedRules) -> int:
    """The sum of what is wrong with where each face-up card lies."""
    return IN_CELL * (rules.cells - count_free_cells(state, rules)) + sum_of(lanes_of(state.flaws))


@kernel
def turns_up(state: State, move: int) -> bool:
    source, count = source_of(move), count_of(move)
    return is_pile(source) and count < size_of(state, source) and card_at(state, source, count) >= FACE_DOWN


@kernel
def is_irreversible(state: State, move: int) -> bool:
    return move == DRAW or target_of(move) == FOUNDATION or turns_up(state, move)
