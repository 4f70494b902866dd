"""A position as the reranker sees it: a node for each seen card in play, with facts about where it lies.

It is read from the card table, so it serves any family, and it knows no unseen card. No fact names a suit.
A trained reranker depends on every number here.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.card_table import CARD_TABLE, card_row
from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.places import AT_HOME, IN_A_CELL, IN_RESERVE, IN_TABLEAU
from solitaire_env._core.rules import SUITS_ON, Rules
from solitaire_env._core.state import MAX_CARDS, AnyRules, AnyState
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, count_bits, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import STAGE_ROWS, first_rows
from solitaire_env._search.reranker.stacks import LAYOUT, Layout, layout_of, list_stacks
from solitaire_env._search.value import MAX_FEATURES, list_stop_features

# How a card lies on the one beneath it.
_IN_SUIT, _OFF_SUIT, _OUT_OF_ORDER, _ON_TABLE, _ON_UNSEEN = range(5)
_UNCOVERED = _ON_TABLE  # in place of how the card above lies
_NOWHERE = 9  # in place of a reach
_CONTEXT_ROWS = 192
# Each kind of fact has a row for every combination of its attributes.
_ATTRIBUTES = (
    (_CONTEXT_ROWS,),  # the value net's first two features, which tell the stage and the room that is left
    (4, 13, 5),  # place, rank, how it lies
    (4, 12, 4),  # place, depth, how the card above lies
    (4, 12, 8),  # place, seen cards beneath, unseen cards beneath
    (2, 25, 3),  # in the tableau, rank of the card beneath less its own, their suits
    (2, 8, 6, 2),  # in the tableau, runs above, breaks above, it leads a run
    (8, 6, 3),  # runs beneath, breaks beneath, unseen cards beneath
    (2, 13, 4),  # in the tableau, gap to the nearest foundation, copies home
    (2, 3, 3, 2, 2),  # in the tableau; in its own stack: hosts, lower cards of its suit and peers beneath, guests above
    (2, 10, 10),  # it lies on a host, reach of the two nearest vacant hosts
    (2, 10, 5),  # a guest lies on it, reach of the nearest loose guest, unseen guests
    (2, 10, 5),  # it lies on a host, reach of the nearest host, unseen hosts
    (2, 10, 3),  # it lies in suit, and the next card up in its suit: reach, unseen copies
    (2, 10, 3),  # the same for the next card down
    (14, 13),  # its suit's ranks in sight, the length of its run
)
(
    _CONTEXT,
    _RANK,
    _DEPTH,
    _HEIGHT,
    _BENEATH,
    _RUNS_ABOVE,
    _RUNS_BENEATH,
    _GAP,
    _IN_STACK,
    _VACANT,
    _GUESTS,
    _HOSTS,
    _NEXT_UP,
    _NEXT_DOWN,
    _SUIT,
    FACT_ROWS,
) = first_rows(_ATTRIBUTES)
RANDOM_FACTS = slice(_RANK, _HEIGHT)  # the others start at zero, so that a fact that is never met has no effect
FACTS = len(_ATTRIBUTES) - 1  # of each card's own
POOLS = 3  # uncovered cards of the tableau, its other cards, and cards elsewhere
SLOTS = 60  # a card's slot is 4 more than its number, so that the ranks beyond Ace and King have empty ones
_BAND = np.searchsorted([1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28], np.arange(MAX_CARDS), side="right").astype(np.int8)
_CLUBS = sum(1 << card for card in range(0, 52, 4))


class Kin(Protocol):
    """Which cards build on which. Peers are cards that take the same guests, and share a slot."""

    host_suits: Annotated[Array, np.int64, 4]  # for each suit, a bit for each suit that it builds on
    alike: Annotated[Array, np.int8, 52]  # the card that each is taken for: where suits never matter, a club
    peers: Annotated[Array, np.int8, 52]
    hosts: Annotated[Array, np.int8, 52]
    guests: Annotated[Array, np.int8, 52]
    layout: Annotated[Layout, LAYOUT]


class Graph(Protocol):
    """Nodes go stack by stack, top card first. A stack is a stretch of seen cards that lie on each other."""

    count: Int64
    context: Int64  # the row of the second feature, as a fact about every card
    feature_count: Int64
    features: Annotated[Array, np.int16, MAX_FEATURES]  # as the value net has them
    facts: Annotated[Array, np.int16, MAX_CARDS, FACTS]
    cards: Annotated[Array, np.int8, MAX_CARDS]
    pools: Annotated[Array, np.int8, MAX_CARDS]
    starts_stack: Annotated[Array, np.int8, MAX_CARDS + 1]


class _Notes(Protocol):
    """A card's reach is how hard it is to get at. It is counted down from _NOWHERE here, so that zeros mean none."""

    in_sight: Int64
    lies: Annotated[Array, np.int8, MAX_CARDS]
    covers: Annotated[Array, np.int8, MAX_CARDS]
    run_lengths: Annotated[Array, np.int8, MAX_CARDS]
    in_tableau: Annotated[Array, np.int8, MAX_CARDS]
    home: Annotated[Array, np.int8, SLOTS]
    gaps: Annotated[Array, np.int8, SLOTS]
    nearest_copy: Annotated[Array, np.int8, SLOTS]
    unseen_copies: Annotated[Array, np.int8, SLOTS]
    nearest_peer: Annotated[Array, np.int8, SLOTS]
    nearest_loose: Annotated[Array, np.int8, SLOTS]
    nearest_vacant: Annotated[Array, np.int8, SLOTS]
    second_vacant: Annotated[Array, np.int8, SLOTS]
    unseen_peers: Annotated[Array, np.int8, SLOTS]


KIN, GRAPH, _NOTES = record_dtype(Kin), record_dtype(Graph), record_dtype(_Notes)


def kin_of(rules: Rules) -> Array:
    """In a game of slots, a card's hosts and guests are the ranks that it is played on, or removed with."""
    kin, cards, host_suits = np.zeros((), KIN), np.arange(52), SUITS_ON[rules.build or "any-suit"]
    first_host = np.array([(suits & -suits).bit_length() - 1 for suits in host_suits])
    ranks, suits = cards // 4, first_host[cards % 4]
    above, below = ranks + 1, ranks - 1
    if rules.remove == "pairs":
        above = below = 11 - ranks
    elif rules.remove and rules.wrap:
        above, below = above % 13, below % 13
    kin["host_suits"], kin["alike"] = host_suits, cards if rules.build else ranks * 4
    kin["peers"] = ranks * 4 + 4 + first_host[suits]
    kin["hosts"], kin["guests"] = above * 4 + 4 + suits, below * 4 + 4 + suits
    kin["layout"] = layout_of(rules)
    return kin


@kernel
def fill_graph(state: AnyState, rules: AnyRules, kin: Kin, graph: Graph) -> None:
    """Of a position where a turn stops."""
    table, notes = scratch(CARD_TABLE).values, scratch(_NOTES)
    clear_record(notes)
    list_stacks(state, rules, kin.layout, table)
    graph.feature_count = list_stop_features(state, rules, graph.features)
    graph.context = STAGE_ROWS + (graph.features[1] - STAGE_ROWS) % (_CONTEXT_ROWS - STAGE_ROWS)
    row = count = 0
    while row < rules.cards:
        top, first, unseen = card_row(table, row), count, 0
        if top.place == AT_HOME:
            notes.home[kin.alike[top.rank * 4 + top.suit - 5] + 4] += 1
            row += 1
            continue
        while row < rules.cards and card_row(table, row).rank and (count == first or card_row(table, row).depth):
            graph.cards[count] = kin.alike[card_row(table, row).rank * 4 + card_row(table, row).suit - 5]
            row, count = row + 1, count + 1
        while row < rules.cards and not card_row(table, row).rank and (count == first or card_row(table, row).depth):
            row, unseen = row + 1, unseen + 1
        place = IN_RESERVE if top.place == IN_A_CELL else top.place
        _look_up_stack(kin, graph, notes, first, count, place, unseen)
        _look_down_stack(kin, graph, notes, first, count, place)
    graph.count, graph.starts_stack[count] = count, True
    _add_related(state, kin, graph, notes)


@kernel
def _hosts_of(kin: Kin, card: int) -> int:
    return kin.host_suits[suit_of(card)] << (card & ~3) + 4


@kernel
def _look_up_stack(kin: Kin, graph: Graph, notes: _Notes, first: int, end: int, place: int, unseen: int) -> None:
    """The facts about what lies beneath each card."""
    in_tableau = int(place == IN_TABLEAU)
    beneath = further_beneath = runs = breaks = length = 0  # the first two have a bit for each card
    for node in range(end - 1, first - 1, -1):
        card, facts, hosts = graph.cards[node], graph.facts[node], _hosts_of(kin, graph.cards[node])
        lie, difference = _ON_UNSEEN if unseen else _ON_TABLE, 12 * 3 + 2
        if node < end - 1:
            lower = graph.cards[node + 1]
            suits = int(suit_of(lower) != suit_of(card)) + 1 - (kin.host_suits[suit_of(card)] >> suit_of(lower) & 1)
            difference = (rank_of(lower) - rank_of(card) + 12) * 3 + suits * int(suit_of(lower) != suit_of(card))
            lie = _OUT_OF_ORDER - (hosts >> lower & 1) * (1 + int(lower == card + 4))
            runs, breaks = runs + int(lie != _IN_SUIT), breaks + int(lie == _OUT_OF_ORDER)
        length = (length + 1) * int(lie == _IN_SUIT)
        notes.lies[node], notes.run_lengths[node], notes.in_tableau[node] = lie, length, in_tableau
        facts[0] = _RANK + (place * 13 + rank_of(card)) * 5 + lie
        facts[1] = _HEIGHT + (place * 12 + _BAND[end - 1 - node]) * 8 + min(unseen, 7)
        facts[2] = _BENEATH + in_tableau * 75 + difference
        facts[3] = _RUNS_BENEATH + (min(runs, 7) * 6 + min(breaks, 5)) * 3 + min((unseen + 1) // 2, 2)
        lower_in_suit = count_bits(beneath & _CLUBS << suit_of(card) & (1 << card) - 1)
        peers = kin.host_suits[suit_of(kin.hosts[card])] << (card & ~3)
        row = (in_tableau * 3 + min(count_bits(further_beneath & hosts), 2)) * 3 + min(lower_in_suit, 2)
        facts[4] = _IN_STACK + (row * 2 + int(beneath & peers != 0)) * 2
        further_beneath, beneath = beneath, beneath | 1 << card
    notes.in_sight |= beneath


@kernel
def _look_down_stack(kin: Kin, graph: Graph, notes: _Notes, first: int, end: int, place: int) -> None:
    """The facts about what lies above each card, and so its reach."""
    in_tableau, cover = int(place == IN_TABLEAU), _UNCOVERED
    above = further_above = runs = breaks = length = 0
    for node in range(first, end):
        card, facts, lie, depth = graph.cards[node], graph.facts[node], notes.lies[node], node - first
        length = length if cover == _IN_SUIT else notes.run_lengths[node]
        notes.covers[node], notes.run_lengths[node] = cover, length
        graph.starts_stack[node], graph.pools[node] = depth == 0, min(depth, 1) if in_tableau else 2
        facts[4] += int(further_above & _hosts_of(kin, card) >> 8 != 0)
        facts[5] = _DEPTH + (place * 12 + _BAND[depth]) * 4 + cover
        facts[6] = _RUNS_ABOVE + ((in_tableau * 8 + min(runs, 7)) * 6 + min(breaks, 5)) * 2 + int(lie != _IN_SUIT)

        nearness = _NOWHERE - (min(runs, 4) if in_tableau else 5 + min(_BAND[depth] + 2, 9) // 3)
        peers = kin.peers[card]
        notes.nearest_copy[card + 4] = max(notes.nearest_copy[card + 4], nearness)
        notes.nearest_peer[peers] = max(notes.nearest_peer[peers], nearness)
        as_loose = nearness * int(lie > _OFF_SUIT or not in_tableau)
        notes.nearest_loose[peers] = max(notes.nearest_loose[peers], as_loose)
        as_vacant = nearness * int(cover > _OFF_SUIT or not in_tableau)
        notes.second_vacant[peers] = max(notes.second_vacant[peers], min(notes.nearest_vacant[peers], as_vacant))
        notes.nearest_vacant[peers] = max(notes.nearest_vacant[peers], as_vacant)

        runs, breaks, cover = runs + int(lie != _IN_SUIT), breaks + int(lie == _OUT_OF_ORDER), lie
        further_above, above = above, above | 1 << card


@kernel
def _add_related(state: AnyState, kin: Kin, graph: Graph, notes: _Notes) -> None:
    """The facts about the cards that each could join, wherever they lie."""
    for card in range(52):
        notes.unseen_copies[kin.alike[card] + 4] += state.unseen[card]
        notes.unseen_peers[kin.peers[card]] += state.unseen[card]
        is_wanted = card < 4 or notes.home[card] > notes.home[card + 4]
        notes.gaps[card + 4] = 0 if is_wanted else notes.gaps[card] + 1
    for node in range(graph.count):
        card, facts, lie, cover = graph.cards[node], graph.facts[node], notes.lies[node], notes.covers[node]
        hosts, guests, is_hosted = kin.hosts[card], kin.guests[card], int(lie <= _OFF_SUIT)
        facts[7] = _GAP + (notes.in_tableau[node] * 13 + notes.gaps[card + 4]) * 4 + min(notes.home[card + 4], 3)
        facts[8] = _VACANT + (is_hosted * 10 + notes.nearest_vacant[hosts]) * 10 + notes.second_vacant[hosts]
        row = int(cover <= _OFF_SUIT) * 10 + notes.nearest_loose[guests]
        facts[9] = _GUESTS + row * 5 + min(notes.unseen_peers[guests], 4)
        facts[10] = _HOSTS + (is_hosted * 10 + notes.nearest_peer[hosts]) * 5 + min(notes.unseen_peers[hosts], 4)
        row = int(lie == _IN_SUIT) * 10 + notes.nearest_copy[card + 8]
        facts[11] = _NEXT_UP + row * 3 + min(notes.unseen_copies[card + 8], 2)
        row = int(cover == _IN_SUIT) * 10 + notes.nearest_copy[card]
        facts[12] = _NEXT_DOWN + row * 3 + min(notes.unseen_copies[card], 2)
        facts[13] = _SUIT + count_bits(notes.in_sight & _CLUBS << suit_of(card)) * 13 + notes.run_lengths[node]
