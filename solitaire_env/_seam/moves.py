"""Optional, for all who play: how a move is written, the progress moves that searches and learners take, and keys.

A progress move is one that is worth trying, and may stand for several single moves. By default every move is one.
"""

from solitaire_env._core.card_table import CARD_COLUMNS, CARD_TABLE
from solitaire_env._core.moves import MOVE_LIST, NO_MOVE, REDEAL, turns_stock
from solitaire_env._core.state import SPELLING, AnyRules, AnyState, Spelling, is_won
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend, scramble
from solitaire_env._jit.intrinsics import copy_record, eight_bytes, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.dispatch import optional_kernel
from solitaire_env._seam.required import list_cards, list_moves, shift_cards, turn_up

_ROW_BITS = 2 ** (8 * CARD_COLUMNS) - 1


@optional_kernel
def as_written(state: AnyState, move: int) -> int:
    """A move as `step_of` reads it: its third byte is PAIR, the card of a take-back, or how many cards move."""
    return move


@optional_kernel
def base_of(state: AnyState) -> int:
    """The rank that starts a foundation, from 0 for an Ace."""
    return 0


@optional_kernel
def list_progress(state: AnyState, rules: AnyRules, moves: Array) -> int:
    """The progress moves. They must not allow drawing for ever, or following hints would never end."""
    kept = 0
    for move in moves[: list_moves(state, rules, moves, False)]:
        moves[kept] = move
        kept += int(move != REDEAL or (state.redeals < rules.cards and not is_stuck(state, rules)))
    return kept


@optional_kernel
def progress_stock_move(state: AnyState, rules: AnyRules) -> int:
    """The draw or redeal among the progress moves, or NO_MOVE."""
    moves = scratch(MOVE_LIST).moves
    for move in moves[: list_progress(state, rules, moves)]:
        if turns_stock(move):
            return move
    return NO_MOVE


@optional_kernel
def spell_progress(state: AnyState, rules: AnyRules, move: int, spelling: Spelling) -> None:
    """As `shift_cards`, for a progress move or a single one, and record the single moves."""
    shift_cards(state, rules, move)
    spelling.moves[0], spelling.length = move, 1


@optional_kernel
def forced_move(state: AnyState, rules: AnyRules) -> int:
    """A progress move that provably loses no win, which a search then plays without branching; or NO_MOVE."""
    return NO_MOVE


@optional_kernel
def exact_key(state: AnyState, rules: AnyRules, peek: bool) -> int:
    """A hash that tells apart any two positions, or unless `peek`, any two that a fair player can."""
    table, key = scratch(CARD_TABLE).values, min(state.redeals, 1)
    list_cards(state, rules, peek, table)
    for row in range(rules.cards):
        key = extend(key, eight_bytes(table, row * CARD_COLUMNS) & _ROW_BITS)
    for copies in state.unseen:
        key = extend(key, copies)
    return scramble(key)


@optional_kernel
def search_key(state: AnyState, rules: AnyRules) -> int:
    """The same for positions of one game and one `lateness` only if all are won or all are lost. It may peek."""
    return exact_key(state, rules, True)


@optional_kernel
def settled_key(state: AnyState, rules: AnyRules) -> int:
    """The same for positions of one game that differ only by rearranging cards, or by the order of piles. It peeks."""
    return exact_key(state, rules, True)


# The rest follow from those, and are the same for every family.


@kernel
def play_move(state: AnyState, rules: AnyRules, move: int) -> None:
    shift_cards(state, rules, move)
    turn_up(state, rules)


@kernel
def shift_progress(state: AnyState, rules: AnyRules, move: int) -> None:
    """Play a progress move, leaving any card that it uncovers for `turn_up`."""
    spell_progress(state, rules, move, scratch(SPELLING))


@kernel
def play_progress(state: AnyState, rules: AnyRules, move: int) -> None:
    shift_progress(state, rules, move)
    turn_up(state, rules)


@kernel
def is_stuck(state: AnyState, rules: AnyRules) -> bool:
    """Whether no card can move, now or after any draws and redeals. It peeks."""
    later, moves = scratch_like(state), scratch(MOVE_LIST).moves
    copy_record(later, state)
    for _ in range(2 * rules.cards + 2):  # the rest of this pass, and a whole one
        count = list_moves(later, rules, moves, False)
        if count != 1 or not turns_stock(moves[0]):
            return count == 0 and not is_won(later, rules)
        play_move(later, rules, moves[0])
    return True
