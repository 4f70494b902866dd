"""From tokens to the graph that the network runs on.

Its nodes are the seen cards in play. Each starts as a sum of embeddings, one for each fact about it, and some of those
facts say where a related card lies. So the first round of messages is a lookup, and needs no matrix product. No fact
names a suit, and so the network treats the suits alike.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from solitaire_agents._tokens.bags import Bags, add, close, of_tokens_policy
from solitaire_agents._tokens.survey import (
    ALL_KEYS,
    MOST_COPIES,
    NONE,
    PEERS,
    RELATIONS,
    SURVEY,
    Survey,
    builds_in_suit_on,
    first_place_row,
    height_of,
    lies_over,
    rank_from_base,
    related_to,
    take_survey,
    token_at,
)
from solitaire_env._for_agents import entry, kernel, places, scratch, token_table, trailing_zeros
from solitaire_env._plumbing.arrays import Array

LINKS = 3 + PEERS  # the cards above, directly beneath and further beneath, and each relation but the peers
POOLS = 5
ENDS = 3  # of an action: the card that leads it, those directly beneath that, and the card that it lands on

_KINDS, _KEYS, _ACTIONS = places.IN_A_SLOT + 1, len(token_table.KEYS), len(token_table.ACTION_KINDS)
_DRAW, _HOME = token_table.KEYS.index("draw"), token_table.KEYS.index("home")
# Stored weights fix the number of facts, so each rare key borrows the last four of a key that has few values.
_LENDERS = np.array([*map(token_table.KEYS.index, ("home", "empty", "moves", "takebacks", "wrap"))])
_NEAR = 6  # how many of the cards above a card it hears from, and how many of those beneath
_STEPS = (*range(8), 9, 12, 16, 21, 28, 38, 52, 76)  # counts are exact while small, and then ever coarser
_BUCKET = np.searchsorted(_STEPS, np.arange(token_table.MOST_VALUE + 1), side="right") - 1
_BUCKETS, _DEEP, _DIFFERENCES = len(_STEPS), 9, 25 * 3
_POOL_OF = np.array([1, 2, 3, 4, NONE, 2, 1])  # by kind of place. Pool 0 has the cards of pool 1 that nothing covers


def _numbered(**shapes: tuple[int, ...]) -> tuple[list[int], int]:
    """Where each group of facts starts, and how many there are in all."""
    *starts, count = np.cumsum([0, *map(math.prod, shapes.values())]).tolist()
    return starts, count


(_RANK, _DEPTH, _HEIGHT, _HIDDEN, _PHASE, _FOUNDATION, _BENEATH, _RELATED, _ABSENT), CARD_FACTS = _numbered(
    rank=(_KINDS, 13),
    depth=(_KINDS, _BUCKETS),
    height=(_KINDS, _BUCKETS),
    hidden=(8, 2),
    phase=(2, 3, 3),
    foundation=(14,),
    beneath=(3, _DIFFERENCES),
    related=(RELATIONS, _KINDS + 2, _DEEP),
    absent=(RELATIONS, 2, 9),
)
RANDOM_FACTS = _HIDDEN  # only the embeddings before this start at random, so a fact that is never met has no effect
(_KEY, _SIZE, _EMPTY, _FACE_DOWN, _UNSEEN, _BUILT), STATE_FACTS = _numbered(
    key=(_KEYS, _BUCKETS),
    size=(_KINDS, _BUCKETS),
    empty=(_KINDS, 6),
    face_down=(_BUCKETS,),
    unseen=(13, 5),
    built=(14,),
)
(_FROM, _TO, _MOVES, _LEAD, _LANDING), ACTION_FACTS = _numbered(
    source=(_ACTIONS, _KINDS), target=(_KINDS, 2), moves=(_BUCKETS,), lead=(_ACTIONS, 14), landing=(2,)
)
_MOST_CARD_FACTS = 8 + _NEAR + MOST_COPIES + RELATIONS * (MOST_COPIES + 2)
_MOST_LINKS = 2 + 2 * _NEAR + PEERS * MOST_COPIES


class Graph(NamedTuple):
    """A batch of observations, as bags."""

    card_facts: Bags  # a bag for each node
    states: Bags  # for each node, its observation
    links: Bags  # for each node, LINKS bags of nodes
    state_facts: Bags  # for each observation
    pools: Bags  # for each observation, POOLS bags of nodes
    action_facts: Bags  # for each action
    ends: Bags  # for each action, ENDS bags of nodes

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        nodes = np.cumsum([0, *(part.states.count for part in parts)])
        tables = np.cumsum([0, *(part.state_facts.count for part in parts)])
        shifts = {"states": tables, "links": nodes, "pools": nodes, "ends": nodes}
        columns = zip(cls._fields, zip(*parts, strict=True), strict=True)
        return cls(*(Bags.joined(bags, shifts.get(name, 0 * nodes)) for name, bags in columns))


def graph_of(tables: Array, masks: Array, games: Array) -> Graph:
    """Of those games' tables, with the actions that their masks allow."""
    tables, masks = np.ascontiguousarray(tables, np.int16), np.ascontiguousarray(masks, bool)
    count, rows, actions = len(games), tables.shape[1] - masks.shape[1], int(np.count_nonzero(masks))
    graph = Graph(
        Bags.with_room(count * rows, count * rows * _MOST_CARD_FACTS),
        Bags.with_room(count * rows, count * rows),
        Bags.with_room(count * rows * LINKS, count * rows * _MOST_LINKS),
        Bags.with_room(count, count * (ALL_KEYS + 2 * _KINDS + 14 + MOST_COPIES)),
        Bags.with_room(count * POOLS, count * rows),
        Bags.with_room(actions, actions * 5),
        Bags.with_room(actions * ENDS, actions * 4),
    )
    _fill(tables.reshape(len(tables), math.prod(tables.shape[1:])), masks, games.astype(np.int64), graph)
    return Graph(*(bags.trimmed() for bags in graph))


@entry
@of_tokens_policy
def _fill(tables: Array, masks: Array, games: Array, graph: Graph) -> None:
    survey, nodes, first_action = scratch(SURVEY), 0, tables.shape[1] - masks.shape[1] * token_table.TOKEN_COLUMNS
    for index in range(len(games)):
        table, actions = tables[games[index]][:first_action], tables[games[index]][first_action:]
        nodes = take_survey(table, survey, nodes)
        first_foundation, foundations = _add_state(table, survey, graph.state_facts)
        _add_pools(survey, graph.pools)
        for number in range(survey.count):
            if survey.node[number] != NONE:
                add(graph.states, index)
                close(graph.states)
                _add_own_facts(table, survey, number, first_foundation, foundations, graph.card_facts)
                _add_pile(survey, number, graph.card_facts, graph.links)
                _add_related(survey, number, graph.card_facts, graph.links)
                close(graph.card_facts)
        for action in range(masks.shape[1]):
            if masks[games[index], action]:
                _add_action(table, survey, token_at(actions, action), graph.action_facts, graph.ends)


@kernel
def _add_state(table: Array, survey: Survey, facts: Bags) -> tuple[int, int]:
    """The rules, the room that is left and the unseen cards. Returns the first foundation's row, and their count."""
    for key in range(_KEYS):
        add(facts, _KEY + key * _BUCKETS + _BUCKET[survey.keys[key]])
    for rare in range(len(_LENDERS)):
        if survey.keys[_KEYS + rare]:
            add(facts, _KEY + (_LENDERS[rare] + 1) * _BUCKETS - 1 - survey.keys[_KEYS + rare] % 4)
    row, first_foundation, foundations = first_place_row(table), 0, 0
    while token_at(table, row).type == token_table.PLACE_ROW:
        kind, size, empty = token_at(table, row).kind, 0, 0
        while token_at(table, row).type == token_table.PLACE_ROW and token_at(table, row).kind == kind:
            place = token_at(table, row)
            size, empty = size + place.value, empty + int(place.value == 0)
            if place.suit:
                add(facts, _BUILT + place.value)
                first_foundation, foundations = first_foundation or row, foundations + 1
            row += 1
        add(facts, _SIZE + kind * _BUCKETS + _BUCKET[size])
        add(facts, _EMPTY + kind * 6 + min(empty, 5))
    face_down = 0
    for number in range(survey.count):
        face_down += int(survey.node[number] == NONE)
    add(facts, _FACE_DOWN + _BUCKET[face_down])
    for rank in range(13):
        unseen = 0
        for suit in range(4):
            unseen += survey.unseen[4 * rank + suit]
        add(facts, _UNSEEN + rank * 5 + (unseen + survey.keys[2] - 1) // survey.keys[2])
    close(facts)
    return first_foundation, foundations


@kernel
def _add_pools(survey: Survey, pools: Bags) -> None:
    for pool in range(POOLS):
        for number in range(survey.count):
            own = _POOL_OF[survey.kind[number]]
            if survey.node[number] != NONE and own - int(own == 1 and survey.depth[number] == 0) == pool:
                add(pools, survey.node[number])
        close(pools)


@kernel
def _add_own_facts(
    table: Array, survey: Survey, number: int, first_foundation: int, foundations: int, facts: Bags
) -> None:
    kind, card, depth, height = (
        survey.kind[number],
        survey.card[number],
        survey.depth[number],
        height_of(survey, number),
    )
    add(facts, _RANK + kind * 13 + card // 4)
    add(facts, _DEPTH + kind * _BUCKETS + _BUCKET[depth])
    add(facts, _HEIGHT + kind * _BUCKETS + _BUCKET[height])
    draw, in_stock = survey.keys[_DRAW], kind == places.IN_STOCK
    if draw > 1 and (in_stock or kind == places.IN_WASTE):
        # Where it falls among the draws of this pass, and of the next.
        waste = token_at(table, first_foundation - 1).value
        now, later = (depth + 1, waste + depth + 1) if in_stock else (depth, waste - depth)
        add(facts, _PHASE + (int(in_stock) * 3 + min(now % draw, 2)) * 3 + min(later % draw, 2))
    for row in range(first_foundation, first_foundation + foundations * int(survey.keys[_HOME] == 1)):
        if token_at(table, row).suit == card % 4 + 1:
            add(facts, _FOUNDATION + max(card // 4 + 1 - token_at(table, row).value, 0))


@kernel
def _difference(survey: Survey, card: int, other: int) -> int:
    suits = 0 if card % 4 == other % 4 else 1 if builds_in_suit_on(survey, card, other) else 2
    return (other // 4 - card // 4 + 12) * 3 + suits


@kernel
def _add_pile(survey: Survey, number: int, facts: Bags, links: Bags) -> None:
    """The cards above and beneath."""
    over = survey.over[number]
    for _ in range(_NEAR):
        if over:
            _link(survey, number + 1 + trailing_zeros(over), links)
            over &= over - 1
    close(links)

    card, kind, on_unseen = survey.card[number], survey.kind[number], False
    for lower in survey.beneath[number]:
        if lower != NONE and survey.node[lower] != NONE:
            add(links, survey.node[lower])
            group = 0 if kind == places.IN_TABLEAU else 1
            add(facts, _BENEATH + group * _DIFFERENCES + _difference(survey, card, survey.card[lower]))
        on_unseen |= lower != NONE and survey.node[lower] == NONE
    close(links)

    under, heard, unseen = survey.under[number], 0, 0
    while under and heard < _NEAR:
        lower, under = number - 1 - trailing_zeros(under), under & under - 1
        if survey.node[lower] == NONE:
            unseen += 1
        elif lower != survey.beneath[number, 0] and lower != survey.beneath[number, 1]:
            add(links, survey.node[lower])
            add(facts, _BENEATH + 2 * _DIFFERENCES + _difference(survey, card, survey.card[lower]))
            heard += 1
    close(links)
    if unseen:
        add(facts, _HIDDEN + min(unseen, 7) * 2 + int(on_unseen))


@kernel
def _add_related(survey: Survey, number: int, facts: Bags, links: Bags) -> None:
    for relation in range(RELATIONS):
        cards, unseen, gone = related_to(survey, survey.card[number], relation), 0, 0
        while cards:
            card, cards = trailing_zeros(cards), cards & cards - 1
            unseen, gone = unseen + survey.unseen[card], gone + survey.gone[card]
            for other in survey.copies[card, : survey.in_play[card]]:
                if other != number:
                    add(facts, _RELATED + relation * (_KINDS + 2) * _DEEP + _whereabouts(survey, number, other))
                    if relation != PEERS:
                        add(links, survey.node[other])
        if unseen:
            add(facts, _ABSENT + relation * 18 + min(unseen, 8))
        if gone:
            add(facts, _ABSENT + relation * 18 + 9 + min(gone, 8))
        if relation != PEERS:
            close(links)


@kernel
def _whereabouts(survey: Survey, number: int, other: int) -> int:
    """How far above or beneath this card the other lies; or else in what kind of place, and how deep."""
    upper, lower = max(number, other), min(number, other)
    if lies_over(survey, upper, lower) and survey.kind[number] != places.IN_STOCK:
        distance = survey.depth[lower] - survey.depth[upper] - 1
        return (_KINDS + int(other == upper)) * _DEEP + min(_BUCKET[distance], _DEEP - 1)
    return survey.kind[other] * _DEEP + min(_BUCKET[survey.depth[other]], _DEEP - 1)


@kernel
def _link(survey: Survey, number: int, links: Bags) -> None:
    if number != NONE and survey.node[number] != NONE:
        add(links, survey.node[number])


@kernel
def _add_action(table: Array, survey: Survey, action: token_table.Token, facts: Bags, ends: Bags) -> None:
    """A place stands for its top card, if it has one. The placeholder of a game that is over has no facts."""
    source, target = token_at(table, action.source), token_at(table, action.target)
    lead = survey.number[action.source]
    if action.type == token_table.ACTION_ROW:
        add(facts, _FROM + action.kind * _KINDS + source.kind)
        add(facts, _TO + target.kind * 2 + int(target.type == token_table.CARD_ROW))
        add(facts, _MOVES + _BUCKET[action.value])
        add(facts, _LEAD + action.kind * 14 + rank_from_base(survey, source.rank))
        add(facts, _LANDING + int(source.suit == target.suit))
    close(facts)
    _link(survey, lead, ends)
    close(ends)
    for side in range(2 if lead != NONE else 0):
        _link(survey, survey.beneath[lead, side], ends)
    close(ends)
    _link(survey, survey.number[action.target], ends)
    close(ends)
