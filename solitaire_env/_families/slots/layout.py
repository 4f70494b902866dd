"""The layout that a rules file draws: its slots, which of them cover which, and where they lie on the table."""

import functools
import math
from typing import NamedTuple

from solitaire_env._core.places import MAX_SLOTS, REMOVED, SLOT, STOCK, WASTE, Place
from solitaire_env._core.rules import Rules
from solitaire_env._families import SLOTS_KEYS
from solitaire_env._plumbing.errors import SolitaireError, check_keys

_ONLY_WITH = {"wrap": "sequence", "first_card": "sequence", "passes": "pairs", "clear": "pairs"}
_WIDEST = 24  # columns of the drawing. A wider layout is folded into bands, so that its cards stay large
_ROW_HEIGHT, _BAND_GAP = 0.6, 1  # in card widths


class Slot(NamedTuple):
    row: int
    column: int
    dealt: str
    covered_by: list[int]


@functools.lru_cache(maxsize=256)
def slots_of(layout: tuple[str, ...]) -> list[Slot]:
    spots = [(row, column) for row, text in enumerate(layout) for column, sign in enumerate(text) if sign != " "]
    slots = []
    for row, column in spots:
        covered_by = [number for number, spot in enumerate(spots) if spot[0] == row + 1 and abs(spot[1] - column) <= 1]
        slots.append(Slot(row, column, layout[row][column], covered_by))
    return slots


def check_rules(rules: Rules) -> None:
    keys = rules._keys_set()
    check_keys("the rules", dict.fromkeys(keys), None, required=("layout", "remove"))
    for key in keys:
        if key not in {"name", "title", "decks", "passes", *SLOTS_KEYS}:
            raise SolitaireError(f"{key} cannot go with layout: nothing is built in such a game")
        if _ONLY_WITH.get(key, rules.remove) != rules.remove:
            raise SolitaireError(f'{key} goes only with remove = "{_ONLY_WITH[key]}"')
    count, most = len("".join(rules.layout).replace(" ", "")), min(MAX_SLOTS, rules.cards - (rules.remove != "pairs"))
    if not 1 <= count <= most:
        raise SolitaireError(f"with decks = {rules.decks}, this layout can have 1 to {most} slots, not {count}")
    for number, slot in enumerate(slots_of(rules.layout)):
        if rules.layout[slot.row][slot.column + 1 : slot.column + 2].strip():
            raise SolitaireError(f"row {slot.row} of the layout has two slots side by side: put a space between them")
        if slot.dealt == "D" and not slot.covered_by:
            raise SolitaireError(f"nothing covers slot {number}, in row {slot.row} of the layout, so it must be U")


def goal(rules: Rules) -> int:
    return rules.cards if rules.clear == "all" else len(slots_of(rules.layout))


def list_places(rules: Rules) -> list[Place]:
    slots, pairs = slots_of(rules.layout), rules.remove == "pairs"
    starts, band_height = _band_starts(slots), (slots[-1].row - slots[0].row + 1) * _ROW_HEIGHT + _BAND_GAP
    places = [
        Place(STOCK, pairs=pairs),
        Place(WASTE, "" if pairs else "U", pairs=pairs),
        Place(REMOVED, mark="K" if pairs else None),
    ]
    for number, slot in enumerate(slots):
        band = sum(start <= slot.column for start in starts) - 1
        column, row = (slot.column - starts[band]) / 2, (slot.row - slots[0].row) * _ROW_HEIGHT + band * band_height
        covers = tuple(SLOT + other for other in range(number) if number in slots[other].covered_by)
        places.append(Place(SLOT + number, slot.dealt, column, row, mark=None, pairs=pairs, covers=covers))
    return places


def _band_starts(slots: list[Slot]) -> list[int]:
    """The first column of each band. A fold never comes between a card and one that covers it."""
    columns = sorted({slot.column for slot in slots})
    ends = [(slot.column, slots[other].column) for slot in slots for other in slot.covered_by]
    tied_to_left = {max(pair) for pair in ends if pair[0] != pair[1]}
    width = columns[-1] - columns[0] + 2
    starts, band_width = columns[:1], width / math.ceil(width / _WIDEST)
    for column in columns:
        if column - starts[-1] >= band_width and column not in tied_to_left:
            starts.append(column)
    return starts
