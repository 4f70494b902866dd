"""The card table as a reranker reads it, in which a layout of slots is cut into stacks like piles.

Such a stack is a card and those that it alone holds down.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.card_table import card_row, write_card
from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.places import AT_HOME, IN_A_SLOT, IN_STOCK, IN_TABLEAU, IN_WASTE, MAX_SLOTS, NO_SLOT, SLOT
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._jit.declare import Flag, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.required import list_cards, list_places


class Layout(Protocol):
    has_slots: Flag
    spends_waste: Flag  # whether a card is out of play once another lies on it there, or a draw is about to
    covers: Annotated[Array, np.int8, MAX_SLOTS, 2]  # or NO_SLOT


class _Slots(Protocol):
    cards: Annotated[Array, np.int8, MAX_SLOTS]
    is_top: Annotated[Array, np.int8, MAX_SLOTS]  # of a stack
    is_held_by_one: Annotated[Array, np.int8, MAX_SLOTS]
    stack: Annotated[Array, np.int8, MAX_SLOTS]


LAYOUT, _SLOTS = record_dtype(Layout), record_dtype(_Slots)


def layout_of(rules: Rules) -> Array:
    layout = np.zeros((), LAYOUT)
    layout["has_slots"], layout["spends_waste"] = rules.remove is not None, rules.remove == "sequence"
    layout["covers"] = NO_SLOT
    for place in list_places(rules):
        for number, beneath in enumerate(place.covers):
            layout["covers"][place.number - SLOT, number] = beneath - SLOT
    return layout


@kernel
def list_stacks(state: AnyState, rules: AnyRules, layout: Layout, table: Array) -> None:
    """Of a position where a turn stops. Cards that are out of play are listed as home."""
    list_cards(state, rules, False, table)
    if not layout.has_slots:
        return
    slots, draw_is_next = scratch(_SLOTS), False
    clear_record(slots)
    for row in range(rules.cards):  # the slots come first, then the stock, and then the waste
        card = card_row(table, row)
        if card.place == IN_A_SLOT:
            slots.cards[card.pile] = card.rank * 4 + card.suit - 5 if card.rank else FACE_DOWN
            slots.is_top[card.pile], slots.is_held_by_one[card.pile] = card.depth != 1, card.depth == 1
        elif card.place == IN_STOCK:
            draw_is_next = not state.turning
        elif card.place == IN_WASTE and layout.spends_waste and (card.depth > 0 or draw_is_next):
            card.place, card.depth = AT_HOME, 0
    row = 0
    for top in range(MAX_SLOTS):
        slots.stack[0], depth, size = top, 0, int(slots.is_top[top])
        while depth < size:
            row = write_card(table, row, slots.cards[slots.stack[depth]], False, IN_TABLEAU, 0, depth)
            for beneath in layout.covers[slots.stack[depth]]:
                if beneath != NO_SLOT and slots.is_held_by_one[beneath]:
                    slots.stack[size], size = beneath, size + 1
            depth += 1
