"""Looking past the next reveal: a turn's best stops are raced on shared guesses at the unseen cards."""

from typing import Annotated, Protocol

from solitaire_env._core.state import AnyRules
from solitaire_env._core.topics import of_hint
from solitaire_env._jit.declare import entry, kernel, record_dtype
from solitaire_env._jit.hashes import random_bits
from solitaire_env._jit.intrinsics import clear_record, copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import exact_key
from solitaire_env._seam.required import shuffle_unseen
from solitaire_env._search.race import RACE, Race, count_guess, drop_hopeless
from solitaire_env._search.rivals import LINE, list_rivals, play_on, worth_of
from solitaire_env._search.turn import Turn, list_turn, search_turn
from solitaire_env._search.value import chooser_of

_MARGIN = 0.05  # in expected outcome: a stop further than this behind the best is no rival
_TURNS_AHEAD = 10
_TRACE_DECAY = 0.9
_TURN_POSITIONS = 128  # in each of those turns; most have far fewer, and cutting the others short plays much worse
_PRIOR_WEIGHT = 7
_PRICE = 0.03
# Above this expected outcome, by its shipped net, a game has no race. Most of this long game is all but won.
SURE_OUTCOMES: dict[str | None, float] = {"triple-minerva": 0.98}


class _Lines(Protocol):
    first: Annotated[Array, LINE, _TURNS_AHEAD]
    other: Annotated[Array, LINE, _TURNS_AHEAD]


_LINES = record_dtype(_Lines)


@entry
@of_hint
def plan_turn(
    states: Array, packed: Array, nets: Array, turns: Array, width: int, budget: int, sure: float, line: Array
) -> int:
    """Write the progress moves of the best turn, and return their count.

    The turn's own search values about `width` positions, and the race goes on up to `budget`, unless that is 0.
    There is no race if the expected outcome is above `sure`. `turns` is working space for two turns.
    """
    state, rules, turn, race = states[0], packed[0], turns[0], scratch(RACE)
    stop = search_turn(state, rules, chooser_of(nets), turn, width)
    if budget > 0:
        clear_record(race)
        race.prior_weight, race.price = _PRIOR_WEIGHT, _PRICE
        rivals = list_rivals(turn, rules, nets, _MARGIN, race.stops, race.priors)
        if race.priors[0] > sure:
            rivals = 1
        stop = _run_race(rules, nets, turn, turns[1], race, rivals, exact_key(state, rules, False), budget)
    return list_turn(state, rules, turn, stop, line)


@kernel
def _run_race(
    rules: AnyRules, nets: Array, turn: Turn, inner: Turn, race: Race, rivals: int, seed: int, budget: int
) -> int:
    guess, lines = scratch_like(turn.states[0]), scratch(_LINES)
    guesses = leader = 0
    running, spent = rivals, turn.count
    while running > 1 and spent < budget:
        is_first = True
        for rival in range(rivals):
            if not race.dropped[rival]:
                copy_record(guess, turn.states[race.stops[rival]])
                shuffle_unseen(guess, rules, random_bits(seed, guesses))
                line = lines.first if is_first else lines.other
                other = lines.first[: 0 if is_first else _TURNS_AHEAD]
                spent += play_on(guess, rules, nets, inner, _TURN_POSITIONS, line, other)
                race.latest[rival], is_first = worth_of(line, _TRACE_DECAY), False
        guesses += 1
        leader = count_guess(race, rivals, leader)
        running -= drop_hopeless(race, rivals, leader, guesses, spent, budget)
    return race.stops[leader]
