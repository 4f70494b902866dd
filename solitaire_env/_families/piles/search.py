"""What the searches need to know of these rules, beyond their moves and keys."""

from solitaire_env._core.cards import FACE_DOWN, rank_of
from solitaire_env._core.rules import Rules
from solitaire_env._families.piles.moves import list_moves
from solitaire_env._families.piles.progress import total_flaws
from solitaire_env._families.piles.state import (
    PackedRules,
    State,
    count_empty_piles,
    count_free_cells,
    is_wanted,
    size_of,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._plumbing.arrays import Array

_NARROW = 512
_BREAK_STAGES = 80  # how many queues share each count of rows left to draw
_DEPTH_STAGES = 8  # and each count of blockers


def split_budget(rules: Rules, positions: int) -> tuple[int, int]:
    """Turns are many, so each gets only a share. Where runs are sorted they are long too, and width pays best."""
    if positions <= _NARROW:
        return positions, 0
    return (max(_NARROW, positions // 4), 0) if rules.home == "runs" else (_NARROW, positions // 2)


@kernel
def list_retreats(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    """Every move. While a row is still to be drawn, it matters which empty pile takes which cards."""
    return list_moves(state, rules, moves, every and state.stock_size > 0)


@kernel
def has_advanced(state: State, rules: PackedRules, earlier: State) -> bool:
    return state.home > earlier.home or total_flaws(state, rules) < total_flaws(earlier, rules)


@kernel
def rows_left(state: State, rules: PackedRules) -> int:
    return (state.stock_size + rules.piles - 1) // rules.piles


@kernel
def search_stage(state: State, rules: PackedRules) -> int:
    """Positions share a queue when as many rows are left to draw, and as many cards are not joined to their hosts."""
    if rules.is_like_freecell:
        return _digging_stage(state, rules)
    loose = rules.cards - state.home - state.stock_size - state.joins
    return rows_left(state, rules) * _BREAK_STAGES + min(loose, _BREAK_STAGES - 1)


@kernel
def _digging_stage(state: State, rules: PackedRules) -> int:
    """By how many cards lie above a lower one, and how deep the lowest card that is wanted home lies.

    Digging a card out breaks runs and fills cells, so it looks worse than countless ways to shuffle runs about, and in
    one queue with those it would never get a turn. Shuffling seldom changes these two counts.
    """
    blockers, wanted_rank, wanted_depth = 0, 13, 0
    for pile in range(rules.piles):
        lowest_rank, depth = 13, size_of(state, pile)
        for card in state.cards[state.starts[pile] : state.starts[pile + 1]]:
            rank, depth = rank_of(card), depth - 1
            blockers += int(rank > lowest_rank)
            lowest_rank = min(lowest_rank, rank)
            if rank <= wanted_rank and is_wanted(state, rules, card) and (rank < wanted_rank or depth < wanted_depth):
                wanted_rank, wanted_depth = rank, depth
    return blockers * _DEPTH_STAGES + min(wanted_depth // 2, _DEPTH_STAGES - 1)


@kernel
def partial_credit(state: State, rules: PackedRules) -> float:
    """Where only whole runs go home, joins count too, so that there is something to learn before the first does."""
    return (state.home + (state.joins * 3 // 4 if rules.runs_go_home else 0)) / rules.cards


@kernel
def rules_of_thumb(state: State, rules: PackedRules) -> float:
    face_down = state.face_down - int(state.turning != 0)
    burden = 3 * total_flaws(state, rules) + 10 * face_down + 6 * state.stock_size + 2 * (rules.cards - state.home)
    burden -= 4 * count_empty_piles(state, rules) * (rules.fills_empty & 1) + 3 * count_free_cells(state, rules)
    burden -= 6 * int(state.turning != 0)  # as the card that turns up will add a flaw or none
    if not rules.runs_go_home:
        burden += _count_blockers(state, rules)
    return 4 - 1.0 * burden / rules.cards


@kernel
def _count_blockers(state: State, rules: PackedRules) -> int:
    """Face-up cards that lie above a lower one count double, and any above a card that is wanted home count once."""
    count = 0
    for pile in range(rules.piles):
        lowest_rank, wanted = 13, 0
        for card in state.cards[state.starts[pile] : state.starts[pile + 1]]:
            if card < FACE_DOWN:
                count += 2 * int(rank_of(card) > lowest_rank) + wanted
                lowest_rank = min(lowest_rank, rank_of(card))
                wanted += int(is_wanted(state, rules, card))
    return count
