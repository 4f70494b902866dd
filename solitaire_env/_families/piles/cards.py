"""Where the cards lie: dealing them, laying out a position, listing them, and shuffling those that are unseen."""

import itertools

from solitaire_env._core.card_table import write_card, write_redeals_left
from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.layout import Hidden
from solitaire_env._core.places import (
    AT_HOME,
    CELL,
    FOUNDATION,
    IN_A_CELL,
    IN_STOCK,
    IN_TABLEAU,
    LANE_PILES,
    MAX_CELLS,
    STOCK,
    Place,
    Stacks,
)
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS, NO_PILE, list_unseen
from solitaire_env._families.lists import NOTHING, card_at, size_of
from solitaire_env._families.piles.state import (
    STATE,
    PackedRules,
    State,
    is_joined,
    note_wanted,
    pack_rules,
    stock_card,
    summarise,
)
from solitaire_env._families.tableau import tableau_places
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear, clear_record, scratch
from solitaire_env._plumbing.arrays import Array


def list_places(rules: Rules) -> list[Place]:
    return [*([Place(STOCK)] if rules.draw == "row" else []), *tableau_places(rules)]


@kernel
def list_cards(state: State, rules: PackedRules, peek: bool, table: Array) -> None:
    write_redeals_left(table, rules.cards, 0)
    row = 0
    for pile in range(rules.piles):
        for depth in range(size_of(state, pile)):
            row = write_card(table, row, card_at(state, pile, depth), peek, IN_TABLEAU, pile, depth)
    for depth in range(state.stock_size):
        row = write_card(table, row, stock_card(state, depth) + FACE_DOWN, peek, IN_STOCK, 0, depth)
    foundation = 0
    for suit in range(4):
        for copy in range(rules.copies if rules.pack[suit] == suit else 0):
            depth = 0
            for card in range(48 + suit, -1, -4):
                if state.copies_home[card] > copy:
                    row = write_card(table, row, card, True, AT_HOME, foundation, depth)
                    depth += 1
            foundation += 1
    for cell in range(rules.cells):
        if state.cells[cell] != NO_CARD:
            row = write_card(table, row, state.cells[cell], True, IN_A_CELL, cell, 0)


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle by deal number. The cards go to the stock (first drawn first), the cells, then pile after pile."""
    pack = scratch(STATE).cards
    for index in range(rules.cards):
        pack[index] = rules.pack[index % 52]
    shuffle(pack, rules.cards, deal)

    clear_record(state)
    state.stock_size = rules.stock
    for index in range(rules.stock):
        state.cards[MAX_CARDS - rules.stock + index] = pack[index]
    for cell in range(MAX_CELLS):
        state.cells[cell] = pack[rules.stock + cell] if cell < rules.cells_dealt else NO_CARD
    for pile in range(rules.piles):
        state.starts[pile + 1] = state.starts[pile] + rules.pile_size[pile]
    for index in range(state.starts[rules.piles]):
        state.cards[index] = pack[rules.stock + rules.cells_dealt + index] + FACE_DOWN * rules.dealt_face_down[index]
    _count_cards(state, rules)


@kernel
def _count_cards(state: State, rules: PackedRules) -> None:
    for index in range(state.stock_size):
        state.unseen[stock_card(state, index)] += 1
    for card in state.cards[: state.starts[rules.piles]]:
        if card >= FACE_DOWN:
            state.unseen[card - FACE_DOWN] += 1
            state.face_down += 1
    for pile in range(LANE_PILES):
        state.top[pile] = state.base[pile] = NOTHING
    for pile in range(rules.piles):
        summarise(state, rules, pile)
        for depth in range(size_of(state, pile)):
            state.joins += int(is_joined(state, rules, pile, depth))
    note_wanted(state, rules)


@kernel
def shuffle_unseen(state: State, rules: PackedRules, seed: int) -> None:
    unseen = scratch(STATE).cards
    count = list_unseen(state, seed, unseen)
    for index in range(state.starts[rules.piles]):
        if state.cards[index] >= FACE_DOWN:
            count -= 1
            state.cards[index] = unseen[count] + FACE_DOWN
    for index in range(count):
        state.cards[MAX_CARDS - count + index] = unseen[index]
    clear(state.cards[state.starts[rules.piles] : MAX_CARDS - count])  # piles that shrink leave copies behind them


@kernel
def line_up_turning(state: State, rules: PackedRules) -> None:
    """The first face-down card goes to the place that is about to turn up, and those between them close up."""
    if state.turning:
        place = state.starts[state.turning] - 1
        carried = state.cards[place]
        for index in range(place - 1, -1, -1):
            if state.cards[index] >= FACE_DOWN:
                state.cards[index], carried = carried, state.cards[index]
        state.cards[place] = carried


def lay_out(rules: Rules, stacks: Stacks, states: Array) -> None:
    state, piles = states[0], [stacks[pile] for pile in range(len(rules.piles))]
    state["cards"][: sum(map(len, piles))] = bytearray(itertools.chain(*piles))
    state["cards"][MAX_CARDS - len(stacks[STOCK]) : MAX_CARDS] = stacks[STOCK][::-1]
    state["stock_size"] = len(stacks[STOCK])
    state["starts"][1 : len(piles) + 1] = list(itertools.accumulate(map(len, piles)))
    state["cells"][:] = [next(iter(stacks[CELL + cell]), NO_CARD) for cell in range(MAX_CELLS)]
    state["home"] = len(stacks[FOUNDATION])
    for card in stacks[FOUNDATION]:
        state["copies_home"][card] += 1
    _finish_layout(states, pack_rules(rules))


@entry
def _finish_layout(states: Array, packed: Array) -> None:
    _count_cards(states[0], packed[0])


@kernel
def list_hidden(state: State, rules: PackedRules, hidden: Hidden) -> int:
    """The stock, then each pile's face-down cards, top first."""
    count = state.stock_size
    for depth in range(count):
        hidden.cards[depth], hidden.piles[depth] = stock_card(state, depth), NO_PILE
    for pile in range(rules.piles):
        for depth in range(size_of(state, pile)):
            if card_at(state, pile, depth) >= FACE_DOWN:
                hidden.cards[count], hidden.piles[count] = card_at(state, pile, depth) - FACE_DOWN, pile
                count += 1
    return count
