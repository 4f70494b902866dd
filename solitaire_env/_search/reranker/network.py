"""The reranker's layers, and their gradient.

A card starts as a sum of embeddings, one for each fact about it. In each round it hears from related cards, and adds
what it makes of that. The cards are then pooled, and join the value net's features in a head that gives a value.

All links are linear, so the gradient goes back along the same links, reversed.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import suit_of
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, scratch
from solitaire_env._jit.lanes import (
    Lanes,
    add_row,
    as_float32,
    lane_numbers,
    lanes_at,
    lanes_of,
    most,
    multiply_add,
    where,
    write_lanes,
)
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import STAGE_ROWS
from solitaire_env._search.reranker.graph import FACT_ROWS, FACTS, GRAPH, KIN, POOLS, SLOTS, Graph, Kin

WIDTH = 32  # of a card's vector
SHOWN = 16  # how many of those units it shows to others
_IN_STACK, _BY_KIN = 4, 6  # how many links there are of each sort
HEARD = WIDTH + (_IN_STACK + _BY_KIN) * SHOWN  # a card's own vector, and then what each link brings
_FADING = 0.8
_LOUDNESS = np.array([0.5, 0.5, 0.5, 1, 1, 0.125], np.float32)


class _Slots(Protocol):
    sums: Annotated[Array, np.float32, SLOTS * SHOWN]


_SLOTS = record_dtype(_Slots)


@kernel
def hear(graph: Graph, kin: Kin, vectors: Array, heard: Array) -> None:
    """Fill `heard` from the cards' vectors. Both are flat, with a row for each node."""
    for node in range(graph.count):
        write_lanes(heard, node * HEARD, as_float32(lane_numbers(HEARD)) * 0)
        write_lanes(heard, node * HEARD, lanes_at(vectors, node * WIDTH, WIDTH))
    for link in range(_IN_STACK + _BY_KIN):
        _follow(graph, kin, link, False, vectors, WIDTH, heard[WIDTH + link * SHOWN :], HEARD)


@kernel
def hear_back(graph: Graph, kin: Kin, heard_slopes: Array, slopes: Array) -> None:
    """Add to the slopes of the cards' vectors, from those of what `hear` made of them."""
    for node in range(graph.count):
        own = lanes_at(heard_slopes, node * HEARD, WIDTH)
        write_lanes(slopes, node * WIDTH, lanes_at(slopes, node * WIDTH, WIDTH) + own)
    for link in range(_IN_STACK + _BY_KIN):
        _follow(graph, kin, link, True, heard_slopes[WIDTH + link * SHOWN :], HEARD, slopes, WIDTH)


@kernel
def _follow(
    graph: Graph, kin: Kin, link: int, reverse: bool, source: Array, source_step: int, target: Array, target_step: int
) -> None:
    if link < _IN_STACK:
        # From the next card above, the next beneath, all above, and all beneath.
        upwards, fading = (link & 1) ^ reverse, np.float32(_FADING if link >= 2 else 0)
        carried = as_float32(lane_numbers(SHOWN)) * 0
        for step in range(graph.count):
            node = graph.count - 1 - step if upwards else step
            carried = carried * (1 - graph.starts_stack[node + upwards])
            write_lanes(target, node * target_step, lanes_at(target, node * target_step, SHOWN) + carried)
            carried = carried * fading + lanes_at(source, node * source_step, SHOWN) * (1 - fading * 0.625)
        return
    slots, loudness = scratch(_SLOTS), _LOUDNESS[link - _IN_STACK]
    clear_record(slots)
    for node in range(graph.count):
        slot = _slot(kin, link - _IN_STACK, reverse, graph.cards[node]) * SHOWN
        write_lanes(slots.sums, slot, lanes_at(slots.sums, slot, SHOWN) + lanes_at(source, node * source_step, SHOWN))
    for node in range(graph.count):
        brought = lanes_at(slots.sums, _slot(kin, link - _IN_STACK, not reverse, graph.cards[node]) * SHOWN, SHOWN)
        write_lanes(target, node * target_step, lanes_at(target, node * target_step, SHOWN) + brought * loudness)


@kernel
def _slot(kin: Kin, link: int, listens: bool, card: int) -> int:
    """Where a card speaks or listens: of hosts, guests, peers, the next cards up and down in suit, and its suit."""
    if link == 5:
        return suit_of(card)
    if link >= 3:
        return card + 4 + listens * (4 if link == 3 else -4)
    return kin.peers[card] if link == 2 or not listens else kin.hosts[card] if link == 0 else kin.guests[card]


ROUNDS = 2
_POOLED = (POOLS + 1) * WIDTH  # the pools, and then the features
_HEAD = 2 * WIDTH
_POOL_SCALE = 0.2


class Network(Protocol):
    embedding: Annotated[Array, np.float32, "rows", WIDTH]  # of the facts, and then of the value net's features
    rounds: Annotated[Array, np.float32, ROUNDS, HEARD, WIDTH]
    head: Annotated[Array, np.float32, _POOLED, _HEAD]
    head_bias: Annotated[Array, np.float32, STAGE_ROWS, _HEAD]
    output: Annotated[Array, np.float32, _HEAD]
    output_bias: Annotated[Array, np.float32, STAGE_ROWS]
    kin: Annotated[Kin, KIN]  # from the rules, and not learnt


class Pass(Protocol):
    """A position, and each layer's values for it. Arrays that have a row for each node are flat."""

    vectors: Annotated[Array, np.float32, MAX_CARDS * WIDTH]  # after the latest round
    sums: Annotated[Array, np.float32, 1 + ROUNDS, MAX_CARDS * WIDTH]  # what each layer added, before its ReLU
    heard: Annotated[Array, np.float32, ROUNDS, MAX_CARDS * HEARD]
    pooled: Annotated[Array, np.float32, _POOLED]
    head: Annotated[Array, np.float32, _HEAD]
    graph: Annotated[Graph, GRAPH]


class Slopes(Protocol):
    """The gradient of each of a `Pass`'s layers, and the network's matrices transposed, which carry it back."""

    vectors: Annotated[Array, np.float32, MAX_CARDS * WIDTH]
    sums: Annotated[Array, np.float32, MAX_CARDS * WIDTH]
    heard: Annotated[Array, np.float32, MAX_CARDS * HEARD]
    pooled: Annotated[Array, np.float32, _POOLED]
    head: Annotated[Array, np.float32, _HEAD]
    rounds_transposed: Annotated[Array, np.float32, ROUNDS, WIDTH, HEARD]
    head_transposed: Annotated[Array, np.float32, _HEAD, _POOLED]


PASS, SLOPES = record_dtype(Pass), record_dtype(Slopes)


@kernel
def forward(network: Network, layers: Pass) -> float:
    """The value of `layers.graph`, as a logit."""
    graph, stage = layers.graph, layers.graph.features[0]
    context = _row(network.embedding, stage) + _row(network.embedding, graph.context)
    for node in range(graph.count):
        summed = context
        for fact in range(FACTS):
            summed = summed + _row(network.embedding, graph.facts[node, fact])
        write_lanes(layers.sums[0], node * WIDTH, summed)
        write_lanes(layers.vectors, node * WIDTH, most(summed, 0))

    for number in range(ROUNDS):
        heard, sums = layers.heard[number], layers.sums[1 + number]
        hear(graph, network.kin, layers.vectors, heard)
        _multiply(heard, network.rounds[number], sums, graph.count, HEARD, WIDTH, False)
        for node in range(graph.count):
            _add_to_row(layers.vectors, node, most(_row(sums, node), 0))

    summed = _zeros()
    for feature in graph.features[: graph.feature_count]:
        summed = summed + _row(network.embedding, FACT_ROWS + feature)
    write_lanes(layers.pooled, POOLS * WIDTH, most(summed, 0))
    for pool in range(POOLS):
        write_lanes(layers.pooled, pool * WIDTH, _zeros())
    for node in range(graph.count):
        _add_to_row(layers.pooled, graph.pools[node], _row(layers.vectors, node) * _POOL_SCALE)

    _multiply(layers.pooled, network.head, layers.head, 1, _POOLED, _HEAD, False)
    add_row(layers.head, 0, network.head_bias, stage, 1.0)
    logit = network.output_bias[stage]
    for unit in range(_HEAD):
        logit += max(layers.head[unit], np.float32(0)) * network.output[unit]
    return float(logit)


@kernel
def backward(network: Network, gradient: Network, layers: Pass, slopes: Slopes, error: float) -> None:
    """Add `error` times the gradient of the value that `forward` gave, with these layers."""
    graph, stage = layers.graph, layers.graph.features[0]
    gradient.output_bias[stage] += error
    write_lanes(gradient.output, 0, lanes_of(gradient.output) + most(lanes_of(layers.head), 0) * error)
    write_lanes(slopes.head, 0, where(lanes_of(layers.head) > 0, lanes_of(network.output) * error, 0))
    add_row(gradient.head_bias, stage, slopes.head, 0, 1.0)
    _multiply(layers.pooled, slopes.head, gradient.head, _POOLED, 1, _HEAD, True)
    _multiply(slopes.head, slopes.head_transposed, slopes.pooled, 1, _HEAD, _POOLED, False)

    slope = _through_relu(layers.pooled, slopes.pooled, POOLS)
    for feature in graph.features[: graph.feature_count]:
        _add_to_row(gradient.embedding, FACT_ROWS + feature, slope)
    for node in range(graph.count):
        write_lanes(slopes.vectors, node * WIDTH, _row(slopes.pooled, graph.pools[node]) * _POOL_SCALE)

    for number in range(ROUNDS - 1, -1, -1):
        for node in range(graph.count):
            write_lanes(slopes.sums, node * WIDTH, _through_relu(layers.sums[1 + number], slopes.vectors, node))
        _multiply(layers.heard[number], slopes.sums, gradient.rounds[number], HEARD, graph.count, WIDTH, True)
        _multiply(slopes.sums, slopes.rounds_transposed[number], slopes.heard, graph.count, WIDTH, HEARD, False)
        hear_back(graph, network.kin, slopes.heard, slopes.vectors)

    context = _zeros()
    for node in range(graph.count):
        slope = _through_relu(layers.sums[0], slopes.vectors, node)
        context = context + slope
        for fact in range(FACTS):
            _add_to_row(gradient.embedding, graph.facts[node, fact], slope)
    _add_to_row(gradient.embedding, stage, context)
    _add_to_row(gradient.embedding, graph.context, context)


@kernel
def _multiply(left: Array, right: Array, out: Array, rows: int, inner: int, columns: int, is_gradient: bool) -> None:
    """`out = left @ right`, or for a matrix's gradient, `out += left.T @ right`.

    Two rows go at once, which keeps the CPU's multipliers busy. An odd last row is worked out twice.
    """
    row_step, step = (1, rows) if is_gradient else (inner, 1)
    for column in range(0, columns, WIDTH):
        for first in range(0, rows, 2):
            second = min(first + 1, rows - 1)
            upper = lower = _zeros()
            if is_gradient:
                upper = lanes_at(out, first * columns + column, WIDTH)
                lower = lanes_at(out, second * columns + column, WIDTH)
            for index in range(inner):
                weights = lanes_at(right, index * columns + column, WIDTH)
                upper = multiply_add(weights, left[first * row_step + index * step], upper)
                lower = multiply_add(weights, left[second * row_step + index * step], lower)
            write_lanes(out, first * columns + column, upper)
            write_lanes(out, second * columns + column, lower)


@kernel
def _through_relu(sums: Array, slopes: Array, row: int) -> Lanes:
    return where(_row(sums, row) > 0, _row(slopes, row), 0)


@kernel
def _row(values: Array, row: int) -> Lanes:
    return lanes_at(values, row * WIDTH, WIDTH)


@kernel
def _add_to_row(values: Array, row: int, added: Lanes) -> None:
    write_lanes(values, row * WIDTH, _row(values, row) + added)


@kernel
def _zeros() -> Lanes:
    return as_float32(lane_numbers(WIDTH) * 0)
