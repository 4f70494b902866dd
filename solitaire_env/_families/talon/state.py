"""The two records that this family's kernels work on: the rules and a position.

A set of cards is an integer with bit `card` set for each.

A run holds at most one card of a rank, so a set describes it fully: its top is the lowest and its base the highest.
"""

import functools
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.places import LANE_PILES
from solitaire_env._core.rules import SUITS_ON, Rules
from solitaire_env._core.state import MAX_CARDS, MAX_DECKS
from solitaire_env._jit.declare import Flag, Int16, Int32, Int64, kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import count_bits, leading_zeros, trailing_zeros
from solitaire_env._plumbing.arrays import Array

ALL_CARDS = (1 << 52) - 1
ACES = 0xF
KINGS = 0xF << 48
CLUBS = ALL_CARDS // 0xF
NO_CARD = 64  # what `lowest` gives for an empty set


@kernel
def holds(cards: int, card: int) -> bool:
    return (cards >> card) & 1 != 0


@kernel
def lowest(cards: int) -> int:
    return trailing_zeros(cards)


@kernel
def highest(cards: int) -> int:
    return 63 - leading_zeros(cards)


@kernel
def only_lowest(cards: int) -> int:
    return cards & -cards


@kernel
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@kernel
def tail_from(run: int, card: int) -> int:
    """A card of a run, with the cards that lie on it."""
    return run & ((2 << card) - 1)


UNLIMITED = 0


class PackedRules(Protocol):
    """`Rules` as data, so that a new game needs no compiling."""

    fills_empty: Int64  # the cards that an empty pile takes
    first_peers: Int64  # every card in `first_peer`
    builds_on: Annotated[Array, np.int64, 65]  # the cards that build on each card; none for `lowest(0)`
    suits_on: Annotated[Array, np.int64, 4]
    peer_suits: Annotated[Array, np.int64, 4]  # for each suit, those that the same suits build on
    cards: Int16
    goal: Int16
    decks: Int16
    piles: Int16
    reserve: Int16
    stock: Int16
    draw: Int16
    passes: Int16
    runs_move: Flag
    takebacks: Flag
    first_peer: Annotated[Array, np.int8, 52]  # the card that stands for each card and its peers
    pile_size: Annotated[Array, np.int16, LANE_PILES]  # as dealt
    dealt_face_down: Annotated[Array, np.int8, MAX_CARDS]  # for each tableau card, pile after pile


class State(Protocol):
    """A position. A pile is its run, the longest that its top cards make, over the cards buried beneath that.

    Buried cards, the reserve and the talon (waste, then stock, in the order of drawing) only ever lose cards. So they
    share the array `cards`, each bottom first: the talon from 0, the others from where they were put at the start.
    """

    run: Annotated[Array, np.int64, LANE_PILES]
    foundation: Annotated[Array, np.int64, MAX_DECKS]  # entry n holds each suit's n-th highest foundation
    redeals: Int32
    talon_size: Int16
    waste_size: Int16
    reserve_start: Int16
    reserve_size: Int16
    home: Int16
    face_down: Int16
    turning: Int16  # one more than the pile whose top card awaits `turn_up`, or 0
    buried_start: Annotated[Array, np.int16, LANE_PILES]
    buried: Annotated[Array, np.int16, LANE_PILES]
    buried_face_down: Annotated[Array, np.int16, LANE_PILES]
    cards: Annotated[Array, np.int8, MAX_CARDS]
    unseen: Annotated[Array, np.int8, 52]  # copies of each card that a fair player has not seen


PACKED_RULES = record_dtype(PackedRules)
STATE = record_dtype(State)


@functools.lru_cache(maxsize=256)
def pack_rules(rules: Rules) -> Array:
    """A one-record array of `PackedRules`, shared between callers."""
    packed = np.zeros(1, PACKED_RULES)
    packed["suits_on"] = suits_on = SUITS_ON[str(rules.build)]
    packed["peer_suits"] = [sum(1 << suit for suit in range(4) if suits_on[suit] == on) for on in suits_on]
    packed["builds_on"][0, 4:52] = [suits_on[card % 4] << (card // 4 - 1) * 4 for card in range(4, 52)]
    first_peer = [card // 4 * 4 + suits_on.index(suits_on[card % 4]) for card in range(52)]
    packed["first_peer"] = first_peer
    packed["first_peers"] = sum(1 << card for card in set(first_peer))
    packed["fills_empty"] = KINGS if rules.empty == "king" else ALL_CARDS
    packed["cards"] = packed["goal"] = rules.cards
    packed["decks"] = rules.decks
    packed["piles"] = len(rules.piles)
    packed["reserve"] = rules.reserve
    packed["stock"] = rules.stock
    packed["draw"] = rules.draw
    packed["passes"] = UNLIMITED if rules.passes == "unlimited" else rules.passes
    packed["runs_move"] = rules.moves == "runs"
    packed["takebacks"] = rules.takebacks
    packed["pile_size"][0, : len(rules.piles)] = [len(pile) for pile in rules.piles]
    faces = "".join(rules.piles)
    packed["dealt_face_down"][0, : len(faces)] = [face == "D" for face in faces]
    return packed


@kernel
@vectorised
def _in_suits(cards: int, suits: Array) -> int:
    """Each card replaced by the cards of its rank in the suits that are listed for its own."""
    replaced = 0
    for suit in range(4):
        replaced |= (cards >> suit & CLUBS) * suits[suit]
    return replaced


@kernel
def peers_of(cards: int, rules: PackedRules) -> int:
    """These cards and their peers: cards of the same rank that take the same cards on top."""
    return _in_suits(cards, rules.peer_suits)


@kernel
def guests_of(cards: int, rules: PackedRules) -> int:
    """The cards that build on any of these."""
    return _in_suits(cards, rules.suits_on) >> 4


@kernel
def hosts_of(cards: int, rules: PackedRules) -> int:
    """The cards that any of these builds on."""
    return (_in_suits(cards, rules.suits_on) << 4) & ALL_CARDS


@kernel
def is_empty(state: State, pile: int) -> bool:
    return state.run[pile] | state.buried[pile] == 0


@kernel
def takes(state: State, rules: PackedRules, pile: int) -> int:
    """The cards that build on a pile's top card."""
    return rules.builds_on[lowest(state.run[pile])]


@kernel
def is_anchored(state: State, rules: PackedRules, pile: int) -> bool:
    """Whether the base of this pile's run could never return here once it had left."""
    run = state.run[pile]
    return state.buried[pile] > 0 or (run != 0 and not holds(rules.fills_empty, highest(run)))


@kernel
def buried_card(state: State, pile: int, depth: int) -> int:
    """The card `depth` beneath the topmost buried one, with FACE_DOWN added if it is."""
    return state.cards[state.buried_start[pile] + state.buried[pile] - 1 - depth]


@kernel
def reserve_card(state: State, depth: int) -> int:
    return state.cards[state.reserve_start + state.reserve_size - 1 - depth]


@kernel
def waste_card(state: State, depth: int) -> int:
    return state.cards[state.waste_size - 1 - depth]


@kernel
def stock_size(state: State) -> int:
    return state.talon_size - state.waste_size


@kernel
def stock_is_known(state: State) -> bool:
    return state.redeals > 0 or stock_size(state) == 0


@kernel
def has_pass_left(state: State, rules: PackedRules) -> bool:
    return rules.passes == UNLIMITED or state.redeals + 1 < rules.passes


@kernel
def wanted_cards(state: State, rules: PackedRules) -> int:
    """The cards that a foundation would take."""
    wanted = 0
    for deck in range(rules.decks):
        home = state.foundation[deck]
        wanted |= (home << 4 | ACES) & ~home
    return wanted & ALL_CARDS


@kernel
def takeable_cards(state: State, rules: PackedRules) -> int:
    """The foundations' top cards, if the rules allow take-backs."""
    tops = 0
    if rules.takebacks:
        for deck in range(rules.decks):
            home = state.foundation[deck]
            tops |= home & ~(home >> 4)
    return tops


@kernel
def foundation_height(state: State, suit: int, deck: int) -> int:
    return count_bits(state.foundation[deck] & CLUBS << suit)


@kernel
def copies_home(state: State, rules: PackedRules, card: int) -> int:
    copies = 0
    for deck in range(rules.decks):
        copies += state.foundation[deck] >> card & 1
    return copies


@kernel
def gap_of(wanted: int, card: int) -> int:
    """How many cards must go home before this one can, on the nearest foundation. The card must not be all home."""
    return rank_of(card) - rank_of(highest(wanted & CLUBS << suit_of(card) & ((2 << card) - 1)))
