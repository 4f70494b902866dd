"""The player that goes by a value net and any chooser, and the kernels that teach a chooser.

A value net learns from whole games, so it spends itself on how good a deal is, and on whatever goes with winning
without causing it. A chooser learns only how much better one stop turns out than another that the same turn offered.
"""

import math
from types import SimpleNamespace
from typing import Annotated, NamedTuple, Protocol, Self

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._core.topics import of_selfplay
from solitaire_env._jit.declare import entry, kernel, record_dtype
from solitaire_env._jit.hashes import random_below
from solitaire_env._jit.hooks import provide
from solitaire_env._jit.intrinsics import copy_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.rollouts import RECORDED_RIVALS, Trajectory, gain_of_rival, record_trajectory
from solitaire_env._search.selfplay_kernels import Samples, add_sample, backward, has_room, next_row
from solitaire_env._search.turn import NEVER, best_of, finish_turn, goes_on, search_turn, spare_turn
from solitaire_env._search.value import (
    ACTIVATIONS,
    WON,
    chooser_of,
    expected_outcome,
    forward,
    is_dead_end,
    list_stop_features,
    value_of_stop,
)

MAX_RIVALS = 8
_MARGIN = 0.06  # in expected outcome
_DECIDED = 0.002  # as near as this to 0 or 1, an expected outcome leaves nothing to learn


class Rivals(Protocol):
    """A turn's best stops, best first."""

    nodes: Annotated[Array, np.int64, MAX_RIVALS]
    outcomes: Annotated[Array, np.float64, MAX_RIVALS]


RIVALS = record_dtype(Rivals)


class NetPlayer(NamedTuple):
    nets: Array
    width: int  # of each turn's search
    turns: Array
    spent: Array

    @classmethod
    def new(cls, rules: Rules, nets: Array, width: int, *, for_rollouts: bool = False) -> Self:
        return cls(nets, width, spare_turn(rules, for_rollouts=for_rollouts), np.zeros(1, np.int64))


@kernel
def _take_turn(player: NetPlayer, state: AnyState, rules: AnyRules) -> tuple[float, bool]:
    turn = player.turns[0]
    stop = search_turn(state, rules, chooser_of(player.nets), turn, player.width)
    copy_record(state, turn.states[stop])
    player.spent[0] += turn.count + len(player.nets) - 1
    value = value_of_stop(state, rules, player.nets, turn.stop_values[stop])
    return expected_outcome(value), goes_on(state, rules, turn)


@kernel
def _reveal(player: NetPlayer, state: AnyState, rules: AnyRules) -> float:
    finish_turn(state, rules)
    return 0.0


@kernel
def list_rivals(player: NetPlayer, rules: AnyRules, margin: float, rivals: Rivals) -> int:
    """Of the turn just searched, down to `margin` behind the best. Returns their count."""
    turn, shift = player.turns[0], 0.0
    for rival in range(MAX_RIVALS):
        stop = best_of(turn.stop_values, turn.count)
        rated = turn.stop_values[stop]
        if rated == NEVER:
            return rival
        if rival == 0:
            shift = value_of_stop(turn.states[stop], rules, player.nets, rated) - rated
        rivals.nodes[rival], rivals.outcomes[rival] = stop, expected_outcome(rated + shift)
        turn.stop_values[stop] = NEVER
        if rivals.outcomes[rival] < rivals.outcomes[0] - margin:
            return rival
    return MAX_RIVALS


@kernel
def _record_rivals(player: NetPlayer, rules: AnyRules, trajectory: Trajectory, number: int) -> int:
    """They are drawn at random from the best stops, and more often from the early ones."""
    turn, best = player.turns[0], scratch(RIVALS)
    rated = turn.stop_values[best_of(turn.stop_values, turn.count)]
    if rated == WON or is_dead_end(rated) or not _DECIDED < trajectory.steps[number].outcome < 1 - _DECIDED:
        return 0
    listed = list_rivals(player, rules, _MARGIN, best)
    for place in range(1, min(listed, 1 + RECORDED_RIVALS)):
        roll, left = 2 * (number * MAX_RIVALS + place), listed - place
        pick = place + min(random_below(trajectory.deal, roll, left), random_below(trajectory.deal, roll + 1, left))
        copy_record(trajectory.rivals[number, place - 1], turn.states[best.nodes[pick]])
        best.nodes[pick] = best.nodes[place]
    return min(listed - 1, RECORDED_RIVALS)


provide(NetPlayer, SimpleNamespace(take_turn=_take_turn, reveal=_reveal, record_rivals=_record_rivals))


@entry
@of_selfplay
def compare_stops(
    packed: Array,
    player: NetPlayer,
    trajectories: Array,
    deals: Array,
    turns_ahead: int,
    trace_decay: float,
    homes: Array,
    samples: Samples,
) -> None:
    """As `play_games`, but samples come in pairs: a stop that was played, and a rival that is then played on too.

    The first's target is its value, and the second's is that plus how much better the rival turned out.
    """
    rules, trajectory = packed[0], trajectories[0]
    for game in range(len(deals)):
        for number in range(record_trajectory(player, rules, trajectory, deals[game])):
            for rival in range(trajectory.rival_counts[number]):
                if has_room(samples, 2):
                    value = trajectory.steps[number].outcome
                    gain = gain_of_rival(player, rules, trajectory, number, rival, turns_ahead, trace_decay)
                    _add_stop(samples, trajectory.stops[number], rules, value)
                    _add_stop(samples, trajectory.rivals[number, rival], rules, value + gain)
        homes[game] = trajectory.home


@kernel
def _add_stop(samples: Samples, stop: AnyState, rules: AnyRules, target: float) -> None:
    add_sample(samples, list_stop_features(stop, rules, samples.rows[next_row(samples) :]), target)


@entry
@of_selfplay
def add_pair_gradient(nets: Array, gradients: Array, rows: Array, ends: Array, targets: Array, batch: Array) -> float:
    """As `add_gradient`, for the chooser on these pairs."""
    chooser, played, rival = chooser_of(nets), scratch(ACTIVATIONS), scratch(ACTIVATIONS)
    squared_error = 0.0
    for pair in batch:
        first = 2 * pair
        played_rows, rival_rows = rows[ends[first] : ends[first + 1]], rows[ends[first + 1] : ends[first + 2]]
        lead = forward(chooser, rival_rows, rival) - forward(chooser, played_rows, played)
        error = expected_outcome(math.log(targets[first] / (1 - targets[first])) + lead) - targets[first + 1]
        backward(chooser, gradients[0], rival_rows, rival, error)
        backward(chooser, gradients[0], played_rows, played, -error)
        squared_error += error**2
    return squared_error
