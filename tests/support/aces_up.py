"""A toy family, Aces Up, which supplies the seam's required names and nothing else.

A pile's top card is removed if a higher card of its suit tops another pile, with Aces high. A top card may move to an
empty pile. A draw lays a card on each pile. The game is won when only the Aces are left.
"""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env import Rules, SolitaireError
from solitaire_env._core.card_table import write_card, write_redeals_left
from solitaire_env._core.cards import FACE_DOWN, rank_of, suit_of
from solitaire_env._core.families import register_family
from solitaire_env._core.moves import DRAW, make_move, source_of, target_of
from solitaire_env._core.places import AT_HOME, IN_STOCK, IN_TABLEAU, REMOVED, STOCK, Place
from solitaire_env._core.state import is_won, list_unseen
from solitaire_env._jit.declare import Int16, kernel, record_dtype
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear_record, scratch

PILES = 4
# A state has a row of cards for each pile, and then these two.
STOCK_ROW, REMOVED_ROW, ROWS = PILES, PILES + 1, PILES + 2


class State(Protocol):
    home: Int16
    redeals: Int16
    turning: Int16
    unseen: Annotated[np.ndarray, np.int8, 52]
    sizes: Annotated[np.ndarray, np.int16, ROWS]
    cards: Annotated[np.ndarray, np.int8, ROWS, 52]  # bottom first; the stock's are all FACE_DOWN


class PackedRules(Protocol):
    cards: Int16
    goal: Int16
    buried: Int16  # the face-down cards that a deal gives each pile


STATE = record_dtype(State)


def claims(rules):
    return rules.draw == "row" and rules.build is None


def check_rules(rules):
    dealt = rules.piles[0] if rules.piles else ""
    if rules.decks != 1 or rules.piles != (dealt,) * PILES or dealt.lstrip("D") != "U":
        raise SolitaireError("Aces Up has one deck, and four equal piles with one card face up")


def goal(rules):
    return 48


def pack_rules(rules):
    return np.array([(rules.cards, rules.goal, rules.piles[0].count("D"))], record_dtype(PackedRules))


def list_places(rules):
    return [Place(STOCK), Place(REMOVED), *(Place(pile, dealt, column=pile) for pile, dealt in enumerate(rules.piles))]


def describe_rules(rules):
    return " ".join(__doc__.split("\n\n")[1].split())


def lay_out(rules, stacks, states):
    if any(card < 4 for card in stacks[REMOVED]):
        raise SolitaireError("an Ace is never removed")
    stock = [card + FACE_DOWN for card in stacks[STOCK]]
    state = states[0]
    for row, cards in enumerate([*(stacks[pile] for pile in range(PILES)), stock, stacks[REMOVED]]):
        state["cards"][row, : len(cards)], state["sizes"][row] = cards, len(cards)
        state["unseen"][[card - FACE_DOWN for card in cards if card >= FACE_DOWN]] = 1
    state["home"] = len(stacks[REMOVED])


@kernel
def _push(state, row, card):
    state.cards[row, state.sizes[row]] = card
    state.sizes[row] += 1


@kernel
def _pop(state, row):
    card = _top(state, row)
    state.sizes[row] -= 1
    state.cards[row, state.sizes[row]] = 0  # so that no trace of an unseen card is left behind
    return card


@kernel
def _top(state, row):
    return state.cards[row, state.sizes[row] - 1]


@kernel
def deal_cards(state, rules, deal):
    clear_record(state)
    for card in range(52):
        _push(state, STOCK_ROW, card + FACE_DOWN)
        state.unseen[card] = 1
    shuffle(state.cards[STOCK_ROW], 52, deal)
    for index in range(PILES * rules.buried):
        _push(state, index % PILES, _pop(state, STOCK_ROW))
    shift_cards(state, rules, DRAW)


@kernel
def list_cards(state, rules, peek, table):
    write_redeals_left(table, rules.cards, 0)
    written = 0
    for row in range(ROWS):
        place = IN_TABLEAU if row < PILES else IN_STOCK if row == STOCK_ROW else AT_HOME
        for depth in range(state.sizes[row]):
            card = state.cards[row, state.sizes[row] - 1 - depth]
            written = write_card(table, written, card, peek, place, row if row < PILES else 0, depth)


@kernel
def _outranks(card, other):
    return suit_of(card) == suit_of(other) and (rank_of(card) + 12) % 13 > (rank_of(other) + 12) % 13


@kernel
def list_moves(state, rules, moves, every):
    if is_won(state, rules):
        return 0
    moves[0] = DRAW
    count = int(state.sizes[STOCK_ROW] > 0)
    for pile in range(PILES):
        if state.sizes[pile]:
            is_outranked = False
            for other in range(PILES):
                if state.sizes[other]:
                    is_outranked |= _outranks(_top(state, other), _top(state, pile))
                else:
                    moves[count] = make_move(pile, other, 1)
                    count += 1
            moves[count] = make_move(pile, REMOVED, 1)
            count += int(is_outranked)
    return count


@kernel
def shift_cards(state, rules, move):
    if move == DRAW:
        for pile in range(min(PILES, state.sizes[STOCK_ROW])):
            _push(state, pile, _pop(state, STOCK_ROW) - FACE_DOWN)
            state.unseen[_top(state, pile)] = 0
        return
    source, target = source_of(move), target_of(move)
    _push(state, REMOVED_ROW if target == REMOVED else target, _pop(state, source))
    state.home += int(target == REMOVED)
    if state.sizes[source] and _top(state, source) >= FACE_DOWN:
        state.turning = source + 1


@kernel
def turn_up(state, rules):
    if state.turning:
        pile = state.turning - 1
        _push(state, pile, _pop(state, pile) - FACE_DOWN)
        state.unseen[_top(state, pile)] = state.turning = 0


@kernel
def shuffle_unseen(state, rules, seed):
    unseen = scratch(STATE).unseen
    left = list_unseen(state, seed, unseen)
    for row in range(ROWS):
        for height in range(state.sizes[row]):
            if state.cards[row, height] >= FACE_DOWN:
                left -= 1
                state.cards[row, height] = unseen[left] + FACE_DOWN


register_family("aces-up", __name__, claims)
ACES_UP = [
    Rules(name="aces-up", title="Aces Up", decks=1, piles=("U",) * PILES, draw="row"),
    Rules(name="buried-aces-up", title="Buried Aces Up", decks=1, piles=("DDU",) * PILES, draw="row"),
]
