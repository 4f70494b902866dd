"""`observation="features"`: flat float32 in [0, 1], for a stock MLP."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.observations import (
    HIDDEN,
    RANK_AND_SUIT,
    fractions,
    write_hidden_features,
    write_mask_features,
)
from solitaire_env._core.rules import Rules
from solitaire_env._families.piles.hidden import list_hidden
from solitaire_env._families.piles.state import PackedRules, State, builds_on, card_at, size_of
from solitaire_env._families.piles.survey import SURVEY, Survey, take_survey
from solitaire_env._jit.declare import Int64, kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import clear, scratch, write_row
from solitaire_env._jit.lanes import write_shares
from solitaire_env._plumbing.arrays import Array

_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (
    *(f"{card}_{column}" for card in ("top", "base", "beneath") for column in _CARD_COLUMNS),
    *("run_length", "face_down", "size", "breaks", "off_suit"),
)
_COUNT_COLUMNS = ("stock", "home", "face_down", "empty_piles", "free_cells")
_CARD, _PILE, _COUNTS = len(_CARD_COLUMNS), len(_PILE_COLUMNS), len(_COUNT_COLUMNS)
_ACE_OF_SPADES = 3  # which every pack has
_HALVES, _EIGHTHS, _THIRTEENTHS, _SIZES = map(fractions, (2, 8, 13, 32))


class _Notes(Protocol):
    survey: Annotated[Survey, SURVEY]
    fitting: Int64  # a bit for each card that builds on a pile
    in_suit: Int64  # and for each whose suit's next card tops one, and takes it
    nearness: Annotated[Array, np.int8, 52]  # in sixteenths


_NOTES = record_dtype(_Notes)


def feature_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """`observe_features` writes these in this order."""
    piles = "each pile's top card, the base of its top run, the card beneath that, and its counts"
    return side_by_side(
        [
            ("piles", (len(rules.piles), _PILE), 1, _PILE_COLUMNS, piles),
            ("cells", (rules.cells, _CARD), 1, _CARD_COLUMNS, "each cell's card"),
            (
                "counts",
                (_COUNTS,),
                1,
                _COUNT_COLUMNS,
                "places' shares of the cards, and the shares that are free",
            ),
            ("home", (13, 4), 1, (), "the share of each card's copies that are home"),
            ("nearness", (13, 4), 1, (), "for each card's nearest copy in sight: 1 on top, and 1/16 less a card on it"),
            ("unseen", (13, 4), 1, (), "the share of each card's copies not yet seen"),
            ("action_mask", (actions,), 1, (), "1 for each legal action"),
            ("peek", (rules.cards * peek, 3), 1, ("rank", "suit", "pile"), "the stock, then face-down cards, top down"),
        ]
    )


@kernel
def observe_features(state: State, rules: PackedRules, peek: bool, mask: Array, out: Array) -> None:
    clear(out[: rules.piles * _PILE + rules.cells * _CARD])  # the other fields are always written whole
    notes = scratch(_NOTES)
    survey = notes.survey
    take_survey(state, rules, survey)
    notes.in_suit, notes.fitting = (survey.tops >> 4) * int(builds_on(rules, _ACE_OF_SPADES, _ACE_OF_SPADES + 4)), 0
    for pile in range(rules.piles):
        notes.fitting |= rules.guests[card_at(state, pile, 0)] if survey.run[pile] else 0
    for pile in range(rules.piles):
        at, size, run = pile * _PILE, size_of(state, pile), survey.run[pile]
        if size:
            _write_card(notes, card_at(state, pile, 0), out, at)
            _write_card(notes, card_at(state, pile, run - 1), out, at + _CARD)
            if run < size and (peek or card_at(state, pile, run) < FACE_DOWN):
                _write_card(notes, card_at(state, pile, run) & FACE_DOWN - 1, out, at + 2 * _CARD)
            at += 3 * _CARD
            out[at], out[at + 1], out[at + 2] = _THIRTEENTHS[run], _EIGHTHS[survey.face_down[pile]], _SIZES[size]
            out[at + 3], out[at + 4] = _EIGHTHS[survey.breaks[pile]], _EIGHTHS[survey.off_suit[pile]]
    at = rules.piles * _PILE
    for cell in range(rules.cells):
        if state.cells[cell] != NO_CARD:
            _write_card(notes, state.cells[cell], out, at + cell * _CARD)
    at += rules.cells * _CARD

    out[at], out[at + 1] = state.stock_size / rules.cards, state.home / rules.cards
    out[at + 2] = state.face_down / rules.cards
    out[at + 3], out[at + 4] = survey.empty_piles / rules.piles, survey.free_cells / max(rules.cells, 1)
    at += _COUNTS
    _note_nearness(notes)
    write_shares(out, at, state.copies_home, rules.copies)
    write_shares(out, at + 52, notes.nearness, 16)
    write_shares(out, at + 104, state.unseen, rules.copies)
    at += 3 * 52
    write_mask_features(mask, out, at)
    if peek:
        hidden = scratch(HIDDEN)
        write_hidden_features(hidden, list_hidden(state, rules, hidden), rules.piles, out[at + len(mask) :])


@kernel
@vectorised
def _note_nearness(notes: _Notes) -> None:
    for card in range(52):
        notes.nearness[card] = max(16 - notes.survey.depth[card], 0)


@kernel
def _write_card(notes: _Notes, card: int, out: Array, at: int) -> None:
    write_row(out, at, RANK_AND_SUIT, card)
    out[at + 5] = _THIRTEENTHS[notes.survey.gap[card]]
    out[at + 6] = _HALVES[(notes.fitting >> card & 1) << (notes.in_suit >> card & 1)]
