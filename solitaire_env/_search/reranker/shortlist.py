"""Choosing a turn's stop with a reranker: a scout searches the turn, and the network values the best few stops.

The scout is the chooser, or the value net where there is none. It learns nothing here: one that was taught to rate
stops as the network does won fewer games, since it then found the network's mistakes, and no longer offset them.
"""

from typing import Annotated, NamedTuple, Protocol

import numpy as np

from solitaire_env._core.places import MAX_PILES
from solitaire_env._core.state import AnyRules, AnyState, count_unseen
from solitaire_env._jit.declare import Flag, Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear, copy_record
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.reranker.graph import fill_graph
from solitaire_env._search.reranker.network import forward
from solitaire_env._search.turn import MAX_NODES, NEVER, USUAL_NODES, finish_turn, search_turn
from solitaire_env._search.value import WON, dead_end_value, expected_outcome, is_dead_end, outcome

COST = 20  # of valuing a stop with the network, in the positions that a search values in the same time
# These three are in logits.
_MARGIN = 0.6  # a stop that the scout rates further than this behind the best is not worth valuing
_CROWDING = 0.03  # a stop's handicap for each one listed that reveals the same card, since those are much alike
_SCOUTS_SAY = 0.5  # beside the network's 1. The two err differently, so together they choose better than either


class Kit(NamedTuple):
    """A reranker's records, and working space for one turn."""

    networks: Array
    scouts: Array  # one `Net`
    turns: Array
    shortlists: Array
    passes: Array


class Stop(Protocol):
    node: Int64
    reveal: Int64  # its state's `turning`
    rating: Annotated[float, np.float64]  # by the scout
    value: Annotated[float, np.float64]  # by the network


class Shortlist(Protocol):
    """All the stops of a turn. The first `count` have been valued."""

    count: Int64
    total: Int64
    best: Int64
    spent: Int64  # positions, over all turns since this was cleared
    is_over: Flag  # whether `take_turn` ended the game
    handicaps: Annotated[Array, np.float64, MAX_PILES + 1]
    stops: Annotated[Array, record_dtype(Stop), MAX_NODES + 1]  # the last is room for a swap


SHORTLIST = record_dtype(Shortlist)


@kernel
def take_turn(state: AnyState, rules: AnyRules, kit: Kit, width: int, most: int) -> float:
    """Move to the best stop, and return its expected outcome. Once every card is known, play to the end."""
    turn, shortlist = kit.turns[0], kit.shortlists[0]
    if count_unseen(state) <= 1:
        shortlist.is_over = True
        return _play_out(state, rules, kit)
    list_stops(state, rules, kit, width, most)
    value_stops(rules, kit)
    best = shortlist.stops[shortlist.best]
    copy_record(state, turn.states[best.node])
    shortlist.is_over = ends_game(best)
    return expected_outcome(best.value)


@kernel
def _play_out(state: AnyState, rules: AnyRules, kit: Kit) -> float:
    """The hint would call the solver here, which these turns stand in for."""
    turn, playing = kit.turns[0], True
    while playing:
        copy_record(state, turn.states[search_turn(state, rules, kit.scouts[0], turn, USUAL_NODES)])
        kit.shortlists[0].spent += turn.count
        playing = finish_turn(state, rules, turn)
    return outcome(state, rules)


@kernel
def list_stops(state: AnyState, rules: AnyRules, kit: Kit, width: int, most: int) -> None:
    """Search a turn, and put at most so many of its stops on the shortlist."""
    turn, shortlist = kit.turns[0], kit.shortlists[0]
    highest = turn.stop_values[search_turn(state, rules, kit.scouts[0], turn, width)]
    shortlist.count = shortlist.total = shortlist.best = 0
    shortlist.spent += turn.count
    for node in range(turn.count):
        stop = shortlist.stops[shortlist.total]
        stop.node, stop.reveal, stop.rating = node, turn.states[node].turning, turn.stop_values[node]
        shortlist.total += int(stop.rating > NEVER)
    clear(shortlist.handicaps)
    while shortlist.count < min(1 if highest == WON else most, shortlist.total):
        pick, best_merit = -1, NEVER
        for place in range(shortlist.count, shortlist.total):
            stop = shortlist.stops[place]
            if stop.rating >= highest - _MARGIN and stop.rating - shortlist.handicaps[stop.reveal] > best_merit:
                pick, best_merit = place, stop.rating - shortlist.handicaps[stop.reveal]
        if pick < 0:
            break
        shortlist.handicaps[shortlist.stops[pick].reveal] += _CROWDING
        swap_stops(shortlist, pick, shortlist.count)
        shortlist.count += 1


@kernel
def swap_stops(shortlist: Shortlist, one: int, other: int) -> None:
    copy_record(shortlist.stops[MAX_NODES], shortlist.stops[one])
    copy_record(shortlist.stops[one], shortlist.stops[other])
    copy_record(shortlist.stops[other], shortlist.stops[MAX_NODES])


@kernel
def value_stops(rules: AnyRules, kit: Kit) -> None:
    shortlist = kit.shortlists[0]
    for place in range(shortlist.count):
        value_stop(shortlist.stops[place], rules, kit)
        if merit_of(shortlist.stops[place]) > merit_of(shortlist.stops[shortlist.best]):
            shortlist.best = place


@kernel
def value_stop(stop: Stop, rules: AnyRules, kit: Kit) -> None:
    if ends_game(stop):
        stop.value = WON if stop.rating == WON else dead_end_value(stop.rating)
    else:
        fill_graph(kit.turns[0].states[stop.node], rules, kit.networks[0].kin, kit.passes[0].graph)
        stop.value = forward(kit.networks[0], kit.passes[0])
        kit.shortlists[0].spent += COST


@kernel
def merit_of(stop: Stop) -> float:
    """A logit, which means something only beside those of the turn's other stops."""
    return (stop.value + _SCOUTS_SAY * stop.rating) / (1 + _SCOUTS_SAY)


@kernel
def ends_game(stop: Stop) -> bool:
    return stop.rating == WON or is_dead_end(stop.rating)
