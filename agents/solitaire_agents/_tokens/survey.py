"""One table of tokens, read for the graph: which cards are in play, which lie over which, and which are related."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._for_agents import count_bits, kernel, places, record_at, record_dtype, token_table
from solitaire_env._plumbing.arrays import Array

NONE = -1
# How one card can be related to another, by rank and suit. In a game of slots, hosts and guests are the ranks that it
# plays on or pairs with, and peers are all those of its rank.
BEFORE_IN_SUIT, AFTER_IN_SUIT, HOSTS, GUESTS, PEERS = range(RELATIONS := 5)
MOST_COPIES = 16
_MOST = token_table.MAX_TOKENS
_DECKS, _SUITS, _BUILD, _REMOVE, _WRAP = map(token_table.KEYS.index, ("decks", "suits", "build", "remove", "wrap"))
_SEQUENCE, _PAIRS = 1, 2
# By the value of `build` and then by suit: a bit for each suit that builds on it, and for each that takes the same.
_SUITS_ON = np.array([[15] * 4, [6, 9, 9, 6], [15] * 4, [1, 2, 4, 8], [9, 6, 6, 9], [14, 13, 11, 7]])
_PEER_SUITS = np.array([[15] * 4, [9, 6, 6, 9], [15] * 4, [1, 2, 4, 8], [9, 6, 6, 9], [1, 2, 4, 8]])
BUILDS, ALL_KEYS = len(_SUITS_ON), len(token_table.KEYS + token_table.RARE_KEYS)


class Survey(Protocol):
    """The cards that lie in play are numbered so that each comes after those beneath it.

    That leaves out the cards that are home or out of reach for good, and the unseen stock.
    """

    count: Annotated[int, np.int64]
    keys: Annotated[Array, np.int64, ALL_KEYS]  # 0 for a rare key that the table lacks
    present: Annotated[int, np.int64]  # a bit for each of the 52 cards that has a copy in `copies`
    # By a card's number:
    under: Annotated[Array, np.int64, _MOST]  # bit n is set if the card numbered n + 1 lower lies somewhere beneath it
    over: Annotated[Array, np.int64, _MOST]  # and if the card numbered n + 1 higher lies somewhere above it
    node: Annotated[Array, np.int32, _MOST]  # its row in the network's layers, or NONE if it is unseen
    card: Annotated[Array, np.int16, _MOST]  # 4 times its rank above the base, plus its suit from 0
    kind: Annotated[Array, np.int16, _MOST]  # of its place
    depth: Annotated[Array, np.int16, _MOST]  # the longest chain of cards above it
    beneath: Annotated[Array, np.int16, _MOST, 2]  # the cards that it lies directly on, or NONE
    # By a row of the table:
    number: Annotated[Array, np.int16, _MOST]  # of that card, or of that place's top card; or NONE
    # By each of the 52 cards:
    copies: Annotated[Array, np.int16, 52, MOST_COPIES]  # the numbers of those that are seen and in play
    in_play: Annotated[Array, np.int16, 52]
    gone: Annotated[Array, np.int16, 52]
    unseen: Annotated[Array, np.int16, 52]


SURVEY = record_dtype(Survey)


@kernel
def token_at(table: Array, row: int) -> token_table.Token:
    return record_at(token_table.TOKEN, table, row * token_table.TOKEN_COLUMNS)


@kernel
def first_place_row(table: Array) -> int:
    row = 0
    while token_at(table, row).type == token_table.KEY_ROW:
        row += 1
    return row


@kernel
def take_survey(table: Array, survey: Survey, first_node: int) -> int:
    """Give the seen cards in play the nodes from `first_node` on, and return the next."""
    rows = len(table) // token_table.TOKEN_COLUMNS
    for key in range(ALL_KEYS):
        survey.keys[key] = 0
    for row in range(rows):
        survey.number[row] = NONE
        if token_at(table, row).type == token_table.KEY_ROW:
            survey.keys[token_at(table, row).kind] = token_at(table, row).value
    suits = survey.keys[_SUITS]
    for card in range(52):
        survey.in_play[card] = survey.gone[card] = 0
        survey.unseen[card] = survey.keys[_DECKS] * 4 // suits if card % 4 >= 4 - suits else 0
    survey.count = survey.present = 0

    # The table lists a pile from its top, but a slot before those that cover it.
    node = first_node
    for row in range(rows - 1, -1, -1):
        if token_at(table, row).type == token_table.CARD_ROW and token_at(table, row).kind != places.IN_A_SLOT:
            node = _add_card(table, survey, row, node)
    for row in range(rows if survey.keys[_REMOVE] else 0):
        if token_at(table, row).type == token_table.CARD_ROW and token_at(table, row).kind == places.IN_A_SLOT:
            node = _add_card(table, survey, row, node)
    for number in range(survey.count - 1, -1, -1):
        for lower in survey.beneath[number]:
            if lower != NONE:
                survey.over[lower] |= _one_further(survey.over[number], number - lower)
                survey.depth[lower] = max(survey.depth[lower], survey.depth[number] + 1)
    return node


@kernel
def rank_from_base(survey: Survey, rank: int) -> int:
    """From 1 for the rank that starts a foundation, so that every base looks alike; or 0 for no rank."""
    return (rank - max(survey.keys[token_table.BASE_KEY], 1) + 13) % 13 + 1 if rank else 0


@kernel
def _add_card(table: Array, survey: Survey, row: int, node: int) -> int:
    token, number = token_at(table, row), survey.count
    card, is_seen = 4 * rank_from_base(survey, token.rank) + token.suit - 5, token.rank > 0
    if is_seen:
        survey.unseen[card] -= 1
    is_spent = survey.keys[_REMOVE] == _SEQUENCE and token.kind == places.IN_WASTE and token.depth > 0
    if token.kind == places.AT_HOME or is_spent:
        survey.gone[card] += 1
        return node
    if token.kind == places.IN_STOCK and not is_seen:
        return node

    place = token_at(table, token.place)
    survey.beneath[number, 0] = survey.number[place.covers or token.place]
    survey.beneath[number, 1] = survey.number[place.also_covers]
    survey.under[number] = survey.over[number] = survey.depth[number] = 0
    for lower in survey.beneath[number]:
        if lower != NONE:
            survey.under[number] |= _one_further(survey.under[lower], number - lower)
    survey.number[row] = survey.number[token.place] = number
    survey.node[number], survey.card[number], survey.kind[number] = node if is_seen else NONE, card, token.kind
    survey.count += 1
    if is_seen:
        survey.copies[card, survey.in_play[card]] = number
        survey.in_play[card] += 1
        survey.present |= 1 << card
    return node + int(is_seen)


@kernel
def _one_further(reach: int, distance: int) -> int:
    """A card and all that it reaches, as seen from a card so far from it. What lies over 63 numbers away is dropped."""
    return (reach << 1 | 1) << distance - 1 & 2**63 - 1 if distance < 64 else 0


@kernel
def height_of(survey: Survey, number: int) -> int:
    return count_bits(survey.under[number])


@kernel
def lies_over(survey: Survey, upper: int, lower: int) -> bool:
    return 0 < upper - lower < 64 and survey.under[upper] >> upper - lower - 1 & 1 != 0


@kernel
def builds_in_suit_on(survey: Survey, card: int, other: int) -> bool:
    return _SUITS_ON[survey.keys[_BUILD], card % 4] >> other % 4 & 1 != 0


@kernel
def related_to(survey: Survey, card: int, relation: int) -> int:
    """A bit for each of the 52 cards that is so related to this one."""
    rank, suit, build = card >> 2, card & 3, survey.keys[_BUILD]
    if relation == PEERS:
        return _PEER_SUITS[build, suit] << 4 * rank
    step = 1 if relation in (AFTER_IN_SUIT, HOSTS) else -1
    other = (rank + step + 13) % 13 if survey.keys[_WRAP] else rank + step
    if survey.keys[_REMOVE] == _PAIRS:
        other = 11 - rank if relation == HOSTS else NONE
    suits = _SUITS_ON[build, suit] if relation >= HOSTS else (1 << suit) * int(survey.keys[_REMOVE] == 0)
    return suits << 4 * other if 0 <= other < 13 else 0
