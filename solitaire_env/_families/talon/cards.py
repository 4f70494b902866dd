"""The places of these games, and the cards at each."""

from solitaire_env._core.card_table import NO_LIMIT, write_card, write_redeals_left
from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.places import AT_HOME, IN_RESERVE, IN_STOCK, IN_TABLEAU, IN_WASTE, STOCK, WASTE, Place
from solitaire_env._core.rules import Rules
from solitaire_env._families.tableau import tableau_places
from solitaire_env._families.talon.cardsets import lowest, without_lowest
from solitaire_env._families.talon.state import (
    UNLIMITED,
    PackedRules,
    State,
    buried_card,
    foundation_height,
    reserve_card,
    stock_is_known,
    stock_size,
    waste_card,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._plumbing.arrays import Array


def list_places(rules: Rules) -> list[Place]:
    return [Place(STOCK), Place(WASTE), *tableau_places(rules)]


@kernel
def list_cards(state: State, rules: PackedRules, peek: bool, table: Array) -> None:
    write_redeals_left(table, rules.cards, NO_LIMIT if rules.passes == UNLIMITED else rules.passes - 1 - state.redeals)
    row = 0
    for pile in range(rules.piles):
        run, depth = state.run[pile], 0
        while run:
            row = write_card(table, row, lowest(run), True, IN_TABLEAU, pile, depth)
            run, depth = without_lowest(run), depth + 1
        for beneath in range(state.buried[pile]):
            row = write_card(table, row, buried_card(state, pile, beneath), peek, IN_TABLEAU, pile, depth + beneath)
    for depth in range(state.reserve_size):
        row = write_card(table, row, reserve_card(state, depth), True, IN_RESERVE, 0, depth)
    for depth in range(stock_size(state)):
        card = state.cards[state.waste_size + depth] + FACE_DOWN
        row = write_card(table, row, card, peek or stock_is_known(state), IN_STOCK, 0, depth)
    for depth in range(state.waste_size):
        row = write_card(table, row, waste_card(state, depth), True, IN_WASTE, 0, depth)
    for suit in range(4):
        for deck in range(rules.decks):
            height = foundation_height(state, suit, deck)
            for depth in range(height):
                card = (height - 1 - depth) * 4 + suit
                row = write_card(table, row, card, True, AT_HOME, suit * rules.decks + deck, depth)
