"""What a fair player would note about a position, counted once for the features that describe it to a net."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import (
    CARD_LANES,
    eight_ranks_down,
    four_ranks_down,
    one_rank_down,
    rank_of,
    two_ranks_down,
    with_spare_lanes,
)
from solitaire_env._families.lists import NOTHING, size_of
from solitaire_env._families.pile_features import (
    OUT_OF_SIGHT,
)
from solitaire_env._families.piles.state import PackedRules, State, as_sets, count_empty_piles, count_free_cells
from solitaire_env._jit.declare import Int64, kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import scratch
from solitaire_env._jit.lanes import (
    Lanes,
    as_int8,
    as_int64,
    flags_of,
    lane_numbers,
    lanes_before,
    lanes_of,
    least,
    most,
    union_of,
    where,
    write_lanes,
)
from solitaire_env._plumbing.arrays import Array

DEEP = 16  # no feature tells greater depths apart


class Survey(Protocol):
    tops: Int64  # a bit for each card that is on top of a pile
    bases: Int64  # and for each that leads a pile's top run, or is in a cell
    empty_piles: Int64
    free_cells: Int64
    depth: Annotated[Array, np.int8, CARD_LANES]  # the cards on its nearest face-up copy, up to DEEP; or OUT_OF_SIGHT
    gap: Annotated[Array, np.int8, CARD_LANES]


class _Gathered(Protocol):
    at_depth: Annotated[Array, np.int64, DEEP]


SURVEY, _GATHERED = record_dtype(Survey), record_dtype(_Gathered)


@kernel
def take_survey(state: State, rules: PackedRules, survey: Survey) -> None:
    in_cells = union_of(as_sets(lanes_of(state.cells)))
    survey.tops = union_of(as_sets(lanes_of(state.top)))
    survey.bases = union_of(as_sets(lanes_of(state.base))) | in_cells
    survey.empty_piles, survey.free_cells = count_empty_piles(state, rules), count_free_cells(state, rules)
    write_lanes(survey.gap, 0, _gaps(state))
    write_lanes(survey.depth, 0, where(flags_of(in_cells), 0, _depths(state, rules)))


@kernel
def _depths(state: State, rules: PackedRules) -> Lanes:
    at_depth = as_int64(lane_numbers(DEEP)) * 0  # each lane gathers the cards that have so many on them
    for pile in range(rules.piles):
        cards = lanes_before(state.cards, state.starts[pile + 1], DEEP)
        is_there = as_int8(lane_numbers(DEEP)) < min(size_of(state, pile), DEEP)
        at_depth |= 1 << as_int64(where(is_there, least(cards, NOTHING), NOTHING))  # narrow lanes are cheaper to choose
    gathered = scratch(_GATHERED).at_depth
    write_lanes(gathered, 0, at_depth & ~(1 << NOTHING))
    out_of_sight = lanes_of(state.copies_home) + with_spare_lanes(lanes_of(state.unseen))
    in_sight = flags_of(rules.in_pack) & (out_of_sight < rules.copies)
    return _nearest(gathered, as_int8(where(in_sight, DEEP, OUT_OF_SIGHT)))


@kernel
@vectorised
def _nearest(at_depth: Array, depths: Lanes) -> Lanes:
    for depth in range(DEEP - 1, -1, -1):
        depths = where(flags_of(at_depth[depth]), depth, depths)
    return depths


@kernel
def _gaps(state: State) -> Lanes:
    """Each card's rank, less the nearest rank at or below it that one of its suit's foundations wants."""
    home, ranks = lanes_of(state.copies_home), as_int8(rank_of(lane_numbers(CARD_LANES)))
    wanted = where(one_rank_down(home) != home, ranks, 0)
    wanted = most(wanted, one_rank_down(wanted))
    wanted = most(wanted, two_ranks_down(wanted))
    wanted = most(wanted, four_ranks_down(wanted))
    return ranks - most(wanted, eight_ranks_down(wanted))
