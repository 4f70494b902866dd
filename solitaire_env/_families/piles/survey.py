"""What a fair player would note about a position, counted once for the features that describe it to a net."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.state import FACE_DOWN, MAX_PILES
from solitaire_env._families.piles.state import (
    BREAK,
    JOINED,
    NO_CARD,
    OFF_SUIT,
    PackedRules,
    State,
    card_at,
    join_of,
    size_of,
)
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, trailing_zeros
from solitaire_env._plumbing.arrays import Array

OUT_OF_SIGHT = 127


class Survey(Protocol):
    tops: Int64  # a bit for each card that is on top of a pile
    bases: Int64  # and for each that leads a pile's top run, or is in a cell
    empty_piles: Int64
    free_cells: Int64
    depth: Annotated[Array, np.int8, 52]  # the cards on the nearest face-up copy in a pile or cell, or OUT_OF_SIGHT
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
        follows_gap = card >= 4 and state.copies_home[card - 4] == state.copies_home[card]
        survey.gap[card] = survey.gap[card - 4] + 1 if follows_gap else 0
    for cell in range(rules.cells):
        card = state.cells[cell]
        if card == NO_CARD:
            survey.free_cells += 1
        else:
            survey.depth[card] = 0
            survey.bases |= 1 << card
    for pile in range(rules.piles):
        size = size_of(state, pile)
        survey.empty_piles += int(size == 0)
        above = FACE_DOWN
        for depth in range(size):
            card = card_at(state, pile, depth)
            if card >= FACE_DOWN:
                survey.face_down[pile] += 1
            else:
                survey.depth[card] = min(survey.depth[card], depth, OUT_OF_SIGHT - 1)
                join = join_of(rules, above, card) if above < FACE_DOWN else JOINED
                survey.breaks[pile] += int(join == BREAK)
                survey.off_suit[pile] += int(join == OFF_SUIT)
                survey.run[pile] += int(join == JOINED and survey.run[pile] == depth)
            above = card
        if survey.run[pile]:
            survey.tops |= 1 << card_at(state, pile, 0)
            survey.bases |= 1 << card_at(state, pile, survey.run[pile] - 1)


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
