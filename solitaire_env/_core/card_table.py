"""`observation="cards"`: an int8 table of all that a fair player knows, with the same columns in every game."""

from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.layout import Field, columns_dtype, side_by_side
from solitaire_env._core.state import FACE_DOWN
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import record_at
from solitaire_env._plumbing.arrays import Array

IN_TABLEAU, IN_RESERVE, IN_STOCK, IN_WASTE, IN_FOUNDATION, IN_A_CELL = range(6)
NO_LIMIT = _MOST = 127


def card_fields(*, with_cells: bool = False) -> dict[str, Field]:
    """The table's columns. Rows go place by place and pile by pile, each top card first."""
    places = "0 tableau, 1 reserve, 2 stock, 3 waste, 4 foundation" + ", 5 cell" * with_cells
    return side_by_side(
        [
            ("rank", (), 13, (), "1 (Ace) to 13; 0 if unseen"),
            ("suit", (), 4, (), "1 to 4 for C, D, H, S; 0 if unseen"),
            ("place", (), IN_A_CELL if with_cells else IN_FOUNDATION, (), places),
            ("pile", (), 15, (), "the pile, the cell, or the foundation (suit by suit, highest first)"),
            ("depth", (), _MOST, (), f"cards above this one, up to {_MOST}"),
            ("face_up", (), 1, (), "0 for stock cards and face-down ones, known or not"),
            ("redeals_left", (), _MOST, (), f"the same in every row; {NO_LIMIT} for no limit"),
        ]
    )


_ROW = columns_dtype(card_fields())
_ROW_SIZE = _ROW.itemsize


@kernel
def write_card(out: Array, row: int, card: int, known_if_down: bool, place: int, pile: int, depth: int) -> int:
    """Write a card, with FACE_DOWN added if it is, and return the next row."""
    columns, known = record_at(_ROW, out, row * _ROW_SIZE), int(card < FACE_DOWN or known_if_down)
    columns.rank = known * (rank_of(card % FACE_DOWN) + 1)
    columns.suit = known * (suit_of(card) + 1)
    columns.place, columns.pile, columns.depth = place, pile, min(depth, _MOST)
    columns.face_up = card < FACE_DOWN
    return row + 1


@kernel
def write_redeals_left(out: Array, rows: int, redeals: int) -> None:
    for row in range(rows):
        record_at(_ROW, out, row * _ROW_SIZE).redeals_left = redeals
