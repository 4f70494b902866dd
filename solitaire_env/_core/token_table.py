"""`observation="tokens"`: its columns, and the rows that a game's rules alone decide.

The table has a row for each key of the rules, each place, each card and each action, in that order. Rows refer to each
other by number, and since row 0 is a key's, 0 refers to nothing.
"""

from collections.abc import Sequence
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.card_table import NO_LIMIT
from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.places import FOUNDATION, IN_A_SLOT, KIND_OF, KINDS, MAX_SLOTS, PLACES, Place
from solitaire_env._core.rules import CHOICES, REFILLS, Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._jit.declare import Int16, record_dtype
from solitaire_env._plumbing.arrays import Array

PADDING, KEY_ROW, PLACE_ROW, CARD_ROW, ACTION_ROW = range(5)
# The first two change during a game. The rest are the keys of a rules file.
KEYS = (
    *("redeals_left", "allowance_spent", "decks", "suits", "piles", "reserve", "cells", "cells_dealt", "build"),
    *("moves", "empty", "draw", "passes", "takebacks", "home", "layout", "remove", "wrap", "first_card", "clear"),
)
RARE_KEYS = ("start_home", "refill", "reserve_is", "draw_over_empty", "kings_under", "base")  # a row only where set
BASE_KEY = len(KEYS) + RARE_KEYS.index("base")
REDEALS_LEFT, ALLOWANCE_SPENT = range(2)
ACTION_KINDS = ("draw", "redeal", "home", "build", "takeback", "park", "pair")
DRAWS, REDEALS, GOES_HOME, BUILDS, TAKES_BACK, PARKS, PAIRS = range(len(ACTION_KINDS))
MOST_VALUE = 255
MAX_FIXED_ROWS = len(KEYS) + MAX_SLOTS + 3  # no game has more places than its slots, a stock, a waste and a home
MAX_TOKENS = MAX_FIXED_ROWS + MAX_CARDS  # not counting the actions


class Token(Protocol):
    type: Int16
    kind: Int16
    value: Int16
    rank: Int16
    suit: Int16
    face_up: Int16
    depth: Int16
    place: Int16
    on: Int16
    covers: Int16
    also_covers: Int16
    source: Int16
    target: Int16


TOKEN = record_dtype(Token)
TOKEN_COLUMNS = TOKEN.itemsize // 2


class TokenPlan(Protocol):
    """What a kernel needs to write a game's table."""

    first_card: Int16  # the rows before this one are those of the keys and the places
    base_row: Int16  # or 0 if foundations always start with Aces
    draw: Int16
    foundations: Int16
    moves_are_single: Int16  # in the action space "moves", so that none needs spelling out
    row_of_place: Annotated[Array, np.int16, PLACES]  # or of the first foundation, or 0 if the game has no such place
    row_of_code: Annotated[Array, np.int16, IN_A_SLOT + 1]  # the first place with each code of the card table
    fixed_rows: Annotated[Array, np.int16, MAX_FIXED_ROWS * TOKEN_COLUMNS]


TOKEN_PLAN = record_dtype(TokenPlan)


def rare_keys_of(rules: Rules) -> list[str]:
    keys = rules._keys_set() + (["base"] if rules.start_home == "first-card" else [])
    return [key for key in RARE_KEYS if key in keys]


def token_fields(rows: int, *, has_rare_keys: bool) -> dict[str, Field]:
    """The columns of a table that has so many rows before its actions."""
    keys = KEYS + RARE_KEYS * has_rare_keys

    def numbered(names: Sequence[str]) -> str:
        return ", ".join(f"{number} {name}" for number, name in enumerate(names))

    kinds = (
        f"of a key: {numbered(keys)}. Of a place or a card: 0 tableau, 1 reserve, 2 stock, 3 waste, 4 home, 5 cell, "
        f"6 slot. Of an action: {numbered(ACTION_KINDS)}"
    )
    columns = [
        ("type", ACTION_ROW, numbered(("padding", "key", "place", "card", "legal action"))),
        ("kind", len(keys) - 1, kinds),
        ("value", MOST_VALUE, "a key's value, the cards at a place, or the single moves that an action stands for"),
        ("rank", 13, "a card's, from 1 (Ace) to 13; 0 if unseen"),
        ("suit", 4, "a card's or a foundation's, from 1 to 4 for C, D, H, S; 0 if unseen"),
        ("face_up", 1, "0 for a face-down card, known or not"),
        ("depth", NO_LIMIT, f"the cards above a card, up to {NO_LIMIT}"),
        ("place", rows - 1, "the row of a card's place"),
        ("on", rows - 1, "the row of the card or place that a card lies on"),
        ("covers", rows - 1, "the row of a slot that a slot covers, or 0"),
        ("also_covers", rows - 1, "the row of a second such slot, or 0"),
        ("source", rows - 1, "the row of the card that leads an action's move, or of the stock"),
        ("target", rows - 1, "the row of the card or place that it goes to or pairs with"),
    ]
    return side_by_side((name, (), high, (), meaning) for name, high, meaning in columns)


def plan_tokens(rules: Rules, places: Sequence[Place]) -> Array:
    """A one-record array of `TokenPlan`."""
    plans, rows = np.zeros(1, TOKEN_PLAN), np.zeros(MAX_FIXED_ROWS, TOKEN)
    keys = (*KEYS, *rare_keys_of(rules))
    plan, row = plans[0], len(keys)
    rows["type"][:row], rows["kind"][:row] = KEY_ROW, [*map((KEYS + RARE_KEYS).index, keys)]
    rows["value"][:row] = [_value_of(rules, key) for key in keys]
    plan["base_row"] = keys.index("base") if "base" in keys else 0

    foundation_suits = [suit + 1 for suit, copies in enumerate(rules._copies) for _ in range(copies)]
    for place in sorted(places, key=lambda place: (KINDS.index(KIND_OF[place.number]), place.number)):
        code, suits = KIND_OF[place.number].code, foundation_suits if place.number == FOUNDATION else [0]
        plan["row_of_place"][place.number], plan["row_of_code"][code] = row, plan["row_of_code"][code] or row
        own = rows[row : row + len(suits)]
        own["type"], own["kind"], own["suit"] = PLACE_ROW, code, suits
        row += len(suits)
    for place in places:
        for column, covered in zip(("covers", "also_covers"), place.covers, strict=False):
            rows[column][plan["row_of_place"][place.number]] = plan["row_of_place"][covered]

    plan["first_card"], plan["fixed_rows"] = row, rows.view(np.int16)
    plan["draw"] = 0 if rules.draw == "row" else rules.draw
    plan["foundations"] = len(foundation_suits) if plan["row_of_place"][FOUNDATION] else 0
    return plans


def _value_of(rules: Rules, key: str) -> int:
    value = getattr(rules, key, None)  # a kernel writes those that are no keys of a file
    if value is None or value == "row":
        return 0
    if key in CHOICES:
        return 1 + CHOICES[key].index(value)
    if key == "first_card":
        return 1 + CARD_NAMES.index(value)
    if key == "refill":
        return sum(1 + REFILLS.index(source) << 2 * place for place, source in enumerate(value))
    if key == "layout":
        return len("".join(value).replace(" ", ""))
    return len(value) if key == "piles" else NO_LIMIT if value == "unlimited" else int(value)
