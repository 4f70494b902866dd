"""A position as the value net sees it: a list of row numbers in its table of embeddings.

Features describe cards by how they stand to the foundations and each other, not by name, so one set serves all rules.
They read no unseen card. A trained net depends on every number here: a change needs a new WEIGHTS_FORMAT, and the old
features kept for the old nets.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, rank_of
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS, MAX_DECKS
from solitaire_env._families.talon.moves import can_surface
from solitaire_env._families.talon.progress import draws_fold
from solitaire_env._families.talon.state import (
    CLUBS,
    NO_CARD,
    UNLIMITED,
    PackedRules,
    State,
    copies_home,
    foundation_height,
    gap_of,
    highest,
    holds,
    is_anchored,
    lowest,
    stock_is_known,
    stock_size,
    without_lowest,
)
from solitaire_env._families.talon.survey import SURVEY, Survey, first_peers, take_survey
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._jit.lanes import bits_of, lanes_of
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import first_rows

# Each kind of feature has a row for every combination of its attributes.
_ATTRIBUTES = (
    (32,),  # stage
    (8, 6),  # stage, spare piles
    (32, 2),  # face-down cards, a card about to turn up
    (32,),  # reserve size
    (8, 16),  # stage, waste size
    (14, 14),  # a suit's highest and lowest foundations
    (13, 5, 5, 3),  # peers in runs: rank, how many, vacancies, anchored
    (13, 2, 5, 4),  # exposed peers: rank, vacancies, unseen guests, other guests to come
    (8, 4, 3, 3, 3, 2),  # a card: gap, further gap to the lowest foundation, copies in runs, unseen, elsewhere, exposed
    (7, 4, 14, 2),  # an anchored pile: face-down, face-up buried, base's rank or none yet, it fits
    (8, 2, 6, 6),  # a pile's base: gap, exposed, buried, run length
    (4, 8, 8, 2, 3),  # a stacked card: zone, depth, gap, fits, what it blocks
    (4, 4, 13, 5, 2),  # a stacked card: zone, depth, rank, relation to the card on it, a host lies above
)
(
    _STAGE,
    _SPARE,
    _FACE_DOWN,
    _RESERVE_SIZE,
    _WASTE_SIZE,
    _SUIT,
    _PEERS,
    _EXPOSED,
    _CARD,
    _ANCHOR,
    _BASE,
    _STACKED_GAP,
    _STACKED_RANK,
    FEATURE_ROWS,
) = first_rows(_ATTRIBUTES)

_IN_PILE, _IN_RESERVE, _IN_WASTE, _IN_STOCK = range(4)
_DEPTH_BAND = np.searchsorted([1, 2, 3, 4, 6, 9, 15], np.arange(MAX_CARDS), side="right").astype(np.int8)
_COARSE_BAND = (_DEPTH_BAND + 2) // 3
_LOWER_IN_SUIT = np.array([CLUBS << card % 4 & (1 << card) - 1 for card in range(52)])
# By the card above and the card beneath: 2 for a rank higher, 3 if in its suit too, and 4 for the same rank.
# One that builds on the card above gets 1, which depends on the rules.
_ABOVE, _BENEATH = np.indices((NO_CARD + 1, 52))
_RANKS_UP = _BENEATH // 4 - _ABOVE // 4
_RELATION = 2 * (_RANKS_UP == 1) + (_ABOVE + 4 == _BENEATH) + 4 * (_RANKS_UP == 0)
_RANK_AND_RELATION = (_BENEATH // 4 * 5 + _RELATION).astype(np.int8)
# The two halves of a card's row, which are quicker to look up than to work out.
_GAP, _ABOVE_LOWEST = np.indices((16, 16))
_CARD_DISTANCE = (_CARD + (_GAP.clip(0, 7) * 4 + ((_ABOVE_LOWEST - _GAP + 1) // 2).clip(0, 3)) * 54).astype(np.int16)
_CAPPED_GAP = (np.arange(16).clip(0, 7) * 2).astype(np.int8)
_OUT, _IN_RUNS, _UNSEEN = np.indices((MAX_DECKS + 1, 8, 8))
_ELSEWHERE = _OUT - _IN_RUNS - _UNSEEN
_CARD_COPIES = (((_IN_RUNS.clip(0, 2) * 3 + _UNSEEN.clip(0, 2)) * 3 + _ELSEWHERE.clip(0, 2)) * 2).astype(np.int8)


class _Notes(Protocol):
    survey: Annotated[Survey, SURVEY]
    scarce: Int64  # the cards with no copy in a run or unseen
    gap_and_fit: Annotated[Array, np.int8, 52]
    stock: Annotated[Array, np.int8, MAX_CARDS]  # bottom first


_NOTES = record_dtype(_Notes)


@kernel
def fine_stage(state: State, rules: PackedRules) -> int:
    """How much of the game is left, from 0 to 31: by draws, or by dealt cards where draws cost nothing."""
    if rules.passes == UNLIMITED:
        return min(31, (state.talon_size + state.face_down + state.reserve_size) * 36 // rules.cards)
    passes_left = rules.passes - 1 - state.redeals
    dealt_to_stock = max(1, rules.stock, stock_size(state))
    return (passes_left * dealt_to_stock + stock_size(state)) * 31 // (rules.passes * dealt_to_stock)


@kernel
def list_features(state: State, rules: PackedRules, rows: Array) -> int:
    """At most two rows for each card in play, three for each of the 52, and 48 more."""
    notes = scratch(_NOTES)
    survey = notes.survey
    take_survey(state, rules, survey)
    stage = fine_stage(state, rules)
    rows[0] = _STAGE + stage
    rows[1] = _SPARE + stage // 4 * 6 + min(survey.spare_piles, 5)
    rows[2] = _FACE_DOWN + min(state.face_down, 31) * 2 + int(state.turning != 0)
    rows[3] = _RESERVE_SIZE + min(state.reserve_size, 31)
    rows[4] = _WASTE_SIZE + stage // 4 * 16 + min(state.waste_size // 3, 15)
    for suit in range(4):
        best, worst = foundation_height(state, suit, 0), foundation_height(state, suit, rules.decks - 1)
        rows[5 + suit] = _SUIT + best * 14 + worst
    count = _add_peers(state, rules, survey, rows, 9)
    count = _add_cards(state, rules, notes, rows, count)
    count = _add_piles(state, rules, notes, rows, count)

    reserve = state.cards[state.reserve_start : state.reserve_start + state.reserve_size]
    count = _add_stack(state, rules, notes, rows, count, _IN_RESERVE, reserve, NO_CARD)
    if draws_fold(state, rules):
        return _add_stack(state, rules, notes, rows, count, _IN_STOCK, state.cards[: state.talon_size], NO_CARD)
    count = _add_stack(state, rules, notes, rows, count, _IN_WASTE, state.cards[: state.waste_size], NO_CARD)
    if stock_is_known(state):
        for height in range(stock_size(state)):
            notes.stock[height] = state.cards[state.talon_size - 1 - height]
        count = _add_stack(state, rules, notes, rows, count, _IN_STOCK, notes.stock[: stock_size(state)], NO_CARD)
    return count


@kernel
def _add_peers(state: State, rules: PackedRules, survey: Survey, rows: Array, count: int) -> int:
    groups = first_peers(survey.in_runs, rules)
    while groups:
        card = lowest(groups)
        groups = without_lowest(groups)
        vacancies = max(-2, min(survey.vacancies[card], 2))
        row = rank_of(card) * 5 + min(survey.peers_in_runs[card] - 1, 4)
        rows[count] = _PEERS + (row * 5 + vacancies + 2) * 3 + min(survey.anchored_peers[card], 2)
        count += 1
        if vacancies > 0:
            unseen = 0
            seen = 0
            guests = rules.builds_on[card]
            while guests:
                guest = lowest(guests)
                guests = without_lowest(guests)
                unseen += state.unseen[guest]
                seen += rules.decks - copies_home(state, rules, guest) - survey.copies_in_runs[guest]
            row = (rank_of(card) * 2 + vacancies - 1) * 5 + min(unseen, 4)
            rows[count] = _EXPOSED + row * 4 + min(seen - unseen, 3)
            count += 1
    return count


@kernel
def _add_cards(state: State, rules: PackedRules, notes: _Notes, rows: Array, count: int) -> int:
    """A feature for each card that is near home or in a run. This also fills in the notes."""
    survey = notes.survey
    wanted, fits, exposed = survey.wanted, survey.fits, survey.exposed & survey.in_runs
    counted = survey.in_runs | wanted | wanted << 4 | wanted << 8 | wanted << 12 | wanted << 16
    notes.scarce = bits_of(lanes_of(state.unseen) == 0) & ~survey.in_runs
    for suit in range(4):
        lowest_height = foundation_height(state, suit, rules.decks - 1)
        gap = copies_out = 0
        for above_lowest, card in enumerate(range(lowest_height * 4 + suit, 52, 4)):
            if holds(wanted, card):
                gap, copies_out = 0, rules.decks - copies_home(state, rules, card)
            copies = _CARD_COPIES[copies_out, survey.copies_in_runs[card], state.unseen[card]]
            rows[count] = _CARD_DISTANCE[gap, above_lowest] + copies + (exposed >> card & 1)
            count += counted >> card & 1
            notes.gap_and_fit[card] = _CAPPED_GAP[gap] + (fits >> card & 1)
            gap += 1
    return count


@kernel
def _add_piles(state: State, rules: PackedRules, notes: _Notes, rows: Array, count: int) -> int:
    survey = notes.survey
    for pile in range(rules.piles):
        run, buried, face_down = state.run[pile], state.buried[pile], state.buried_face_down[pile]
        anchored = is_anchored(state, rules, pile)
        base = highest(run) if run else 52
        if anchored or (run and not rules.runs_move):
            row = (min(face_down, 6) * 4 + min(buried - face_down, 3)) * 14 + rank_of(base)
            rows[count] = _ANCHOR + row * 2 + (survey.fits >> base & 1)
            count += 1
            if run:
                # Where runs move, rearranging changes a run's length, so it says nothing.
                length = 0 if rules.runs_move else min(count_bits(run), 5)
                row = min(gap_of(survey.wanted, base), 7) * 2 + (survey.exposed >> base & 1)
                rows[count] = _BASE + (row * 6 + min(buried, 5)) * 6 + length
                count += 1
        if buried > face_down:
            stack = state.cards[state.buried_start[pile] : state.buried_start[pile] + buried]
            count = _add_stack(state, rules, notes, rows, count, _IN_PILE, stack, base if run else NO_CARD)
    return count


@kernel
def _add_stack(
    state: State, rules: PackedRules, notes: _Notes, rows: Array, count: int, zone: int, stack: Array, cover: int
) -> int:
    """Two features for each face-up card of a stack, given bottom first. `cover` is the card on it, or NO_CARD."""
    folded = zone == _IN_STOCK and draws_fold(state, rules)
    in_order = 0 if folded and rules.draw == 1 else -1  # a mask: where any card can be had, order means nothing
    fits, scarce = notes.survey.fits & ~in_order, notes.scarce & in_order
    size = len(stack)

    beneath = 0
    for height in range(size):
        card = stack[height]
        if card < FACE_DOWN:
            lower = beneath & _LOWER_IN_SUIT[card]
            band = _folded_band(state, rules, height + 1) if folded else _DEPTH_BAND[size - 1 - height]
            blocks = int(lower != 0) + int(lower & scarce != 0)
            rows[count] = _STACKED_GAP + ((zone * 8 + band) * 16 + notes.gap_and_fit[card]) * 3 + blocks
            count += 1
            beneath |= 1 << card & in_order

    above = cover
    fits |= rules.builds_on[above]
    for depth in range(size):
        card = stack[size - 1 - depth]
        if card >= FACE_DOWN:
            above = NO_CARD
            continue
        guests = rules.builds_on[above]
        band = _folded_band(state, rules, size - depth) % 4 if folded else _COARSE_BAND[depth]
        row = (zone * 4 + band) * 13 * 5 + _RANK_AND_RELATION[above, card] + (guests >> card & 1)
        rows[count] = _STACKED_RANK + row * 2 + (fits >> card & 1)
        count += 1
        if in_order:
            fits |= rules.builds_on[card]
            above = card
    return count


@kernel
def _folded_band(state: State, rules: PackedRules, waste_size: int) -> int:
    """Where draws fold, a card's depth gives way to how it can come to the top of the waste."""
    if rules.draw == 1:
        return 0
    if waste_size == state.talon_size:
        return 3
    offset = min(waste_size % rules.draw, 2)
    return offset + 4 * int(offset > 0 and can_surface(state, rules, waste_size))


def count_features(rules: Rules) -> int:
    return FEATURE_ROWS
