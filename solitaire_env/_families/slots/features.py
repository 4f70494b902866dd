"""A position as nets see it: as `observation="features"`, and as rows of the value net's table of embeddings.

The value net's features describe cards by how they stand to each other, so one set serves every layout. They read no
unseen card. A trained net depends on every number here: a change needs a new WEIGHTS_FORMAT.
"""

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD, rank_of
from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.places import NO_SLOT, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._families.slots.search import is_hopeless
from solitaire_env._families.slots.state import (
    NO_RANK,
    PackedRules,
    State,
    redeals_left,
    slots_of,
    talon_card,
    top_rank,
)
from solitaire_env._families.slots.survey import SURVEY, Survey, partners_buried, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch, write_row
from solitaire_env._jit.lanes import as_float32, lanes_of, write_lanes
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.environment import write_peek_features
from solitaire_env._seam.hint import STAGE_ROWS, first_rows

# Each kind of feature has a row for every combination of its attributes.
_ATTRIBUTES = (
    (STAGE_ROWS,),
    (53, 3, 2),  # cards left in the layout, redeals left, hopeless
    (2, 12, 9),  # the waste's top, unless a draw is next: a card about to turn up, its run, its spare partners
    (13, 5, 5),  # a rank: which, in sight, spare
    (5, 9, 9),  # a rank: in sight, partners in sight, spare partners
    (5, 12, 3),  # a rank: unseen, the run that it would start, open
    (6, 7, 7, 4),  # a card: depth, its nearest partner, spare partners, how it stands to the cards that it covers
    (6, 5, 9),  # a card: depth, partners that it buries, other partners
    (6, 3, 3),  # a face-down card: depth, cards on it, cards that it covers
    (4, 7, 4, 2),  # a seen card of the stock or waste: where, its nearest partner, those in sight, a partner is next
)
_STAGE, _LEFT, _TOP, _RANK, _SUPPLY, _DRAWN, _CARD, _BURIES, _DOWN, _TALON, _FEATURE_ROWS = first_rows(_ATTRIBUTES)
# A slot's row of "features", by its rank plus 1 (0 if empty, above 13 if face down), being covered, and fitting.
_SLOT_KINDS = [(rank, covered, fits) for rank in range(30) for covered in (0, 1) for fits in (0, 1)]
_SLOT_ROWS = np.array([(r / 13 * (r <= 13), r > 0, r > 0 and not c, f) for r, c, f in _SLOT_KINDS], np.float32)
_ONE_HOT = np.eye(NO_RANK + 1, 13, dtype=np.float32)


def count_features(rules: Rules) -> int:
    return _FEATURE_ROWS


@kernel
def list_features(state: State, rules: PackedRules, rows: Array) -> int:
    survey, redeals = scratch(SURVEY), min(redeals_left(state, rules), 2)
    take_survey(state, rules, survey, True)
    to_draw = state.stock_size + redeals * (state.stock_size + state.waste_size)
    share_left = to_draw / (rules.stock * min(rules.passes, 3)) if rules.stock else survey.left / rules.slots
    rows[0] = _STAGE + int(min(share_left, 1.0) * (STAGE_ROWS - 1))
    rows[1] = _LEFT + (min(survey.left, 52) * 3 + redeals) * 2 + is_hopeless(state, rules)
    for rank in range(13):
        own = survey.ranks[rank]
        in_sight, partners = min(own.in_sight, 4), min(own.partners_in_sight, 8)
        rows[2 + 3 * rank] = _RANK + (rank * 5 + in_sight) * 5 + min(own.spare, 4)
        rows[3 + 3 * rank] = _SUPPLY + (in_sight * 9 + partners) * 9 + min(own.partners_spare, 8)
        rows[4 + 3 * rank] = _DRAWN + (min(own.unseen, 4) * 12 + own.partners_run) * 3 + min(own.open, 2)
    count = _add_slots(state, rules, survey, rows, 2 + 3 * 13)
    if rules.pairs:
        return _add_talon(state, rules, survey, rows, count)
    top = survey.ranks[top_rank(state, WASTE) if state.waste_size else NO_RANK]
    rows[count] = _TOP + (state.turning * 12 + top.partners_run) * 9 + min(top.partners_spare, 8)
    return count + int(state.turning or state.stock_size == 0)


@kernel
def _add_slots(state: State, rules: PackedRules, survey: Survey, rows: Array, count: int) -> int:
    for slot in range(rules.slots):
        card, depth, rank = state.slots[slot], survey.depth[slot], rank_of(state.slots[slot])
        covered = stance = 0  # which is 1 on any card, 2 on one of its own rank, and 3 on a partner
        for beneath in rules.covers[slot]:
            if beneath != NO_SLOT and min(card, state.slots[beneath]) != NO_CARD:
                other, covered = rank_of(state.slots[beneath]), covered + 1
                is_partner = card < FACE_DOWN and rules.partner_bits[rank] >> other & 1
                stance = max(stance, 3 if is_partner else 1 + int(other == rank))
        if card >= FACE_DOWN:
            rows[count], count = _DOWN + (depth * 3 + state.covering[slot]) * 3 + covered, count + 1
        elif card != NO_CARD:
            own, buried = survey.ranks[rank], partners_buried(survey, rules, slot, rank)
            others = own.partners_spare + own.partners_in_sight - buried
            rows[count] = _CARD + ((depth * 7 + own.partners_nearness) * 7 + min(own.partners_spare, 6)) * 4 + stance
            rows[count + 1], count = _BURIES + (depth * 5 + min(buried, 4)) * 9 + min(others, 8), count + 2
    return count


@kernel
def _add_talon(state: State, rules: PackedRules, survey: Survey, rows: Array, count: int) -> int:
    wanted_by_last = 0
    for depth in range(-state.waste_size, state.stock_size):
        card = talon_card(state, depth)
        if card >= FACE_DOWN:
            break
        rank, where = rank_of(card), max(-2, min(depth, 1)) + 2  # buried in the waste, the two tops, or to come
        row = (where * 7 + survey.ranks[rank].partners_nearness) * 4 + min(survey.ranks[rank].partners_in_sight, 3)
        rows[count] = _TALON + row * 2 + (wanted_by_last >> rank & 1)
        count, wanted_by_last = count + 1, rules.partner_bits[rank]
    return count


def feature_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    slots, shares = len(slots_of(rules.layout)), ("stock", "waste", "home", "redeals_left")
    return side_by_side(
        [
            ("slots", (slots, 4), 1, ("rank", "holds_card", "open", "fits"), "the rank is 0 unless a card is face up"),
            ("unseen", (13, 4), 1, (), "the share of each card's copies that is unseen, by rank and suit"),
            ("tops", (2, 13), 1, (), "the rank on top of the waste, and of the stock if that is face up"),
            ("counts", (4,), 1, shares, "places' shares of the cards, and of the passes"),
            ("peek", (rules.cards * peek, 3), 1, ("rank", "suit", "slot"), "face-down cards, then the unseen stock"),
        ]
    )


@kernel
def observe_features(state: State, rules: PackedRules, peek: bool, mask: Array, out: Array) -> None:
    wanted, rest = rules.partner_bits[top_rank(state, WASTE)] if state.waste_size else 0, out[4 * rules.slots :]
    for slot in range(rules.slots):
        rank = rank_of(state.slots[slot]) + 1
        write_row(out, 4 * slot, _SLOT_ROWS, rank * 4 + int(state.covering[slot] > 0) * 2 + (wanted << 1 >> rank & 1))
    write_lanes(rest, 0, as_float32(lanes_of(state.unseen)) / (rules.cards // 52))
    write_row(rest, 52, _ONE_HOT, top_rank(state, WASTE) if state.waste_size else NO_RANK)
    write_row(rest, 65, _ONE_HOT, top_rank(state, STOCK) if rules.pairs and state.stock_size else NO_RANK)
    rest[78], rest[79] = state.stock_size / rules.cards, state.waste_size / rules.cards
    rest[80], rest[81] = state.home / rules.goal, redeals_left(state, rules) / rules.passes
    if peek:
        write_peek_features(state, rules, rules.slots, rest[82:])
