"""One turn of fair play: search the moves that reveal nothing, and choose where to stop.

A turn stops just before a draw or a turn-up, or failing that, where the game has advanced for good. Nothing here
reads an unseen card until `finish_turn` reveals it.
"""

import functools
import threading
from typing import Annotated, Any, Protocol

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, NO_MOVE, turns_stock
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState, is_won
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear, copy_record
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import draws_are_free, has_advanced
from solitaire_env._seam.moves import forced_move, list_progress, progress_stock_move, search_key, shift_progress
from solitaire_env._seam.required import shift_cards, state_dtype, turn_up
from solitaire_env._seam.solver import lateness
from solitaire_env._search.value import WON, Net, appraise, appraise_both_ways, appraise_dead_end


@kernel
def advance(state: AnyState, rules: AnyRules, move: int, peek: bool, played: Array) -> int:
    """Play a progress move (or NO_MOVE) and the forced moves after it. Unless `peek`, stop short of a turn-up.

    Returns how many moves that made, and writes as many of them as `played` holds.
    """
    count = 0
    if move == NO_MOVE:
        move = forced_move(state, rules)
    while move != NO_MOVE:
        shift_progress(state, rules, move)
        if count < len(played):
            played[count] = move
        count += 1
        if peek:
            turn_up(state, rules)
        move = forced_move(state, rules) if not state.turning else NO_MOVE
    return count


MAX_NODES = 65_536
USUAL_NODES = 512  # a narrower search may still go this far, to finish an expansion or to find a stop
_BLOCK = 32  # of nodes, whose best is noted so that a wide search need not look at each
NEVER = -1e9
_NO_NODE = -1


class Turn(Protocol):
    """The tree of a turn's search. Node 0 is the position after any forced moves."""

    count: Int64
    fallback: Int64  # the best node that could ever be stopped at, or _NO_NODE if the game ends at node 0
    fallback_value: Annotated[float, np.float64]
    states: Annotated[Array, "state", MAX_NODES]
    keys: Annotated[Array, np.int64, MAX_NODES]
    bucket_count: Int64  # in use, since a narrow search has no time to clear them all
    buckets: Annotated[Array, np.int32, MAX_NODES // 2]  # by key, the latest node plus one
    next_in_bucket: Annotated[Array, np.int32, MAX_NODES]
    parents: Annotated[Array, np.int64, MAX_NODES]
    moves: Annotated[Array, np.int64, MAX_NODES]
    stop_values: Annotated[Array, np.float64, MAX_NODES]  # NEVER where the turn may not stop
    open_values: Annotated[Array, np.float64, MAX_NODES]  # NEVER where there is nothing to expand
    block_values: Annotated[Array, np.float64, MAX_NODES // _BLOCK]  # the highest of those in each block
    options: Annotated[Array, np.int64, MAX_MOVES]


def spare_turn(rules: Rules, *, for_rollouts: bool = False) -> Array:
    """One `Turn`. Each thread has two, which it uses again and again, since fresh memory costs more than most turns."""
    return _spare_turn(state_dtype(rules), threading.get_ident(), for_rollouts)


@functools.lru_cache(maxsize=64)
def _spare_turn(state: np.dtype[Any], thread: int, for_rollouts: bool) -> Array:
    return np.empty(1, record_dtype(Turn, state=state))


@kernel
def search_turn(state: AnyState, rules: AnyRules, net: Net, turn: Turn, width: int) -> int:
    """Search best-first until about `width` positions are valued, and return the node to stop at."""
    nowhere = turn.options[:0]
    root = turn.states[0]
    copy_record(root, state)
    advance(root, rules, NO_MOVE, False, nowhere)
    enough, most = max(width, 2), max(width, USUAL_NODES)
    turn.count, turn.fallback, turn.fallback_value, turn.bucket_count = 0, _NO_NODE, NEVER, most // 2
    clear(turn.buckets[: turn.bucket_count])
    if _add_node(turn, rules, net, _NO_NODE, NO_MOVE) or draws_are_free(root, rules):
        return 0

    while turn.count < (most if turn.fallback == _NO_NODE else enough):
        node = _close_best(turn)
        if node == _NO_NODE:
            break
        parent = turn.states[node]
        options = list_progress(parent, rules, turn.options)
        if options == 0:
            turn.stop_values[node] = appraise_dead_end(parent, rules, net)
        elif progress_stock_move(parent, rules) == NO_MOVE:
            turn.stop_values[node] = NEVER  # its children speak for it
        for move in turn.options[:options]:
            if not turns_stock(move) and turn.count < most:
                copy_record(turn.states[turn.count], parent)
                advance(turn.states[turn.count], rules, move, False, nowhere)
                if _add_node(turn, rules, net, node, move):
                    return turn.count - 1
    stop = best_of(turn.stop_values, turn.count)
    if turn.stop_values[stop] == NEVER:  # children spoke for every stop, and none of them is one
        stop = max(turn.fallback, 0)
        is_end = turn.fallback == _NO_NODE
        turn.stop_values[stop] = appraise_dead_end(root, rules, net) if is_end else turn.fallback_value
    return stop


@kernel
def _add_node(turn: Turn, rules: AnyRules, net: Net, parent: int, move: int) -> bool:
    """Keep the state after the last node, unless the tree has it already. Returns whether it is won."""
    node = turn.count
    state = turn.states[node]
    key = stop_key(state, rules)
    bucket = (key & 0xFFFF) * turn.bucket_count >> 16
    other = turn.buckets[bucket] - 1
    while other != _NO_NODE:
        if turn.keys[other] == key:
            return False
        other = turn.next_in_bucket[other] - 1
    turn.next_in_bucket[node], turn.buckets[bucket] = turn.buckets[bucket], node + 1
    won = is_won(state, rules)
    turn.keys[node], turn.parents[node], turn.moves[node] = key, parent, move
    if not state.turning and progress_stock_move(state, rules) != NO_MOVE:
        open_value, value = appraise_both_ways(state, rules, net)
    else:
        open_value = value = WON if won else appraise(state, rules, net)
        if not state.turning and not won and not has_advanced(state, rules, turn.states[0]):
            value = NEVER
    turn.open_values[node], turn.stop_values[node] = open_value if not state.turning else NEVER, value
    block = node // _BLOCK
    turn.block_values[block] = max(turn.block_values[block] if node % _BLOCK else NEVER, turn.open_values[node])
    if value > turn.fallback_value:
        turn.fallback, turn.fallback_value = node, value
    turn.count += 1
    return won


@kernel
def _close_best(turn: Turn) -> int:
    """The open node with the highest value, which is then open no longer, or _NO_NODE."""
    block = best_of(turn.block_values, (turn.count - 1) // _BLOCK + 1)
    if turn.block_values[block] == NEVER:
        return _NO_NODE
    values = turn.open_values[block * _BLOCK : min((block + 1) * _BLOCK, turn.count)]
    best = best_of(values, len(values))
    values[best] = NEVER
    turn.block_values[block] = values[best_of(values, len(values))]
    return block * _BLOCK + best


@kernel
def stop_key(state: AnyState, rules: AnyRules) -> int:
    """A card that is about to turn up tells positions apart too."""
    return search_key(state, rules) ^ state.turning ^ max(lateness(state, rules), 0) << 8


@kernel
def best_of(values: Array, count: int) -> int:
    best, highest = 0, values[0]
    for node in range(1, count):
        if values[node] > highest:
            best, highest = node, values[node]
    return best


@kernel
def goes_on(state: AnyState, rules: AnyRules, turn: Turn) -> bool:
    """Whether there is another turn after this stop."""
    if state.turning or progress_stock_move(state, rules) != NO_MOVE:
        return True
    return turn.fallback != _NO_NODE and list_progress(state, rules, turn.options) > 0


@kernel
def finish_turn(state: AnyState, rules: AnyRules) -> None:
    """Turn up or draw any card that a turn stopped for."""
    if state.turning:
        turn_up(state, rules)
    elif progress_stock_move(state, rules) != NO_MOVE:
        shift_cards(state, rules, progress_stock_move(state, rules))


@kernel
def list_turn(state: AnyState, rules: AnyRules, turn: Turn, stop: int, line: Array) -> int:
    """Write the progress moves of a turn searched from this state, its closing draw too, and return their count."""
    path = turn.options
    depth = 0
    while stop != _NO_NODE:
        path[depth] = turn.moves[stop]
        depth += 1
        stop = turn.parents[stop]
    replay = turn.states[0]
    copy_record(replay, state)
    count = 0
    for index in range(depth - 1, -1, -1):
        count += advance(replay, rules, path[index], False, line[count:])
    if not replay.turning and progress_stock_move(replay, rules) != NO_MOVE:
        line[count] = progress_stock_move(replay, rules)
        count += 1
    return count
