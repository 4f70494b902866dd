"""What a fair player would note about a position, for all that judges or describes one. It reads no unseen card."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.places import MAX_CELLS, MAX_PILES, RESERVE
from solitaire_env._families.general.moves import empty_piles_of
from solitaire_env._families.general.state import (
    TALON,
    PackedRules,
    State,
    held_singles,
    order_of,
    wanted_cards,
)
from solitaire_env._families.lists import BREAK, IN_CELL, JOINED, OFF_SUIT, lie_of, size_of
from solitaire_env._families.pile_features import (
    OUT_OF_SIGHT,
    nearest_two,
)
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import count_bits, trailing_zeros
from solitaire_env._plumbing.arrays import Array


class Survey(Protocol):
    wanted: Int64  # a bit for each card that could go home
    tops: Int64  # and for each that is on top of a pile
    bases: Int64  # and for each that leads a pile's top run, or lies alone and could be played
    empty_piles: Int64
    free_cells: Int64
    unplaced: Int64  # the cards of the talon and the reserve
    face_down: Int64  # in the piles
    joins: Int64
    flaws: Int64  # the sum of what is wrong with where each face-up card of the piles and the cells lies
    blockers: Int64  # face-up cards that lie above one that goes home sooner
    wanted_depths: Int64  # the sum of the cards above each that could go home
    hidden: Annotated[Array, np.int16, MAX_PILES]
    breaks: Annotated[Array, np.int16, MAX_PILES]
    off_suit: Annotated[Array, np.int16, MAX_PILES]
    run: Annotated[Array, np.int16, MAX_PILES]  # how many of its top cards are joined
    depth: Annotated[Array, np.int8, 52]  # the cards on its nearest face-up copy in a pile, or OUT_OF_SIGHT
    gap: Annotated[Array, np.int8, 52]  # how many cards must go home before it can


SURVEY = record_dtype(Survey)


@kernel
def take_survey(state: State, rules: PackedRules, survey: Survey) -> None:
    singles = held_singles(state)
    in_cells = count_bits(singles & (1 << MAX_CELLS) - 1)
    survey.wanted, survey.empty_piles = wanted_cards(state, rules), count_bits(empty_piles_of(state, rules))
    survey.free_cells, survey.flaws = rules.cells - in_cells, IN_CELL * in_cells
    survey.unplaced = size_of(state, TALON) + size_of(state, RESERVE) + count_bits(singles) - in_cells
    survey.tops = survey.bases = survey.face_down = survey.joins = survey.blockers = survey.wanted_depths = 0
    for card in range(52):
        survey.depth[card] = OUT_OF_SIGHT
    for pile in range(rules.piles):
        _survey_pile(state, rules, survey, pile)
    while singles:
        survey.bases |= 1 << state.singles[trailing_zeros(singles)]
        singles &= singles - 1


@kernel
def _survey_pile(state: State, rules: PackedRules, survey: Survey, pile: int) -> None:
    size, beneath, lowest = size_of(state, pile), FACE_DOWN, 12
    hidden = breaks = off_suit = run = base = 0
    for height in range(size):
        card, depth = state.cards[state.starts[pile] + height], size - 1 - height
        if card >= FACE_DOWN:
            hidden, run = hidden + 1, 0
        else:
            lie, order = lie_of(rules, card, beneath), order_of(state, card)
            run, base = (run + 1, base) if lie == JOINED else (1, card)
            breaks, off_suit = breaks + int(lie == BREAK), off_suit + int(lie == OFF_SUIT)
            survey.joins += int(lie == JOINED)
            survey.flaws += min(lie, BREAK) if height else int(order != 12)
            survey.blockers += int(order > lowest)
            survey.wanted_depths += depth * (survey.wanted >> card & 1)
            survey.depth[card], lowest = min(survey.depth[card], depth, OUT_OF_SIGHT - 1), min(lowest, order)
        beneath = card
    survey.hidden[pile], survey.breaks[pile], survey.off_suit[pile], survey.run[pile] = hidden, breaks, off_suit, run
    survey.face_down += hidden
    if run:
        survey.tops, survey.bases = survey.tops | 1 << beneath, survey.bases | 1 << base


@kernel
def note_gaps(state: State, survey: Survey) -> None:
    """This is apart from the rest of a survey, since searches by rules of thumb can do without it."""
    for suit in range(4):
        gap, card = -1, 4 * state.base + suit
        for _ in range(13):
            survey.gap[card] = gap = 0 if survey.wanted >> card & 1 else gap + 1
            card += 4 if card < 48 else -48


@kernel
def note_rank(state: State, survey: Survey, order: int) -> tuple[int, int, int, int]:
    """Of the rank so far above the base: its tops, its bases, its unseen cards, and its nearest wanted card's depth."""
    first = (state.base + order) % 13 * 4
    cards, unseen = 0xF << first, 0
    for card in range(first, first + 4):
        unseen += state.unseen[card]
    depth = nearest_two(survey, survey.wanted & cards)[0]
    return count_bits(survey.tops & cards), count_bits(survey.bases & cards), unseen, depth
