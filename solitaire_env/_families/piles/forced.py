"""Moves that a search makes without branching: safe cards go home."""

from solitaire_env._core.moves import NO_MOVE, make_move
from solitaire_env._core.places import CELL, FOUNDATION
from solitaire_env._families.piles.state import GROUPS, PackedRules, State, as_sets
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import trailing_zeros
from solitaire_env._jit.lanes import bits_of, lanes_of


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    if state.stock_size > 0:
        return NO_MOVE
    cells = bits_of(as_sets(lanes_of(state.cells)) & state.wanted != 0)
    while cells:
        if is_safe(state, rules, state.cells[trailing_zeros(cells)]):
            return make_move(CELL + trailing_zeros(cells), FOUNDATION, 1)
        cells &= cells - 1
    piles = bits_of(as_sets(lanes_of(state.top)) & state.wanted != 0)
    while piles:
        if is_safe(state, rules, state.top[trailing_zeros(piles)]):
            return make_move(trailing_zeros(piles), FOUNDATION, 1)
        piles &= piles - 1
    return NO_MOVE


@kernel
def is_safe(state: State, rules: PackedRules, card: int) -> bool:
    """Whether no win needs this card on the table, as a host or to fill a pile for a draw.

    Every copy of it could go home at once, and so could all that might come to lie on it. Where groups move, a guest
    may be covered by anything, and so need its host even then: there, every guest must be home.
    """
    if rules.runs_go_home or state.stock_size > 0 or not _is_ready(state, rules, card):
        return False
    guests = rules.guests[card]
    while guests:
        guest = trailing_zeros(guests)
        guests &= guests - 1
        if state.copies_home[guest] < rules.copies:
            if rules.moves == GROUPS or not _is_ready(state, rules, guest):
                return False
            theirs = rules.guests[guest]  # which, once ready too, have no guests left that are not
            while theirs:
                if not _is_ready(state, rules, trailing_zeros(theirs)):
                    return False
                theirs &= theirs - 1
    return True


@kernel
def _is_ready(state: State, rules: PackedRules, card: int) -> bool:
    return card < 4 or state.copies_home[card - 4] == rules.copies
