"""The card table: an int8 row for each card, which says where it lies. It is also `observation="cards"`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, UNSEEN, rank_of, suit_of
from solitaire_env._core.layout import Field, columns_dtype, side_by_side
from solitaire_env._core.places import AT_HOME, KIND_OF, LANE_PILES, Place, Stacks, index_of
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import record_at
from solitaire_env._plumbing.arrays import Array

NO_LIMIT = _MOST = 127
_COLUMNS = ("rank", "suit", "place", "pile", "depth", "face_up", "redeals_left")
CARD_COLUMNS = len(_COLUMNS)
_ROW = columns_dtype(_COLUMNS)


class CardTable(Protocol):
    values: Annotated[Array, np.int8, (MAX_CARDS + 1) * CARD_COLUMNS]  # the spare row lets rows be read as 8 bytes


CARD_TABLE = record_dtype(CardTable)


def card_fields(places: Sequence[Place]) -> dict[str, Field]:
    """The table's columns. Rows go place by place and pile by pile, each top card first."""
    last_code = max(AT_HOME, *(KIND_OF[place.number].code for place in places))
    codes = ("0 tableau", "1 reserve", "2 stock", "3 waste", "4 home", "5 cell", "6 slot")[: last_code + 1]
    last_pile = max(LANE_PILES - 1, *(index_of(place.number) for place in places))
    return side_by_side(
        [
            ("rank", (), 13, (), "1 (Ace) to 13; 0 if unseen"),
            ("suit", (), 4, (), "1 to 4 for C, D, H, S; 0 if unseen"),
            ("place", (), last_code, (), ", ".join(codes)),
            ("pile", (), last_pile, (), "the pile, cell or slot, or the foundation (suit by suit, highest first)"),
            ("depth", (), _MOST, (), f"cards above this one, up to {_MOST}"),
            ("face_up", (), 1, (), "0 for a face-down card, known or not"),
            ("redeals_left", (), _MOST, (), f"the same in every row; {NO_LIMIT} for no limit"),
        ]
    )


@kernel
def write_card(table: Array, row: int, card: int, known_if_down: bool, place: int, pile: int, depth: int) -> int:
    """Write a card, with FACE_DOWN added if it is, and return the next row. A place's cards go top first."""
    columns, known = record_at(_ROW, table, row * CARD_COLUMNS), int(card < FACE_DOWN or known_if_down)
    columns.rank = known * (rank_of(card % FACE_DOWN) + 1)
    columns.suit = known * (suit_of(card) + 1)
    columns.place, columns.pile, columns.depth = place, pile, min(depth, _MOST)
    columns.face_up = card < FACE_DOWN
    return row + 1


@kernel
def write_redeals_left(table: Array, rows: int, redeals: int) -> None:
    for row in range(rows):
        record_at(_ROW, table, row * CARD_COLUMNS).redeals_left = redeals


@kernel
def card_row(table: Array, row: int) -> Any:
    """A row, with its columns by name."""
    return record_at(_ROW, table, row * CARD_COLUMNS)


def stacks_in(table: Array, places: Sequence[Place]) -> Stacks:
    kinds = {KIND_OF[place.number].code: KIND_OF[place.number].numbers for place in places}
    stacks: Stacks = defaultdict(list)
    for rank, suit, code, pile, _, face_up, _ in reversed(table.reshape(-1, CARD_COLUMNS).tolist()):
        card = 4 * rank + suit - 5 + (0 if face_up else FACE_DOWN) if rank else UNSEEN
        stacks[kinds[code][0 if code == AT_HOME else pile]].append(card)
    return stacks
