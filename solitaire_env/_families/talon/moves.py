"""Single moves: which the rules allow, and what each does."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.moves import DRAW, NO_MOVE, REDEAL, is_pile, make_move, source_of, target_of
from solitaire_env._core.places import FOUNDATION, LANE_PILES, RESERVE, STOCK, WASTE
from solitaire_env._core.state import is_won
from solitaire_env._families.talon.state import (
    NO_CARD,
    PackedRules,
    State,
    buried_card,
    copies_home,
    has_pass_left,
    highest,
    holds,
    lowest,
    only_lowest,
    reserve_card,
    stock_size,
    tail_from,
    takeable_cards,
    takes,
    wanted_cards,
    waste_card,
    without_lowest,
)
from solitaire_env._jit.declare import kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._jit.lanes import bits_of, lanes_of, write_lanes
from solitaire_env._plumbing.arrays import Array


@kernel
def card_of(move: int) -> int:
    """A move's third byte is the card that leads it."""
    return move >> 16 & 0xFF


@kernel
def run_at(state: State, place: int) -> int:
    """A pile's run, or no cards for any other place. It has no branch, since lists of moves mix the two at random."""
    return state.run[place % LANE_PILES] * int(is_pile(place))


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
    """By place. Each card that could be taken back counts as a place, from FOUNDATION up."""

    cards: Annotated[Array, np.int64, 65]  # that could move; none for `lowest(0)`
    taken_by: Annotated[Array, np.int64, LANE_PILES]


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
    empty_piles = bits_of(lanes_of(state.run) == 0) & (1 << rules.piles) - 1
    taken |= rules.fills_empty if empty_piles else 0
    wanted = wanted_cards(state, rules)

    runs = lanes_of(state.run)
    movable = runs if rules.runs_move else only_lowest(runs)
    waste = 1 << waste_card(state, 0) if state.waste_size else 0
    reserve = 1 << reserve_card(state, 0) if state.reserve_size else 0
    write_lanes(sources.cards, 0, movable)
    sources.cards[WASTE], sources.cards[RESERVE], sources.cards[NO_CARD] = waste, reserve, 0

    homeward = bits_of(only_lowest(runs) & wanted != 0)
    homeward |= int(waste & wanted != 0) << WASTE | int(reserve & wanted != 0) << RESERVE
    while homeward:
        moves[count] = make_move(lowest(homeward), FOUNDATION, lowest(sources.cards[lowest(homeward)]))
        count += 1
        homeward = without_lowest(homeward)

    movers = bits_of(movable & taken != 0) | int(waste & taken != 0) << WASTE | int(reserve & taken != 0) << RESERVE
    cards, place = takeable_cards(state, rules) & taken, FOUNDATION
    while cards:
        sources.cards[place] = only_lowest(cards)
        movers |= 1 << place
        cards, place = without_lowest(cards), place + 1

    # Which moves are legal is too irregular to branch on, so four sources' targets at a time are gathered as bits.
    waiting = movers
    while waiting:
        pairs, places, waiting = _gather_pairs(sources, waiting, (1 << rules.piles) - 1)
        while pairs:
            place, target = places >> (lowest(pairs) & 48) & 0xFF, lowest(pairs) & LANE_PILES - 1
            moves[count] = make_move(
                min(place, FOUNDATION), target, lowest(sources.cards[place] & sources.taken_by[target])
            )
            count += 1
            pairs = without_lowest(pairs)
    while empty_piles:
        waiting = movers
        while waiting:
            place, waiting = lowest(waiting), without_lowest(waiting)
            cards = sources.cards[place] & rules.fills_empty
            if not every and is_pile(place) and state.buried[place] == 0:
                cards &= ~(1 << highest(state.run[place]))
            while cards:
                moves[count] = make_move(min(place, FOUNDATION), lowest(empty_piles), lowest(cards))
                count += 1
                cards = without_lowest(cards)
        empty_piles = without_lowest(empty_piles) if every else 0
    return count


@kernel
@vectorised
def _gather_pairs(sources: _Sources, waiting: int, piles: int) -> tuple[int, int, int]:
    """For the next four sources, 16 bits each: their targets, and their places. Then the sources that still wait."""
    pairs = places = 0
    for shift in range(0, 64, LANE_PILES):
        pairs |= (bits_of(lanes_of(sources.taken_by) & sources.cards[lowest(waiting)] != 0) & piles) << shift
        places |= lowest(waiting) << shift
        waiting = without_lowest(waiting)
    return pairs, places, waiting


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
