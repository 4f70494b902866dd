"""What the value nets of both families of lists are told about a pile. A trained net depends on every number here.

Ranks count from `base`. `first` is the row at which these features start in the family's table.
"""

from typing import Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, rank_of, suit_of
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.lists import JOINED, OFF_SUIT, ListRules, Lists, card_at, join_of, size_of
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import trailing_zeros
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import first_rows

OUT_OF_SIGHT = 127
CLUBS = sum(1 << card for card in range(0, 52, 4))
DEPTH_BAND = np.searchsorted([1, 2, 3, 5, 8, OUT_OF_SIGHT], np.arange(MAX_CARDS), side="right").astype(np.int8)
_ON_TABLE, _ON_FACE_DOWN, _ON_OTHER_SUIT, _ON_HIGHER, _ON_LOWER = range(5)  # what the lowest card of a run lies on
# Each kind of feature has a row for every combination of its attributes.
_ATTRIBUTES = (
    (13, 13, 5),  # a run: lowest rank, length, runs on it
    (5, 13, 5, 3),  # a run: what it lies on, lowest rank, runs on it, fit
    (5, 7, 7, 3),  # a run: what it lies on, how deep its two nearest hosts lie, face-down cards beneath
    (8, 6, 3, 2),  # a card: gap, depth, lower cards beneath it (of its suit, for 2), it leads a run
)
_RUN, _BASE, _HOSTS, _CARD, PILE_FEATURES = first_rows(_ATTRIBUTES)


class CardNotes(Protocol):
    """The part of a family's survey that is read here."""

    tops: int  # a bit for each card that is on top of a pile
    depth: Array  # for each card, the cards on its nearest face-up copy, or OUT_OF_SIGHT
    gap: Array  # and how many must go home before it can


def first_pile_weights() -> Array:
    """Rules of thumb, as a weight for each of these rows."""
    runs, bases, hosts, cards = map(np.zeros, _ATTRIBUTES)
    bases[:] = np.array([-0.03, -0.06, -0.03, -0.06, -0.07])[:, None, None, None]
    cards[:] = -0.01 * np.arange(3)[:, None]
    return np.concatenate([table.ravel() for table in (runs, bases, hosts, cards)])


@kernel
def above_base(card: int, base: int) -> int:
    """A face-up card's rank, from 0 for the first to go home to 12 for the last."""
    return rank_of(card) - base + 13 * int(rank_of(card) < base)


@kernel
def fit_among(partners: int, card: int, cards: int) -> int:
    """2 if one of a card's hosts or guests is among these cards and of its suit, 1 if another is, else 0."""
    return int(partners & cards != 0) + int(partners & cards & CLUBS << suit_of(card) != 0)


@kernel
def nearest_two(notes: CardNotes, cards: int) -> tuple[int, int]:
    """The depths of the two nearest of these cards."""
    first = second = OUT_OF_SIGHT
    while cards:
        depth = notes.depth[trailing_zeros(cards)]
        cards &= cards - 1
        first, second = min(first, depth), min(second, max(first, depth))
    return first, second


@kernel
def add_runs(
    state: Lists, rules: ListRules, notes: CardNotes, pile: int, hidden: int, base: int, first: int, rows: Array
) -> int:
    """Write three rows for each run of a pile with so many face-down cards, and return their count."""
    size, count, length, runs_above = size_of(state, pile), 0, 0, 0
    for depth in range(size):
        card, lies_on = card_at(state, pile, depth), _ON_TABLE
        if card >= FACE_DOWN:
            continue
        length, rank = length + 1, above_base(card, base)
        if depth + 1 < size:
            beneath = card_at(state, pile, depth + 1)
            join = join_of(rules, card, beneath)
            if join == JOINED:
                continue
            lies_on = _ON_HIGHER if above_base(beneath, base) > rank else _ON_LOWER
            lies_on = _ON_FACE_DOWN if beneath >= FACE_DOWN else _ON_OTHER_SUIT if join == OFF_SUIT else lies_on
        above, fit = min(runs_above, 4), fit_among(rules.hosts[card], card, notes.tops)
        first_host, second_host = nearest_two(notes, rules.hosts[card])
        rows[count] = first + _RUN + (rank * 13 + min(length, 13) - 1) * 5 + above
        rows[count + 1] = first + _BASE + ((lies_on * 13 + rank) * 5 + above) * 3 + fit
        hosts = DEPTH_BAND[first_host] * 7 + DEPTH_BAND[second_host]
        rows[count + 2] = first + _HOSTS + (lies_on * 49 + hosts) * 3 + min((hidden + 1) // 2, 2)
        count, length, runs_above = count + 3, 0, runs_above + 1
    return count


@kernel
def add_cards(state: Lists, rules: ListRules, notes: CardNotes, pile: int, base: int, first: int, rows: Array) -> int:
    """Write a row for each face-up card of a pile, unless only runs go home, and return their count."""
    count, cards_beneath, beneath = 0, 0, FACE_DOWN
    for depth in range(-1 if rules.runs_go_home else size_of(state, pile) - 1, -1, -1):
        card = card_at(state, pile, depth)
        if card < FACE_DOWN:
            lower = cards_beneath & (1 << 4 * above_base(card, base)) - 1
            blocks = int(lower != 0) + int(lower & CLUBS << suit_of(card) != 0)
            row = (min(notes.gap[card], 7) * 6 + min(DEPTH_BAND[depth], 5)) * 3 + blocks
            rows[count] = first + _CARD + row * 2 + int(join_of(rules, card, beneath) != JOINED)
            count += 1
            cards_beneath |= 1 << 4 * above_base(card, base) + suit_of(card)
        beneath = card
    return count
