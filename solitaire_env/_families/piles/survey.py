"""What a fair player would note about a position, counted once for the features that describe it to a net."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.places import MAX_PILES
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.piles.state import (
    BREAK,
    IS_FACE_DOWN,
    JOINED,
    OFF_SUIT,
    PackedRules,
    State,
    lie_of,
)
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, eight_bytes, trailing_zeros
from solitaire_env._plumbing.arrays import Array

OUT_OF_SIGHT = 127
_EACH_FACE_DOWN = FACE_DOWN * 0x0101010101010101
_RANKS = (np.arange(52) // 4).astype(np.int8)


class Survey(Protocol):
    tops: Int64  # a bit for each card that is on top of a pile
    bases: Int64  # and for each that leads a pile's top run, or is in a cell
    empty_piles: Int64
    free_cells: Int64
    # The cards on the nearest face-up copy in a pile or cell, or OUT_OF_SIGHT. Entries from 52 up mean nothing.
    depth: Annotated[Array, np.int8, 2 * FACE_DOWN]
    gap: Annotated[Array, np.int8, 52]
    run: Annotated[Array, np.int16, MAX_PILES]  # the length of each pile's top run
    face_down: Annotated[Array, np.int16, MAX_PILES]
    breaks: Annotated[Array, np.int16, MAX_PILES]  # among its face-up cards
    off_suit: Annotated[Array, np.int16, MAX_PILES]


SURVEY = record_dtype(Survey)


@kernel
def take_survey(state: State, rules: PackedRules, survey: Survey) -> None:
    clear_record(survey)
    for card in range(52):
        survey.depth[card] = OUT_OF_SIGHT
    for card in range(52):
        survey.gap[card] = _RANKS[card]
    if state.home > 0 and not rules.runs_go_home:
        for card in range(4, 52):
            survey.gap[card] = (survey.gap[card - 4] + 1) * int(state.copies_home[card - 4] == state.copies_home[card])
    for cell in range(rules.cells):
        card = state.cells[cell]
        if card == NO_CARD:
            survey.free_cells += 1
        else:
            survey.depth[card] = 0
            survey.bases |= 1 << card
    for pile in range(rules.piles):
        bottom, top = state.starts[pile], state.starts[pile + 1] - 1
        if top < bottom:
            survey.empty_piles += 1
            continue
        first = _first_face_up(state, bottom, top)
        # This loop has no branch: a byte of `lies` counts each way that cards lie.
        lies, base, beneath = first - bottom << 8 * IS_FACE_DOWN, first, FACE_DOWN
        for index in range(first, top + 1):
            card = state.cards[index]
            lie = lie_of(rules, card, beneath)
            lies += 1 << 8 * lie
            base = base if lie == JOINED else index
            survey.depth[card] = min(survey.depth[card], top - index)
            beneath = card
        survey.breaks[pile], survey.off_suit[pile] = lies >> 8 * BREAK & 0xFF, lies >> 8 * OFF_SUIT & 0xFF
        survey.face_down[pile] = lies >> 8 * IS_FACE_DOWN
        if beneath < FACE_DOWN:
            survey.run[pile] = top + 1 - base
            survey.tops |= 1 << beneath
            survey.bases |= 1 << state.cards[base]


@kernel
def _first_face_up(state: State, bottom: int, top: int) -> int:
    """Its index in `cards`, or `top + 1`. Eight cards are tested at once, which spares most piles a branch."""
    first = bottom
    if bottom + 8 <= MAX_CARDS:
        first = min(bottom + (trailing_zeros(~eight_bytes(state.cards, bottom) & _EACH_FACE_DOWN) >> 3), top + 1)
    while first <= top and state.cards[first] >= FACE_DOWN:
        first += 1
    return first


@kernel
def fit_among(rules: PackedRules, card: int, tops: int) -> int:
    """2 if the next card of its suit is among these and takes it, 1 if another does, else 0."""
    hosts = rules.hosts[card] & tops
    return int(hosts != 0) + (hosts >> card + 4 & 1)


@kernel
def nearest_two(survey: Survey, cards: int) -> tuple[int, int]:
    """The depths of the two nearest of these cards."""
    first = second = OUT_OF_SIGHT
    while cards:
        depth = survey.depth[trailing_zeros(cards)]
        cards &= cards - 1
        first, second = min(first, depth), min(second, max(first, depth))
    return first, second
