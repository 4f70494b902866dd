"""What the two families share whose piles are plain lists, one after another in an array of cards."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.places import MAX_PILES
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.tableau import builds_on
from solitaire_env._jit.declare import Flag, Int16, Int64, kernel
from solitaire_env._jit.intrinsics import wrapping_add
from solitaire_env._jit.lanes import lane_numbers, lanes_at, least, sum_of, where
from solitaire_env._plumbing.arrays import Array

ONE_CARD, RUNS, SUPERMOVES, SAME_SUIT_RUNS, GROUPS = range(5)
# How a card lies on the one beneath it. The numbers are also how much is wrong with that.
JOINED, OFF_SUIT, BREAK = range(3)
ON_FACE_DOWN, IS_FACE_DOWN = 3, 4  # `lie_of` tells these apart from a BREAK
IN_CELL = 1  # how much is wrong with lying in a cell
NOTHING = 52  # in place of a face-up card. Nothing builds on it
ALLOWANCE = 16  # progress actions in a row that may achieve nothing
# RandomState, unlike Generator, promises the same numbers in every NumPy.
KEY_WEIGHTS = np.random.RandomState(3).randint(-(2**63), 2**63 - 1, MAX_CARDS, dtype=np.int64) | 1
AT_ONCE = 16  # cards of a list that are read as lanes
_NARROW = 512


class ListRules(Protocol):
    """`Rules` as data, so that a new game needs no compiling. Each family adds the rest."""

    guests: Annotated[Array, np.int64, NOTHING + 1]  # a bit for each card of the pack that builds on each card
    hosts: Annotated[Array, np.int64, 52]  # and for each that it builds on
    in_pack: Int64  # and for each that the pack has at all
    cards: Int16
    goal: Int16
    copies: Int16  # of each card that the pack has at all
    piles: Int16
    cells: Int16
    cells_dealt: Int16
    stock: Int16
    face_down: Int16  # in the piles, as dealt
    moves: Int16
    loosest_lie: Int16  # of a card on another, for the two to move together
    runs_go_home: Flag
    suits_matter: Flag  # whether building in suit is better than merely building
    pack: Annotated[Array, np.int8, 52]  # the cards of one deck
    pile_size: Annotated[Array, np.int16, MAX_PILES]  # as dealt
    dealt_face_down: Annotated[Array, np.int8, MAX_CARDS]  # for each tableau card, pile after pile
    lies: Annotated[Array, np.int8, 2 * FACE_DOWN, 2 * FACE_DOWN]  # by card, and the card beneath it


class Lists(Protocol):
    """List n is `cards[starts[n]:starts[n + 1]]`, bottom first. `cards` has room to read lanes past the last."""

    starts: Array
    cards: Array


def pack_list_rules(rules: Rules, packed: np.void) -> None:
    suit_for = {4: (0, 1, 2, 3), 2: (3, 2, 2, 3), 1: (3, 3, 3, 3)}[rules.suits]  # with two, colours stay as they are
    packed["pack"] = pack = [card // 4 * 4 + suit_for[card % 4] for card in range(52)]
    packed["in_pack"] = sum(1 << card for card in set(pack))
    for guest in set(pack):
        for host in {*pack[(guest // 4 + 1) % 13 * 4 :][:4]}:
            packed["guests"][host] |= builds_on(rules, guest, host) << guest
            packed["hosts"][guest] |= builds_on(rules, guest, host) << host
    packed["cards"] = packed["goal"] = rules.cards
    packed["copies"] = rules.decks * 4 // rules.suits
    packed["piles"], packed["stock"] = len(rules.piles), rules.stock
    packed["cells"], packed["cells_dealt"] = rules.cells, rules.cells_dealt
    packed["moves"] = ("one-card", "runs", "supermoves", "same-suit-runs", "groups").index(rules.moves)
    packed["loosest_lie"] = {"one-card": -1, "same-suit-runs": JOINED, "groups": BREAK}.get(str(rules.moves), OFF_SUIT)
    packed["runs_go_home"] = rules.home == "runs"
    packed["suits_matter"] = suits_matter = rules.home == "runs" or rules.moves == "same-suit-runs"
    lies = packed["lies"]
    lies[:FACE_DOWN, :FACE_DOWN], lies[:FACE_DOWN, FACE_DOWN:], lies[FACE_DOWN:] = BREAK, ON_FACE_DOWN, IS_FACE_DOWN
    card, beneath = np.indices((52, 52))
    builds, is_off_suit = packed["guests"][beneath] >> card & 1, suits_matter & (card % 4 != beneath % 4)
    lies[:52, :52] = np.where(builds, np.where(is_off_suit, OFF_SUIT, JOINED), BREAK)
    packed["pile_size"][: len(rules.piles)] = [len(pile) for pile in rules.piles]
    faces = "".join(rules.piles)
    packed["dealt_face_down"][: len(faces)] = [face == "D" for face in faces]
    packed["face_down"] = faces.count("D")


def split_budget(rules: Rules, positions: int) -> tuple[int, int]:
    """Turns are many, so each gets only a share. Where runs are sorted they are long too, and width pays best."""
    if positions <= _NARROW:
        return positions, 0
    return (max(_NARROW, positions // 4), 0) if rules.home == "runs" else (_NARROW, positions // 2)


@kernel
def size_of(state: Lists, pile: int) -> int:
    return state.starts[pile + 1] - state.starts[pile]


@kernel
def card_at(state: Lists, pile: int, depth: int) -> int:
    """The card with `depth` others on it, with FACE_DOWN added if it is."""
    return state.cards[state.starts[pile + 1] - 1 - depth]


@kernel
def lie_of(rules: ListRules, card: int, beneath: int) -> int:
    """Either card may be face down."""
    return rules.lies[card, beneath]


@kernel
def join_of(rules: ListRules, card: int, beneath: int) -> int:
    return min(lie_of(rules, card, beneath), BREAK)


@kernel
def ends_in_whole_run(state: Lists, pile: int) -> bool:
    """From King down to Ace, in one suit."""
    if size_of(state, pile) < 13 or card_at(state, pile, 0) >= 4:
        return False
    for depth in range(1, 13):
        if card_at(state, pile, depth) != card_at(state, pile, 0) + 4 * depth:
            return False
    return True


@kernel
def list_key(state: Lists, pile: int, peek: bool) -> int:
    key, size = 0, size_of(state, pile)
    for height in range(0, size, AT_ONCE):
        cards = lanes_at(state.cards, state.starts[pile] + height, AT_ONCE)
        cards = where(lane_numbers(AT_ONCE) < size - height, least(cards, 127 if peek else FACE_DOWN) + 1, 0)
        key = wrapping_add(key, sum_of(cards * lanes_at(KEY_WEIGHTS, height, AT_ONCE)))
    return key
