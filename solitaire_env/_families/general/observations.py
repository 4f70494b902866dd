"""The two observations that are made by hand: "features", and "actions".

Ranks count from the base. A card's guests build on it, and its hosts are what it builds on. Its gap is how many cards
must go home before it can. A fit is 2 in suit, 1 in another, and 0 for none. Nearness is 8 on top of a pile, and falls
by one a card down to 0. A flaw is 0 for a card that is joined to its host, 2 for one on a card that is not its host,
and 1 for anything between.
"""

from typing import Any

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD, suit_of
from solitaire_env._core.layout import (
    RANK_AND_SUIT,
    Field,
    actions_observer,
    columns_dtype,
    side_by_side,
    write_mask_features,
)
from solitaire_env._core.moves import DRAW, REDEAL, is_pile, source_of, target_of, turns_stock
from solitaire_env._core.places import CELL, FOUNDATION, MAX_CELLS, OPEN, RESERVE, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._families.general.moves import count_of, height_left, lead_card
from solitaire_env._families.general.progress import fills_pile, flaw_left, flaw_made, refills, turns_up
from solitaire_env._families.general.state import UNLIMITED, PackedRules, State, order_of, stock_size
from solitaire_env._families.general.survey import SURVEY, Survey, note_gaps, note_rank, take_survey
from solitaire_env._families.general.theorems import is_safe
from solitaire_env._families.lists import size_of
from solitaire_env._families.pile_features import (
    fit_among,
    nearest_two,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import clear, record_at, scratch, write_row
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.environment import list_hidden, write_peek_features

# Each group maps its columns, in order, to their highest values.
_COUNTS = {"stock": 104, "waste": 104, "reserve": 52, "redeals_left": 4, "face_down": 48, "empty_piles": 4}
_COUNTS |= {"free_cells": 8, "home_in_52nds": 52, "flaws": 96, "base": 12}
_RANKS = {"tops": 3, "bases": 3, "unseen": 8, "wanted_nearness": 8}
_MOVE = {
    **dict.fromkeys(["legal", "draw", "redeal", "home", "takeback", "from_cell", "from_waste", "from_reserve"], 1),
    **dict.fromkeys(["to_cell", "to_empty", "turns_up", "empties_pile", "refills", "safe", "king"], 1),
    **{"flaw_left": 2, "flaw_made": 2, "cards_carried": 13, "rank": 13, "gap": 7, "guest_nearness": 8},
    **{"host_nearness": 8, "other_host_nearness": 8, "source_size": 32, "source_face_down": 6, "source_breaks": 6},
    **{"source_wanted": 8, "target_size": 16, "target_face_down": 6, "target_breaks": 6, "target_wanted": 8},
    **{"target_run": 13, "target_blocked": 4},
}
_BENEATH = {"rank": 13, "gap": 7, "wanted": 1, "fit": 2, "guests": 2, "host_nearness": 8}
_SHOWN = 3  # cards beneath a move's; and of the waste, the reserve and each pile
_ROW = _MOVE | {f"beneath{depth}_{name}": high for depth in range(_SHOWN) for name, high in _BENEATH.items()}
_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (*(f"{card}_{column}" for card in ("top", "base", "beneath") for column in _CARD_COLUMNS),)
_PILE_COLUMNS += ("run_length", "face_down", "size", "breaks")

_MOVE_COLUMNS, _BENEATH_COLUMNS = columns_dtype(_MOVE), columns_dtype(_BENEATH)
_MOVE_SIZE, _BENEATH_SIZE, _COUNTS_SIZE, _CARD, _PILE = map(
    len, (_MOVE, _BENEATH, _COUNTS, _CARD_COLUMNS, _PILE_COLUMNS)
)
_COUNT_SCALES = 1 / np.array([*_COUNTS.values()], np.float32)
_MOST = 127  # that a column can hold, before it is cut off at its own high


def feature_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    piles = "each pile's top card, the base of its top run, the card beneath that, and its counts"
    is_open, has_waste = rules.reserve_is == "open", rules.stock and rules.draw != "row"
    reserve = rules.reserve if is_open else _SHOWN * bool(rules.reserve)
    return side_by_side(
        [
            ("piles", (len(rules.piles), _PILE), 1, _PILE_COLUMNS, piles),
            ("cells", (rules.cells, _CARD), 1, _CARD_COLUMNS, "each cell's card"),
            ("reserve", (reserve, _CARD), 1, _CARD_COLUMNS, "each of its cards" if is_open else "its top cards"),
            ("waste", (_SHOWN * bool(has_waste), _CARD), 1, _CARD_COLUMNS, "its top cards"),
            ("counts", (_COUNTS_SIZE,), 1, (*_COUNTS,), 'those of observation="actions", scaled'),
            ("home", (13, 4), 1, (), "the share of each card's copies that are home"),
            (
                "nearness",
                (13, 4),
                1,
                (),
                "for each card's nearest copy in a pile: 1 on top, and 1/16 less a card on it",
            ),
            ("unseen", (13, 4), 1, (), "the share of each card's copies not yet seen"),
            ("action_mask", (actions,), 1, (), "1 for each legal action"),
            (
                "peek",
                (rules.cards * peek, 3),
                1,
                ("rank", "suit", "pile"),
                "the unseen cards, as the card table has them",
            ),
        ]
    )


@kernel
def observe_features(state: State, rules: PackedRules, peek: bool, mask: Array, out: Array) -> None:
    survey, at = scratch(SURVEY), 0
    take_survey(state, rules, survey)
    note_gaps(state, survey)
    for pile in range(rules.piles):
        size, run = size_of(state, pile), survey.run[pile]
        for height in (size - 1, size - max(run, 1), size - 1 - run):
            at = _write_card(state, rules, survey, _shown_card(state, pile, height, peek), out, at)
        out[at], out[at + 1] = min(run / 13, 1), min(survey.hidden[pile] / 8, 1)
        out[at + 2], out[at + 3] = min(size / 32, 1), min(survey.breaks[pile] / 8, 1)
        at += 4
    for index in range(rules.cells + rules.open_cards):
        card = state.singles[index if index < rules.cells else index - rules.cells + MAX_CELLS]
        at = _write_card(state, rules, survey, card, out, at)
    for depth in range(_SHOWN if rules.reserve else 0):
        at = _write_card(
            state, rules, survey, _shown_card(state, RESERVE, size_of(state, RESERVE) - 1 - depth, peek), out, at
        )
    for depth in range(_SHOWN if rules.stock and rules.draw else 0):
        at = _write_card(state, rules, survey, _shown_card(state, WASTE, state.waste_size - 1 - depth, peek), out, at)
    counts = _counts_of(state, rules, survey)
    for index in range(_COUNTS_SIZE):
        out[at + index] = min(counts[index] * _COUNT_SCALES[index], 1)
    at, share = at + _COUNTS_SIZE, np.float32(1) / rules.copies
    for index in range(52):
        card = index + 4 * state.base - 52 * int(index + 4 * state.base >= 52)
        out[at + index], out[at + 104 + index] = state.copies_home[card] * share, state.unseen[card] * share
        out[at + 52 + index] = max(16 - survey.depth[card], 0) * 0.0625
    write_mask_features(mask, out, at + 3 * 52)
    if peek:
        write_peek_features(state, rules, rules.piles, out[at + 3 * 52 + len(mask) :])


@kernel
def _shown_card(state: State, place: int, height: int, peek: bool) -> int:
    """The card that lies so high in a list, or NO_CARD if there is none to be seen."""
    card = state.cards[state.starts[place] + max(height, 0)]
    return card % FACE_DOWN if height >= 0 and (peek or card < FACE_DOWN) else NO_CARD


@kernel
def _write_card(state: State, rules: PackedRules, survey: Survey, card: int, out: Array, at: int) -> int:
    if card == NO_CARD:
        clear(out[at : at + _CARD])
    else:
        write_row(out, at, RANK_AND_SUIT, 4 * order_of(state, card) + suit_of(card))
        out[at + 5], out[at + 6] = survey.gap[card] / 13, fit_among(rules.hosts[card], card, survey.tops) / 2
    return at + _CARD


@kernel
def _counts_of(state: State, rules: PackedRules, survey: Survey) -> tuple[int, ...]:
    """In the order of `_COUNTS`."""
    stock, waste = stock_size(state), state.waste_size + 0
    redeals_left = _MOST if rules.passes == UNLIMITED else rules.passes - 1 - state.redeals
    sizes = (stock, waste, survey.unplaced - stock - waste, redeals_left, survey.face_down, survey.empty_piles)
    return sizes + (survey.free_cells, state.home * 52 // rules.cards, survey.flaws, state.base + 0)  # noqa: RUF005


def action_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """Every value is cut off at its column's high."""
    return side_by_side(
        [
            ("counts", (_COUNTS_SIZE,), (*_COUNTS.values(),), (*_COUNTS,), "sizes of places, and flaws in the piles"),
            ("ranks", (13, len(_RANKS)), (*_RANKS.values(),), (*_RANKS,), "where each rank's cards are"),
            ("actions", (actions, len(_ROW)), (*_ROW.values(),), (*_ROW,), "a row for each action; zeros if illegal"),
            (
                "peek",
                (rules.cards * peek, 2),
                (13, 4),
                ("rank", "suit"),
                "the unseen cards, as the card table has them",
            ),
        ]
    )


@kernel
def _nearness(depth: int) -> int:
    return max(8 - depth, 0)


@kernel
def _write_summary(state: State, rules: PackedRules, survey: Survey, out: Array) -> None:
    take_survey(state, rules, survey)
    note_gaps(state, survey)
    counts = _counts_of(state, rules, survey)
    for index in range(_COUNTS_SIZE):
        out[index] = min(counts[index], _MOST)
    for order in range(13):
        at, (tops, bases, unseen, depth) = _COUNTS_SIZE + 4 * order, note_rank(state, survey, order)
        out[at], out[at + 1], out[at + 2], out[at + 3] = tops, bases, unseen, _nearness(depth)


@kernel
def _write_row(state: State, rules: PackedRules, peek: bool, survey: Survey, move: int, out: Array) -> None:
    row = record_at(_MOVE_COLUMNS, out, 0)
    row.legal, row.draw, row.redeal = 1, move == DRAW, move == REDEAL
    if turns_stock(move):
        return
    source, target, card, height = source_of(move), target_of(move), lead_card(state, move), height_left(state, move)
    row.home, row.takeback, row.from_cell = target == FOUNDATION, source == FOUNDATION, CELL <= source < OPEN
    row.from_waste, row.from_reserve, row.to_cell = source == WASTE, source == RESERVE or source >= OPEN, target >= CELL
    row.to_empty, row.turns_up, row.refills = (
        fills_pile(state, move),
        turns_up(state, move),
        refills(state, rules, move),
    )
    row.flaw_left, row.flaw_made = flaw_left(state, rules, move), flaw_made(state, rules, move)
    row.cards_carried, row.source_size = min(count_of(move), _MOST), min(height, _MOST)
    row.rank, row.king, row.gap = order_of(state, card) + 1, order_of(state, card) == 12, survey.gap[card]
    first_host, second_host = nearest_two(survey, rules.hosts[card])
    row.host_nearness, row.other_host_nearness = _nearness(first_host), _nearness(second_host)
    row.guest_nearness, row.safe = _nearness(nearest_two(survey, rules.guests[card])[0]), is_safe(state, rules, card)
    if is_pile(source):
        row.empties_pile, row.source_wanted = height == 0, _wanted_nearness(state, survey, source, height)
        row.source_face_down, row.source_breaks = min(survey.hidden[source], _MOST), min(survey.breaks[source], _MOST)
    if is_pile(target):
        _write_target(state, survey, target, card, row)
    for depth in range(min(height, _SHOWN)):
        beneath = _shown_card(state, source, height - 1 - depth, peek)
        if beneath != NO_CARD:
            shown = record_at(_BENEATH_COLUMNS, out, _MOVE_SIZE + depth * _BENEATH_SIZE)
            shown.rank, shown.gap = order_of(state, beneath) + 1, survey.gap[beneath]
            shown.wanted, shown.fit = (
                survey.wanted >> beneath & 1,
                fit_among(rules.hosts[beneath], beneath, survey.tops),
            )
            shown.guests = fit_among(rules.guests[beneath], beneath, survey.bases & ~(1 << card))
            shown.host_nearness = _nearness(nearest_two(survey, rules.hosts[beneath])[0])


@kernel
def _write_target(state: State, survey: Survey, pile: int, card: int, row: Any) -> None:
    size, blocked = size_of(state, pile), 0
    row.target_size, row.target_wanted = min(size, _MOST), _wanted_nearness(state, survey, pile, size)
    row.target_face_down, row.target_breaks = min(survey.hidden[pile], _MOST), min(survey.breaks[pile], _MOST)
    for beneath in state.cards[state.starts[pile] : state.starts[pile + 1]]:
        blocked += int(beneath < FACE_DOWN and order_of(state, beneath) < order_of(state, card))
    row.target_run, row.target_blocked = min(survey.run[pile], _MOST), min(blocked, _MOST)


@kernel
def _wanted_nearness(state: State, survey: Survey, pile: int, size: int) -> int:
    """Of the nearest card that could go home, once the pile has this size."""
    for depth in range(min(size, 8)):
        card = _shown_card(state, pile, size - 1 - depth, False)
        if card != NO_CARD and survey.wanted >> card & 1:
            return _nearness(depth)
    return 0


_HIGHS = [*_COUNTS.values(), *[*_RANKS.values()] * 13]
observe_actions = actions_observer(SURVEY, _write_summary, _write_row, list_hidden, _HIGHS, [*_ROW.values()])
