"""A position as the value net sees it: a list of row numbers in its table of embeddings.

Features describe cards by how they stand to each other and to the base, so one set serves all these rules. They read no
unseen card. A trained net depends on every number here.
"""

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.places import MAX_CELLS, RESERVE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.general.state import (
    TALON,
    UNLIMITED,
    PackedRules,
    State,
    can_surface,
    draws_left,
    held_singles,
    is_cycling,
    order_of,
    stock_size,
    talon_card,
)
from solitaire_env._families.general.survey import SURVEY, Survey, note_gaps, note_rank, take_survey
from solitaire_env._families.lists import card_at, size_of
from solitaire_env._families.pile_features import (
    DEPTH_BAND,
    OUT_OF_SIGHT,
    PILE_FEATURES,
    add_cards,
    add_runs,
    first_pile_weights,
    fit_among,
    nearest_two,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch, trailing_zeros
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import first_rows

_IN_CELL, _IN_OPEN, _IN_RESERVE, _IN_WASTE, _IN_STOCK, _IN_CYCLE = range(6)  # where a card that is in no pile lies
_STAGES = 16
# Each kind of feature has a row for every combination of its attributes.
_ATTRIBUTES = {
    "stage": (2, _STAGES),  # whether a draw comes next, stage
    "empty": (_STAGES, 5, 2),  # stage, empty piles, a card about to turn up
    "free": (9, 5),  # free cells, empty piles
    "face_down": (64,),
    "home": (53,),  # in 52nds
    "talon": (4, 13, 13),  # redeals left, and the cards of the stock and of the waste
    "reserve": (41,),
    "suit": (14, 14),  # its lowest foundation, and its ranks in sight in the piles
    "rank": (13, 3, 3, 4),  # tops, bases that would build on those, unseen cards
    "pile": (7, 6, 6, 2),  # face-down cards, joins off suit, breaks, a card about to turn up
    "loose": (6, 7, 8, 3),  # a card that is in no pile: where it lies, how deep, gap, fit
    "hosts": (6, 3, 13, 7),  # where it lies, how deep, rank, how deep its nearest host lies
    "in_piles": (PILE_FEATURES,),
}
*_FIRST_ROWS, FEATURE_ROWS = first_rows(_ATTRIBUTES.values())
_STAGE, _EMPTY, _FREE, _FACE_DOWN, _HOME, _TALON, _RESERVE, _SUIT, _RANK, _PILE, _LOOSE, _HOSTS, _IN_PILES = _FIRST_ROWS
_SIZE_BAND = np.searchsorted([1, 2, 4, 7, 11, 16, 22, 30, 40, 54, 72, 100], np.arange(MAX_CARDS + 1), side="right")


def count_features(rules: Rules) -> int:
    return FEATURE_ROWS


def first_weights(rules: Rules) -> Array:
    """Rules of thumb as a weight for each row, so that an untrained net plays sensibly until it first wins."""
    tables = {kind: np.zeros(shape) for kind, shape in _ATTRIBUTES.items()}
    tables["empty"][:] = 0.05 * np.arange(5)[:, None] + [0, 0.08]
    tables["free"][:] = 0.04 * np.arange(9)[:, None]
    tables["face_down"][:], tables["home"][:] = -0.03 * np.arange(64), 0.03 * np.arange(53)
    tables["reserve"][:], tables["loose"][:] = -0.03 * np.arange(41), -0.04
    tables["in_piles"] = first_pile_weights()
    return np.concatenate([table.ravel() for table in tables.values()])


@kernel
def drawing_offset(state: State, rules: PackedRules) -> int:
    return _STAGES


@kernel
def _stage(state: State, rules: PackedRules, survey: Survey) -> int:
    """From 15 down to 0: by the draws that are left, and then, or with no stock, by cards face down and not home."""
    if draws_left(state, rules):
        passes = max(min(rules.passes, 3), 1)
        return min(6 + 10 * draws_left(state, rules) // (rules.stock * passes + 1), _STAGES - 1)
    left = min(1.0, (rules.cards - state.home + 2 * survey.face_down) / (rules.cards + 2 * rules.face_down))
    return int(left * (5.99 if rules.stock and rules.passes != UNLIMITED else _STAGES - 1))


@kernel
def list_features(state: State, rules: PackedRules, rows: Array) -> int:
    """At most four rows for each card in play, and 48 more."""
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    note_gaps(state, survey)
    stage, empty_piles = _stage(state, rules, survey), min(survey.empty_piles, 4)
    redeals_left = 3 if rules.passes == UNLIMITED else min(rules.passes - 1 - state.redeals, 2)
    rows[0] = _STAGE + stage
    rows[1] = _EMPTY + (stage * 5 + empty_piles) * 2 + int(state.turning != 0)
    rows[2] = _FREE + survey.free_cells * 5 + empty_piles
    rows[3] = _FACE_DOWN + min(survey.face_down, 63)
    rows[4] = _HOME + state.home * 52 // rules.cards
    rows[5] = _TALON + (redeals_left * 13 + _SIZE_BAND[stock_size(state)]) * 13 + _SIZE_BAND[state.waste_size]
    rows[6] = _RESERVE + min(size_of(state, RESERVE), 40)
    for suit in range(4):
        height = in_sight = 0
        for card in range(suit, 52, 4):
            height += int(state.copies_home[card] == rules.copies)
            in_sight += int(survey.depth[card] != OUT_OF_SIGHT)
        rows[7 + suit] = _SUIT + height * 14 + in_sight
    lower_bases = 0
    for order in range(13):
        tops, bases, unseen, _ = note_rank(state, survey, order)
        rows[11 + order] = (
            _RANK + ((order * 3 + min(tops, 2)) * 3 + min(lower_bases, 2)) * 4 + min((unseen + 1) // 2, 3)
        )
        lower_bases = bases
    count = _add_loose_cards(state, rules, survey, rows, 24)
    for pile in range(rules.piles):
        if size_of(state, pile):
            row = (min(survey.hidden[pile], 6) * 6 + min(survey.off_suit[pile], 5)) * 6 + min(survey.breaks[pile], 5)
            rows[count] = _PILE + row * 2 + int(state.turning == pile + 1)
            hidden, base = survey.hidden[pile], state.base
            count += 1 + add_runs(state, rules, survey, pile, hidden, base, _IN_PILES, rows[count + 1 :])
            count += add_cards(state, rules, survey, pile, base, _IN_PILES, rows[count:])
    return count


@kernel
def _add_loose_cards(state: State, rules: PackedRules, survey: Survey, rows: Array, count: int) -> int:
    singles = held_singles(state)
    while singles:
        single, singles = trailing_zeros(singles), singles & singles - 1
        where = _IN_CELL if single < MAX_CELLS else _IN_OPEN
        count = _add_loose(state, rules, survey, state.singles[single], where, 0, rows, count)
    for depth in range(size_of(state, RESERVE)):
        count = _add_loose(state, rules, survey, card_at(state, RESERVE, depth), _IN_RESERVE, depth, rows, count)
    for size in range(1, size_of(state, TALON) + 1):
        where, depth = _IN_WASTE if size <= state.waste_size else _IN_STOCK, abs(state.waste_size - size)
        if is_cycling(state, rules):
            where, depth = _IN_CYCLE, 0 if can_surface(state, rules, size) else -size % rules.draw
        count = _add_loose(state, rules, survey, talon_card(state, size - 1), where, depth, rows, count)
    return count


@kernel
def _add_loose(
    state: State, rules: PackedRules, survey: Survey, card: int, where: int, depth: int, rows: Array, count: int
) -> int:
    if card >= FACE_DOWN:
        return count
    band, host = min(DEPTH_BAND[min(depth, 8)], 5) + int(depth > 15), nearest_two(survey, rules.hosts[card])[0]
    row = (where * 7 + band) * 8 + min(survey.gap[card], 7)
    rows[count] = _LOOSE + row * 3 + fit_among(rules.hosts[card], card, survey.tops)
    row = (where * 3 + min((band + 2) // 3, 2)) * 13 + order_of(state, card)
    rows[count + 1] = _HOSTS + row * 7 + DEPTH_BAND[host]
    return count + 2
