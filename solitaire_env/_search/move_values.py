"""How the fair hint's search values each move of a position, for policies to learn from."""

import numpy as np

from solitaire_env._core.moves import NO_MOVE, move_of, turns_stock
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._core.topics import of_simulator
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import check_integer
from solitaire_env._seam.hint import draws_are_free
from solitaire_env._seam.moves import forced_move, search_key, shift_progress
from solitaire_env._seam.required import pack_rules
from solitaire_env._search.net import ValueNet, record_for
from solitaire_env._search.turn import NEVER, USUAL_NODES, advance, search_turn, spare_turn
from solitaire_env._search.value import WON, appraise, appraise_both_ways


def rate_moves(rules: Rules, net: ValueNet | None, positions: int, states: Array, offers: Array, ends: Array) -> Array:
    """A value for each offer of progress moves. State n's are `offers[ends[n]:ends[n + 1]]`."""
    values, width = np.empty(len(offers), np.float32), check_integer("positions", positions, 1, USUAL_NODES)
    searching = (pack_rules(rules), record_for(rules, net), spare_turn(rules), width)
    _rate_moves(states, *searching, offers, ends, values)
    return values


@entry
@of_simulator
def _rate_moves(
    states: Array, packed: Array, nets: Array, turns: Array, width: int, offers: Array, ends: Array, values: Array
) -> None:
    rules, net, turn = packed[0], nets[0], turns[0]
    for index in range(len(states)):
        state, first, count = states[index], ends[index], ends[index + 1] - ends[index]
        child, forced = scratch_like(state), forced_move(state, rules)
        for place in range(first, first + count):
            move = move_of(offers[place])
            if count == 1:
                value = WON
            elif forced != NO_MOVE:
                value = WON if _key_after(state, rules, move) == _key_after(state, rules, forced) else NEVER
            elif draws_are_free(state, rules):
                value = WON if turns_stock(move) else NEVER
            elif turns_stock(move):
                value = appraise_both_ways(state, rules, net)[1]
            else:
                copy_record(child, state)
                advance(child, rules, move, False, offers[:0])
                if not child.turning:
                    value = turn.stop_values[search_turn(child, rules, net, turn, width)]
                else:
                    value = appraise(child, rules, net)
            values[place] = value


@kernel
def _key_after(state: AnyState, rules: AnyRules, move: int) -> int:
    after = scratch_like(state)
    copy_record(after, state)
    shift_progress(after, rules, move)
    return search_key(after, rules)
