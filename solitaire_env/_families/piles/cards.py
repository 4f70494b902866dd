"""The places of these games, and the cards at each."""

from solitaire_env._core.card_table import write_card, write_redeals_left
from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.places import AT_HOME, CELL, IN_A_CELL, IN_STOCK, IN_TABLEAU, STOCK, Place
from solitaire_env._core.rules import Rules
from solitaire_env._families.piles.state import PackedRules, State, card_at, size_of, stock_card
from solitaire_env._families.tableau import tableau_places
from solitaire_env._jit.declare import kernel
from solitaire_env._plumbing.arrays import Array


def list_places(rules: Rules) -> list[Place]:
    cells = [Place(CELL + cell, "U" if cell < rules.cells_dealt else "") for cell in range(rules.cells)]
    return [*([Place(STOCK)] if rules.draw == "row" else []), *cells, *tableau_places(rules)]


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
