"""Proving a position lost by showing that an easier game is. It peeks.

In the easier game every talon card is at hand, and any card that has left its dealt place may be wherever suits best.
Only the order in which anchored bases and reserve cards leave remains, which is a far smaller search. This catches the
losses that are dearest to prove otherwise: a few cards block each other while all the rest move freely.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, suit_of
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._core.topics import of_solver
from solitaire_env._families.talon.keys import progress_key
from solitaire_env._families.talon.moves import gather_run, turn_up
from solitaire_env._families.talon.state import (
    KINGS,
    STATE,
    PackedRules,
    State,
    buried_card,
    highest,
    is_anchored,
    lowest,
    peers_of,
    reserve_card,
    without_lowest,
)
from solitaire_env._jit.declare import entry, kernel, record_dtype
from solitaire_env._jit.hashes import empty_table, insert
from solitaire_env._jit.intrinsics import clear_record, copy_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board


class _Counts(Protocol):
    in_talon: Annotated[Array, np.int8, 52]
    held: Annotated[Array, np.int8, 52]  # buried, anchored or in the reserve
    homeward: Annotated[Array, np.int8, 4]  # by suit, the foundations that can have reached the rank in hand
    # These count a card and its peers together, under `rules.first_peer`.
    anchored: Annotated[Array, np.int8, 52]
    hosts_needed: Annotated[Array, np.int8, 52]


_COUNTS = record_dtype(_Counts)


def prove_lost(board: Board, budget: int) -> tuple[bool, int]:
    path = np.empty(MAX_CARDS + 2, STATE)
    path[0] = board.state[0]
    return _find_deadlock(path, board.packed, np.zeros(len(path), np.int64), empty_table(budget), budget)


@entry
@of_solver
def _find_deadlock(path: Array, packed: Array, tried: Array, table: Array, budget: int) -> tuple[bool, int]:
    """Search depth-first from `path[0]`. Returns whether that is proved lost, and how many more positions it stored.

    `path` and `tried` have room for a step for each card; `tried` starts as zeros.
    """
    rules = packed[0]
    if rules.fills_empty != KINGS:  # where an empty pile takes anything, cards seldom block each other for good
        return False, 0
    stored = 0
    depth = 0
    while depth >= 0:
        state, source = path[depth], tried[depth]
        if source == 0 and state.reserve_size == 0 and _spare_piles(state, rules) == rules.piles:
            return False, stored
        tried[depth] += 1
        if source > rules.piles:
            tried[depth] = 0
            depth -= 1
            continue
        copy_record(path[depth + 1], state)
        if _release(path[depth + 1], rules, source) and insert(table, progress_key(path[depth + 1], rules, 0)):
            if stored == budget:
                return False, stored
            stored += 1
            depth += 1
    return True, stored


@kernel
def _spare_piles(state: State, rules: PackedRules) -> int:
    spare = 0
    for pile in range(rules.piles):
        spare += int(not is_anchored(state, rules, pile))
    return spare


@kernel
def _release(state: State, rules: PackedRules, source: int) -> bool:
    """Set free a pile's anchored base, or past the last pile the reserve's top card, if the game has room for it."""
    spare = _spare_piles(state, rules)
    if source == rules.piles:
        state.reserve_size -= 1
        return state.reserve_size >= 0 and _has_room(state, rules, spare)
    if not is_anchored(state, rules, source):
        return False
    state.run[source] = 0
    if not _has_room(state, rules, spare):
        return False
    gather_run(state, rules, source)
    turn_up(state, rules)
    return True


@kernel
def _has_room(state: State, rules: PackedRules, spare_piles: int) -> bool:
    """Whether each freed card can be home or on a host, that host on another, and so on up to a base or a King."""
    counts = scratch(_COUNTS)
    _count_cards(state, rules, counts)
    groups = rules.first_peers
    while groups:
        group = lowest(groups)
        groups = without_lowest(groups)
        at_hand = 0
        stranded = 0
        peers = peers_of(1 << group, rules)
        for card in range(group, highest(peers) + 1):
            if peers >> card & 1:
                free = rules.decks - counts.held[card]
                counts.homeward[suit_of(card)] = min(counts.homeward[suit_of(card)], free)
                at_hand += free
                stranded += max(0, free - counts.in_talon[card] - counts.homeward[suit_of(card)])
        guests = rules.builds_on[group]
        in_tableau = max(stranded, counts.hosts_needed[lowest(guests)] - counts.anchored[group] if guests else 0)
        if in_tableau > at_hand:
            return False
        counts.hosts_needed[group] = in_tableau
        for card in range(group, highest(peers) + 1):
            if peers >> card & 1:  # a card that serves as a host is not home, and nor are those that follow it
                counts.homeward[suit_of(card)] = min(counts.homeward[suit_of(card)], at_hand - in_tableau)
        if peers & KINGS:
            spare_piles -= in_tableau
    return spare_piles >= 0


@kernel
def _count_cards(state: State, rules: PackedRules, counts: _Counts) -> None:
    clear_record(counts)
    for suit in range(4):
        counts.homeward[suit] = rules.decks
    for index in range(state.talon_size):
        counts.in_talon[state.cards[index]] += 1
    for depth in range(state.reserve_size):
        counts.held[reserve_card(state, depth)] += 1
    for pile in range(rules.piles):
        for depth in range(state.buried[pile]):
            counts.held[buried_card(state, pile, depth) % FACE_DOWN] += 1
        if state.run[pile] and is_anchored(state, rules, pile):
            counts.held[highest(state.run[pile])] += 1
            counts.anchored[rules.first_peer[highest(state.run[pile])]] += 1
