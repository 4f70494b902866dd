"""Choosing a turn's stop with a reranker: a scout searches the turn, and the network values the best few stops.

The scout is the chooser, or the value net where there is none. It must not be taught to rate stops as the network
does, or it would find the network's mistakes rather than offset them.
"""

from types import SimpleNamespace
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from solitaire_env._core.places import STOCK
from solitaire_env._core.state import AnyRules, AnyState, count_unseen
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.hooks import provide
from solitaire_env._jit.intrinsics import clear, copy_record
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import line_up_turning
from solitaire_env._search.chooser import Rivals
from solitaire_env._search.reranker.graph import fill_graph
from solitaire_env._search.reranker.network import forward
from solitaire_env._search.turn import MAX_NODES, NEVER, USUAL_NODES, finish_turn, goes_on, search_turn
from solitaire_env._search.value import WON, dead_end_value, expected_outcome, is_dead_end, outcome

_RACED = 4
_COST = 20  # of valuing a stop with the network, in the positions that a search values in the same time
# These three are in logits.
_MARGIN = 0.6  # a stop that the scout rates further than this behind the best is not worth valuing
_CROWDING = 0.03  # a stop's handicap for each one listed that reveals the same card, since those are much alike
_SCOUTS_SAY = 0.5  # beside the network's 1. The two err differently, so together they choose better than either


class RerankingPlayer(NamedTuple):
    networks: Array
    scouts: Array  # one `Net`
    width: int  # of each turn's search
    shortlisted: int  # the most stops that the network values
    turns: Array
    shortlists: Array
    passes: Array
    spent: Array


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
    handicaps: Annotated[Array, np.float64, STOCK + 1]
    stops: Annotated[Array, record_dtype(Stop), MAX_NODES + 1]  # the last is room for a swap


SHORTLIST = record_dtype(Shortlist)


@kernel
def take_reranked_turn(player: RerankingPlayer, state: AnyState, rules: AnyRules) -> tuple[float, bool]:
    """Once every card is known, it plays to the end."""
    if count_unseen(state) <= 1:
        return _play_out(player, state, rules), False
    list_stops(player, state, rules)
    _value_stops(player, rules)
    best = player.shortlists[0].stops[player.shortlists[0].best]
    copy_record(state, player.turns[0].states[best.node])
    return expected_outcome(best.value), not ends_game(best)


@kernel
def reveal_in_line(player: RerankingPlayer, state: AnyState, rules: AnyRules) -> float:
    """If that leaves no move, the next turn's search finds so."""
    line_up_turning(state, rules)
    finish_turn(state, rules)
    return 0.0


provide(RerankingPlayer, SimpleNamespace(take_turn=take_reranked_turn, reveal=reveal_in_line))


@kernel
def _play_out(player: RerankingPlayer, state: AnyState, rules: AnyRules) -> float:
    """The hint would call the solver here, which these turns stand in for."""
    turn, playing = player.turns[0], True
    while playing:
        copy_record(state, turn.states[search_turn(state, rules, player.scouts[0], turn, USUAL_NODES)])
        player.spent[0] += turn.count
        playing = goes_on(state, rules, turn)
        finish_turn(state, rules)
    return outcome(state, rules, player.scouts[0])


@kernel
def list_stops(player: RerankingPlayer, state: AnyState, rules: AnyRules) -> None:
    """Search a turn, and put its best stops on the shortlist."""
    turn, shortlist = player.turns[0], player.shortlists[0]
    highest = turn.stop_values[search_turn(state, rules, player.scouts[0], turn, player.width)]
    shortlist.count = shortlist.total = shortlist.best = 0
    player.spent[0] += turn.count
    for node in range(turn.count):
        stop = shortlist.stops[shortlist.total]
        stop.node, stop.reveal, stop.rating = node, turn.states[node].turning, turn.stop_values[node]
        shortlist.total += int(stop.rating > NEVER)
    clear(shortlist.handicaps)
    while shortlist.count < min(1 if highest == WON else player.shortlisted, shortlist.total):
        pick, best_merit = -1, NEVER
        for place in range(shortlist.count, shortlist.total):
            stop = shortlist.stops[place]
            if stop.rating >= highest - _MARGIN and stop.rating - shortlist.handicaps[stop.reveal] > best_merit:
                pick, best_merit = place, stop.rating - shortlist.handicaps[stop.reveal]
        if pick < 0:
            break
        shortlist.handicaps[shortlist.stops[pick].reveal] += _CROWDING
        _swap_stops(shortlist, pick, shortlist.count)
        shortlist.count += 1


@kernel
def _swap_stops(shortlist: Shortlist, one: int, other: int) -> None:
    copy_record(shortlist.stops[MAX_NODES], shortlist.stops[one])
    copy_record(shortlist.stops[one], shortlist.stops[other])
    copy_record(shortlist.stops[other], shortlist.stops[MAX_NODES])


@kernel
def _value_stops(player: RerankingPlayer, rules: AnyRules) -> None:
    shortlist, network = player.shortlists[0], player.networks[0]
    for place in range(shortlist.count):
        stop = shortlist.stops[place]
        if ends_game(stop):
            stop.value = WON if stop.rating == WON else dead_end_value(stop.rating)
        else:
            fill_graph(player.turns[0].states[stop.node], rules, network.kin, player.passes[0].graph)
            stop.value = forward(network, player.passes[0])
            player.spent[0] += _COST
        if _merit_of(stop) > _merit_of(shortlist.stops[shortlist.best]):
            shortlist.best = place


@kernel
def list_best_valued(player: RerankingPlayer, rules: AnyRules, margin: float, rivals: Rivals) -> int:
    """Value the shortlist, and write its best few stops, down to `margin` behind the best. Returns their count."""
    shortlist = player.shortlists[0]
    _value_stops(player, rules)
    best, most = shortlist.stops[shortlist.best], min(shortlist.count, _RACED)
    shift = best.value - _merit_of(best)
    for rival in range(most):
        for place in range(rival + 1, shortlist.count):
            if _merit_of(shortlist.stops[place]) > _merit_of(shortlist.stops[rival]):
                _swap_stops(shortlist, place, rival)
        stop = shortlist.stops[rival]
        rivals.nodes[rival], rivals.outcomes[rival] = stop.node, expected_outcome(_merit_of(stop) + shift)
        if rivals.outcomes[rival] < rivals.outcomes[0] - margin or ends_game(stop):
            return rival
    return most


@kernel
def _merit_of(stop: Stop) -> float:
    """A logit, which means something only beside those of the turn's other stops."""
    return (stop.value + _SCOUTS_SAY * stop.rating) / (1 + _SCOUTS_SAY)


@kernel
def ends_game(stop: Stop) -> bool:
    return stop.rating == WON or is_dead_end(stop.rating)
