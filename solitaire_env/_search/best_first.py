"""The solver's kernel: a best-first search over progress moves that can stop and go on. It peeks.

Each stage of the game has its own queue, and they take turns, so that early and late choices both get effort. When
progress moves run out and could have missed a win, every position is expanded again with the moves that they leave out.

A leap is a move, with the number of draws and redeals that come before it in its fourth byte. Leaps reach every win.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, MOVE_LIST, NO_MOVE, REDEAL, turns_stock
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState, is_won
from solitaire_env._core.topics import of_solver
from solitaire_env._jit.declare import Flag, Int32, Int64, entry, kernel, record_dtype
from solitaire_env._jit.hashes import insert, is_earliest, prefetch_slot, random_below
from solitaire_env._jit.intrinsics import clear, copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import rules_of_thumb
from solitaire_env._seam.moves import forced_move, list_progress, play_move, search_key
from solitaire_env._seam.required import list_moves, state_dtype
from solitaire_env._seam.solver import (
    could_precede_draw,
    draw_again,
    is_hopeless,
    lateness,
    likeness,
    list_retreats,
    progress_is_complete,
    search_stage,
    stock_move,
)
from solitaire_env._search.turn import advance
from solitaire_env._search.value import Net, appraise

_TURNS_SHIFT, _MOST_TURNS = 24, 255  # more than a whole round of any stock


@kernel
def takes_leaps(state: AnyState, rules: AnyRules) -> bool:
    return lateness(state, rules) >= 0


@kernel
def list_leaps(start: AnyState, rules: AnyRules, leaps: Array) -> int:
    """Every move that one round of the stock can bring. A second round would only bring the same ones later."""
    state, moves = scratch_like(start), scratch(MOVE_LIST).moves
    copy_record(state, start)
    count = redeals = 0
    for turns in range(_MOST_TURNS + 1):
        before = count
        for move in moves[: list_moves(state, rules, moves, False)]:
            leaps[count] = turns << _TURNS_SHIFT | move
            count += int(not turns_stock(move) and not (turns and could_precede_draw(state, rules, move)))
        forced = forced_move(state, rules) if count > before else NO_MOVE
        if forced != NO_MOVE:
            leaps[before] = turns << _TURNS_SHIFT | forced
            return before + 1
        turn = stock_move(state, rules)
        redeals += int(turn == REDEAL)
        if turn == NO_MOVE or redeals == 2:
            break
        play_move(state, rules, turn)
    return count


@kernel
def start_leap(state: AnyState, rules: AnyRules, leap: int, played: Array) -> tuple[int, int]:
    """Play a leap's draws, and write as many as `played` holds. Returns their count, and the move that is left."""
    turns = leap >> _TURNS_SHIFT
    for index in range(turns):
        turn = stock_move(state, rules)
        play_move(state, rules, turn)
        if index < len(played):
            played[index] = turn
    return turns, leap - (turns << _TURNS_SHIFT)


SEARCHING, FOUND_WIN, EXHAUSTED, OUT_OF_POSITIONS = range(4)
_STAGES = 512
_BUCKETS = 1024
_BUCKETS_PER_LOGIT = 48
_SNAPSHOT_EVERY = 6  # other positions are replayed from an ancestor, which saves most of the memory
_RECENT = 512  # most nodes are expanded within this many of being made, so their positions are kept that long
_BATCH = 8  # of moves, whose keys are looked up together
_DIVE_NODES = 5000  # until then the turn follows the best new position, which wins easy deals at once
_NOISE = 0.6  # the most that a probe adds to a value
_COST_OF_DRAW = 0.05  # taken from a value, so that a position is seldom searched before an earlier way to it
_LIKENESSES = 1 << 16  # counters, which hashes share if they must
_COST_OF_BROAD, _COST_OF_NARROW = 0.2, 0.3  # taken from a value, for each factor of e in the count of its likes
_SHARE_OF_NET = 0.6  # of a family's net, in a blend with rules of thumb
_NONE = -1


class Node(Protocol):
    parent: Int32
    move: Annotated[int, np.uint32]
    next_in_bucket: Int32
    snapshot: Int32  # or if it has none, minus how many moves it lies from an ancestor that has


class Search(Protocol):
    """Its counts start as zeros. Buckets hold node numbers plus one, so that zero is empty."""

    budget: Int64
    every_move: Flag  # or only those that an environment offers
    probe: Int64  # unless 0, it seeds noise in the values, so that each probe goes its own way
    nodes: Int64
    snapshots: Int64
    queued: Int64
    stage: Int64  # the queue whose turn is next
    revisit: Int64  # nodes below this one have yet to be queued again, for the moves that progress moves leave out
    complete: Flag
    best_bucket: Annotated[Array, np.int16, _STAGES]
    is_counting: Flag  # whether `likes` is cleared
    is_cleared: Annotated[Array, np.int8, _STAGES]  # whether its buckets are; an easy deal has few stages
    buckets: Annotated[Array, np.int32, _STAGES, _BUCKETS]
    likes: Annotated[Array, np.int32, _LIKENESSES]  # how many positions have had each likeness
    options: Annotated[Array, np.int64, MAX_MOVES]
    recent: Annotated[Array, "state", _RECENT]  # by node number. A batch is played into the next places
    recent_drew: Annotated[Array, np.int8, _RECENT]
    batch_keys: Annotated[Array, np.int64, _BATCH]


NODE = record_dtype(Node)


def new_search(rules: Rules, budget: int, every_move: bool, probe: int) -> Array:
    dtype = record_dtype(Search, state=state_dtype(rules))
    memory = np.empty(dtype.itemsize, np.uint8)
    memory[: dtype.fields["buckets"][1]] = 0  # type: ignore[index]
    search = np.frombuffer(memory, dtype)
    search["budget"], search["every_move"], search["probe"] = budget, every_move, probe
    return search


@entry
@of_solver
def run_search(
    searches: Array, packed: Array, nets: Array, nodes: Array, snapshots: Array, table: Array, expansions: int
) -> int:
    """Search on from the position in `snapshots[0]`, for so many expansions or until an array needs to grow.

    On FOUND_WIN the winning position is the last node.
    """
    search, rules, net = searches[0], packed[0], nets[0]
    parent = scratch_like(snapshots[0])
    dive_nodes = _DIVE_NODES * ((rules.cards // 52) ** 2 if net.is_blended else 1)  # both depth and breadth grow
    if search.nodes == 0:
        _play(snapshots[0], rules, NO_MOVE, search.options[:0])
        _is_kept(table, snapshots[0], rules, search_key(snapshots[0], rules))
        search.nodes = search.snapshots = 1
        nodes[0].parent, nodes[0].snapshot = _NONE, 0
        if is_won(snapshots[0], rules):
            return FOUND_WIN
        _push(search, nodes, 0, _stage(snapshots[0], rules), 0.0)

    for _ in range(expansions):
        if min(search.nodes + MAX_MOVES, search.budget) > len(nodes) or search.snapshots == len(snapshots):
            break
        if search.queued == 0 and search.revisit == 0:
            if search.complete or takes_leaps(snapshots[0], rules) or progress_is_complete(snapshots[0], rules):
                return EXHAUSTED
            search.complete, search.revisit = True, search.nodes
        if search.revisit > 0:
            search.revisit -= 1
            _restore(search, rules, nodes, snapshots, search.revisit, parent)
            _push(search, nodes, search.revisit, _stage(parent, rules), _promise(parent, rules, net))
            continue

        node = _pop(search, nodes)
        options = _list_options(search, rules, table, parent, _restore(search, rules, nodes, snapshots, node, parent))
        best_value = -np.inf
        for start in range(0, options, _BATCH):
            moves = search.options[start : min(start + _BATCH, options)]
            first = search.nodes
            _play_batch(search, rules, table, parent, moves)
            for index in range(len(moves)):
                place = first + index & _RECENT - 1
                child = search.recent[place]
                if not _is_kept(table, child, rules, search.batch_keys[index]):
                    continue
                if search.nodes == search.budget:
                    return OUT_OF_POSITIONS
                added = search.nodes
                search.nodes += 1
                nodes[added].parent, nodes[added].move = node, moves[index]
                nodes[added].snapshot = min(nodes[node].snapshot, 0) - 1
                if is_won(child, rules):
                    return FOUND_WIN
                if added != first + index:
                    copy_record(search.recent[added & _RECENT - 1], child)
                    search.recent_drew[added & _RECENT - 1] = search.recent_drew[place]
                stage, value = _stage(child, rules), _promise(child, rules, net)
                value -= _COST_OF_DRAW * max(lateness(child, rules), 0)
                if net.present:
                    value -= _crowding(search, child, rules)
                if search.probe:
                    value += _NOISE * random_below(search.batch_keys[index], search.probe, 1024) / 1024
                _push(search, nodes, added, stage, value)
                if search.nodes < dive_nodes and value > best_value:
                    best_value, search.stage = value, stage
    return SEARCHING


@kernel
def _promise(state: AnyState, rules: AnyRules, net: Net) -> float:
    """A net that serves many games judges well, but is flat where a game looks won or lost. Rules of thumb are not."""
    value = appraise(state, rules, net)
    return _SHARE_OF_NET * value + rules_of_thumb(state, rules) if net.is_blended else value


@kernel
def _is_kept(table: Array, state: AnyState, rules: AnyRules, key: int) -> bool:
    """Whether a position is new and might be won, in which case the table now has it."""
    if not takes_leaps(state, rules):
        return not is_hopeless(state, rules) and insert(table, key)
    time = lateness(state, rules)
    is_new = is_earliest(table, key, time, False)  # first, since it is the quicker test
    return is_new and not is_hopeless(state, rules) and is_earliest(table, key, time, True)


@kernel
def _list_options(search: Search, rules: AnyRules, table: Array, state: AnyState, just_drew: bool) -> int:
    if takes_leaps(state, rules):
        is_overtaken = not is_earliest(table, search_key(state, rules), lateness(state, rules) - 1, False)
        return 0 if is_overtaken else list_leaps(state, rules, search.options)
    count = list_progress(state, rules, search.options)
    if search.complete:
        count += list_retreats(state, rules, search.options[count:], search.every_move)
    kept = 0
    for move in search.options[:count]:
        search.options[kept] = move
        kept += int(not (just_drew and could_precede_draw(state, rules, move)))
    return kept


@kernel
def _play_batch(search: Search, rules: AnyRules, table: Array, parent: AnyState, moves: Array) -> None:
    for index in range(len(moves)):
        place = search.nodes + index & _RECENT - 1
        child = search.recent[place]
        copy_record(child, parent)
        search.recent_drew[place] = _play(child, rules, moves[index], moves[:0])[1]
        search.batch_keys[index] = search_key(child, rules)
        prefetch_slot(table, search.batch_keys[index])


@kernel
def _play(state: AnyState, rules: AnyRules, move: int, played: Array) -> tuple[int, bool]:
    """As `advance`, and on through any draws that leave no choice. Also returns whether it only turned the stock."""
    count = 0
    if move != NO_MOVE and takes_leaps(state, rules):
        count, move = start_leap(state, rules, move, played)
    while True:
        more = advance(state, rules, move, True, played[min(count, len(played)) :])
        count += more
        just_drew = more == 1 and turns_stock(move)
        move = draw_again(state, rules) if just_drew else NO_MOVE
        if move == NO_MOVE:
            return count, just_drew


@kernel
def _restore(search: Search, rules: AnyRules, nodes: Array, snapshots: Array, node: int, state: AnyState) -> bool:
    """Rebuild a node's position. Returns whether it is known to have come about by a draw or redeal alone."""
    just_drew = False
    if 0 < node >= search.nodes + _BATCH - _RECENT:
        copy_record(state, search.recent[node & _RECENT - 1])
        just_drew = search.recent_drew[node & _RECENT - 1] != 0
    else:
        path = search.options
        depth = 0
        ancestor = node
        while nodes[ancestor].snapshot < 0:
            path[depth] = nodes[ancestor].move
            depth += 1
            ancestor = nodes[ancestor].parent
        copy_record(state, snapshots[nodes[ancestor].snapshot])
        for index in range(depth - 1, -1, -1):
            just_drew = _play(state, rules, path[index], path[:0])[1]
    if nodes[node].snapshot <= -_SNAPSHOT_EVERY:
        copy_record(snapshots[search.snapshots], state)
        nodes[node].snapshot = search.snapshots
        search.snapshots += 1
    return just_drew


@kernel
def _stage(state: AnyState, rules: AnyRules) -> int:
    return search_stage(state, rules) % _STAGES


@kernel
def _crowding(search: Search, state: AnyState, rules: AnyRules) -> float:
    """Count a position among its likes, and return what they cost it.

    A net cannot see that a good-looking position is doomed, and would have the search try every way to rearrange it.
    """
    broad, narrow = likeness(state, rules)
    if broad == 0:
        return 0.0
    if not search.is_counting:
        clear(search.likes)
        search.is_counting = True
    broad, narrow = broad % _LIKENESSES, narrow % _LIKENESSES
    search.likes[broad] += 1
    search.likes[narrow] += 1
    return _COST_OF_BROAD * math.log(search.likes[broad]) + _COST_OF_NARROW * math.log(search.likes[narrow])


@kernel
def _push(search: Search, nodes: Array, node: int, stage: int, value: float) -> None:
    bucket = max(1, min(int(value * _BUCKETS_PER_LOGIT + _BUCKETS / 2), _BUCKETS - 1))
    if not search.is_cleared[stage]:
        clear(search.buckets[stage])
        search.is_cleared[stage] = True
    nodes[node].next_in_bucket = search.buckets[stage, bucket]
    search.buckets[stage, bucket] = node + 1
    search.best_bucket[stage] = max(search.best_bucket[stage], bucket)
    search.queued += 1


@kernel
def _pop(search: Search, nodes: Array) -> int:
    stage = search.stage
    while search.best_bucket[stage] == 0:
        stage = (stage - 1) % _STAGES
    bucket = int(search.best_bucket[stage])
    node = search.buckets[stage, bucket] - 1
    search.buckets[stage, bucket] = nodes[node].next_in_bucket
    while bucket > 0 and search.buckets[stage, bucket] == 0:
        bucket -= 1
    search.stage, search.best_bucket[stage] = (stage - 1) % _STAGES, bucket
    search.queued -= 1
    return node


@entry
@of_solver
def list_line(states: Array, packed: Array, nodes: Array, node: int, line: Array) -> int:
    """Play from the start to a node, and write the progress moves, forced ones too, as far as `line` has room.

    Returns their count. The nodes' links in their buckets are overwritten.
    """
    nodes[node].next_in_bucket = _NONE
    while node > 0:
        nodes[nodes[node].parent].next_in_bucket = node
        node = nodes[node].parent
    state, count = scratch_like(states[0]), 0
    copy_record(state, states[0])
    while node != _NONE:
        count += _play(state, packed[0], nodes[node].move if node else NO_MOVE, line[min(count, len(line)) :])[0]
        node = nodes[node].next_in_bucket
    return count
