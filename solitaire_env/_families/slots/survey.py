"""What a fair player can count in a position, for the value net and for `observation="actions"`.

A card's partners are those that it can be played on, or removed with. Spare cards are those still to come: the unseen,
and in a game of pairs the seen stock and waste too. A run is the cards in sight that can be played in a row.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, NO_CARD, rank_of
from solitaire_env._core.layout import columns_dtype
from solitaire_env._core.moves import MOVE_LIST
from solitaire_env._core.places import MAX_SLOTS, NO_SLOT, SLOT
from solitaire_env._families.slots.state import PackedRules, State, next_open, set_slot, top_rank
from solitaire_env._jit.declare import Int16, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, copy_record, count_bits, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array

LONGEST_RUN, _OUT_OF_SIGHT = 11, 6
_MOST_TRIED = 40  # cards, in the search for a run
# What is counted of each rank, with the most that is shown. Nearness is 6 for an open card, and 1 less for each row.
RANK_HIGHS = {"in_sight": 4, "open": 3, "spare": 4, "unseen": 4, "nearness": _OUT_OF_SIGHT, "run": LONGEST_RUN}
RANK_HIGHS |= {"partners_in_sight": 8, "partners_open": 3, "partners_spare": 8}
RANK_HIGHS |= {"partners_nearness": _OUT_OF_SIGHT, "partners_run": LONGEST_RUN}
RANK = columns_dtype(RANK_HIGHS)


class Survey(Protocol):
    slots_of: Annotated[Array, np.int64, 14, 2]  # a bit for each slot that shows the rank
    left: Int16  # cards in the layout
    ranks: Annotated[Array, RANK, 14]  # the last is for NO_RANK
    depth: Annotated[Array, np.int8, MAX_SLOTS]  # rows of cards on a slot, up to 5


SURVEY = record_dtype(Survey)


@kernel
def take_survey(state: State, rules: PackedRules, survey: Survey, with_runs: bool) -> None:
    clear_record(survey)
    for card in range(52):
        counts = survey.ranks[rank_of(card)]
        counts.unseen += state.unseen[card]
        counts.spare += rules.cards // 52 - state.removed[card] if rules.pairs else state.unseen[card]
    for slot in range(rules.slots - 1, -1, -1):
        card, depth = state.slots[slot], survey.depth[slot]
        survey.left += int(card != NO_CARD)
        for beneath in rules.covers[slot]:
            if beneath != NO_SLOT and card != NO_CARD:
                survey.depth[beneath] = max(survey.depth[beneath], min(depth + 1, _OUT_OF_SIGHT - 1))
        if NO_CARD < card < FACE_DOWN:
            counts = survey.ranks[rank_of(card)]
            survey.slots_of[rank_of(card), slot >> 6] |= 1 << (slot & 63)
            counts.in_sight, counts.open = counts.in_sight + 1, counts.open + int(depth == 0)
            counts.spare, counts.nearness = counts.spare - rules.pairs, max(counts.nearness, _OUT_OF_SIGHT - depth)
            counts.run = max(counts.run, run_of(state, rules, slot) if with_runs and depth == 0 else 0)
    for rank in range(13):
        own, one, two = survey.ranks[rank], survey.ranks[rules.partners[rank, 0]], survey.ranks[rules.partners[rank, 1]]
        own.partners_in_sight, own.partners_open = one.in_sight + two.in_sight, one.open + two.open
        own.partners_spare, own.partners_run = one.spare + two.spare, max(one.run, two.run)
        own.partners_nearness = max(one.nearness, two.nearness)


@kernel
def run_of(start: State, rules: PackedRules, slot: int) -> int:
    """How many cards in sight can be played in a row, starting with an open slot's. In a game of pairs, it is 1."""
    if rules.pairs:
        return 1
    state, run = scratch_like(start), scratch(MOVE_LIST).moves
    copy_record(state, start)
    length = longest = tried = 0
    while slot != NO_SLOT or length > 1:
        if slot != NO_SLOT:
            set_slot(state, rules, slot, NO_CARD)
            run[length], length, tried, slot = slot, length + 1, tried + 1, NO_SLOT
        else:  # take the last card back, and try those after it
            length, slot = length - 1, run[length - 1]
            set_slot(state, rules, slot, start.slots[slot])
        longest, wanted = max(longest, length), rules.partner_bits[top_rank(start, SLOT + run[length - 1])]
        slot = next_open(state, slot) if length < LONGEST_RUN and tried < _MOST_TRIED else NO_SLOT
        while slot != NO_SLOT and not wanted >> top_rank(state, SLOT + slot) & 1:
            slot = next_open(state, slot)
    return longest


@kernel
def partners_buried(survey: Survey, rules: PackedRules, slot: int, rank: int) -> int:
    """How many partners of a slot's card lie beneath it, and so cannot help it."""
    one, two = survey.slots_of[rules.partners[rank, 0]], survey.slots_of[rules.partners[rank, 1]]
    buries = rules.buries[slot]
    return count_bits((one[0] | two[0]) & buries[0]) + count_bits((one[1] | two[1]) & buries[1])
