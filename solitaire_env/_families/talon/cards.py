"""Where the cards lie: dealing them, laying out a position, listing them, and shuffling those that are unseen."""

import itertools
from collections import Counter

from solitaire_env._core.card_table import COLUMNS, NO_LIMIT, STACK, write_columns, write_stack
from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.layout import Hidden
from solitaire_env._core.places import (
    AT_HOME,
    FOUNDATION,
    IN_RESERVE,
    IN_STOCK,
    IN_TABLEAU,
    IN_WASTE,
    RESERVE,
    STOCK,
    WASTE,
    Place,
    Stacks,
)
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import NO_PILE, list_unseen
from solitaire_env._families.tableau import tableau_places
from solitaire_env._families.talon.moves import gather_run
from solitaire_env._families.talon.state import (
    CLUBS,
    STATE,
    UNLIMITED,
    PackedRules,
    State,
    buried_card,
    foundation_height,
    lowest,
    pack_rules,
    stock_is_known,
    stock_size,
)
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear, clear_record, count_bits, scratch
from solitaire_env._jit.lanes import Lanes, as_int8, as_int64, lane_numbers, lanes_before, rearranger
from solitaire_env._plumbing.arrays import Array

_reversed = rearranger(range(STACK)[::-1])


def list_places(rules: Rules) -> list[Place]:
    return [Place(STOCK), Place(WASTE), *tableau_places(rules)]


@kernel
def list_cards(state: State, rules: PackedRules, peek: bool, table: Array) -> None:
    columns, row, steps = scratch(COLUMNS), 0, as_int8(lane_numbers(STACK))
    for pile in range(rules.piles):
        length, end = count_bits(state.run[pile]), state.buried_start[pile] + state.buried[pile]
        write_stack(columns, row, _cards_of_run(state.run[pile]), True, IN_TABLEAU, pile, 0)
        for depth in range(0, state.buried[pile] + 1, STACK):
            cards = lanes_before(state.cards, end - depth, STACK)
            write_stack(columns, row + length + depth, cards, peek, IN_TABLEAU, pile, length + depth)
        row += length + state.buried[pile]
    for depth in range(0, state.reserve_size, STACK):
        cards = lanes_before(state.cards, state.reserve_start + state.reserve_size - depth, STACK)
        write_stack(columns, row + depth, cards, True, IN_RESERVE, 0, depth)
    row += state.reserve_size
    for depth in range(0, stock_size(state), STACK):
        cards = _reversed(lanes_before(state.cards, state.waste_size + depth + STACK, STACK)) | FACE_DOWN
        write_stack(columns, row + depth, cards, peek or stock_is_known(state), IN_STOCK, 0, depth)
    row += stock_size(state)
    for depth in range(0, state.waste_size, STACK):
        cards = lanes_before(state.cards, state.waste_size - depth, STACK)
        write_stack(columns, row + depth, cards, True, IN_WASTE, 0, depth)
    row += state.waste_size
    for suit in range(4):
        for deck in range(rules.decks):
            height = foundation_height(state, suit, deck)
            write_stack(columns, row, 4 * (height - 1 - steps) + suit, True, AT_HOME, suit * rules.decks + deck, 0)
            row += height
    redeals = NO_LIMIT if rules.passes == UNLIMITED else rules.passes - 1 - state.redeals
    write_columns(table, columns, rules.cards, redeals)


@kernel
def _cards_of_run(run: int) -> Lanes:
    """Top first. A run has one card of each of its ranks, so one bit in each four."""
    first, steps = lowest(run) & 60, 4 * lane_numbers(STACK)
    bits = run >> first
    suits = (bits >> 1 | bits >> 3) & CLUBS | (bits >> 1 | bits >> 2) & CLUBS << 1
    return as_int8(steps) + first + (as_int8(suits >> as_int64(steps)) & 3)


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle by deal number. The cards go to the stock (first drawn first), the reserve, then pile after pile."""
    clear_record(state)
    total = rules.cards
    for index in range(total):
        state.cards[index] = index % 52
    shuffle(state.cards, total, deal)

    in_tableau = 0
    for pile in range(rules.piles):
        state.buried[pile] = rules.pile_size[pile]
        in_tableau += rules.pile_size[pile]
    for index in range(in_tableau):
        if rules.dealt_face_down[index]:
            state.cards[total - in_tableau + index] += FACE_DOWN
    state.reserve_size = rules.reserve
    state.talon_size = total - in_tableau - rules.reserve
    finish_layout(state, rules)


@kernel
def finish_layout(state: State, rules: PackedRules) -> None:
    """Derive the rest of a cleared state from `cards` and the sizes, with every tableau card counted as buried."""
    state.reserve_start = state.talon_size
    if state.redeals == 0:
        for index in range(state.waste_size, state.talon_size):
            state.unseen[state.cards[index]] += 1
    start = state.reserve_start + state.reserve_size
    for pile in range(rules.piles):
        state.buried_start[pile] = start
        start += state.buried[pile]
        for depth in range(state.buried[pile]):
            card = buried_card(state, pile, depth)
            if card >= FACE_DOWN:
                state.unseen[card - FACE_DOWN] += 1
                state.buried_face_down[pile] += 1
                state.face_down += 1
        gather_run(state, rules, pile)


@kernel
def shuffle_unseen(state: State, rules: PackedRules, seed: int) -> None:
    unseen = scratch(STATE).cards
    count = list_unseen(state, seed, unseen)
    for pile in range(rules.piles):
        for index in range(state.buried_start[pile], state.buried_start[pile] + state.buried[pile]):
            if state.cards[index] >= FACE_DOWN:
                count -= 1
                state.cards[index] = unseen[count] + FACE_DOWN
    for index in range(count):
        state.cards[state.waste_size + index] = unseen[index]
    clear(state.cards[state.talon_size : state.reserve_start])  # a talon that shrinks leaves copies of its last card


def lay_out(rules: Rules, stacks: Stacks, states: Array) -> None:
    state, piles = states[0], [stacks[pile] for pile in range(len(rules.piles))]
    in_play = [*stacks[WASTE], *stacks[STOCK][::-1], *stacks[RESERVE], *itertools.chain(*piles)]
    state["cards"][: len(in_play)] = in_play
    state["buried"][: len(piles)] = [len(pile) for pile in piles]
    for card, copies in Counter(stacks[FOUNDATION]).items():
        state["foundation"][:copies] |= 1 << card
    state["home"] = len(stacks[FOUNDATION])
    state["talon_size"] = len(stacks[WASTE]) + len(stacks[STOCK])
    state["waste_size"], state["reserve_size"] = len(stacks[WASTE]), len(stacks[RESERVE])
    _finish_layout(states, pack_rules(rules))


@entry
def _finish_layout(states: Array, packed: Array) -> None:
    finish_layout(states[0], packed[0])


@kernel
def list_hidden(state: State, rules: PackedRules, hidden: Hidden) -> int:
    """What peeking adds: the stock, then each pile's buried cards, top first."""
    count = stock_size(state)
    for depth in range(count):
        hidden.cards[depth], hidden.piles[depth] = state.cards[state.waste_size + depth], NO_PILE
    for pile in range(rules.piles):
        for depth in range(state.buried[pile]):
            hidden.cards[count], hidden.piles[count] = buried_card(state, pile, depth) % FACE_DOWN, pile
            count += 1
    return count
