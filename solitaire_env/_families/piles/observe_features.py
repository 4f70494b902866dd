"""`observation="features"`: flat float32 in [0, 1], for a stock MLP."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import CARD_LANES, FACE_DOWN
from solitaire_env._core.layout import (
    HIDDEN,
    RANK_AND_SUIT,
    Field,
    fractions,
    side_by_side,
    write_hidden_features,
    write_mask_features,
)
from solitaire_env._core.rules import Rules
from solitaire_env._families.lists import NOTHING, size_of
from solitaire_env._families.piles.cards import list_hidden
from solitaire_env._families.piles.state import PackedRules, State, builds_on
from solitaire_env._families.piles.survey import SURVEY, Survey, take_survey
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import scratch, write_row
from solitaire_env._jit.lanes import as_float32, flags_of, lanes_of, most, write_lanes
from solitaire_env._plumbing.arrays import Array

_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (
    *(f"{card}_{column}" for card in ("top", "base", "beneath") for column in _CARD_COLUMNS),
    *("run_length", "face_down", "size", "breaks", "off_suit"),
)
_COUNT_COLUMNS = ("stock", "home", "face_down", "empty_piles", "free_cells")
_CARD, _PILE, _COUNTS = len(_CARD_COLUMNS), len(_PILE_COLUMNS), len(_COUNT_COLUMNS)
_ACE_OF_SPADES = 3  # which every pack has
_EIGHTHS, _THIRTEENTHS, _SIZES = map(fractions, (8, 13, 32))
_RANK_AND_SUIT = np.pad(RANK_AND_SUIT, ((0, 1), (0, 3)))  # with zeros for NOTHING, and as wide as a CPU's register
_GAP_AND_FIT = np.array([(_THIRTEENTHS[gap], fit / 2) for gap in range(13) for fit in range(3)], np.float32)


class _Notes(Protocol):
    survey: Annotated[Survey, SURVEY]
    gap_and_fit: Annotated[Array, np.int8, CARD_LANES]  # for each card, a row of `_GAP_AND_FIT`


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
    notes = scratch(_NOTES)
    survey = notes.survey
    take_survey(state, rules, survey)
    fitting = 0
    for pile in range(rules.piles):
        fitting |= rules.guests[state.top[pile]]
    in_suit = fitting & (survey.tops >> 4) * int(builds_on(rules, _ACE_OF_SPADES, _ACE_OF_SPADES + 4))
    write_lanes(notes.gap_and_fit, 0, 3 * lanes_of(survey.gap) + flags_of(fitting) + flags_of(in_suit))
    notes.gap_and_fit[NOTHING] = 0
    for pile in range(rules.piles):
        at, size, run = pile * _PILE, size_of(state, pile), state.run[pile]
        beneath = state.cards[max(state.starts[pile + 1] - 1 - run, 0)]
        is_shown = int(run < size) & (int(beneath < FACE_DOWN) | int(peek))
        _write_card(notes, state.top[pile], out, at)
        _write_card(notes, state.base[pile], out, at + _CARD)
        _write_card(notes, beneath & FACE_DOWN - 1 if is_shown else NOTHING, out, at + 2 * _CARD)
        at += 3 * _CARD
        out[at], out[at + 1], out[at + 2] = _THIRTEENTHS[run], _EIGHTHS[state.hidden[pile]], _SIZES[size]
        out[at + 3], out[at + 4] = _EIGHTHS[state.breaks[pile]], _EIGHTHS[state.off_suit[pile]]
    at = rules.piles * _PILE
    for cell in range(rules.cells):
        _write_card(notes, min(state.cells[cell] & 63, NOTHING), out, at + cell * _CARD)
    at += rules.cells * _CARD

    out[at], out[at + 1] = state.stock_size / rules.cards, state.home / rules.cards
    out[at + 2] = state.face_down / rules.cards
    out[at + 3], out[at + 4] = survey.empty_piles / rules.piles, survey.free_cells / max(rules.cells, 1)
    at += _COUNTS
    write_lanes(out, at, as_float32(lanes_of(state.copies_home)) / rules.copies)  # each covers the last's spare lanes
    write_lanes(out, at + 52, as_float32(most(16 - lanes_of(survey.depth), 0)) / 16)
    write_lanes(out, at + 104, as_float32(lanes_of(state.unseen)) / rules.copies)
    at += 3 * 52
    write_mask_features(mask, out, at)
    if peek:
        hidden = scratch(HIDDEN)
        write_hidden_features(hidden, list_hidden(state, rules, hidden), rules.piles, out[at + len(mask) :])


@kernel
def _write_card(notes: _Notes, card: int, out: Array, at: int) -> None:
    write_row(out, at, _RANK_AND_SUIT, card)
    write_row(out, at + 5, _GAP_AND_FIT, notes.gap_and_fit[card])
