"""Playing a progress move, as the single moves that it stands for."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import rank_of
from solitaire_env._core.moves import is_pile, make_move, source_of, target_of, turns_stock
from solitaire_env._core.places import ANY_PILE, FOUNDATION, WASTE
from solitaire_env._core.state import NO_PILE, Spelling
from solitaire_env._families.talon.moves import card_of, shift_cards, stock_move
from solitaire_env._families.talon.progress import (
    carrying_capacity,
    first_empty,
    first_taking,
    refuge_for_cover,
    waste_size_of,
)
from solitaire_env._families.talon.state import (
    ALL_CARDS,
    PackedRules,
    State,
    highest,
    holds,
    hosts_of,
    is_anchored,
    is_empty,
    lowest,
    tail_from,
    takeable_cards,
)
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._plumbing.arrays import Array


class _Errands(Protocol):
    moves: Annotated[Array, np.int64, 32]


_ERRANDS = record_dtype(_Errands)


@kernel
def spell_progress(state: State, rules: PackedRules, move: int, spelling: Spelling) -> None:
    spelling.length = 0
    if turns_stock(move):
        _play(state, rules, spelling, move)
        return
    source, target, card = source_of(move), target_of(move), card_of(move)
    if source == WASTE and waste_size_of(move):
        while state.waste_size != waste_size_of(move):
            _play(state, rules, spelling, stock_move(state, rules))
    if source == ANY_PILE:
        source = _pile_holding(state, rules, card)

    if target == ANY_PILE:
        source, target = _make_room(state, rules, spelling, source, card)
    elif target == FOUNDATION and is_pile(source) and lowest(state.run[source]) != card:
        cover = highest(tail_from(state.run[source], card) ^ 1 << card)
        if rules.runs_move:
            source, refuge = _make_room(state, rules, spelling, source, cover)
        else:
            refuge = refuge_for_cover(state, rules, source, card)
        _carry(state, rules, spelling, make_move(source, refuge, cover))
    _carry(state, rules, spelling, make_move(source, target, card))


@kernel
def _play(state: State, rules: PackedRules, spelling: Spelling, move: int) -> None:
    shift_cards(state, rules, move)
    spelling.moves[spelling.length] = move
    spelling.length += 1


@kernel
def _pile_holding(state: State, rules: PackedRules, card: int) -> int:
    """The pile that a move from ANY_PILE takes this card from: one where it is on top, if that is allowed."""
    found = NO_PILE
    for pile in range(rules.piles):
        run = state.run[pile]
        if not holds(run, card):
            continue
        if not rules.runs_move:
            if lowest(run) != card and refuge_for_cover(state, rules, pile, card) != NO_PILE:
                return pile
        elif highest(run) != card or not is_anchored(state, rules, pile):
            if lowest(run) == card:
                return pile
            found = pile
    return found


@kernel
def _direct_target(state: State, rules: PackedRules, card: int) -> int:
    target = first_taking(state, rules, card)
    if target == NO_PILE and holds(rules.fills_empty, card):
        return first_empty(state, rules, NO_PILE)
    return target


@kernel
def _make_room(state: State, rules: PackedRules, spelling: Spelling, source: int, card: int) -> tuple[int, int]:
    """Rearrange cards until a pile takes this card. Returns where the source's cards now are, and that pile."""
    target = _direct_target(state, rules, card)
    if target != NO_PILE:
        return source, target

    if rules.fills_empty == ALL_CARDS:
        for pile in range(rules.piles):
            if state.buried[pile] == 0:
                base = highest(state.run[pile])
                host = first_taking(state, rules, base)
                if host != NO_PILE:
                    _play(state, rules, spelling, make_move(pile, host, base))
                    return (host if source == pile else source), pile

    # Climb the foundations' top cards to one that a pile takes, then take back each on the way down.
    takeable = takeable_cards(state, rules)
    taken = card
    while target == NO_PILE:
        taken = lowest(hosts_of(1 << taken, rules) & takeable)
        target = _direct_target(state, rules, taken)
    for _ in range(rank_of(taken) - rank_of(card)):
        _play(state, rules, spelling, make_move(FOUNDATION, target, taken))
        taken = lowest(rules.builds_on[taken] & takeable)
    return source, target


@kernel
def _carry(state: State, rules: PackedRules, spelling: Spelling, move: int) -> None:
    """Move a card with those on it: at once where runs move, and otherwise by way of the empty piles."""
    if rules.runs_move or not is_pile(source_of(move)):
        _play(state, rules, spelling, move)
        return
    errands = scratch(_ERRANDS).moves
    errands[0] = move
    pending = 1
    while pending:
        pending -= 1
        errand = errands[pending]
        source, target = source_of(errand), target_of(errand)
        upper = tail_from(state.run[source], card_of(errand))
        if count_bits(upper) == 1:
            _play(state, rules, spelling, errand)
            continue
        # Park as few top cards as leave the rest light enough to carry without that pile.
        capacity = carrying_capacity(state, rules) // (4 if is_empty(state, target) else 2)
        for _ in range(min(capacity, count_bits(upper) - 1)):
            upper ^= 1 << highest(upper)
        parking = first_empty(state, rules, target)
        errands[pending] = make_move(parking, target, highest(upper))
        errands[pending + 1] = errand
        errands[pending + 2] = make_move(source, parking, highest(upper))
        pending += 3
