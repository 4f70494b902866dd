"""Where the cards lie: dealing them, laying out a position, listing them, and shuffling those that are unseen."""

import itertools

import numpy as np

from solitaire_env._core.card_table import NO_LIMIT, write_card, write_redeals_left
from solitaire_env._core.cards import CARD_LANES, FACE_DOWN, KING, NO_CARD, rank_of
from solitaire_env._core.places import (
    AT_HOME,
    CELL,
    FOUNDATION,
    IN_A_CELL,
    IN_RESERVE,
    IN_STOCK,
    IN_TABLEAU,
    IN_WASTE,
    MAX_CELLS,
    MAX_PILES,
    OPEN,
    RESERVE,
    STOCK,
    WASTE,
    Place,
    Stacks,
)
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import list_unseen
from solitaire_env._families.general.state import (
    LIST_LANES,
    STATE,
    TALON,
    UNLIMITED,
    PackedRules,
    State,
    stock_size,
    talon_card,
)
from solitaire_env._families.lists import card_at, size_of
from solitaire_env._families.tableau import tableau_places
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear_record, scratch
from solitaire_env._plumbing.arrays import Array


def list_places(rules: Rules) -> list[Place]:
    places = tableau_places(rules)
    if rules.draw == "row":
        return [Place(STOCK), *places]
    return [Place(STOCK), Place(WASTE), *places] if rules.cards > sum(len(place.dealt) for place in places) else places


@kernel
def list_cards(state: State, rules: PackedRules, peek: bool, table: Array) -> None:
    write_redeals_left(table, rules.cards, NO_LIMIT if rules.passes == UNLIMITED else rules.passes - 1 - state.redeals)
    row = 0
    for pile in range(rules.piles):
        for depth in range(size_of(state, pile)):
            row = write_card(table, row, card_at(state, pile, depth), peek, IN_TABLEAU, pile, depth)
    for depth in range(size_of(state, RESERVE)):
        row = write_card(table, row, card_at(state, RESERVE, depth), peek, IN_RESERVE, 0, depth)
    row = _list_singles(state.singles[MAX_CELLS : MAX_CELLS + rules.open_cards], IN_RESERVE, table, row)
    for depth in range(stock_size(state)):
        card = talon_card(state, state.waste_size + depth)
        row = write_card(table, row, card | FACE_DOWN, peek or card < FACE_DOWN, IN_STOCK, 0, depth)
    for depth in range(state.waste_size):
        row = write_card(table, row, talon_card(state, state.waste_size - 1 - depth), True, IN_WASTE, 0, depth)
    foundation = 0
    for suit in range(4):
        for copy in range(rules.copies if rules.pack[suit] == suit else 0):
            first = row
            for order in range(12, -1, -1):
                card = (state.base + order) % 13 * 4 + suit
                if state.copies_home[card] > copy:
                    row = write_card(table, row, card, True, AT_HOME, foundation, row - first)
            foundation += 1
    _list_singles(state.singles[: rules.cells], IN_A_CELL, table, row)


@kernel
def _list_singles(cards: Array, place: int, table: Array, row: int) -> int:
    for index in range(len(cards)):
        if cards[index] != NO_CARD:
            row = write_card(table, row, cards[index], True, place, index, 0)
    return row


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle by deal number, without any Aces that start home.

    The cards go to the stock (first drawn first), the reserve, the cells, pile after pile, and any first card home.
    """
    clear_record(state)
    pack, count = scratch(STATE).cards, 0
    for index in range(rules.cards):
        pack[count] = card = rules.pack[index % 52]
        if rules.aces_home and rank_of(card) == 0:
            state.copies_home[card] += 1
        else:
            count += 1
    shuffle(pack, count, deal)
    if rules.first_card_home:
        state.base, state.copies_home[pack[count - 1]] = rank_of(pack[count - 1]), 1
    state.home = rules.cards - count + int(rules.first_card_home)

    for place in range(LIST_LANES - 1):
        size = rules.pile_size[place] if place < MAX_PILES else rules.stock if place == TALON else 0
        state.starts[place + 1] = state.starts[place] + size + rules.reserve * int(place == RESERVE)
    for index in range(rules.stock + rules.reserve):
        is_down = index < rules.stock or (rules.hides_reserve and index < rules.stock + rules.reserve - 1)
        _deal_card(state, state.starts[TALON] + index, pack[index], is_down)
    dealt = rules.stock + rules.reserve + rules.open_cards
    for single in range(CARD_LANES):
        is_open = MAX_CELLS <= single < MAX_CELLS + rules.open_cards
        state.singles[single] = pack[rules.stock + single - MAX_CELLS] if is_open else NO_CARD
    for cell in range(rules.cells_dealt):
        state.singles[cell] = pack[dealt + cell]
    for index in range(state.starts[TALON]):
        _deal_card(state, index, pack[dealt + rules.cells_dealt + index], rules.dealt_face_down[index] != 0)
    for pile in range(rules.piles if rules.kings_under else 0):
        _sink_kings(state.cards[state.starts[pile] : state.starts[pile + 1]])


@kernel
def _deal_card(state: State, index: int, card: int, is_down: bool) -> None:
    state.cards[index] = card + FACE_DOWN * int(is_down)
    state.unseen[card] += int(is_down)


@kernel
def _sink_kings(pile: Array) -> None:
    for height in range(len(pile)):
        while height and rank_of(pile[height]) == KING and rank_of(pile[height - 1]) != KING:
            pile[height], pile[height - 1] = pile[height - 1], pile[height]
            height -= 1


@kernel
def shuffle_unseen(state: State, rules: PackedRules, seed: int) -> None:
    unseen = scratch(STATE).cards
    count = list_unseen(state, seed, unseen)
    for index in range(state.starts[RESERVE + 1]):
        if state.cards[index] >= FACE_DOWN:
            count -= 1
            state.cards[index] = unseen[count] + FACE_DOWN


def lay_out(rules: Rules, stacks: Stacks, states: Array) -> None:
    state = states[0]
    stock = [card + FACE_DOWN * (not state["redeals"]) for card in reversed(stacks[STOCK])]
    lists = [*(stacks[pile] for pile in range(MAX_PILES)), stacks[WASTE] + stock, stacks[RESERVE]]
    cards = np.array([*itertools.chain(*lists)], int)
    state["cards"][: len(cards)], state["waste_size"] = cards, len(stacks[WASTE])
    state["starts"] = np.cumsum([0, *map(len, lists), *[0] * (LIST_LANES - 1 - len(lists))])
    singles = (*range(CELL, CELL + MAX_CELLS), *range(OPEN, OPEN + CARD_LANES - MAX_CELLS))
    state["singles"] = [next(iter(stacks.get(place, ())), NO_CARD) for place in singles]
    state["unseen"] = np.bincount(cards[cards >= FACE_DOWN] - FACE_DOWN, minlength=52)
    state["copies_home"][:52], state["home"] = np.bincount(stacks[FOUNDATION], minlength=52), len(stacks[FOUNDATION])
