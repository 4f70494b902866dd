"""What the searches need to know beyond the moves: which positions are the same, and how good each is."""

import numpy as np

from solitaire_env._core.cards import CARD_LANES, FACE_DOWN
from solitaire_env._core.places import MAX_CELLS, RESERVE
from solitaire_env._families.general.state import (
    ROW,
    TALON,
    UNLIMITED,
    PackedRules,
    State,
    draws_left,
    has_rows_left,
    held_singles,
    is_cycling,
    stock_size,
)
from solitaire_env._families.general.survey import SURVEY, take_survey
from solitaire_env._families.lists import KEY_WEIGHTS, list_key, size_of
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend, random_bits, scramble
from solitaire_env._jit.intrinsics import scratch, trailing_zeros, wrapping_add
from solitaire_env._jit.lanes import lanes_at, lanes_of, sum_of
from solitaire_env._seam.board import Board

_LOOSE_STAGES = 64  # how many queues share each count of rows left to draw


@kernel
def exact_key(state: State, rules: PackedRules, peek: bool) -> int:
    redeals = min(state.redeals, 1) if rules.passes == UNLIMITED else state.redeals
    key = extend(extend(0, state.base << 16 | state.waste_size << 8 | redeals), list_key(state, TALON, peek))
    for pile in range(rules.piles):
        key = extend(key, list_key(state, pile, peek))
    weights = lanes_at(KEY_WEIGHTS, 0, CARD_LANES)
    key = extend(extend(key, list_key(state, RESERVE, peek)), sum_of(lanes_of(state.singles) * weights))
    return scramble(extend(key, sum_of(lanes_of(state.copies_home) * weights)))


@kernel
def search_key(state: State, rules: PackedRules) -> int:
    """A stock that is cycling comes round to the same cards from wherever a whole number of draws has left it."""
    if rules.passes != UNLIMITED:
        return extend(settled_key(state, rules), state.redeals << 8 | state.waste_size)
    comes_round = stock_size(state) == 0 or state.waste_size % rules.draw == 0
    is_alike = comes_round and is_cycling(state, rules) and not rules.refills_from_talon
    return extend(settled_key(state, rules), 0 if is_alike else state.waste_size)


@kernel
def settled_key(state: State, rules: PackedRules) -> int:
    """Cells may trade places, and so may piles, unless a row is still to be drawn or they hold face-down cards.

    Within one game, a list's place and size say which its face-down cards are, and the rest say which are home.
    """
    key = extend(extend(0, size_of(state, RESERVE)), list_key(state, TALON, False))
    for pile in range(rules.piles):
        if size_of(state, pile):
            is_fixed = has_rows_left(state, rules)
            for card in state.cards[state.starts[pile] : state.starts[pile + 1]]:
                is_fixed |= card >= FACE_DOWN
            key = wrapping_add(key, random_bits(list_key(state, pile, False), pile + 1 if is_fixed else 0))
    singles = held_singles(state)
    while singles:
        single, singles = trailing_zeros(singles), singles & singles - 1
        key = wrapping_add(key, random_bits(state.singles[single], -2 if single < MAX_CELLS else -3))
    return scramble(key)


def search_start(board: Board) -> Board:
    """The solver knows the stock, so one with no last pass is cycling from the start."""
    start = board.copy()
    if board.rules.passes == "unlimited":
        state = start.state[0]
        talon = state["cards"][state["starts"][TALON] : state["starts"][TALON + 1]]
        np.subtract.at(start.unseen, talon[talon >= FACE_DOWN] - FACE_DOWN, 1)
        talon %= FACE_DOWN
    return start


@kernel
def has_advanced(state: State, rules: PackedRules, earlier: State) -> bool:
    now, before = scratch(SURVEY), scratch(SURVEY)
    take_survey(state, rules, now)
    take_survey(earlier, rules, before)
    return state.home > earlier.home or now.unplaced < before.unplaced or now.flaws < before.flaws


@kernel
def search_stage(state: State, rules: PackedRules) -> int:
    """Positions share a queue when as many draws are left, and as many cards are neither home nor joined to a host."""
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    loose = rules.cards - state.home - survey.joins
    if rules.draw == ROW:
        rows_left = (stock_size(state) + rules.piles - 1) // rules.piles
        return rows_left * _LOOSE_STAGES + min(loose - stock_size(state), _LOOSE_STAGES - 1)
    return loose + draws_left(state, rules)


@kernel
def partial_credit(state: State, rules: PackedRules) -> float:
    """Where only whole runs go home, joins count too, so that there is something to learn before the first does."""
    if not rules.runs_go_home:
        return state.home / rules.cards
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    return min(1.0, (state.home + survey.joins * 3 // 4) / rules.cards)


@kernel
def rules_of_thumb(state: State, rules: PackedRules) -> float:
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    burden = 3 * survey.flaws + 10 * survey.face_down + 6 * survey.unplaced + 2 * (rules.cards - state.home)
    burden += 4 * size_of(state, RESERVE) - 16 * int(state.turning != 0)
    burden -= 4 * survey.empty_piles * (rules.fills_empty & 1) + 3 * survey.free_cells
    if not rules.runs_go_home:
        burden += 2 * survey.blockers + survey.wanted_depths
    return 4 - 1.0 * burden / rules.cards
