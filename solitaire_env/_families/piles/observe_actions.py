"""`observation="actions"`: flat int8, with a summary of the position and a row of features for each legal action.

A card's guests build on it, and its hosts are what it builds on. Its gap is how many cards must go home before it can.
A fit is 2 in suit, 1 in another, and 0 for none. Nearness is 8 on top of a pile, and falls by one a card down to 0. A
flaw is 0 for a card that is joined to its host, 2 for one on a card that is not its host, and 1 for anything between.
"""

from typing import Any

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, most_by_rank, rank_of, sum_by_rank, with_spare_lanes
from solitaire_env._core.layout import Field, actions_observer, columns_dtype, side_by_side
from solitaire_env._core.moves import DRAW, is_pile, source_of, target_of
from solitaire_env._core.places import CELL, FOUNDATION
from solitaire_env._core.rules import Rules
from solitaire_env._families.lists import JOINED, card_at, join_of, size_of
from solitaire_env._families.pile_features import (
    fit_among,
    nearest_two,
)
from solitaire_env._families.piles.cards import list_hidden
from solitaire_env._families.piles.moves import count_of, lead_card
from solitaire_env._families.piles.progress import fills_pile, flaw_left, flaw_made, flaw_on_table, turns_up
from solitaire_env._families.piles.search import is_safe, rows_left
from solitaire_env._families.piles.state import PackedRules, State, is_wanted
from solitaire_env._families.piles.survey import SURVEY, Survey, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import record_at
from solitaire_env._jit.lanes import as_int8, flags_of, interleaved, lanes_of, most, sum_of, where, write_lanes
from solitaire_env._plumbing.arrays import Array

# Each group maps its columns, in order, to their highest values.
_MOVE = {
    **dict.fromkeys(["legal", "draw", "home", "from_cell", "to_cell", "to_empty", "turns_up", "empties_pile"], 1),
    **{"flaw_left": 2, "flaw_made": 2, "cards_carried": 13, "run_left": 13, "run_made": 13},
    **{"rank": 13, "king": 1, "gap": 7, "safe": 1, "guest_nearness": 8, "host_nearness": 8, "other_host_nearness": 8},
    **{"source_size": 16, "source_face_down": 6, "source_breaks": 6, "source_off_suit": 6, "source_wanted": 8},
    **{"target_size": 16, "target_face_down": 6, "target_breaks": 6, "target_off_suit": 6, "target_wanted": 8},
    **{"target_blocked": 4, "target_guests": 2, "top_rank": 13, "top_guests": 2},
}
_BENEATH = {"rank": 13, "gap": 7, "wanted": 1, "fit": 2, "guests": 2, "flaw": 2, "host_nearness": 8}
_BENEATH_SHOWN = 3
_ROW = {
    **_MOVE,
    **{f"beneath{depth}_{name}": high for depth in range(_BENEATH_SHOWN) for name, high in _BENEATH.items()},
}
_COUNTS = {"rows_left": 6, "face_down": 48, "empty_piles": 4, "free_cells": 8, "home_in_13ths": 13}
_COUNTS |= {"breaks": 48, "off_suit": 24}
_RANKS = {"tops": 3, "bases": 3, "unseen": 8, "wanted_nearness": 8}
_MOST = 127  # that a column can hold, before it is cut off at its own high

# The same columns as records, which the kernels write by name.
_MOVE_COLUMNS, _BENEATH_COLUMNS, _COUNT_COLUMNS = map(columns_dtype, (_MOVE, _BENEATH, _COUNTS))
_MOVE_SIZE, _BENEATH_SIZE, _ROW_SIZE, _COUNTS_SIZE, _RANKS_SIZE = map(len, (_MOVE, _BENEATH, _ROW, _COUNTS, _RANKS))
_HIGHS = np.array([*_COUNTS.values(), *[*_RANKS.values()] * 13], np.int8)
_ROW_HIGHS = np.array([*_ROW.values()], np.int8)


def action_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """`observe_actions` writes these in this order. Every value is cut off at its column's high."""
    return side_by_side(
        [
            ("counts", (_COUNTS_SIZE,), (*_COUNTS.values(),), (*_COUNTS,), "sizes of places, and flaws in the piles"),
            ("ranks", (13, _RANKS_SIZE), (*_RANKS.values(),), (*_RANKS,), "where each rank's cards are"),
            ("actions", (actions, _ROW_SIZE), (*_ROW.values(),), (*_ROW,), "a row for each action; zeros if illegal"),
            ("peek", (rules.cards * peek, 2), (13, 4), ("rank", "suit"), "the stock, then face-down cards; top first"),
        ]
    )


@kernel
def _nearness(depth: int) -> int:
    return max(8 - depth, 0)


@kernel
def _write_summary(state: State, rules: PackedRules, survey: Survey, out: Array) -> None:
    take_survey(state, rules, survey)
    counts = record_at(_COUNT_COLUMNS, out, 0)
    counts.rows_left, counts.face_down = min(rows_left(state, rules), _MOST), min(state.face_down, _MOST)
    counts.empty_piles, counts.free_cells = survey.empty_piles, survey.free_cells
    counts.home_in_13ths = state.home * 13 // rules.cards
    counts.breaks = min(sum_of(lanes_of(state.breaks)), _MOST)
    counts.off_suit = min(sum_of(lanes_of(state.off_suit)), _MOST)
    ranks = (  # in the order of _RANKS
        sum_by_rank(as_int8(flags_of(survey.tops))),
        sum_by_rank(as_int8(flags_of(survey.bases))),
        sum_by_rank(with_spare_lanes(lanes_of(state.unseen))),
        most_by_rank(where(flags_of(state.wanted), most(8 - lanes_of(survey.depth), 0), 0)),
    )
    write_lanes(out, _COUNTS_SIZE, interleaved(ranks))


@kernel
def _write_row(state: State, rules: PackedRules, peek: bool, survey: Survey, move: int, out: Array) -> None:
    row = record_at(_MOVE_COLUMNS, out, 0)
    row.legal, row.draw = 1, move == DRAW
    if move == DRAW:
        return
    source, target, count, card = source_of(move), target_of(move), count_of(move), lead_card(state, move)
    row.home, row.from_cell, row.to_cell = target == FOUNDATION, source >= CELL, target >= CELL
    row.to_empty, row.turns_up = fills_pile(state, move), turns_up(state, move)
    row.flaw_left, row.flaw_made = flaw_left(state, rules, move), flaw_made(state, rules, move)
    row.cards_carried = min(count, _MOST)
    row.rank, row.king, row.gap = rank_of(card) + 1, rank_of(card) == 12, survey.gap[card]
    row.safe = is_safe(state, rules, card)
    first_host, second_host = nearest_two(survey, rules.hosts[card])
    row.host_nearness, row.other_host_nearness = _nearness(first_host), _nearness(second_host)
    row.guest_nearness = _nearness(nearest_two(survey, rules.guests[card])[0])
    top = card_at(state, source, 0) if is_pile(source) else card
    row.top_rank, row.top_guests = rank_of(top) + 1, _fit_of_guests(rules, top, survey.bases)
    if is_pile(source):
        _write_source(state, rules, survey, source, count, row)
        _write_beneath(state, rules, peek, survey, source, count, out)
    if is_pile(target) and size_of(state, target):
        _write_target(state, rules, survey, target, card, row)
        row.run_made = min(count + state.run[target] * int(row.flaw_made == JOINED), _MOST)


@kernel
def _fit_of_guests(rules: PackedRules, host: int, bases: int) -> int:
    return fit_among(rules.guests[host], host, bases)


@kernel
def _wanted_nearness(state: State, rules: PackedRules, pile: int, lifted: int) -> int:
    """Of the nearest card that could go home, once so many are lifted off."""
    for depth in range(lifted, min(size_of(state, pile), lifted + 8)):
        card = card_at(state, pile, depth)
        if card < FACE_DOWN and is_wanted(state, card):
            return _nearness(depth - lifted)
    return 0


@kernel
def _write_source(state: State, rules: PackedRules, survey: Survey, pile: int, count: int, row: Any) -> None:
    row.empties_pile, row.run_left = count == size_of(state, pile), max(state.run[pile] - count, 0)
    row.source_size, row.source_face_down = min(size_of(state, pile) - count, _MOST), min(state.hidden[pile], _MOST)
    row.source_breaks, row.source_off_suit = min(state.breaks[pile], _MOST), min(state.off_suit[pile], _MOST)
    row.source_wanted = _wanted_nearness(state, rules, pile, count)


@kernel
def _write_target(state: State, rules: PackedRules, survey: Survey, pile: int, card: int, row: Any) -> None:
    row.target_size, row.target_face_down = min(size_of(state, pile), _MOST), min(state.hidden[pile], _MOST)
    row.target_breaks, row.target_off_suit = min(state.breaks[pile], _MOST), min(state.off_suit[pile], _MOST)
    row.target_wanted = _wanted_nearness(state, rules, pile, 0)
    row.target_guests = _fit_of_guests(rules, card_at(state, pile, 0), survey.bases & ~(1 << card))
    blocked = 0
    for depth in range(size_of(state, pile)):  # a face-down card counts as higher than any
        blocked += int(rank_of(card_at(state, pile, depth)) < rank_of(card))
    row.target_blocked = min(blocked, _MOST)


@kernel
def _write_beneath(
    state: State, rules: PackedRules, peek: bool, survey: Survey, pile: int, count: int, out: Array
) -> None:
    size, lead = size_of(state, pile), card_at(state, pile, count - 1)
    for index in range(min(size - count, _BENEATH_SHOWN)):
        card = card_at(state, pile, count + index)
        if card >= FACE_DOWN and not peek:
            continue
        card %= FACE_DOWN
        shown = record_at(_BENEATH_COLUMNS, out, _MOVE_SIZE + index * _BENEATH_SIZE)
        shown.rank, shown.gap, shown.wanted = rank_of(card) + 1, survey.gap[card], is_wanted(state, card)
        shown.fit = fit_among(rules.hosts[card], card, survey.tops)
        shown.guests = _fit_of_guests(rules, card, survey.bases & ~(1 << lead))
        shown.host_nearness = _nearness(nearest_two(survey, rules.hosts[card])[0])
        is_bottom = count + index + 1 == size
        shown.flaw = flaw_on_table(card) if is_bottom else join_of(rules, card, card_at(state, pile, count + index + 1))


observe_actions = actions_observer(SURVEY, _write_summary, _write_row, list_hidden, _HIGHS, _ROW_HIGHS)
