"""What the searches need to know of these rules beyond their moves and keys, such as which cards go home safely."""

import numpy as np

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.moves import NO_MOVE, make_move, source_of, turns_stock
from solitaire_env._core.places import ANY_PILE, FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._families.talon.moves import card_of, list_moves
from solitaire_env._families.talon.progress import (
    draws_fold,
    from_talon,
    progress_stock_move,
    room_in_tableau,
    room_with_takebacks,
)
from solitaire_env._families.talon.state import (
    UNLIMITED,
    PackedRules,
    State,
    has_pass_left,
    holds,
    is_anchored,
    lowest,
    only_lowest,
    reserve_card,
    stock_is_known,
    stock_size,
    takeable_cards,
    wanted_cards,
    waste_card,
    without_lowest,
)
from solitaire_env._families.talon.survey import SURVEY, safe_cards, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board

_DIGGING_STAGES = 16  # with unlimited passes, how many queues share each size of the talon


def search_start(board: Board) -> Board:
    start = board.copy()
    if board.rules.passes == "unlimited" and not board.redeals:
        start.state["redeals"] = 1  # the solver knows the stock, so its draws fold from the start
        np.subtract.at(start.unseen, np.array(board.stacks()[STOCK], int) - FACE_DOWN, 1)
    return start


@kernel
def draws_are_free(state: State, rules: PackedRules) -> bool:
    """With unlimited passes, it costs nothing to see the whole stock before playing."""
    return rules.passes == UNLIMITED and not stock_is_known(state)


@kernel
def progress_is_complete(state: State, rules: PackedRules) -> bool:
    return rules.runs_move and not rules.takebacks


@kernel
def could_precede_draw(state: State, rules: PackedRules, move: int) -> bool:
    return source_of(move) != WASTE and not turns_stock(move)


@kernel
def draw_again(state: State, rules: PackedRules) -> int:
    if state.waste_size > 0:
        playable = wanted_cards(state, rules) | room_with_takebacks(state, rules)[0]
        if holds(playable, waste_card(state, 0)):
            return NO_MOVE
    return progress_stock_move(state, rules)


@kernel
def list_retreats(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    """Take-backs, and where one card moves at a time, all single moves."""
    unsafe = ~safe_cards(state, rules)
    count = 0
    if rules.runs_move:
        cards = takeable_cards(state, rules) & room_in_tableau(state, rules)[0] & unsafe
        while cards:
            moves[count] = make_move(FOUNDATION, ANY_PILE, lowest(cards))
            count += 1
            cards = without_lowest(cards)
        return count
    for move in moves[: list_moves(state, rules, moves, False)]:
        if not turns_stock(move) and (source_of(move) != FOUNDATION or holds(unsafe, card_of(move))):
            moves[count] = move
            count += 1
    return count


@kernel
def search_stage(state: State, rules: PackedRules) -> int:
    """Positions share a queue when as much work is left in them. These weights decided most validation deals."""
    to_dig = int(state.reserve_size)  # the cards that have yet to leave the reserve, or their dealt place in a pile
    for pile in range(rules.piles):
        to_dig += state.buried[pile] + int(is_anchored(state, rules, pile))
    if rules.passes == UNLIMITED:
        # Draws cost nothing, so the talon and the digging are separate tasks: a queue for each mix, by twos.
        return state.talon_size // 2 * _DIGGING_STAGES + to_dig // 2
    to_place = state.talon_size + to_dig
    to_send_home = rules.cards - state.home
    to_draw = stock_size(state) + state.talon_size * int(has_pass_left(state, rules))
    return to_place + (to_send_home + to_draw) // 2


@kernel
def rules_of_thumb(state: State, rules: PackedRules) -> float:
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    burden = 2 * state.talon_size + 5 * state.reserve_size + 2 * state.face_down
    for pile in range(rules.piles):
        burden += 3 * state.buried[pile] + 2 * int(is_anchored(state, rules, pile))
    return (state.home + 3 * survey.spare_piles - burden) / rules.cards


@kernel
def has_advanced(state: State, rules: PackedRules, earlier: State) -> bool:
    """No progress move can be undone."""
    return True


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    """A move that loses no win, or NO_MOVE. Top cards suffice, since all that lies on a safe card is safe."""
    safe = safe_cards(state, rules)
    for pile in range(rules.piles):
        if only_lowest(state.run[pile]) & safe:
            return make_move(pile, FOUNDATION, lowest(state.run[pile]))
    if state.reserve_size > 0 and holds(safe, reserve_card(state, 0)):
        return make_move(RESERVE, FOUNDATION, reserve_card(state, 0))
    if rules.draw > 1:  # a card that leaves the waste changes which others come to its top
        return NO_MOVE
    if state.waste_size > 0 and holds(safe, waste_card(state, 0)):
        return from_talon(make_move(WASTE, FOUNDATION, waste_card(state, 0)), state.waste_size)
    if draws_fold(state, rules):
        for ahead in range(state.talon_size):
            index = state.waste_size + ahead
            index -= state.talon_size if index >= state.talon_size else 0
            if holds(safe, state.cards[index]):
                return from_talon(make_move(WASTE, FOUNDATION, state.cards[index]), index + 1)
    return NO_MOVE
