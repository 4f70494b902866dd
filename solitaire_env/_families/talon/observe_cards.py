"""`observation="cards"`: an int8 table of all that a fair player knows, a row for each card."""

from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.rules import Rules
from solitaire_env._envs.slot import Setup, Slot
from solitaire_env._families.talon.cardsets import lowest, rank_of, suit_of, without_lowest
from solitaire_env._families.talon.state import (
    FACE_DOWN,
    UNLIMITED,
    buried_card,
    foundation_height,
    reserve_card,
    stock_is_known,
    stock_size,
    waste_card,
)
from solitaire_env._jit.declare import Array, kernel

_TABLEAU, _RESERVE, _STOCK, _WASTE, _FOUNDATION = range(5)
_MOST = 127


def card_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """The table's columns. Rows go place by place and pile by pile, each top card first."""
    return side_by_side(
        [
            ("rank", (), 13, (), "1 (Ace) to 13; 0 if unseen"),
            ("suit", (), 4, (), "1 to 4 for C, D, H, S; 0 if unseen"),
            ("place", (), _FOUNDATION, (), "0 tableau, 1 reserve, 2 stock, 3 waste, 4 foundation"),
            ("pile", (), 15, (), "the tableau pile, or the foundation (suit by suit, highest first)"),
            ("depth", (), _MOST, (), f"cards above this one, up to {_MOST}"),
            ("face_up", (), 1, (), "0 for stock cards and face-down ones, known or not"),
            ("redeals_left", (), _MOST, (), f"the same in every row; {_MOST} for no limit"),
        ]
    )


@kernel
def observe_cards(slot: Slot, setup: Setup, offers: Array, mask: Array, out: Array) -> None:
    state, rules = slot.state, setup.rules
    for row in range(52 * rules.decks):
        out[row * 7 + 6] = _MOST if rules.passes == UNLIMITED else rules.passes - 1 - state.redeals
    at = 0
    for pile in range(rules.piles):
        run, depth = state.run[pile], 0
        while run:
            at = _write_row(out, at, lowest(run), True, _TABLEAU, pile, depth)
            run, depth = without_lowest(run), depth + 1
        for beneath in range(state.buried[pile]):
            at = _write_row(out, at, buried_card(state, pile, beneath), setup.peek, _TABLEAU, pile, depth + beneath)
    for depth in range(state.reserve_size):
        at = _write_row(out, at, reserve_card(state, depth), True, _RESERVE, 0, depth)
    for depth in range(stock_size(state)):
        card = state.cards[state.waste_size + depth] + FACE_DOWN
        at = _write_row(out, at, card, setup.peek or stock_is_known(state), _STOCK, 0, depth)
    for depth in range(state.waste_size):
        at = _write_row(out, at, waste_card(state, depth), True, _WASTE, 0, depth)
    for suit in range(4):
        for deck in range(rules.decks):
            height = foundation_height(state, suit, deck)
            for depth in range(height):
                card = (height - 1 - depth) * 4 + suit
                at = _write_row(out, at, card, True, _FOUNDATION, suit * rules.decks + deck, depth)


@kernel
def _write_row(out: Array, at: int, card: int, known_if_down: bool, place: int, pile: int, depth: int) -> int:
    known = int(card < FACE_DOWN or known_if_down)
    out[at] = known * (rank_of(card % FACE_DOWN) + 1)
    out[at + 1] = known * (suit_of(card) + 1)
    out[at + 2] = place
    out[at + 3] = pile
    out[at + 4] = min(depth, _MOST)
    out[at + 5] = card < FACE_DOWN
    return at + 7
