"""The records of a position and of the rules, with the layout that a rules file draws and what covers what."""

import functools
import math
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from solitaire_env._core.card_table import NO_LIMIT
from solitaire_env._core.cards import CARD_NAMES, NO_CARD, rank_of
from solitaire_env._core.places import MAX_SLOTS, NO_SLOT, REMOVED, SLOT, STOCK, WASTE, Place
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families import SLOTS_KEYS
from solitaire_env._jit.declare import Flag, Int16, Int32, kernel, record_dtype
from solitaire_env._jit.intrinsics import trailing_zeros
from solitaire_env._plumbing.arrays import Array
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


NO_RANK = 13


class PackedRules(Protocol):
    """A card's partners are the ranks that it can be played on, or removed with."""

    cards: Int16
    goal: Int16
    slots: Int16
    stock: Int16
    passes: Int16  # or NO_LIMIT
    first_card: Int16  # or NO_CARD
    pairs: Flag
    wraps: Flag
    clears_all: Flag
    partners: Annotated[Array, np.int8, 13, 2]  # or NO_RANK
    partner_bits: Annotated[Array, np.int32, 13]  # the same, as a bit for each rank
    dealt_face_down: Annotated[Array, np.int8, MAX_SLOTS]
    covers: Annotated[Array, np.int8, MAX_SLOTS, 2]  # or NO_SLOT
    buries: Annotated[Array, np.int64, MAX_SLOTS, 2]  # a bit for each slot that it covers, or that those bury


class State(Protocol):
    """Every card that is unseen has FACE_DOWN added, in the stock too."""

    open_slots: Annotated[Array, np.int64, 2]  # a bit for each that holds a card and is not covered
    redeals: Int32
    home: Int16
    turning: Int16
    stock_size: Int16
    waste_size: Int16
    unseen: Annotated[Array, np.int8, 52]
    removed: Annotated[Array, np.int8, 52]
    slots: Annotated[Array, np.int8, MAX_SLOTS]  # or NO_CARD
    covering: Annotated[Array, np.int8, MAX_SLOTS]  # how many cards cover each
    talon: Annotated[Array, np.int8, MAX_CARDS]  # the waste from the start and the stock from the end, tops inmost


STATE = record_dtype(State)


@functools.lru_cache(maxsize=256)
def pack_rules(rules: Rules) -> Array:
    """A one-record array of `PackedRules`, shared between callers."""
    packed, slots = np.zeros(1, record_dtype(PackedRules)), slots_of(rules.layout)
    record = packed[0]
    record["cards"], record["goal"], record["slots"], record["stock"] = rules.cards, rules.goal, len(slots), rules.stock
    record["passes"] = NO_LIMIT if rules.passes == "unlimited" else rules.passes
    record["first_card"] = CARD_NAMES.index(rules.first_card) if rules.first_card else NO_CARD
    record["pairs"], record["wraps"], record["clears_all"] = rules.remove == "pairs", rules.wrap, rules.clear == "all"
    for rank in range(13):
        near = [11 - rank] if rules.remove == "pairs" else [rank - 1, rank + 1]
        partners = [other % 13 for other in near if rules.wrap or 0 <= other < 13]
        record["partners"][rank] = [*partners, NO_RANK, NO_RANK][:2]
        record["partner_bits"][rank] = sum(1 << other for other in partners)
    buries = np.zeros((MAX_SLOTS, MAX_SLOTS), bool)
    for number, slot in enumerate(slots):
        covered = [other for other in range(number) if number in slots[other].covered_by]
        record["covers"][number] = [*covered, NO_SLOT, NO_SLOT][:2]
        record["dealt_face_down"][number] = slot.dealt == "D"
        buries[number] = buries[covered].any(axis=0)
        buries[number, covered] = True
    record["buries"] = np.packbits(buries, axis=1, bitorder="little").view("<i8")
    return packed


@kernel
def next_open(state: State, after: int) -> int:
    """The first open slot with a higher number than this, which may be NO_SLOT; or if there is none, NO_SLOT."""
    first = after + 1
    for word in range(first >> 6, 2):
        bits = state.open_slots[word] & -1 << max(first - 64 * word, 0)
        if bits:
            return 64 * word + trailing_zeros(bits)
    return NO_SLOT


@kernel
def set_slot(state: State, rules: PackedRules, slot: int, card: int) -> None:
    """Empty an open slot with NO_CARD, or put a card in an empty one that nothing covers."""
    state.slots[slot] = card
    state.open_slots[slot >> 6] ^= 1 << (slot & 63)
    for beneath in rules.covers[slot]:
        if beneath != NO_SLOT:
            before = state.covering[beneath]
            state.covering[beneath] += -1 if card == NO_CARD else 1
            if state.slots[beneath] != NO_CARD and min(before, state.covering[beneath]) == 0:
                state.open_slots[beneath >> 6] ^= 1 << (beneath & 63)


@kernel
def redeals_left(state: State, rules: PackedRules) -> int:
    return NO_LIMIT if rules.passes == NO_LIMIT else rules.passes - 1 - state.redeals


@kernel
def talon_card(state: State, depth: int) -> int:
    """The stock's card at this depth. Going the other way, -1 is the waste's top card."""
    return state.talon[depth + (state.waste_size if depth < 0 else MAX_CARDS - state.stock_size)]


@kernel
def top_rank(state: State, place: int) -> int:
    """Of a slot, the stock or the waste, which must hold a card. It is above NO_RANK for a card that is unseen."""
    return rank_of(state.slots[place - SLOT] if place >= SLOT else talon_card(state, 0 if place == STOCK else -1))
