"""Single moves: which the rules allow, and what each does.

A move's third byte is how many cards it carries, or in a take-back, the card.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.moves import DRAW, NO_MOVE, REDEAL, is_pile, make_move, source_of, target_of
from solitaire_env._core.places import CELL, FOUNDATION, MAX_PILES, RESERVE, STOCK, WASTE
from solitaire_env._core.state import MAX_CARDS, is_won
from solitaire_env._families.general.state import (
    LIST_LANES,
    ROW,
    STATE,
    TALON,
    UNLIMITED,
    PackedRules,
    State,
    fillers,
    held_singles,
    place_of_single,
    refill_source,
    single_of,
    stock_size,
    takeable_cards,
    talon_card,
    wanted_cards,
)
from solitaire_env._families.lists import SUPERMOVES, card_at, ends_in_whole_run, lie_of, size_of
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear, count_bits, scratch, slide, trailing_zeros
from solitaire_env._jit.lanes import bits_of, lane_numbers, lanes_at, lanes_of, where, write_lanes
from solitaire_env._plumbing.arrays import Array


class Room(Protocol):
    """Where cards could go. Sets of piles and of cells have a bit for each."""

    wanted: Int64  # the cards that could go home
    taken: Int64  # and those that some pile takes
    fillers: Int64
    empty_piles: Int64
    free_cells: Int64
    most_onto_card: Int64  # that one move carries
    most_into_empty: Int64
    guests: Annotated[Array, np.int64, MAX_PILES]  # of each pile's top card


ROOM = record_dtype(Room)


@kernel
def measure_room(state: State, rules: PackedRules, every: bool, room: Room) -> None:
    """Unless `every`, it keeps only the leftmost empty pile and free cell."""
    taken = 0
    for pile in range(rules.piles):
        is_open = size_of(state, pile) > 0 and card_at(state, pile, 0) < FACE_DOWN
        room.guests[pile] = rules.guests[card_at(state, pile, 0)] if is_open else 0
        taken |= room.guests[pile]
    empty_piles, free_cells = empty_piles_of(state, rules), ~held_singles(state) & (1 << rules.cells) - 1
    room.wanted, room.fillers = wanted_cards(state, rules), fillers(state, rules) if empty_piles else 0
    room.taken, room.most_onto_card, room.most_into_empty = taken | room.fillers, MAX_CARDS, MAX_CARDS
    if rules.moves == SUPERMOVES:
        doublings = count_bits(empty_piles) * (rules.fills_empty & 1)
        room.most_onto_card = count_bits(free_cells) + 1 << doublings
        room.most_into_empty = count_bits(free_cells) + 1 << max(doublings - 1, 0)
    room.empty_piles = empty_piles if every else empty_piles & -empty_piles
    room.free_cells = free_cells if every else free_cells & -free_cells


@kernel
def empty_piles_of(state: State, rules: PackedRules) -> int:
    starts, ends = lanes_at(state.starts, 0, MAX_PILES), lanes_at(state.starts, 1, MAX_PILES)
    return bits_of(starts == ends) & (1 << rules.piles) - 1


@kernel
def count_of(move: int) -> int:
    return 1 if source_of(move) == FOUNDATION else move >> 16 & 0xFF


@kernel
def height_left(state: State, move: int) -> int:
    """How many cards lie beneath those that a move takes. A progress move's fourth byte may give the waste's size."""
    source = source_of(move)
    if source == WASTE:
        return (move >> 24 or state.waste_size) - 1
    return size_of(state, source) - count_of(move) if source < STOCK else 0


@kernel
def lead_card(state: State, move: int) -> int:
    """The lowest in its pile of the cards that a move carries: the one that must fit."""
    source = source_of(move)
    if source < STOCK:
        return state.cards[state.starts[source] + height_left(state, move)]
    return move >> 16 if source == FOUNDATION else state.singles[single_of(source)]


@kernel
def stock_move(state: State, rules: PackedRules) -> int:
    """DRAW, REDEAL or NO_MOVE."""
    if stock_size(state) > 0:
        return DRAW if rules.draw != ROW or rules.draw_over_empty or not empty_piles_of(state, rules) else NO_MOVE
    has_pass_left = rules.passes == UNLIMITED or state.redeals + 1 < rules.passes
    return REDEAL if state.waste_size > 0 and has_pass_left else NO_MOVE


@kernel
def list_moves(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    if is_won(state, rules):
        return 0
    room = scratch(ROOM)
    measure_room(state, rules, every, room)
    moves[0] = stock_move(state, rules)
    count = add_table_moves(state, rules, room, every, moves, int(moves[0] != NO_MOVE))
    if state.waste_size:
        count = add_card_moves(
            rules, room, make_move(WASTE, 0, 1), talon_card(state, state.waste_size - 1), moves, count
        )
    cards = takeable_cards(state, rules) & room.taken
    while cards:
        card, cards = trailing_zeros(cards), cards & cards - 1
        count = _add(make_move(FOUNDATION, 0, card), _piles_taking(rules, room, card), moves, count)
    return count


@kernel
def add_table_moves(state: State, rules: PackedRules, room: Room, every: bool, moves: Array, count: int) -> int:
    """Those from the piles, the cells and the reserve."""
    shifts_whole_piles = every or refill_source(state, rules) != 0
    for pile in range(rules.piles):
        size = size_of(state, pile)
        if size == 0:
            continue
        card = card_at(state, pile, 0)
        count = _add(
            make_move(pile, 0, 1), (room.wanted >> card & 1) << FOUNDATION | room.free_cells << CELL, moves, count
        )
        if rules.runs_go_home and ends_in_whole_run(state, pile):
            count = _add(make_move(pile, 0, 13), 1 << FOUNDATION, moves, count)
        for cards in range(1, min(size, room.most_onto_card) + 1):
            if room.taken >> card & 1:
                may_fill = cards <= room.most_into_empty and (cards < size or shifts_whole_piles)
                targets = _piles_taking(rules, room, card) & ~(1 << pile) & ~(0 if may_fill else room.empty_piles)
                count = _add(make_move(pile, 0, cards), targets, moves, count)
            if cards == size or lie_of(rules, card, card_at(state, pile, cards)) > rules.loosest_lie:
                break
            card = card_at(state, pile, cards)
    singles = held_singles(state)
    while singles:
        single, singles = trailing_zeros(singles), singles & singles - 1
        count = add_card_moves(
            rules, room, make_move(place_of_single(single), 0, 1), state.singles[single], moves, count
        )
    if size_of(state, RESERVE):
        count = add_card_moves(rules, room, make_move(RESERVE, 0, 1), card_at(state, RESERVE, 0), moves, count)
    return count


@kernel
def add_card_moves(rules: PackedRules, room: Room, lift: int, card: int, moves: Array, count: int) -> int:
    """Of a card that is in no pile. `lift` is its move, with no target yet."""
    piles = _piles_taking(rules, room, card) if room.taken >> card & 1 else 0
    return _add(lift, piles | (room.wanted >> card & 1) << FOUNDATION, moves, count)


@kernel
def _piles_taking(rules: PackedRules, room: Room, card: int) -> int:
    onto_card = bits_of(lanes_of(room.guests) & 1 << card != 0) & (1 << rules.piles) - 1
    return onto_card | room.empty_piles * (room.fillers >> card & 1)


@kernel
def _add(lift: int, targets: int, moves: Array, count: int) -> int:
    """Add a move for each place that has its bit set in `targets`."""
    while targets:
        moves[count] = lift | make_move(0, trailing_zeros(targets), 0)
        count, targets = count + 1, targets & targets - 1
    return count


@kernel
def shift_cards(state: State, rules: PackedRules, move: int) -> None:
    if move == REDEAL:
        state.waste_size, state.redeals = 0, state.redeals + 1
    elif move == DRAW and rules.draw == ROW:
        for pile in range(min(rules.piles, stock_size(state))):
            _show(state, state.starts[TALON])
            _carry(state, make_move(STOCK, pile, 1))
    elif move == DRAW:
        for _ in range(min(rules.draw, stock_size(state))):
            _show(state, state.starts[TALON] + state.waste_size)
            state.waste_size += 1
    else:
        source = source_of(move)
        _carry(state, move)
        if is_pile(source) and size_of(state, source) == 0 and refill_source(state, rules):
            _carry(state, make_move(refill_source(state, rules), source, 1))
        for place in (source if is_pile(source) else RESERVE, RESERVE):  # no move uncovers two cards
            if size_of(state, place) and card_at(state, place, 0) >= FACE_DOWN:
                state.turning = place + 1


@kernel
def _carry(state: State, move: int) -> None:
    source, target, count, carried = source_of(move), target_of(move), count_of(move), scratch(STATE).cards
    if source <= STOCK:
        place = TALON if source == STOCK else source
        first = state.starts[place] + (state.waste_size if source == STOCK else height_left(state, move))
        for index in range(count):
            carried[index] = state.cards[first + index]
        _resize(state, place, first + count, -count)
        state.waste_size -= int(source == WASTE)
    elif source == FOUNDATION:
        carried[0] = lead_card(state, move)
        state.copies_home[carried[0]] -= 1
        state.home -= 1
    else:
        carried[0], state.singles[single_of(source)] = state.singles[single_of(source)], NO_CARD

    if is_pile(target):
        first = state.starts[target + 1]
        _resize(state, target, first, count)
        for index in range(count):
            state.cards[first + index] = carried[index]
    elif target == FOUNDATION:
        for index in range(count):
            state.copies_home[carried[index]] += 1
        state.home += count
    else:
        state.singles[single_of(target)] = carried[0]


@kernel
def _resize(state: State, place: int, index: int, change: int) -> None:
    """Slide all the cards from an index on, to close a gap in this list or to make one."""
    end, starts = state.starts[RESERVE + 1], lanes_of(state.starts)
    slide(state.cards, index, end - index, change)
    clear(state.cards[min(end + change, end) : end])
    write_lanes(state.starts, 0, where(lane_numbers(LIST_LANES) > place, starts + change, starts))


@kernel
def _show(state: State, index: int) -> None:
    if state.cards[index] >= FACE_DOWN:
        state.cards[index] -= FACE_DOWN
        state.unseen[state.cards[index]] -= 1


@kernel
def turn_up(state: State, rules: PackedRules) -> None:
    if state.turning:
        _show(state, state.starts[state.turning] - 1)
        state.turning = 0
