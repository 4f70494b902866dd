"""`observation="actions"`: flat int8, with a summary of the position and a row of features for each legal action.

A card's guests build on it, its hosts are what it builds on, and its peers take the same guests. Its gap is how many
cards must go home before it can. Nearness is 8 on top of a stack, and falls by one a card down to 0.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.rules import Rules
from solitaire_env._envs.slot import Setup, Slot
from solitaire_env._families.talon.actions import MOVE_BITS, action_of
from solitaire_env._families.talon.cardsets import (
    ALL_CARDS,
    CLUBS,
    KINGS,
    highest,
    holds,
    lowest,
    rank_of,
    suit_of,
    tail_from,
    without_lowest,
)
from solitaire_env._families.talon.moves import (
    ANY_PILE,
    DRAW,
    FOUNDATION,
    REDEAL,
    RESERVE,
    WASTE,
    can_surface,
    card_of,
    is_pile,
    source_of,
    target_of,
    turns_stock,
)
from solitaire_env._families.talon.progress import draws_fold, first_taking, waste_size_of
from solitaire_env._families.talon.state import (
    FACE_DOWN,
    NO_PILE,
    PackedRules,
    State,
    buried_card,
    copies_home,
    foundation_height,
    gap_of,
    has_pass_left,
    hosts_of,
    is_anchored,
    is_empty,
    peers_of,
    reserve_card,
    stock_is_known,
    stock_size,
    waste_card,
)
from solitaire_env._families.talon.survey import SURVEY, Survey, safe_cards, take_survey
from solitaire_env._jit.declare import Array, Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear, clear_record, count_bits, scratch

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

_MOVE_SIZE, _CARD_SIZE, _BENEATH_SIZE, _KIN_SIZE, _ROW_SIZE = map(len, (_MOVE, _CARD, _BENEATH, _KIN, _ROW))
_COUNTS_SIZE, _RANKS_SIZE = len(_COUNTS), len(_RANKS)
_SUMMARY_SIZE = _COUNTS_SIZE + 13 * _RANKS_SIZE + 2 * _TOPS_SHOWN * 2
_HIGHS = np.array([*_COUNTS.values(), *[*_RANKS.values()] * 13, *[13, 7] * 2 * _TOPS_SHOWN], np.int8)
_ROW_HIGHS = np.array([*_ROW.values()], np.int8)


class _Whereabouts(Protocol):
    """By card, for its most accessible copy."""

    safe: Int64
    anchor_depth: Annotated[Array, np.int8, 52]  # for an anchored base, 1 more than the cards beneath it
    talon_nearness: Annotated[Array, np.int8, 52]
    reserve_nearness: Annotated[Array, np.int8, 52]
    in_talon: Annotated[Array, np.int8, 52]  # known copies


_WHEREABOUTS = record_dtype(_Whereabouts)


def action_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """`observe_actions` writes these in this order. Every value is cut off at its column's high."""
    return side_by_side(
        [
            ("counts", (_COUNTS_SIZE,), (*_COUNTS.values(),), (*_COUNTS,), "sizes of places, and where Kings wait"),
            ("ranks", (13, _RANKS_SIZE), (*_RANKS.values(),), (*_RANKS,), "where each rank's cards are"),
            ("tops", (2, _TOPS_SHOWN, 2), (13, 7), ("rank", "gap"), "the top cards of the waste, then the reserve"),
            ("actions", (actions, _ROW_SIZE), (*_ROW.values(),), (*_ROW,), "a row for each action; zeros if illegal"),
            ("peek", (rules.cards * peek, 2), (13, 4), ("rank", "suit"), "the stock, then buried cards; top first"),
        ]
    )


@kernel
def observe_actions(slot: Slot, setup: Setup, offers: Array, mask: Array, out: Array) -> None:
    state, rules = slot.state, setup.rules
    clear(out)
    survey, where = scratch(SURVEY), scratch(_WHEREABOUTS)
    take_survey(state, rules, survey)
    _find_whereabouts(state, rules, where)
    _write_summary(state, rules, survey, where, out)
    _cut_off(out, _HIGHS)
    for offer in offers[: slot.offered]:
        row = out[_SUMMARY_SIZE + action_of(offer) * _ROW_SIZE :]
        _write_row(state, setup, survey, where, offer & MOVE_BITS, row)
        _cut_off(row, _ROW_HIGHS)
    if setup.peek:
        out = out[_SUMMARY_SIZE + len(mask) * _ROW_SIZE :]
        for pile in range(-1, rules.piles):  # -1 is the stock
            for depth in range(stock_size(state) if pile < 0 else state.buried[pile]):
                card = state.cards[state.waste_size + depth] if pile < 0 else buried_card(state, pile, depth)
                out[0], out[1] = rank_of(card % FACE_DOWN) + 1, suit_of(card) + 1
                out = out[2:]


@kernel
def _cut_off(values: Array, highs: Array) -> None:
    for index in range(len(highs)):
        values[index] = min(values[index], highs[index])


@kernel
def _find_whereabouts(state: State, rules: PackedRules, where: _Whereabouts) -> None:
    clear_record(where)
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


@kernel
def _write_summary(state: State, rules: PackedRules, survey: Survey, where: _Whereabouts, out: Array) -> None:
    out[0], out[1] = min(stock_size(state), 127), min(state.waste_size, 127)
    out[2], out[3] = min(state.reserve_size, 127), min(state.face_down, 127)
    out[5], out[6], out[7] = survey.spare_piles, has_pass_left(state, rules), stock_is_known(state)
    out[8] = 13
    for suit in range(4):
        out[8] = min(out[8], foundation_height(state, suit, rules.decks - 1))
        out[9] = max(out[9], foundation_height(state, suit, 0))
        king = lowest(KINGS) + suit
        out[11] = max(out[11], where.anchor_depth[king])
        out[12] = max(out[12], where.talon_nearness[king])
        out[13] = max(out[13], where.reserve_nearness[king])
    out[10] = state.home // (4 * rules.decks)
    for card in range(52):
        at = _COUNTS_SIZE + rank_of(card) * _RANKS_SIZE
        out[at] += survey.copies_in_runs[card]
        out[at + 1] += state.unseen[card]
        out[at + 2] += where.in_talon[card]
        out[at + 3] += survey.anchored_peers[card]
        out[4] += survey.anchored_peers[card]
    for stack in range(2):
        for depth in range(min(state.reserve_size if stack else state.waste_size, _TOPS_SHOWN)):
            card = reserve_card(state, depth) if stack else waste_card(state, depth)
            at = _COUNTS_SIZE + 13 * _RANKS_SIZE + (stack * _TOPS_SHOWN + depth) * 2
            out[at], out[at + 1] = rank_of(card) + 1, gap_of(survey.wanted, card)


@kernel
def _write_row(state: State, setup: Setup, survey: Survey, where: _Whereabouts, move: int, row: Array) -> None:
    rules = setup.rules
    source, target, card = source_of(move), target_of(move), card_of(move)
    waste_size = waste_size_of(move) or state.waste_size
    row[0], row[1], row[2] = 1, move == DRAW, move == REDEAL
    if turns_stock(move):  # its card is the one that it would cover
        if waste_size == 0:
            return
        source, card = WASTE, waste_card(state, 0)
    else:
        row[3], row[4], row[5] = source == WASTE, source == RESERVE, is_pile(source) or source == ANY_PILE
        row[6], row[7] = source == FOUNDATION, target == FOUNDATION
        _write_target(state, rules, survey, target, card, row)

    start, size = 0, 0  # of the cards that lie beneath it
    if source == WASTE:
        size = waste_size - 1
        row[17], row[18] = waste_size % rules.draw, min(state.talon_size - waste_size, 24)
        row[19] = waste_size <= state.waste_size
    elif source == RESERVE:
        start, size = state.reserve_start, state.reserve_size - 1
    elif is_pile(source):
        buried = state.buried[source]
        if card == highest(state.run[source]):
            start, size = state.buried_start[source], buried
            row[9], row[11] = is_anchored(state, rules, source), buried == 0
            row[10] = buried > 0 and buried_card(state, source, 0) >= FACE_DOWN
        row[12], row[13] = min(state.buried_face_down[source], 6), min(buried, 6)
        row[14] = count_bits(tail_from(state.run[source], card))

    gap = 0 if source == FOUNDATION else gap_of(survey.wanted, card)
    _write_card(rules, survey, where, card, gap, row[_MOVE_SIZE:])
    _write_beneath(state, setup, survey, card, state.cards[start : start + size], row[_MOVE_SIZE + _CARD_SIZE - 1 :])
    alone = 1 << card
    kin = (rules.builds_on[card], hosts_of(alone, rules), peers_of(alone, rules), alone, alone << 4, alone >> 4)
    for index in range(len(kin)):
        at = _MOVE_SIZE + _CARD_SIZE + _BENEATH_SHOWN * _BENEATH_SIZE + index * _KIN_SIZE
        _write_kin(state, rules, survey, where, kin[index] & ALL_CARDS, row[at:])


@kernel
def _write_target(state: State, rules: PackedRules, survey: Survey, target: int, card: int, row: Array) -> None:
    if target == FOUNDATION:
        return
    if target == ANY_PILE:
        row[8] = not holds(survey.fits, card)
        target = first_taking(state, rules, card)
    else:
        row[8] = is_empty(state, target)
    if target != NO_PILE and not is_empty(state, target):
        row[15], row[16] = gap_of(survey.wanted, lowest(state.run[target])), min(state.buried[target], 6)


@kernel
def _write_card(rules: PackedRules, survey: Survey, where: _Whereabouts, card: int, gap: int, out: Array) -> None:
    out[0], out[1], out[2] = rank_of(card) + 1, holds(KINGS, card), gap
    out[3], out[4] = holds(where.safe, card), holds(survey.fits, card)
    out[5] = max(survey.vacancies[rules.first_peer[card]] + 2, 0)
    if not holds(KINGS, card):
        out[6] = max(survey.vacancies[lowest(hosts_of(1 << card, rules))] + 2, 0)


@kernel
def _write_beneath(state: State, setup: Setup, survey: Survey, card: int, stack: Array, out: Array) -> None:
    """The card's `blocks` column (lower cards of its suit beneath it), then the columns of the nearest such cards."""
    lower_in_suit = CLUBS << suit_of(card) & ((1 << card) - 1)
    guests, successors = setup.rules.builds_on[card], 1 << card + 4
    for depth in range(len(stack)):
        beneath = stack[len(stack) - 1 - depth]
        if beneath >= FACE_DOWN and not setup.peek:
            continue
        beneath %= FACE_DOWN
        out[0] += holds(lower_in_suit, beneath)
        if depth < _BENEATH_SHOWN:
            at = 1 + depth * _BENEATH_SIZE
            out[at], out[at + 1] = rank_of(beneath) + 1, gap_of(survey.wanted, beneath)
            out[at + 2], out[at + 3] = holds(survey.wanted, beneath), holds(survey.fits, beneath)
            out[at + 4], out[at + 5] = holds(guests, beneath), holds(successors, beneath)
            guests |= setup.rules.builds_on[beneath]
            successors |= 1 << beneath + 4


@kernel
def _write_kin(state: State, rules: PackedRules, survey: Survey, where: _Whereabouts, cards: int, out: Array) -> None:
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        out[0] += rules.decks - copies_home(state, rules, card)
        out[1] += survey.copies_in_runs[card]
        out[2] += state.unseen[card]
        out[3] = max(out[3], where.anchor_depth[card])
        out[4] = max(out[4], where.talon_nearness[card])
        out[5] = max(out[5], where.reserve_nearness[card])
