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
from solitaire_env._jit.lanes import Lanes, as_int8, interleaved, lane_numbers, lanes_at, least, where, write_lanes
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


# A faster way to write the table, which has no loop over a place's cards for the CPU to guess the end of.
STACK = 16  # the cards that are written at once


class Columns(Protocol):
    """Whatever is written past a place's last card is overwritten by the next place's."""

    card: Annotated[Array, np.int8, MAX_CARDS + STACK]  # with FACE_DOWN added if it is, or -1 if it is unseen
    place: Annotated[Array, np.int8, MAX_CARDS + STACK]
    pile: Annotated[Array, np.int8, MAX_CARDS + STACK]
    depth: Annotated[Array, np.int8, MAX_CARDS + STACK]


COLUMNS = record_dtype(Columns)


@kernel
def write_stack(
    columns: Columns, row: int, cards: Lanes, known_if_down: bool, place: int, pile: int, depth: int
) -> None:
    """As `write_card`, for STACK cards as int8 lanes, of which the first is at that depth."""
    zeros = as_int8(lane_numbers(STACK) * 0)
    write_lanes(columns.card, row, where(cards > (_MOST if known_if_down else FACE_DOWN - 1), -1, cards))
    write_lanes(columns.place, row, zeros + place)
    write_lanes(columns.pile, row, zeros + pile)
    write_lanes(columns.depth, row, least(lane_numbers(STACK) + depth, _MOST))


@kernel
def write_columns(table: Array, columns: Columns, rows: int, redeals: int) -> None:
    for start in range(0, rows, STACK):
        row = min(start, rows - STACK)
        cards = lanes_at(columns.card, row, STACK)
        rank, suit = where(cards < 0, 0, (cards >> 2 & 15) + 1), where(cards < 0, 0, (cards & 3) + 1)
        place, pile = lanes_at(columns.place, row, STACK), lanes_at(columns.pile, row, STACK)
        depth, face_up = lanes_at(columns.depth, row, STACK), as_int8(cards & FACE_DOWN == 0)
        whole = interleaved((rank, suit, place, pile, depth, face_up, cards * 0 + redeals))
        write_lanes(table, row * CARD_COLUMNS, whole)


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
