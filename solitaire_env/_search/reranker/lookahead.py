"""Planning a turn with a reranker: a shortlist of stops, whose best are raced on shared guesses at the unseen cards."""

import math
from typing import NamedTuple

from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._core.topics import of_reranker
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import random_bits
from solitaire_env._jit.intrinsics import clear_record, copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import line_up_turning, split_budget
from solitaire_env._seam.moves import exact_key
from solitaire_env._seam.required import shuffle_unseen
from solitaire_env._search.race import RACE, Race, count_guess, drop_hopeless
from solitaire_env._search.reranker.shortlist import (
    Kit,
    Shortlist,
    ends_game,
    list_stops,
    merit_of,
    swap_stops,
    take_turn,
    value_stops,
)
from solitaire_env._search.turn import MAX_NODES, Turn, finish_turn, list_turn
from solitaire_env._search.value import expected_outcome

_RIVALS = 4
_MARGIN = 0.05  # in expected outcome: a stop further than this behind the best is no rival
_TURNS_AHEAD = 3  # fewer than without a reranker, since its values are better, and each turn adds luck
_TRACE_DECAY = 0.75
_TURN_POSITIONS, _TURN_SHORTLISTED = 128, 2  # in each of those turns
_PRIOR_WEIGHT = 8
_PRICE = 0.01


class Effort(NamedTuple):
    width: int  # of the turn's search
    shortlisted: int
    race: int  # positions


def effort_for(rules: Rules, positions: int) -> Effort:
    """Where a family puts its whole budget into the search, the race gets what a full tree leaves over."""
    width, lookahead = split_budget(rules, positions)
    race = positions // 4 if lookahead else max(0, width - MAX_NODES)
    return Effort(min(width, MAX_NODES), max(1, math.isqrt(positions) // 4), race)


@entry
@of_reranker
def plan_reranked_turn(states: Array, packed: Array, kit: Kit, inner: Kit, effort: Effort, line: Array) -> int:
    """Write the progress moves of the best turn, and return their count. `inner` is for the turns of the race."""
    state, rules, shortlist, race = states[0], packed[0], kit.shortlists[0], scratch(RACE)
    list_stops(state, rules, kit, effort.width, effort.shortlisted)
    stop = shortlist.stops[0].node
    if shortlist.count > 1:
        value_stops(rules, kit)
        clear_record(race)
        race.prior_weight, race.price = _PRIOR_WEIGHT, _PRICE
        rivals = _list_rivals(shortlist, race)
        stop = _run_race(rules, kit.turns[0], inner, race, rivals, exact_key(state, rules, False), effort.race)
    return list_turn(state, rules, kit.turns[0], stop, line)


@kernel
def _list_rivals(shortlist: Shortlist, race: Race) -> int:
    """Enter the best stops in the race, best first, and return their count."""
    best, most = shortlist.stops[shortlist.best], min(shortlist.count, _RIVALS)
    shift = best.value - merit_of(best)
    for rival in range(most):
        for place in range(rival + 1, shortlist.count):
            if merit_of(shortlist.stops[place]) > merit_of(shortlist.stops[rival]):
                swap_stops(shortlist, place, rival)
        stop = shortlist.stops[rival]
        race.stops[rival], race.priors[rival] = stop.node, expected_outcome(merit_of(stop) + shift)
        if race.priors[rival] < race.priors[0] - _MARGIN or ends_game(stop):
            return rival
    return most


@kernel
def _run_race(rules: AnyRules, turn: Turn, inner: Kit, race: Race, rivals: int, seed: int, budget: int) -> int:
    guess, spending = scratch_like(turn.states[0]), inner.shortlists[0]
    guesses = leader = spending.spent = 0
    running = rivals
    while running > 1 and spending.spent < budget:
        for rival in range(rivals):
            if not race.dropped[rival]:
                copy_record(guess, turn.states[race.stops[rival]])
                shuffle_unseen(guess, rules, random_bits(seed, guesses))
                race.latest[rival] = _roll_out(guess, rules, inner)
        guesses += 1
        leader = count_guess(race, rivals, leader)
        running -= drop_hopeless(race, rivals, leader, guesses, spending.spent, budget)
    return race.stops[leader]


@kernel
def _roll_out(state: AnyState, rules: AnyRules, kit: Kit) -> float:
    """The lambda-return of the turns after a stop."""
    worth, share, latest = 0.0, 1.0, 0.0
    for _ in range(_TURNS_AHEAD):
        line_up_turning(state, rules)
        finish_turn(state, rules, kit.turns[0])
        latest = take_turn(state, rules, kit, _TURN_POSITIONS, _TURN_SHORTLISTED)
        worth, share = worth + share * (1 - _TRACE_DECAY) * latest, share * _TRACE_DECAY
        if kit.shortlists[0].is_over:
            break
    return worth + share * latest
