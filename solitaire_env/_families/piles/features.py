"""A position as the value net sees it: a list of row numbers in its table of embeddings.

Features describe cards by how they stand to each other, not by name, so one set serves all these rules. They read no
unseen card. A trained net depends on every number here: a change needs a new WEIGHTS_FORMAT, and the old features kept
for the old nets.
"""

import math

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD, rank_of, suit_of
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.lists import JOINED, OFF_SUIT, card_at, join_of, size_of
from solitaire_env._families.piles.search import rows_left
from solitaire_env._families.piles.state import PackedRules, State
from solitaire_env._families.piles.survey import OUT_OF_SIGHT, SURVEY, Survey, fit_among, nearest_two, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import first_rows

# What the lowest card of a run lies on.
_ON_TABLE, _ON_FACE_DOWN, _ON_OTHER_SUIT, _ON_HIGHER, _ON_LOWER = range(5)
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
    (13, 13, 5),  # a run: lowest rank, length, runs on it
    (5, 13, 5, 3),  # a run: what it lies on, lowest rank, runs on it, fit
    (5, 7, 7, 3),  # a run: what it lies on, how deep its two nearest hosts lie, face-down cards beneath
    (8, 6, 3, 2),  # a card: gap, depth, lower cards beneath it (of its suit, for 2), it leads a run
)
(
    _STAGE,
    _EMPTY,
    _FREE,
    _FACE_DOWN,
    _HOME,
    _SUIT,
    _RANK,
    _PILE,
    _CELL,
    _RUN,
    _BASE,
    _HOSTS,
    _CARD,
    FEATURE_ROWS,
) = first_rows(_ATTRIBUTES)

_STAGES = 16
_DEPTH_BAND = np.searchsorted([1, 2, 3, 5, 8, OUT_OF_SIGHT], np.arange(MAX_CARDS), side="right").astype(np.int8)
_CLUBS = sum(1 << card for card in range(0, 52, 4))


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
    table(_BASE, 10)[:] = np.array([-0.03, -0.06, -0.03, -0.06, -0.07])[:, None, None, None]
    table(_CARD, 12)[:] = -0.01 * np.arange(3)[:, None]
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
            rows[count] = _CELL + row * 3 + fit_among(rules, card, survey.tops)
            count += 1
    for pile in range(rules.piles):
        if size_of(state, pile):
            row = (min(state.hidden[pile], 6) * 6 + min(state.off_suit[pile], 5)) * 6 + min(state.breaks[pile], 5)
            rows[count] = _PILE + row * 2 + int(state.turning == pile + 1)
            count = _add_runs(state, rules, survey, pile, rows, count + 1)
            if not rules.runs_go_home:
                count = _add_cards(state, rules, survey, pile, rows, count)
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


@kernel
def _add_runs(state: State, rules: PackedRules, survey: Survey, pile: int, rows: Array, count: int) -> int:
    size, length, runs_above = size_of(state, pile), 0, 0
    face_down = min((state.hidden[pile] + 1) // 2, 2)
    for depth in range(size):
        card = card_at(state, pile, depth)
        if card >= FACE_DOWN:
            continue
        length += 1
        lies_on = _ON_TABLE
        if depth + 1 < size:
            beneath = card_at(state, pile, depth + 1)
            join = join_of(rules, card, beneath)
            if join == JOINED:
                continue
            lies_on = _ON_HIGHER if rank_of(beneath) > rank_of(card) else _ON_LOWER
            lies_on = _ON_FACE_DOWN if beneath >= FACE_DOWN else _ON_OTHER_SUIT if join == OFF_SUIT else lies_on
        rank, above = rank_of(card), min(runs_above, 4)
        first_host, second_host = nearest_two(survey, rules.hosts[card])
        rows[count] = _RUN + (rank * 13 + length - 1) * 5 + above
        rows[count + 1] = _BASE + ((lies_on * 13 + rank) * 5 + above) * 3 + fit_among(rules, card, survey.tops)
        hosts = _DEPTH_BAND[first_host] * 7 + _DEPTH_BAND[second_host]
        rows[count + 2] = _HOSTS + (lies_on * 49 + hosts) * 3 + face_down
        count, length, runs_above = count + 3, 0, runs_above + 1
    return count


@kernel
def _add_cards(state: State, rules: PackedRules, survey: Survey, pile: int, rows: Array, count: int) -> int:
    cards_beneath, beneath = 0, FACE_DOWN
    for depth in range(size_of(state, pile) - 1, -1, -1):
        card = card_at(state, pile, depth)
        if card < FACE_DOWN:
            lower = cards_beneath & (1 << (card & ~3)) - 1
            blocks = int(lower != 0) + int(lower & _CLUBS << suit_of(card) != 0)
            row = (min(survey.gap[card], 7) * 6 + min(_DEPTH_BAND[depth], 5)) * 3 + blocks
            rows[count] = _CARD + row * 2 + int(join_of(rules, card, beneath) != JOINED)
            count += 1
            cards_beneath |= 1 << card
        beneath = card
    return count


def count_features(rules: Rules) -> int:
    return FEATURE_ROWS
