"""Lanes with a number for each card of the pack. The lanes from 52 up are spare."""

from solitaire_env._jit.declare import kernel
from solitaire_env._jit.lane_type import Lanes
from solitaire_env._jit.lanes import most, rearranger

CARD_LANES = 64

with_spare_lanes = rearranger([*range(52), *[-1] * (CARD_LANES - 52)])
# For each card, the lane of the card so many ranks lower in its suit.
one_rank_down, two_ranks_down, four_ranks_down, eight_ranks_down = (
    rearranger(range(-4 * ranks, CARD_LANES - 4 * ranks)) for ranks in (1, 2, 4, 8)
)
# For each card, the lane of another of its rank.
of_same_colour, of_other_colour = (rearranger([card ^ suits for card in range(CARD_LANES)]) for suits in (3, 1))
_of_clubs = rearranger(range(0, 52, 4))


@kernel
def sum_by_rank(counts: Lanes) -> Lanes:
    counts += of_same_colour(counts)
    return _of_clubs(counts + of_other_colour(counts))


@kernel
def most_by_rank(counts: Lanes) -> Lanes:
    counts = most(counts, of_same_colour(counts))
    return _of_clubs(most(counts, of_other_colour(counts)))
