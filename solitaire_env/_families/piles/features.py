"""A position as the value net sees it: a list of row numbers in its table of embeddings.

Features describe cards by how they stand to each other, not by name, so one set serves all these rules. They read no
unseen card. A trained net depends on every number here: a change needs a new WEIGHTS_FORMAT, and the old features kept
for the old nets.
"""

import math

import numpy as np

from solitaire_env._core.cards import NO_CARD, rank_of
from solitaire_env._core.rules import Rules
from solitaire_env._families.lists import size_of
from solitaire_env._families.pile_features import (
    OUT_OF_SIGHT,
    PILE_FEATURES,
    add_cards,
    add_runs,
    first_pile_weights,
    fit_among,
)
from solitaire_env._families.piles.search import rows_left
from solitaire_env._families.piles.state import PackedRules, State
from solitaire_env._families.piles.survey import SURVEY, Survey, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import first_rows

# Each kind of feature has a row for every combination of its attributes.
_ATTRIBUTES = (
    (2, 16),  # whether a draw comes next, stage
    (16, 5, 2),  # stage, empty piles, a card about to turn up
    (9, 5),  # free cells, empty piles
    (64,),  # face-down cards
    (53,),  # cards home, in 52nds
    (14, 14),  # a suit: its lowest foundation, and its ranks in sight
    (13, 3, 3, 4),  # a rank: tops, bases that would build on those, unseen cards
    (7, 6, 6, 2),  # a pile: face-down cards, joins off suit, breaks, a card about to turn up
    (13, 8, 3),  # a cell: rank, gap, fit
    (PILE_FEATURES,),
)
_STAGE, _EMPTY, _FREE, _FACE_DOWN, _HOME, _SUIT, _RANK, _PILE, _CELL, _IN_PILES, FEATURE_ROWS = first_rows(_ATTRIBUTES)

_STAGES = 16


def first_weights(rules: Rules) -> Array:
    """Rules of thumb as a weight for each row, so that an untrained net plays sensibly until it first wins."""
    weights = np.zeros(FEATURE_ROWS)

    def table(start: int, kind: int) -> Array:
        return weights[start : start + math.prod(_ATTRIBUTES[kind])].reshape(_ATTRIBUTES[kind])

    table(_EMPTY, 1)[:] = 0.05 * np.arange(5)[:, None] + [0, 0.08]
    table(_FREE, 2)[:] = 0.04 * np.arange(9)[:, None]
    table(_FACE_DOWN, 3)[:] = -0.03 * np.arange(64)
    table(_HOME, 4)[:] = 0.03 * np.arange(53)
    table(_CELL, 8)[:] = -0.02
    weights[_IN_PILES:] = first_pile_weights()
    return weights


@kernel
def drawing_offset(state: State, rules: PackedRules) -> int:
    """A row buries every pile, so a position is worth much else when a draw must come next."""
    return _STAGES


@kernel
def _stage(state: State, rules: PackedRules) -> int:
    """From 15 down to 0: by rows left to draw, and then, or with no stock, by cards face down and not home."""
    if state.stock_size > 0:
        return min(1 + 3 * rows_left(state, rules), _STAGES - 1)
    left = min(1.0, (rules.cards - state.home + 2 * state.face_down) / (rules.cards + 2 * rules.face_down))
    return int(left * (3.99 if rules.stock else _STAGES - 1))


@kernel
def list_features(state: State, rules: PackedRules, rows: Array) -> int:
    """At most four rows for each card in play, and 48 more."""
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    stage, empty_piles = _stage(state, rules), min(survey.empty_piles, 4)
    rows[0] = _STAGE + stage
    rows[1] = _EMPTY + (stage * 5 + empty_piles) * 2 + int(state.turning != 0)
    rows[2] = _FREE + survey.free_cells * 5 + empty_piles
    rows[3] = _FACE_DOWN + min(state.face_down, 63)
    rows[4] = _HOME + state.home * 52 // rules.cards
    count = _add_suits_and_ranks(state, rules, survey, rows, 5)
    for cell in range(rules.cells):
        card = state.cells[cell]
        if card != NO_CARD:
            row = rank_of(card) * 8 + min(survey.gap[card], 7)
            rows[count] = _CELL + row * 3 + fit_among(rules.hosts[card], card, survey.tops)
            count += 1
    for pile in range(rules.piles):
        if size_of(state, pile):
            row = (min(state.hidden[pile], 6) * 6 + min(state.off_suit[pile], 5)) * 6 + min(state.breaks[pile], 5)
            rows[count] = _PILE + row * 2 + int(state.turning == pile + 1)
            count += 1 + add_runs(state, rules, survey, pile, state.hidden[pile], 0, _IN_PILES, rows[count + 1 :])
            count += add_cards(state, rules, survey, pile, 0, _IN_PILES, rows[count:])
    return count


@kernel
def _add_suits_and_ranks(state: State, rules: PackedRules, survey: Survey, rows: Array, count: int) -> int:
    for suit in range(4):
        height = in_sight = 0
        for card in range(suit, 52, 4):
            height += int(state.copies_home[card] == rules.copies)
            in_sight += int(survey.depth[card] != OUT_OF_SIGHT)
        rows[count] = _SUIT + height * 14 + in_sight
        count += 1
    for rank in range(13):
        tops, bases = count_bits(survey.tops >> 4 * rank & 0xF), count_bits(survey.bases << 4 >> 4 * rank & 0xF)
        unseen = 0
        for card in range(4 * rank, 4 * rank + 4):
            unseen += state.unseen[card]
        rows[count] = _RANK + ((rank * 3 + min(tops, 2)) * 3 + min(bases, 2)) * 4 + min((unseen + 1) // 2, 3)
        count += 1
    return count


def count_features(rules: Rules) -> int:
    return FEATURE_ROWS
