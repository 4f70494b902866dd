"""Looking past the next reveal: a turn's best stops are raced on shared guesses at the unseen cards."""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.state import AnyRules
from solitaire_env._core.topics import of_hint
from solitaire_env._jit.declare import entry, kernel, record_dtype
from solitaire_env._jit.hashes import random_bits
from solitaire_env._jit.intrinsics import clear_record, copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import exact_key
from solitaire_env._seam.required import shuffle_unseen
from solitaire_env._search.rivals import LINE, list_rivals, play_on, worth_of
from solitaire_env._search.turn import Turn, list_turn, search_turn
from solitaire_env._search.value import chooser_of

_MAX_RIVALS = 8
_FEWEST_GUESSES = 4
_MARGIN = 0.05  # in expected outcome: a stop further than this behind the best is no rival
_TURNS_AHEAD = 10
_TRACE_DECAY = 0.9
_TURN_POSITIONS = 128  # in each of those turns; most have far fewer, and cutting the others short plays much worse
_PRIOR_WEIGHT = 7  # the net's own value of a stop counts as this many guesses
_PRICE = 0.03  # of the whole budget, in expected outcome


class _Race(Protocol):
    stops: Annotated[Array, np.int64, _MAX_RIVALS]
    priors: Annotated[Array, np.float64, _MAX_RIVALS]
    dropped: Annotated[Array, np.int8, _MAX_RIVALS]
    latest: Annotated[Array, np.float64, _MAX_RIVALS]  # each one's worth on this guess
    totals: Annotated[Array, np.float64, _MAX_RIVALS]
    squares: Annotated[Array, np.float64, _MAX_RIVALS, _MAX_RIVALS]  # of the differences between two
    first_line: Annotated[Array, LINE, _TURNS_AHEAD]
    line: Annotated[Array, LINE, _TURNS_AHEAD]


_RACE = record_dtype(_Race)


@entry
@of_hint
def plan_turn(states: Array, packed: Array, nets: Array, turns: Array, width: int, budget: int, line: Array) -> int:
    """Write the progress moves of the best turn, and return their count.

    The turn's own search values about `width` positions, and the race goes on up to `budget`, unless that is 0.
    `turns` is working space for two turns.
    """
    state, rules, turn, race = states[0], packed[0], turns[0], scratch(_RACE)
    stop = search_turn(state, rules, chooser_of(nets), turn, width)
    if budget > 0:
        clear_record(race)
        rivals = list_rivals(turn, rules, nets, _MARGIN, race.stops, race.priors)
        stop = _run_race(rules, nets, turn, turns[1], race, rivals, exact_key(state, rules, False), budget)
    return list_turn(state, rules, turn, stop, line)


@kernel
def _run_race(
    rules: AnyRules, nets: Array, turn: Turn, inner: Turn, race: _Race, rivals: int, seed: int, budget: int
) -> int:
    guess = scratch_like(turn.states[0])
    guesses = leader = 0
    running, spent = rivals, turn.count
    while running > 1 and spent < budget:
        is_first = True
        for rival in range(rivals):
            if not race.dropped[rival]:
                copy_record(guess, turn.states[race.stops[rival]])
                shuffle_unseen(guess, rules, random_bits(seed, guesses))
                line = race.first_line if is_first else race.line
                other = race.first_line[: 0 if is_first else _TURNS_AHEAD]
                spent += play_on(guess, rules, nets, inner, _TURN_POSITIONS, line, other)
                race.latest[rival], is_first = worth_of(line, _TRACE_DECAY), False
        guesses += 1
        leader = _count_guess(race, rivals, leader)
        for rival in range(rivals if guesses >= _FEWEST_GUESSES else 0):
            if not race.dropped[rival] and rival != leader:
                race.dropped[rival] = _doubt(race, rival, leader, guesses) <= _PRICE * spent / budget
                running -= race.dropped[rival]
    return race.stops[leader]


@kernel
def _count_guess(race: _Race, rivals: int, leader: int) -> int:
    """Add the latest guess to the sums, and return who now leads."""
    for rival in range(rivals):
        race.totals[rival] += race.latest[rival]
        for other in range(rivals):
            race.squares[rival, other] += (race.latest[rival] - race.latest[other]) ** 2
    for rival in range(rivals):
        if not race.dropped[rival] and _score(race, rival) > _score(race, leader):
            leader = rival
    return leader


@kernel
def _score(race: _Race, rival: int) -> float:
    return _PRIOR_WEIGHT * race.priors[rival] + race.totals[rival]


@kernel
def _doubt(race: _Race, rival: int, leader: int, guesses: int) -> float:
    """Roughly what is to be gained by settling whether a rival beats the leader. It is 0 if they play out alike."""
    weight = guesses + _PRIOR_WEIGHT
    lead = (_score(race, leader) - _score(race, rival)) / weight
    variance = race.squares[rival, leader] / guesses / weight
    return math.sqrt(variance) * math.exp(-lead * lead / (2 * variance + 1e-12))
