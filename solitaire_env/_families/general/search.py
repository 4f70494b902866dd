"""What the searches need to know beyond the moves: which positions are the same, and which cards go home safely."""

import numpy as np

from solitaire_env._core.cards import CARD_LANES, FACE_DOWN
from solitaire_env._core.moves import NO_MOVE, make_move, source_of, turns_stock
from solitaire_env._core.places import FOUNDATION, MAX_CELLS, RESERVE, WASTE
from solitaire_env._families.general.moves import ROOM, list_moves, measure_room
from solitaire_env._families.general.progress import awaits_filling, progress_stock_move
from solitaire_env._families.general.state import (
    ALL_CARDS,
    ROW,
    TALON,
    UNLIMITED,
    PackedRules,
    State,
    has_rows_left,
    held_singles,
    is_cycling,
    place_of_single,
    ranks_up,
    refill_source,
    stock_size,
    talon_card,
    wanted_cards,
)
from solitaire_env._families.general.survey import SURVEY, nearest_two, take_survey
from solitaire_env._families.lists import GROUPS, KEY_WEIGHTS, list_key, size_of
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend, random_bits, scramble
from solitaire_env._jit.intrinsics import scratch, trailing_zeros, wrapping_add
from solitaire_env._jit.lanes import bits_of, lanes_at, lanes_of, sum_of
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board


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
def list_retreats(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    """Every move. While a row is still to be drawn, it matters which empty pile takes which cards."""
    return list_moves(state, rules, moves, every and has_rows_left(state, rules))


@kernel
def _draws_leave_table_alone(rules: PackedRules) -> bool:
    return rules.draw != ROW and not rules.refills_from_talon


@kernel
def could_precede_draw(state: State, rules: PackedRules, move: int) -> bool:
    is_for_table = source_of(move) != WASTE and not turns_stock(move)
    return is_for_table and _draws_leave_table_alone(rules) and rules.passes != UNLIMITED


@kernel
def draw_again(state: State, rules: PackedRules) -> int:
    if not _draws_leave_table_alone(rules):
        return NO_MOVE
    room = scratch(ROOM)
    measure_room(state, rules, False, room)
    can_play = state.waste_size > 0 and (room.taken | room.wanted) >> talon_card(state, state.waste_size - 1) & 1
    return NO_MOVE if can_play else progress_stock_move(state, rules)


@kernel
def draws_are_free(state: State, rules: PackedRules) -> bool:
    """With no last pass, it costs nothing to see the whole stock before playing, if the waste's top card comes round."""
    is_free = rules.passes == UNLIMITED and state.waste_size % rules.draw == 0 and not rules.refills_from_talon
    return is_free and not is_cycling(state, rules)


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    """A card that goes home early could bring a refill forward, leave a pile empty for a draw, or shift the draws."""
    wanted = wanted_cards(state, rules)
    may_refill = refill_source(state, rules) != 0 or (rules.refills_from_talon and size_of(state, TALON) > 0)
    if (
        not wanted
        or may_refill
        or awaits_filling(state, rules)
        or (rules.moves == GROUPS and has_rows_left(state, rules))
    ):
        return NO_MOVE
    singles = held_singles(state)
    while singles:
        single, singles = trailing_zeros(singles), singles & singles - 1
        if wanted >> state.singles[single] & 1 and is_safe(state, rules, state.singles[single]):
            return make_move(place_of_single(single), FOUNDATION, 1)
    for index in range(rules.piles + 2):
        place = index if index < rules.piles else RESERVE if index == rules.piles else WASTE
        size = size_of(state, place) if place != WASTE else state.waste_size * int(rules.draw == 1)
        card = state.cards[state.starts[place] + max(size - 1, 0)]
        if size and card < FACE_DOWN and wanted >> card & 1 and is_safe(state, rules, card):
            return make_move(place, FOUNDATION, 1)
    return NO_MOVE


@kernel
def is_safe(state: State, rules: PackedRules, card: int) -> bool:
    """Whether no win needs this card as a host.

    Every copy of it could go home at once, and so could all that might come to lie on it. With take-backs, those include
    the cards that it would cover at home, and theirs. Where groups move, a guest may be covered by anything, and so need
    its host even then: there, they must all be home.
    """
    at_home = bits_of(lanes_of(state.copies_home) == rules.copies)
    first = ranks_up(0xF, state.base)
    ready = ranks_up(at_home, 1) | first
    met = waiting = 1 << card
    while waiting:
        one = waiting & -waiting
        beneath = ranks_up(one & ~first, 12) if rules.takebacks else 0
        others = (rules.guests[trailing_zeros(one)] | beneath) & ~met & (ALL_CARDS if rules.takebacks else ~at_home)
        if one & ~ready or (rules.moves == GROUPS and others & ~at_home):
            return False
        met, waiting = met | others, waiting ^ one | others
    return not rules.runs_go_home


@kernel
def has_advanced(state: State, rules: PackedRules, earlier: State) -> bool:
    now, before = scratch(SURVEY), scratch(SURVEY)
    take_survey(state, rules, now)
    take_survey(earlier, rules, before)
    return state.home > earlier.home or now.unplaced < before.unplaced or now.flaws < before.flaws


@kernel
def search_stage(state: State, rules: PackedRules) -> int:
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    k = rules.knobs
    loose = rules.cards - state.home - survey.joins
    if k[0] == 1:
        return survey.blockers * 8 + min(min(nearest_two(survey, survey.wanted)[0], 15) // 2, 7)
    if k[0] == 2:
        return survey.blockers + survey.face_down + survey.unplaced
    if k[0] == 3:
        return rules.cards - state.home
    if k[0] == 4:
        return loose
    if k[0] == 5:
        return survey.blockers + survey.face_down + survey.unplaced + loose
    if rules.draw == ROW:
        return (stock_size(state) + rules.piles - 1) // rules.piles * 40 + min(loose - stock_size(state), 39)
    return loose + (
        0
        if rules.passes == UNLIMITED
        else stock_size(state) + (rules.passes - 1 - state.redeals) * size_of(state, TALON)
    )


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
    k = rules.knobs
    burden = (
        (3 + k[1]) * survey.flaws
        + (10 + k[2]) * survey.face_down
        + (6 + k[3]) * survey.unplaced
        + (2 + k[4]) * (rules.cards - state.home)
    )
    burden += (4 + k[9]) * size_of(state, RESERVE) - 16 * int(state.turning != 0)
    burden -= (
        (4 + k[5]) * survey.empty_piles * (rules.fills_empty & 1)
        + 3 * survey.free_cells
        + k[8] * survey.empty_piles * (rules.fills_empty >> 48 & 1)
    )
    if not rules.runs_go_home:
        burden += (2 + k[6]) * survey.blockers + (1 + k[7]) * survey.wanted_depths
    return 4 - 1.0 * burden / rules.cards
