"""Single moves: which the rules allow, and what each does."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.moves import DRAW, NO_MOVE, REDEAL, is_pile, make_move, source_of, target_of
from solitaire_env._core.places import FOUNDATION, MAX_PILES, RESERVE, STOCK, WASTE
from solitaire_env._core.state import MAX_DECKS, is_won
from solitaire_env._families.talon.cardsets import highest, holds, lowest, only_lowest, tail_from, without_lowest
from solitaire_env._families.talon.state import (
    PackedRules,
    State,
    buried_card,
    copies_home,
    has_pass_left,
    reserve_card,
    stock_size,
    takeable_cards,
    takes,
    wanted_cards,
    waste_card,
)
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._jit.lanes import lanes_equal_to, lanes_meeting
from solitaire_env._plumbing.arrays import Array


@kernel
def card_of(move: int) -> int:
    """A move's third byte is the card that leads it."""
    return move >> 16 & 0xFF


@kernel
def run_at(state: State, place: int) -> int:
    """A pile's run, or no cards for any other place. It has no branch, since lists of moves mix the two at random."""
    return state.run[place % MAX_PILES] * int(is_pile(place))


@kernel
def as_written(state: State, move: int) -> int:
    source = source_of(move)
    if source == FOUNDATION:
        return move
    cards = count_bits(tail_from(state.run[source], card_of(move))) if is_pile(source) else 1
    return make_move(source, target_of(move), cards)


@kernel
def stock_move(state: State, rules: PackedRules) -> int:
    """DRAW, REDEAL or NO_MOVE."""
    if stock_size(state) > 0:
        return DRAW
    return REDEAL if state.waste_size > 0 and has_pass_left(state, rules) else NO_MOVE


@kernel
def can_surface(state: State, rules: PackedRules, waste_size: int) -> bool:
    """Whether draws and redeals alone can leave the waste at this size."""
    ahead = waste_size - state.waste_size
    if waste_size == state.talon_size or (ahead >= 0 and ahead % rules.draw == 0):
        return True
    return has_pass_left(state, rules) and waste_size % rules.draw == 0


class _Sources(Protocol):
    """The places with cards that some pile might take. Each card that could be taken back counts as a place."""

    place: Annotated[Array, np.int64, MAX_PILES + 4 + 4 * MAX_DECKS]
    cards: Annotated[Array, np.int64, MAX_PILES + 4 + 4 * MAX_DECKS]
    taken_by: Annotated[Array, np.int64, MAX_PILES]


_SOURCES = record_dtype(_Sources)


@kernel
def list_moves(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    if is_won(state, rules):
        return 0
    moves[0] = stock_move(state, rules)
    count = int(moves[0] != NO_MOVE)

    sources = scratch(_SOURCES)
    taken = 0
    for pile in range(rules.piles):
        sources.taken_by[pile] = takes(state, rules, pile)
        taken |= sources.taken_by[pile]
    empty_piles = lanes_equal_to(state.run, 0) & (1 << rules.piles) - 1
    taken |= rules.fills_empty if empty_piles else 0
    wanted = wanted_cards(state, rules)

    found = 0
    for pile in range(rules.piles):
        count, found = _add_source(rules, sources, moves, count, found, pile, state.run[pile], wanted, taken)
    top = 1 << waste_card(state, 0) if state.waste_size else 0
    count, found = _add_source(rules, sources, moves, count, found, WASTE, top, wanted, taken)
    top = 1 << reserve_card(state, 0) if state.reserve_size else 0
    count, found = _add_source(rules, sources, moves, count, found, RESERVE, top, wanted, taken)
    cards = takeable_cards(state, rules) & taken
    while cards:
        sources.place[found], sources.cards[found] = FOUNDATION, only_lowest(cards)
        found += 1
        cards = without_lowest(cards)

    # Which moves are legal is too irregular to branch on, so four sources' targets at a time are gathered as bits.
    for first in range(0, found, 4):
        pairs = 0
        for index in range(4):
            targets = lanes_meeting(sources.taken_by, sources.cards[first + index] * int(first + index < found))
            pairs |= (targets & (1 << rules.piles) - 1) << index * MAX_PILES
        while pairs:
            index, target = first + (lowest(pairs) >> 4), lowest(pairs) & MAX_PILES - 1
            card = lowest(sources.cards[index] & sources.taken_by[target])
            moves[count] = make_move(sources.place[index], target, card)
            count += 1
            pairs = without_lowest(pairs)
    while empty_piles:
        for index in range(found):
            source, cards = sources.place[index], sources.cards[index] & rules.fills_empty
            if not every and is_pile(source) and state.buried[source] == 0:
                cards &= ~(1 << highest(state.run[source]))
            while cards:
                moves[count] = make_move(source, lowest(empty_piles), lowest(cards))
                count += 1
                cards = without_lowest(cards)
        empty_piles = without_lowest(empty_piles) if every else 0
    return count


@kernel
def _add_source(
    rules: PackedRules,
    sources: _Sources,
    moves: Array,
    count: int,
    found: int,
    place: int,
    run: int,
    wanted: int,
    taken: int,
) -> tuple[int, int]:
    """Add a run's move home, and the run as a source, each counted only if its cards are wanted or taken."""
    movable = run if rules.runs_move else only_lowest(run)
    moves[count] = make_move(place, FOUNDATION, lowest(run))
    sources.place[found], sources.cards[found] = place, movable
    return count + int(only_lowest(run) & wanted != 0), found + int(movable & taken != 0)


@kernel
def shift_cards(state: State, rules: PackedRules, move: int) -> None:
    source, target, card = source_of(move), target_of(move), card_of(move)
    if source == STOCK:
        for _ in range(min(rules.draw, stock_size(state))):
            state.waste_size += 1
            if state.redeals == 0:
                state.unseen[waste_card(state, 0)] -= 1
        return
    if target == STOCK:
        state.waste_size = 0
        state.redeals += 1
        return

    carried = 1 << card
    if source == WASTE:
        state.waste_size -= 1
        state.talon_size -= 1
        _close_gap(state.cards[state.waste_size : state.talon_size + 1])
    elif source == RESERVE:
        state.reserve_size -= 1
    elif source == FOUNDATION:
        state.foundation[copies_home(state, rules, card) - 1] ^= carried
        state.home -= 1
    else:
        carried = tail_from(state.run[source], card)
        state.run[source] ^= carried
        if state.run[source] == 0:
            gather_run(state, rules, source)

    if target == FOUNDATION:
        state.foundation[copies_home(state, rules, card)] |= carried
        state.home += 1
    else:
        state.run[target] |= carried


@kernel
def _close_gap(cards: Array) -> None:
    for index in range(len(cards) - 1):
        cards[index] = cards[index + 1]


@kernel
def gather_run(state: State, rules: PackedRules, pile: int) -> None:
    """Make the run of a pile that has none from its topmost buried cards, or mark the pile as `turning`."""
    while state.buried[pile] > 0:
        card, run = buried_card(state, pile, 0), state.run[pile]
        if card >= FACE_DOWN:
            if run == 0:
                state.turning = pile + 1
            return
        if run != 0 and not holds(rules.builds_on[card], highest(run)):
            return
        state.run[pile] = run | 1 << card
        state.buried[pile] -= 1


@kernel
def turn_up(state: State, rules: PackedRules) -> None:
    if state.turning:
        pile = state.turning - 1
        state.turning = 0
        card = buried_card(state, pile, 0) - FACE_DOWN
        state.cards[state.buried_start[pile] + state.buried[pile] - 1] = card
        state.unseen[card] -= 1
        state.face_down -= 1
        state.buried_face_down[pile] -= 1
        gather_run(state, rules, pile)
