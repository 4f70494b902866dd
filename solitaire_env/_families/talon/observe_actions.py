"""`observation="actions"`: flat int8, with a summary of the position and a row of features for each legal action.

A card's guests build on it, its hosts are what it builds on, and its peers take the same guests. Its gap is how many
cards must go home before it can. Nearness is 8 on top of a stack, and falls by one a card down to 0.
"""

from typing import Annotated, Any, Protocol

import numpy as np

from solitaire_env._core.cards import (
    CARD_LANES,
    FACE_DOWN,
    of_other_colour,
    of_same_colour,
    rank_of,
    suit_of,
    sum_by_rank,
    with_spare_lanes,
)
from solitaire_env._core.layout import Field, actions_observer, columns_dtype, side_by_side
from solitaire_env._core.moves import DRAW, REDEAL, is_pile, source_of, target_of, turns_stock
from solitaire_env._core.places import ANY_PILE, FOUNDATION, RESERVE, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import NO_PILE
from solitaire_env._families.talon.cards import list_hidden
from solitaire_env._families.talon.moves import can_surface, card_of
from solitaire_env._families.talon.progress import draws_fold, first_taking, waste_size_of
from solitaire_env._families.talon.state import (
    ALL_CARDS,
    CLUBS,
    KINGS,
    PackedRules,
    State,
    buried_card,
    foundation_height,
    gap_of,
    has_pass_left,
    highest,
    holds,
    hosts_of,
    is_anchored,
    is_empty,
    lowest,
    reserve_card,
    stock_is_known,
    stock_size,
    tail_from,
    waste_card,
)
from solitaire_env._families.talon.survey import SURVEY, Survey, safe_cards, take_survey
from solitaire_env._jit.declare import Int64, kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import clear_record, count_bits, record_at
from solitaire_env._jit.lanes import Lanes, as_int8, flags_of, interleaved, lanes_of, most, sum_of, write_lanes
from solitaire_env._plumbing.arrays import Array

# Each group maps its columns, in the order that they are written, to their highest values.
_MOVE = {
    **dict.fromkeys(["legal", "draw", "redeal", "from_waste", "from_reserve", "from_tableau", "takeback", "home"], 1),
    **{"no_host": 1, "frees_anchor": 1, "turns_up": 1, "empties_pile": 1, "source_face_down": 6, "source_buried": 6},
    **{"cards_carried": 13, "target_gap": 7, "target_buried": 6, "talon_offset": 2, "talon_behind": 24},
    **{"in_waste_now": 1},
}
_CARD = {"rank": 13, "king": 1, "gap": 7, "safe": 1, "fits": 1, "vacancies": 4, "host_vacancies": 4, "blocks": 4}
_BENEATH = {"rank": 13, "gap": 7, "wanted": 1, "fits": 1, "builds_on_above": 1, "follows_home": 1}
_KIN = {"out": 8, "in_runs": 4, "unseen": 4, "anchor_depth": 7, "talon_nearness": 8, "reserve_nearness": 8}
_KINDS_OF_KIN = ("guests", "hosts", "peers", "twins", "successors", "predecessors")
_BENEATH_SHOWN = 3
_ROW = {
    **_MOVE,
    **_CARD,
    **{f"beneath{depth}_{name}": high for depth in range(_BENEATH_SHOWN) for name, high in _BENEATH.items()},
    **{f"{kin}_{name}": high for kin in _KINDS_OF_KIN for name, high in _KIN.items()},
}
_COUNTS = {"stock": 100, "waste": 50, "reserve": 16, "face_down": 24, "anchored": 16, "spare_piles": 4}
_COUNTS |= {"pass_left": 1, "stock_known": 1, "lowest_foundation": 13, "highest_foundation": 13, "home_in_13ths": 13}
_COUNTS |= {"king_anchor_depth": 7, "king_talon_nearness": 8, "king_reserve_nearness": 8}
_RANKS = {"in_runs": 6, "unseen": 8, "in_talon": 6, "anchored": 2}
_TOPS_SHOWN = 6
_MOST = 127  # that a column can hold, before it is cut off at its own high
_TOP = {"rank": 13, "gap": 7}

# The same columns as records, which the kernels write by name.
_MOVE_COLUMNS, _BENEATH_COLUMNS = map(columns_dtype, ({**_MOVE, **_CARD}, _BENEATH))
_COUNT_COLUMNS, _TOP_COLUMNS = map(columns_dtype, (_COUNTS, _TOP))
_BENEATH_SIZE, _KIN_SIZE, _ROW_SIZE, _COUNTS_SIZE, _RANKS_SIZE, _TOP_SIZE = map(
    len, (_BENEATH, _KIN, _ROW, _COUNTS, _RANKS, _TOP)
)
_BENEATH_START = len(_MOVE) + len(_CARD)
_KIN_START = _BENEATH_START + _BENEATH_SHOWN * _BENEATH_SIZE
_TOPS_START = _COUNTS_SIZE + 13 * _RANKS_SIZE
_HIGHS = np.array([*_COUNTS.values(), *[*_RANKS.values()] * 13, *[*_TOP.values()] * 2 * _TOPS_SHOWN], np.int8)
_ROW_HIGHS = np.array([*_ROW.values()], np.int8)


class _Whereabouts(Protocol):
    """By card, for its most accessible copy."""

    survey: Annotated[Survey, SURVEY]
    safe: Int64
    anchor_depth: Annotated[Array, np.int8, CARD_LANES]  # for an anchored base, 1 more than the cards beneath it
    talon_nearness: Annotated[Array, np.int8, CARD_LANES]
    reserve_nearness: Annotated[Array, np.int8, CARD_LANES]
    in_talon: Annotated[Array, np.int8, CARD_LANES]  # known copies
    # Each column of _KIN, for each card alone and then for each together with its peers.
    kin: Annotated[Array, np.int8, _KIN_SIZE, 2 * CARD_LANES]


_WHEREABOUTS = record_dtype(_Whereabouts)


def action_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """`observe_actions` writes these in this order. Every value is cut off at its column's high."""
    return side_by_side(
        [
            ("counts", (_COUNTS_SIZE,), (*_COUNTS.values(),), (*_COUNTS,), "sizes of places, and where Kings wait"),
            ("ranks", (13, _RANKS_SIZE), (*_RANKS.values(),), (*_RANKS,), "where each rank's cards are"),
            ("tops", (2, _TOPS_SHOWN, 2), (*_TOP.values(),), (*_TOP,), "the top cards of the waste, then the reserve"),
            ("actions", (actions, _ROW_SIZE), (*_ROW.values(),), (*_ROW,), "a row for each action; zeros if illegal"),
            ("peek", (rules.cards * peek, 2), (13, 4), ("rank", "suit"), "the stock, then buried cards; top first"),
        ]
    )


@kernel
def _find_whereabouts(state: State, rules: PackedRules, where: _Whereabouts) -> None:
    clear_record(where)
    take_survey(state, rules, where.survey)
    where.safe = safe_cards(state, rules)
    for pile in range(rules.piles):
        if is_anchored(state, rules, pile):
            base = highest(state.run[pile])
            where.anchor_depth[base] = max(where.anchor_depth[base], min(state.buried[pile] + 1, 7))
    for depth in range(min(state.reserve_size, 8) - 1, -1, -1):
        where.reserve_nearness[reserve_card(state, depth)] = 8 - depth
    for size in range(1, (state.talon_size if stock_is_known(state) else state.waste_size) + 1):
        card = state.cards[size - 1]
        where.in_talon[card] += 1
        if draws_fold(state, rules):
            nearness = 8 if can_surface(state, rules, size) else 4
        else:
            nearness = max(8 - abs(state.waste_size - size), 4 * int(size > state.waste_size))
        where.talon_nearness[card] = max(where.talon_nearness[card], nearness)
    copies_out = as_int8(flags_of(0))
    for deck in range(rules.decks):
        copies_out += flags_of(ALL_CARDS & ~state.foundation[deck])
    _note_kin(rules, copies_out, False, where.kin[0])
    _note_kin(rules, lanes_of(where.survey.copies_in_runs), False, where.kin[1])
    _note_kin(rules, with_spare_lanes(lanes_of(state.unseen)), False, where.kin[2])
    _note_kin(rules, lanes_of(where.anchor_depth), True, where.kin[3])
    _note_kin(rules, lanes_of(where.talon_nearness), True, where.kin[4])
    _note_kin(rules, lanes_of(where.reserve_nearness), True, where.kin[5])


@kernel
def _note_kin(rules: PackedRules, counts: Lanes, takes_most: bool, out: Array) -> None:
    """Peers' counts are added up, or else the most is taken."""
    write_lanes(out, 0, counts)
    peers = count_bits(rules.peer_suits[0])
    if peers > 1:
        counts = most(counts, of_same_colour(counts)) if takes_most else counts + of_same_colour(counts)
    if peers > 2:
        counts = most(counts, of_other_colour(counts)) if takes_most else counts + of_other_colour(counts)
    write_lanes(out, CARD_LANES, counts)


@kernel
def _write_summary(state: State, rules: PackedRules, where: _Whereabouts, out: Array) -> None:
    _find_whereabouts(state, rules, where)
    survey, counts = where.survey, record_at(_COUNT_COLUMNS, out, 0)
    counts.stock, counts.waste = min(stock_size(state), _MOST), min(state.waste_size, _MOST)
    counts.reserve, counts.face_down = min(state.reserve_size, _MOST), min(state.face_down, _MOST)
    counts.spare_piles = survey.spare_piles
    counts.pass_left, counts.stock_known = has_pass_left(state, rules), stock_is_known(state)
    counts.home_in_13ths = state.home // (4 * rules.decks)
    counts.lowest_foundation = 13
    for suit in range(4):
        counts.lowest_foundation = min(counts.lowest_foundation, foundation_height(state, suit, rules.decks - 1))
        counts.highest_foundation = max(counts.highest_foundation, foundation_height(state, suit, 0))
        king = lowest(KINGS) + suit
        counts.king_anchor_depth = max(counts.king_anchor_depth, where.anchor_depth[king])
        counts.king_talon_nearness = max(counts.king_talon_nearness, where.talon_nearness[king])
        counts.king_reserve_nearness = max(counts.king_reserve_nearness, where.reserve_nearness[king])
    anchored = with_spare_lanes(lanes_of(survey.anchored_peers))
    counts.anchored = sum_of(anchored)
    ranks = (  # in the order of _RANKS
        sum_by_rank(lanes_of(survey.copies_in_runs)),
        sum_by_rank(with_spare_lanes(lanes_of(state.unseen))),
        sum_by_rank(lanes_of(where.in_talon)),
        sum_by_rank(anchored),
    )
    write_lanes(out, _COUNTS_SIZE, interleaved(ranks))
    for stack in range(2):
        for depth in range(min(state.reserve_size if stack else state.waste_size, _TOPS_SHOWN)):
            card = reserve_card(state, depth) if stack else waste_card(state, depth)
            top = record_at(_TOP_COLUMNS, out, _TOPS_START + (stack * _TOPS_SHOWN + depth) * _TOP_SIZE)
            top.rank, top.gap = rank_of(card) + 1, gap_of(survey.wanted, card)


@kernel
def _write_row(state: State, rules: PackedRules, peek: bool, where: _Whereabouts, move: int, out: Array) -> None:
    survey, row = where.survey, record_at(_MOVE_COLUMNS, out, 0)
    source, target, card = source_of(move), target_of(move), card_of(move)
    waste_size = waste_size_of(move) or state.waste_size
    row.legal, row.draw, row.redeal = 1, move == DRAW, move == REDEAL
    if turns_stock(move):  # its card is the one that it would cover
        if waste_size == 0:
            return
        source, card = WASTE, waste_card(state, 0)
    else:
        row.from_waste, row.from_reserve = source == WASTE, source == RESERVE
        row.from_tableau = is_pile(source) or source == ANY_PILE
        row.takeback, row.home = source == FOUNDATION, target == FOUNDATION
        _write_target(state, rules, survey, target, card, row)

    start, size = 0, 0  # of the cards that lie beneath it
    if source == WASTE:
        size = waste_size - 1
        row.talon_offset, row.talon_behind = waste_size % rules.draw, min(state.talon_size - waste_size, _MOST)
        row.in_waste_now = waste_size <= state.waste_size
    elif source == RESERVE:
        start, size = state.reserve_start, state.reserve_size - 1
    elif is_pile(source):
        buried = state.buried[source]
        if card == highest(state.run[source]):
            start, size = state.buried_start[source], buried
            row.frees_anchor, row.empties_pile = is_anchored(state, rules, source), buried == 0
            row.turns_up = buried > 0 and buried_card(state, source, 0) >= FACE_DOWN
        row.source_face_down, row.source_buried = min(state.buried_face_down[source], _MOST), min(buried, _MOST)
        row.cards_carried = count_bits(tail_from(state.run[source], card))

    row.gap = 0 if source == FOUNDATION else gap_of(survey.wanted, card)
    _write_card(rules, survey, where, card, row)
    row.blocks = _write_beneath(rules, peek, survey, card, state.cards[start : start + size], out)
    guest, host = min(lowest(rules.builds_on[card]), 52), min(lowest(hosts_of(1 << card, rules)), 52)
    kin = (CARD_LANES + guest, CARD_LANES + host, CARD_LANES + card, int(card), card + 4, (card - 4) % CARD_LANES)
    for index in range(len(kin)):  # in the order of _KINDS_OF_KIN
        _write_kin(where.kin, kin[index], out, _KIN_START + index * _KIN_SIZE)


@kernel
def _write_target(state: State, rules: PackedRules, survey: Survey, target: int, card: int, row: Any) -> None:
    if target == FOUNDATION:
        return
    if target == ANY_PILE:
        row.no_host = not holds(survey.fits, card)
        target = first_taking(state, rules, card)
    else:
        row.no_host = is_empty(state, target)
    if target != NO_PILE and not is_empty(state, target):
        row.target_gap = gap_of(survey.wanted, lowest(state.run[target]))
        row.target_buried = min(state.buried[target], _MOST)


@kernel
def _write_card(rules: PackedRules, survey: Survey, where: _Whereabouts, card: int, row: Any) -> None:
    row.rank, row.king = rank_of(card) + 1, holds(KINGS, card)
    row.safe, row.fits = holds(where.safe, card), holds(survey.fits, card)
    row.vacancies = max(survey.vacancies[rules.first_peer[card]] + 2, 0)
    if not holds(KINGS, card):
        row.host_vacancies = max(survey.vacancies[lowest(hosts_of(1 << card, rules))] + 2, 0)


@kernel
def _write_beneath(rules: PackedRules, peek: bool, survey: Survey, card: int, stack: Array, out: Array) -> int:
    """Describe the nearest cards beneath this one, and return how many lower cards of its suit it blocks."""
    lower_in_suit = CLUBS << suit_of(card) & ((1 << card) - 1)
    guests, successors = rules.builds_on[card], 1 << card + 4
    blocks = 0
    for depth in range(len(stack)):
        beneath = stack[len(stack) - 1 - depth]
        if beneath >= FACE_DOWN and not peek:
            continue
        beneath %= FACE_DOWN
        blocks += holds(lower_in_suit, beneath)
        if depth < _BENEATH_SHOWN:
            shown = record_at(_BENEATH_COLUMNS, out, _BENEATH_START + depth * _BENEATH_SIZE)
            shown.rank, shown.gap = rank_of(beneath) + 1, gap_of(survey.wanted, beneath)
            shown.wanted, shown.fits = holds(survey.wanted, beneath), holds(survey.fits, beneath)
            shown.builds_on_above, shown.follows_home = holds(guests, beneath), holds(successors, beneath)
            guests |= rules.builds_on[beneath]
            successors |= 1 << beneath + 4
    return blocks


@kernel
@vectorised
def _write_kin(columns: Array, lane: int, out: Array, at: int) -> None:
    for column in range(_KIN_SIZE):
        out[at + column] = columns[column, lane]


observe_actions = actions_observer(_WHEREABOUTS, _write_summary, _write_row, list_hidden, _HIGHS, _ROW_HIGHS)
