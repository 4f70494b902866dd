"""Single moves: which the rules allow, and what each does. A move's third byte is how many cards it carries."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.moves import DRAW, is_pile, make_move, source_of, target_of
from solitaire_env._core.places import CELL, FOUNDATION, LANE_PILES
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.lists import GROUPS, JOINED, SUPERMOVES, card_at, ends_in_whole_run, lie_of, size_of
from solitaire_env._families.piles.state import (
    STATE,
    PackedRules,
    State,
    as_sets,
    count_empty_piles,
    empty_piles_of,
    free_cells_of,
    is_joined,
    is_wanted,
    note_wanted,
    stock_card,
    summarise,
)
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import clear, count_bits, scratch, slide, trailing_zeros
from solitaire_env._jit.lanes import (
    Lanes,
    as_int64,
    bits_of,
    lane_numbers,
    lanes_at,
    lanes_of,
    least,
    where,
    write_lanes,
)
from solitaire_env._plumbing.arrays import Array


class _Notes(Protocol):
    guests: Annotated[Array, np.int64, LANE_PILES]  # of each pile's top card
    lifts: Annotated[Array, np.int32, MAX_CARDS + LANE_PILES + 1]  # moves home, and moves with no target yet


_NOTES = record_dtype(_Notes)
_ACES = 0xF


@kernel
def count_of(move: int) -> int:
    return move >> 16 & 0xFF


@kernel
def lead_card(state: State, move: int) -> int:
    """The lowest in its pile of the cards that a move carries: the one that must fit."""
    source = source_of(move)
    return card_at(state, source, count_of(move) - 1) if is_pile(source) else state.cells[source - CELL]


@kernel
def can_draw(state: State, rules: PackedRules) -> bool:
    return state.stock_size > 0 and count_empty_piles(state, rules) == 0


@kernel
def capacity(rules: PackedRules, free_cells: int, other_empty_piles: int) -> int:
    """The most cards that one move carries."""
    if rules.moves != SUPERMOVES:
        return MAX_CARDS
    takes_anything = rules.fills_empty & 1
    return (free_cells + 1) << max(other_empty_piles, 0) * takes_anything


@kernel
def homeward_count(state: State, rules: PackedRules, pile: int) -> int:
    """How many of a pile's top cards can go home as one move: a card, a whole run, or none."""
    if rules.runs_go_home:
        return 13 * int(ends_in_whole_run(state, pile))
    return int(size_of(state, pile) > 0 and is_wanted(state, card_at(state, pile, 0)))


@kernel
def list_moves(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    moves[0] = DRAW
    count = int(can_draw(state, rules))

    notes, taken = scratch(_NOTES), 0
    clear(notes.guests)
    for pile in range(rules.piles):
        notes.guests[pile] = rules.guests[state.top[pile]]
        taken |= notes.guests[pile]
    empty_piles, free_cells = empty_piles_of(state, rules), free_cells_of(state, rules)
    most_onto_card = capacity(rules, count_bits(free_cells), count_bits(empty_piles))
    most_into_empty = capacity(rules, count_bits(free_cells), count_bits(empty_piles) - 1)
    if not every:
        empty_piles &= -empty_piles
        free_cells &= -free_cells
    taken |= rules.fills_empty if empty_piles else 0

    cells = bits_of(as_sets(lanes_of(state.cells)) & (taken | state.wanted) != 0)
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        card = state.cells[cell]
        places = _piles_taking(notes, card) | empty_piles * (rules.fills_empty >> card & 1)
        count = _add(moves, count, CELL + cell, places | int(is_wanted(state, card)) << FOUNDATION, 1)
    # Few cards have anywhere to go, and which is too irregular to branch on, so they are gathered first.
    placeable, found = -1 if free_cells else taken, 0
    piles = bits_of(as_sets(lanes_of(state.top)) & (placeable | (_ACES if rules.runs_go_home else state.wanted)) != 0)
    piles |= bits_of(_might_lift(state, rules, most_onto_card) & taken != 0)
    while piles:
        pile = trailing_zeros(piles)
        piles &= piles - 1
        homeward = homeward_count(state, rules, pile)
        notes.lifts[found] = make_move(pile, FOUNDATION, homeward)
        found += int(homeward > 0)
        for cards in range(1, min(state.liftable[pile], most_onto_card) + 1):
            notes.lifts[found] = make_move(pile, 0, cards)
            found += (taken if cards > 1 else placeable) >> card_at(state, pile, cards - 1) & 1
    for lift in notes.lifts[:found]:
        pile, cards, card = source_of(lift), count_of(lift), lead_card(state, lift)
        places = _piles_taking(notes, card) & ~(1 << pile) | free_cells * int(cards == 1) << CELL
        if rules.fills_empty >> card & 1 and cards <= most_into_empty and (every or cards < size_of(state, pile)):
            places |= empty_piles
        count = _add(moves, count, pile, 1 << FOUNDATION if target_of(lift) == FOUNDATION else places, cards)
    return count


@kernel
def _piles_taking(notes: _Notes, card: int) -> int:
    return bits_of(lanes_of(notes.guests) & 1 << card != 0)


@kernel
def _might_lift(state: State, rules: PackedRules, most: int) -> Lanes:
    """For each pile, a set that has all the cards beneath its top that could lead a move. A run's ranks are known."""
    beneath = as_int64(least(lanes_of(state.liftable), min(most, 13))) - 1
    ranks = (1 << 4 * (beneath & 15)) - 1 << (as_int64(lanes_of(state.top)) & ~3) + 4
    return where(beneath > 0, ranks | -int(rules.moves == GROUPS), 0)


@kernel
def _add(moves: Array, count: int, source: int, targets: int, cards: int) -> int:
    """Add a move for each place that has its bit set in `targets`."""
    while targets:
        moves[count] = make_move(source, trailing_zeros(targets), cards)
        count += 1
        targets &= targets - 1
    return count


@kernel
def shift_cards(state: State, rules: PackedRules, move: int) -> None:
    if move == DRAW:
        _draw_row(state, rules)
        return
    source, target, count = source_of(move), target_of(move), count_of(move)
    carried = scratch(STATE).cards
    if is_pile(source):
        for index in range(count):
            carried[index] = card_at(state, source, count - 1 - index)
        state.joins -= int(is_joined(state, rules, source, count - 1))
        _resize(state, rules, source, -count)
        if size_of(state, source) and card_at(state, source, 0) >= FACE_DOWN:
            state.turning = source + 1
        summarise(state, rules, source)
    else:
        carried[0], state.cells[source - CELL] = state.cells[source - CELL], NO_CARD

    if is_pile(target):
        _resize(state, rules, target, count)
        for index in range(count):
            state.cards[state.starts[target + 1] - count + index] = carried[index]
        state.joins += int(is_joined(state, rules, target, count - 1))
        summarise(state, rules, target)
    elif target == FOUNDATION:
        for index in range(count):
            state.copies_home[carried[index]] += 1
            state.joins -= int(index > 0 and lie_of(rules, carried[index], carried[index - 1]) == JOINED)
        state.home += count
        note_wanted(state, rules)
    else:
        state.cells[target - CELL] = carried[0]


@kernel
def _resize(state: State, rules: PackedRules, pile: int, change: int) -> None:
    """Slide the later piles along, to close up after a pile's top cards or to make room for more."""
    end = state.starts[pile + 1]
    slide(state.cards, end, state.starts[rules.piles] - end, change)
    piles, ends = lane_numbers(LANE_PILES), lanes_at(state.starts, 1, LANE_PILES)
    write_lanes(state.starts, 1, where((piles >= pile) & (piles < rules.piles), ends + change, ends))


@kernel
def _draw_row(state: State, rules: PackedRules) -> None:
    for pile in range(min(rules.piles, state.stock_size)):
        card = stock_card(state, 0)
        state.stock_size -= 1
        state.unseen[card] -= 1
        _resize(state, rules, pile, 1)
        state.cards[state.starts[pile + 1] - 1] = card
        state.joins += int(is_joined(state, rules, pile, 0))
        summarise(state, rules, pile)


@kernel
def turn_up(state: State, rules: PackedRules) -> None:
    if state.turning:
        pile = state.turning - 1
        top = state.starts[pile + 1] - 1
        state.cards[top] -= FACE_DOWN
        state.unseen[state.cards[top]] -= 1
        state.face_down -= 1
        state.joins += int(is_joined(state, rules, pile, 0))
        state.turning = 0
        summarise(state, rules, pile)
