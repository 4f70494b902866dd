"""The two records that this family's kernels work on: the rules and a position.

A position holds a summary of each pile. A move changes only two piles, so the others are not read again.
"""

import functools
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import CARD_LANES, FACE_DOWN, KING, NO_CARD, one_rank_down, rank_of
from solitaire_env._core.places import LANE_PILES, MAX_CELLS
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.lists import (
    BREAK,
    IS_FACE_DOWN,
    JOINED,
    NOTHING,
    OFF_SUIT,
    ON_FACE_DOWN,
    ListRules,
    card_at,
    lie_of,
    pack_list_rules,
    size_of,
)
from solitaire_env._jit.declare import Flag, Int16, Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import count_bits
from solitaire_env._jit.lanes import Lanes, as_int64, bits_of, lane_numbers, lanes_at, lanes_of, where
from solitaire_env._plumbing.arrays import Array


class PackedRules(ListRules, Protocol):
    fills_empty: Int64  # a bit for each card that an empty pile takes
    is_like_freecell: Flag  # one deck, all in sight, with so much freedom that most moves can be undone


class State(Protocol):
    """A position. `cards` starts with the piles, each bottom first, and ends with the stock, first drawn first."""

    wanted: Int64  # a bit for each card that a foundation would take by itself
    home: Int16
    redeals: Int16  # always 0
    turning: Int16  # one more than the pile whose top card awaits `turn_up`, or 0
    face_down: Int16
    joins: Int16  # how many cards are JOINED
    stock_size: Int16
    starts: Annotated[Array, np.int16, LANE_PILES + 1]  # pile n is `cards[starts[n]:starts[n + 1]]`
    cells: Annotated[Array, np.int8, MAX_CELLS]
    # `note_wanted` keeps `wanted` up to date, and `summarise` these for each pile. They tell of no unseen card.
    top: Annotated[Array, np.int8, LANE_PILES]  # or NOTHING
    base: Annotated[Array, np.int8, LANE_PILES]  # of its top run, or NOTHING
    run: Annotated[Array, np.uint8, LANE_PILES]  # how many of its top cards are JOINED
    liftable: Annotated[Array, np.uint8, LANE_PILES]  # how many could move together, given room for a supermove
    hidden: Annotated[Array, np.uint8, LANE_PILES]  # how many of its cards are face down
    breaks: Annotated[Array, np.uint8, LANE_PILES]  # among its face-up cards
    off_suit: Annotated[Array, np.uint8, LANE_PILES]
    blockers: Annotated[Array, np.uint8, LANE_PILES]  # face-up cards that lie above a lower one
    flaws: Annotated[Array, np.int16, LANE_PILES]  # the sum of what is wrong with where each face-up card lies
    copies_home: Annotated[Array, np.int8, CARD_LANES]
    unseen: Annotated[Array, np.int8, 52]  # copies of each card that a fair player has not seen
    cards: Annotated[Array, np.int8, MAX_CARDS + LANE_PILES]  # with room for lanes to be read past the last


PACKED_RULES = record_dtype(PackedRules)
STATE = record_dtype(State)


@functools.lru_cache(maxsize=256)
def pack_rules(rules: Rules) -> Array:
    """A one-record array of `PackedRules`, shared between callers."""
    packed = np.zeros(1, PACKED_RULES)
    pack_list_rules(rules, packed[0])
    packed["fills_empty"] = sum(1 << card for card in range(48 if rules.empty == "king" else 0, 52))
    is_open = rules.decks == 1 and rules.stock == 0 and "D" not in "".join(rules.piles)
    is_free = (rules.moves, rules.empty, rules.home) == ("supermoves", "anything", "cards")
    packed["is_like_freecell"] = is_open and is_free and rules.build != "same-suit"
    return packed


@kernel
def stock_card(state: State, index: int) -> int:
    """The card that is drawn after `index` others."""
    return state.cards[MAX_CARDS - state.stock_size + index]


@kernel
def builds_on(rules: PackedRules, card: int, host: int) -> bool:
    """Whether a face-up card builds on a card, which may be face down."""
    return lie_of(rules, card, host) < BREAK


@kernel
def is_joined(state: State, rules: PackedRules, pile: int, depth: int) -> bool:
    """Whether the card with `depth` others on it lies JOINED on another."""
    has_host = depth + 1 < size_of(state, pile)
    return has_host and lie_of(rules, card_at(state, pile, depth), card_at(state, pile, depth + 1)) == JOINED


@kernel
def flaw_on_table(card: int) -> int:
    """Any card but a King has yet to find its host, at the bottom of a pile as in a cell."""
    return int(rank_of(card) != KING)


@kernel
def is_wanted(state: State, card: int) -> bool:
    return state.wanted >> card & 1 != 0


@kernel
def free_cells_of(state: State, rules: PackedRules) -> int:
    """A bit for each."""
    return bits_of(lanes_of(state.cells) == NO_CARD) & (1 << rules.cells) - 1


@kernel
def empty_piles_of(state: State, rules: PackedRules) -> int:
    """A bit for each."""
    starts, ends = lanes_at(state.starts, 0, LANE_PILES), lanes_at(state.starts, 1, LANE_PILES)
    return bits_of(starts == ends) & (1 << rules.piles) - 1


@kernel
def count_free_cells(state: State, rules: PackedRules) -> int:
    return count_bits(free_cells_of(state, rules))


@kernel
def count_empty_piles(state: State, rules: PackedRules) -> int:
    return count_bits(empty_piles_of(state, rules))


@kernel
def as_sets(cards: Lanes) -> Lanes:
    """Each lane's card as a bit. NOTHING and NO_CARD have none."""
    return 1 << as_int64(cards & 63) & (1 << 52) - 1


@kernel
def summarise(state: State, rules: PackedRules, pile: int) -> None:
    """Call this whenever a pile has changed."""
    bottom, end = state.starts[pile], state.starts[pile + 1]
    # This loop has no branch: a byte of `lies` counts each way that cards lie.
    lies, beneath, base, lead, lowest_rank, blockers = 0, FACE_DOWN, end, end, KING, 0
    for index in range(bottom, end):
        card = state.cards[index]
        lie = lie_of(rules, card, beneath)
        lies += 1 << 8 * lie
        base = base if lie == JOINED else index
        lead = lead if lie <= rules.loosest_lie else index
        blockers += int(rank_of(card) > lowest_rank) & int(card < FACE_DOWN)
        lowest_rank, beneath = min(lowest_rank, rank_of(card)), card
    is_open = beneath < FACE_DOWN
    state.top[pile], state.base[pile] = (beneath, state.cards[base]) if is_open else (NOTHING, NOTHING)
    state.run[pile], state.liftable[pile] = (end - base, end - lead) if is_open else (0, 0)
    state.hidden[pile], state.blockers[pile] = _count(lies, IS_FACE_DOWN), blockers
    state.breaks[pile], state.off_suit[pile] = _count(lies, BREAK), _count(lies, OFF_SUIT)
    flaws = OFF_SUIT * _count(lies, OFF_SUIT) + BREAK * (_count(lies, BREAK) + _count(lies, ON_FACE_DOWN))
    lies_on_table = int(end > bottom) & int(state.cards[bottom] < FACE_DOWN)  # and was counted as ON_FACE_DOWN
    state.flaws[pile] = flaws + lies_on_table * (flaw_on_table(state.cards[bottom]) - BREAK)


@kernel
def _count(lies: int, lie: int) -> int:
    return lies >> 8 * lie & 0xFF


@kernel
def note_wanted(state: State, rules: PackedRules) -> None:
    """Call this whenever cards have gone home."""
    home = lanes_of(state.copies_home)
    ready = where(lane_numbers(CARD_LANES) < 4, rules.copies, one_rank_down(home))
    state.wanted = 0 if rules.runs_go_home else bits_of(home < ready) & rules.in_pack
