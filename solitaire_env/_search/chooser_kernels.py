"""The kernels that teach a chooser: fair games turned into pairs of a turn's stops, and its gradient on those.

A value net learns from whole games, so it spends itself on how good a deal is, and on whatever goes with winning
without causing it. A chooser learns only how much better one stop turns out than another that the same turn offered.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules
from solitaire_env._core.topics import of_selfplay
from solitaire_env._jit.declare import entry, kernel, record_dtype
from solitaire_env._jit.hashes import random_below
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.required import deal_cards, state_dtype
from solitaire_env._search.rivals import LINE, list_rivals, play_on, worth_of
from solitaire_env._search.selfplay_kernels import backward
from solitaire_env._search.turn import Turn, finish_turn, search_turn, stop_key
from solitaire_env._search.value import (
    ACTIVATIONS,
    MAX_FEATURES,
    WON,
    chooser_of,
    expected_outcome,
    forward,
    is_dead_end,
    list_stop_features,
)

MAX_TURNS_AHEAD = 100
_MAX_TURNS = 1024  # of a game; any more are played, but teach nothing
_CANDIDATES = 8
_RIVALS = 2  # to the stop that is played, drawn from the candidates
_MARGIN = 0.06  # in expected outcome
_DECIDED = 0.002  # as near as this to 0 or 1, an expected outcome leaves nothing to learn


class Record(Protocol):
    """A game as it was played, with the stops that it passed over."""

    line: Annotated[Array, LINE, _MAX_TURNS + MAX_TURNS_AHEAD]
    rivals: Annotated[Array, np.int8, _MAX_TURNS]
    stops: Annotated[Array, "state", _MAX_TURNS * (1 + _RIVALS)]  # each turn's own, and then its rivals
    other_line: Annotated[Array, LINE, MAX_TURNS_AHEAD]
    candidates: Annotated[Array, np.int64, _CANDIDATES]
    outcomes: Annotated[Array, np.float64, _CANDIDATES]


def new_record(rules: Rules) -> Array:
    return np.empty(1, record_dtype(Record, state=state_dtype(rules)))


@entry
@of_selfplay
def compare_stops(
    packed: Array,
    nets: Array,
    turns: Array,
    records: Array,
    deals: Array,
    width: int,
    turns_ahead: int,
    trace_decay: float,
    homes: Array,
    rows: Array,
    ends: Array,
    targets: Array,
) -> int:
    """As `play_games`, but samples come in pairs: a stop that was played, and a rival that is then played on too.

    The first's target is its value, and the second's is that plus how much better the rival's line turned out.
    """
    rules, turn, record = packed[0], turns[0], records[0]
    state, other_line = scratch_like(turn.states[0]), record.other_line[:turns_ahead]
    samples = 0
    ends[0] = 0
    for game in range(len(deals)):
        played, homes[game] = _play_and_record(rules, nets, turn, record, deals[game], width)
        for number in range(played):
            first, line = number * (1 + _RIVALS), record.line[number + 1 : number + 1 + turns_ahead]
            for rival in range(first + 1, first + 1 + record.rivals[number]):
                if samples + 2 <= len(targets) and ends[samples] + 2 * MAX_FEATURES <= len(rows):
                    copy_record(state, record.stops[rival])
                    play_on(state, rules, nets, turn, width, other_line, line)
                    gain = worth_of(other_line, trace_decay) - worth_of(line, trace_decay)
                    for stop in (first, rival):
                        count = list_stop_features(record.stops[stop], rules, rows[ends[samples] :])
                        ends[samples + 1] = ends[samples] + count
                        targets[samples] = record.line[number].outcome + gain * (stop == rival)
                        samples += 1
    return samples


@kernel
def _play_and_record(
    rules: AnyRules, nets: Array, turn: Turn, record: Record, deal: int, width: int
) -> tuple[int, int]:
    """Returns how many turns it recorded, and the cards home at the end."""
    state = scratch_like(turn.states[0])
    deal_cards(state, rules, deal)
    played = 0
    playing = True
    while playing:
        stop = search_turn(state, rules, chooser_of(nets), turn, width)
        copy_record(state, turn.states[stop])
        if played < _MAX_TURNS:
            is_last = turn.stop_values[stop] == WON or is_dead_end(turn.stop_values[stop])
            others = list_rivals(turn, rules, nets, _MARGIN, record.candidates, record.outcomes) - 1
            record.line[played].key, record.line[played].outcome = stop_key(state, rules), record.outcomes[0]
            teaches = not is_last and _DECIDED < record.outcomes[0] < 1 - _DECIDED
            record.rivals[played] = min(others, _RIVALS) if teaches else 0
            for place in range(1 + record.rivals[played]):
                pick = place + (_early_pick(deal, played * _CANDIDATES + place, others + 1 - place) if place else 0)
                copy_record(record.stops[played * (1 + _RIVALS) + place], turn.states[record.candidates[pick]])
                record.candidates[pick] = record.candidates[place]
            played += 1
        playing = finish_turn(state, rules, turn)
    for later in range(played, played + MAX_TURNS_AHEAD):
        copy_record(record.line[later], record.line[played - 1])
    return played, int(state.home)


@kernel
def _early_pick(stream: int, index: int, count: int) -> int:
    """One of so many at random, and more often an early one."""
    return min(random_below(stream, 2 * index, count), random_below(stream, 2 * index + 1, count))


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
