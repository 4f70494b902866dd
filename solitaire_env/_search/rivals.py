"""Comparing the places where a turn could stop, by playing each on with the same cards.

Luck then falls alike on all, and so mostly cancels. Lines that meet are the same from there on, and are played once.
"""

import numpy as np

from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import copy_record
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.turn import NEVER, Turn, best_of, finish_turn, search_turn, stop_key
from solitaire_env._search.value import chooser_of, expected_outcome, value_of_stop

# A line is an array of these, one for each turn's stop. After the game's end, its last is repeated.
LINE = np.dtype([("key", np.int64), ("outcome", np.float64)])


@kernel
def list_rivals(turn: Turn, rules: AnyRules, nets: Array, margin: float, stops: Array, outcomes: Array) -> int:
    """Write the best stops that fit, best first, with their expected outcomes, down to `margin` behind the best."""
    shift = 0.0
    for rival in range(len(stops)):
        stop = best_of(turn.stop_values, turn.count)
        rated = turn.stop_values[stop]
        if rated == NEVER:
            return rival
        if rival == 0:
            shift = value_of_stop(turn.states[stop], rules, nets, rated) - rated
        stops[rival], outcomes[rival], turn.stop_values[stop] = stop, expected_outcome(rated + shift), NEVER
        if outcomes[rival] < outcomes[0] - margin:
            return rival
    return len(stops)


@kernel
def play_on(state: AnyState, rules: AnyRules, nets: Array, turn: Turn, width: int, line: Array, other: Array) -> int:
    """Fill a line with the turns after a stop, and return how many positions that valued.

    `other` is a line that was played with the same cards, or is empty.
    """
    cost = 1
    for ahead in range(len(line)):
        if not finish_turn(state, rules, turn) and ahead > 0:
            for later in range(ahead, len(line)):
                copy_record(line[later], line[ahead - 1])
            break
        stop = search_turn(state, rules, chooser_of(nets), turn, width)
        copy_record(state, turn.states[stop])
        cost += turn.count + len(nets) - 1
        line[ahead].key = stop_key(state, rules)
        if len(other) and other[ahead].key == line[ahead].key:
            for later in range(ahead, len(line)):
                copy_record(line[later], other[later])
            break
        line[ahead].outcome = expected_outcome(value_of_stop(state, rules, nets, turn.stop_values[stop]))
    return cost


@kernel
def worth_of(line: Array, trace_decay: float) -> float:
    """The lambda-return: nearer turns have less luck in them, and later ones less of the net's error."""
    worth = line[len(line) - 1].outcome
    for ahead in range(len(line) - 2, -1, -1):
        worth = trace_decay * worth + (1 - trace_decay) * line[ahead].outcome
    return worth
