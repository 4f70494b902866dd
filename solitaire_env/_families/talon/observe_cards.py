"""`observation="cards"`: where each card is."""

from solitaire_env._core.card_table import (
    IN_FOUNDATION,
    IN_RESERVE,
    IN_STOCK,
    IN_TABLEAU,
    IN_WASTE,
    NO_LIMIT,
    write_card,
    write_redeals_left,
)
from solitaire_env._core.state import FACE_DOWN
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


@kernel
def observe_cards(state: State, rules: PackedRules, peek: bool, out: Array) -> None:
    write_redeals_left(out, rules.cards, NO_LIMIT if rules.passes == UNLIMITED else rules.passes - 1 - state.redeals)
    row = 0
    for pile in range(rules.piles):
        run, depth = state.run[pile], 0
        while run:
            row = write_card(out, row, lowest(run), True, IN_TABLEAU, pile, depth)
            run, depth = without_lowest(run), depth + 1
        for beneath in range(state.buried[pile]):
            row = write_card(out, row, buried_card(state, pile, beneath), peek, IN_TABLEAU, pile, depth + beneath)
    for depth in range(state.reserve_size):
        row = write_card(out, row, reserve_card(state, depth), True, IN_RESERVE, 0, depth)
    for depth in range(stock_size(state)):
        card = state.cards[state.waste_size + depth] + FACE_DOWN
        row = write_card(out, row, card, peek or stock_is_known(state), IN_STOCK, 0, depth)
    for depth in range(state.waste_size):
        row = write_card(out, row, waste_card(state, depth), True, IN_WASTE, 0, depth)
    for suit in range(4):
        for deck in range(rules.decks):
            height = foundation_height(state, suit, deck)
            for depth in range(height):
                card = (height - 1 - depth) * 4 + suit
                row = write_card(out, row, card, True, IN_FOUNDATION, suit * rules.decks + deck, depth)
