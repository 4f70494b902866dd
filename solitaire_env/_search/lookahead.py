"""Looking past the next reveal: a turn's best stops are raced on shared guesses at the unseen cards."""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.family import exact_key, shuffle_unseen
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._jit.declare import entry, kernel, record_dtype
from solitaire_env._jit.hashing import random_bits
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.turn import NEVER, Turn, finish_turn, list_turn, search_turn
from solitaire_env._search.value import Net, expected_outcome

_MAX_RIVALS = 8
_MAX_GUESSES = 1024
_GUESSES_PER_ROUND = 6
_MARGIN = 0.06  # in expected outcome: a stop further than this behind the best is no rival
_NEGLIGIBLE = 0.001
_TURNS_AHEAD = 5
_TURN_POSITIONS = 16  # in each of those turns
_PRIOR_WEIGHT = 2  # the net's own value of a stop counts as this many guesses


class Race(Protocol):
    stops: Annotated[Array, np.int64, _MAX_RIVALS]
    priors: Annotated[Array, np.float64, _MAX_RIVALS]
    running: Annotated[Array, np.int8, _MAX_RIVALS]
    results: Annotated[Array, np.float64, _MAX_RIVALS, _MAX_GUESSES]


RACE = record_dtype(Race)


@entry
def plan_turn(
    states: Array, packed: Array, nets: Array, turns: Array, races: Array, width: int, budget: int, line: Array
) -> int:
    """Write the progress moves of the best turn, and return their count.

    The turn's own search values about `width` positions, and the race goes on up to `budget`, unless that is 0.
    `turns` is working space for two turns.
    """
    state, rules, net, turn = states[0], packed[0], nets[0], turns[0]
    stop = search_turn(state, rules, net, turn, width)
    race = races[0]
    rivals = _enter_rivals(turn, race)
    if rivals > 1 and budget > 0:
        seed = exact_key(state, rules, False)
        stop = _run_race(rules, net, turn, turns[1], race, rivals, seed, budget - turn.count)
    return list_turn(state, rules, turn, stop, line)


@kernel
def _enter_rivals(turn: Turn, race: Race) -> int:
    """Enter the best stops, best first, while they are close enough to matter."""
    for rival in range(_MAX_RIVALS):
        stop = np.argmax(turn.stop_values[: turn.count])
        value = turn.stop_values[stop]
        if value == NEVER or (rival > 0 and expected_outcome(value) < race.priors[0] - _MARGIN):
            return rival
        race.stops[rival], race.priors[rival], race.running[rival] = stop, expected_outcome(value), True
        turn.stop_values[stop] = NEVER
    return _MAX_RIVALS


@kernel
def _run_race(
    rules: AnyRules, net: Net, turn: Turn, inner: Turn, race: Race, rivals: int, seed: int, budget: int
) -> int:
    guess = scratch_like(turn.states[0])
    guesses = 0
    leader = 0
    running = rivals
    while running > 1 and budget > 0 and guesses < _MAX_GUESSES:
        for rival in range(rivals):
            if race.running[rival]:
                copy_record(guess, turn.states[race.stops[rival]])
                shuffle_unseen(guess, rules, random_bits(seed, guesses))
                value, cost = _play_on(guess, rules, net, inner, race.priors[rival])
                race.results[rival, guesses] = value
                budget -= cost
        guesses += 1
        leader = _leader(race, rivals, guesses)
        if guesses % _GUESSES_PER_ROUND == 0:
            for rival in range(rivals):
                if race.running[rival] and rival != leader and _is_beaten(race, rival, leader, guesses):
                    race.running[rival] = False
                    running -= 1
    return race.stops[leader]


@kernel
def _play_on(state: AnyState, rules: AnyRules, net: Net, turn: Turn, value: float) -> tuple[float, int]:
    """The expected outcome after some more turns of fair play, and how many positions that valued."""
    cost = 1
    for _ in range(_TURNS_AHEAD):
        if not finish_turn(state, rules, turn) and cost > 1:
            break
        stop = search_turn(state, rules, net, turn, _TURN_POSITIONS)
        copy_record(state, turn.states[stop])
        value = expected_outcome(turn.stop_values[stop])
        cost += turn.count
    return value, cost


@kernel
def _score(race: Race, rival: int, guesses: int) -> float:
    total = _PRIOR_WEIGHT * race.priors[rival]
    for guess in range(guesses):
        total += race.results[rival, guess]
    return total / (_PRIOR_WEIGHT + guesses)


@kernel
def _leader(race: Race, rivals: int, guesses: int) -> int:
    leader = 0
    best = -1.0
    for rival in range(rivals):
        if race.running[rival]:
            score = _score(race, rival, guesses)
            if score > best:
                leader, best = rival, score
    return leader


@kernel
def _is_beaten(race: Race, rival: int, leader: int, guesses: int) -> bool:
    """Whether the leader's lead is clear of its noise. Rivals that play out alike tie, and drop out too."""
    squares = 0.0
    for guess in range(guesses):
        squares += (race.results[leader, guess] - race.results[rival, guess]) ** 2
    lead = _score(race, leader, guesses) - _score(race, rival, guesses)
    return lead + _NEGLIGIBLE > 1.5 * math.sqrt(squares) / (guesses + _PRIOR_WEIGHT)
