"""The solver's kernel: a best-first search over progress moves that can stop and go on. It peeks.

Each stage of the game has its own queue, and they take turns, so that early and late choices both get effort. When
progress moves run out and could have missed a win, every position is expanded again with the moves that they leave out.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.family import (
    could_precede_draw,
    list_progress,
    list_retreats,
    progress_is_complete,
    search_key,
    search_stage,
)
from solitaire_env._core.moves import MAX_MOVES, NO_MOVE, turns_stock
from solitaire_env._core.state import AnyRules, AnyState, is_won
from solitaire_env._jit.declare import Flag, Int32, Int64, entry, kernel, record_dtype
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._jit.key_table import insert
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.advance import advance
from solitaire_env._search.value import appraise

SEARCHING, FOUND_WIN, EXHAUSTED, OUT_OF_POSITIONS = range(4)
_STAGES = 512
_BUCKETS = 1024
_BUCKETS_PER_LOGIT = 48
_SNAPSHOT_EVERY = 6  # other positions are replayed from an ancestor, which saves most of the memory
_DIVE_NODES = 5000  # until then the turn follows the best new position, which wins easy deals at once
_NONE = -1


class Node(Protocol):
    parent: Int32
    move: Annotated[int, np.uint32]
    next_in_bucket: Int32
    snapshot: Int32


class Search(Protocol):
    """Starts as zeros, apart from `budget`. Buckets hold node numbers plus one, so that zero is empty."""

    budget: Int64
    nodes: Int64
    snapshots: Int64
    queued: Int64
    stage: Int64  # the queue whose turn is next
    revisit: Int64  # nodes below this one have yet to be queued again, for the moves that progress moves leave out
    complete: Flag
    best_bucket: Annotated[Array, np.int16, _STAGES]
    buckets: Annotated[Array, np.int32, _STAGES, _BUCKETS]
    options: Annotated[Array, np.int64, MAX_MOVES]


NODE = record_dtype(Node)
SEARCH = record_dtype(Search)


@entry
def run_search(
    searches: Array, packed: Array, nets: Array, nodes: Array, snapshots: Array, table: Array, expansions: int
) -> int:
    """Search on from the position in `snapshots[0]`, for so many expansions or until an array needs to grow.

    On FOUND_WIN the winning position is the last node.
    """
    search, rules, net = searches[0], packed[0], nets[0]
    parent, child = scratch_like(snapshots[0]), scratch_like(snapshots[0])
    nowhere = search.options[:0]
    if search.nodes == 0:
        advance(snapshots[0], rules, NO_MOVE, True, nowhere)
        insert(table, search_key(snapshots[0], rules))
        search.nodes = search.snapshots = 1
        nodes[0].parent, nodes[0].snapshot = _NONE, 0
        if is_won(snapshots[0], rules):
            return FOUND_WIN
        _push(search, nodes, 0, _stage(snapshots[0], rules), 0.0)

    for _ in range(expansions):
        if min(search.nodes + MAX_MOVES, search.budget) > len(nodes) or search.snapshots == len(snapshots):
            break
        if search.queued == 0 and search.revisit == 0:
            if search.complete or progress_is_complete(snapshots[0], rules):
                return EXHAUSTED
            search.complete, search.revisit = True, search.nodes
        if search.revisit > 0:
            search.revisit -= 1
            _restore(search, rules, nodes, snapshots, search.revisit, parent)
            _push(search, nodes, search.revisit, _stage(parent, rules), appraise(parent, rules, net))
            continue

        node = _pop(search, nodes)
        just_drew = _restore(search, rules, nodes, snapshots, node, parent)
        options = list_progress(parent, rules, search.options)
        if search.complete:
            options += list_retreats(parent, rules, search.options[options:])
        best_value = -np.inf
        for move in search.options[:options]:
            if just_drew and could_precede_draw(parent, move):
                continue
            copy_record(child, parent)
            advance(child, rules, move, True, nowhere)
            if not insert(table, search_key(child, rules)):
                continue
            if search.nodes == search.budget:
                return OUT_OF_POSITIONS
            added = nodes[search.nodes]
            added.parent, added.move, added.snapshot = node, move, _NONE
            search.nodes += 1
            if is_won(child, rules):
                return FOUND_WIN
            stage, value = _stage(child, rules), appraise(child, rules, net)
            _push(search, nodes, search.nodes - 1, stage, value)
            if search.nodes < _DIVE_NODES and value > best_value:
                best_value, search.stage = value, stage
    return SEARCHING


@kernel
def _restore(search: Search, rules: AnyRules, nodes: Array, snapshots: Array, node: int, state: AnyState) -> bool:
    """Rebuild a node's position. Returns whether it is known to have come about by a draw or redeal alone."""
    path = search.options
    depth = 0
    ancestor = node
    while nodes[ancestor].snapshot == _NONE:
        path[depth] = nodes[ancestor].move
        depth += 1
        ancestor = nodes[ancestor].parent
    copy_record(state, snapshots[nodes[ancestor].snapshot])
    just_drew = False
    for index in range(depth - 1, -1, -1):
        just_drew = advance(state, rules, path[index], True, path[:0]) == 1 and turns_stock(path[index])
    if depth >= _SNAPSHOT_EVERY:
        copy_record(snapshots[search.snapshots], state)
        nodes[node].snapshot = search.snapshots
        search.snapshots += 1
    return just_drew


@kernel
def _stage(state: AnyState, rules: AnyRules) -> int:
    return search_stage(state, rules) % _STAGES


@kernel
def _push(search: Search, nodes: Array, node: int, stage: int, value: float) -> None:
    bucket = max(1, min(int(value * _BUCKETS_PER_LOGIT + _BUCKETS / 2), _BUCKETS - 1))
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
def play_with_forced(states: Array, packed: Array, move: int, played: Array) -> int:
    return advance(states[0], packed[0], move, True, played)
