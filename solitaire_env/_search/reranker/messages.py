"""How the cards hear of each other. Each link adds up what some related cards show, for every card at once.

All links are linear, so the gradient goes back along the same links, reversed.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import suit_of
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, scratch
from solitaire_env._jit.lanes import as_float32, lane_numbers, lanes_at, write_lanes
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.reranker.graph import SLOTS, Graph, Kin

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
