"""Laying out a position: from a deal number, from given cards, or anew for the cards not yet seen."""

import numpy as np

from solitaire_env._core.cards import Places
from solitaire_env._core.state import FACE_DOWN, MAX_CARDS, MAX_CELLS, NO_PILE
from solitaire_env._families.piles.state import NO_CARD, STATE, PackedRules, State, is_joined, size_of, stock_card
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear, clear_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle by deal number. The cards go to the stock (first drawn first), the cells, then pile after pile."""
    pack = scratch(STATE).cards
    for index in range(rules.cards):
        pack[index] = rules.pack[index % 52]
    shuffle(pack, rules.cards, deal)

    clear_record(state)
    state.stock_size = rules.stock
    for index in range(rules.stock):
        state.cards[MAX_CARDS - rules.stock + index] = pack[index]
    for cell in range(MAX_CELLS):
        state.cells[cell] = pack[rules.stock + cell] if cell < rules.cells_dealt else NO_CARD
    for pile in range(rules.piles):
        state.starts[pile + 1] = state.starts[pile] + rules.pile_size[pile]
    for index in range(state.starts[rules.piles]):
        state.cards[index] = pack[rules.stock + rules.cells_dealt + index] + FACE_DOWN * rules.dealt_face_down[index]
    _count_cards(state, rules)


@kernel
def _count_cards(state: State, rules: PackedRules) -> None:
    state.turning = NO_PILE
    for index in range(state.stock_size):
        state.unseen[stock_card(state, index)] += 1
    for card in state.cards[: state.starts[rules.piles]]:
        if card >= FACE_DOWN:
            state.unseen[card - FACE_DOWN] += 1
            state.face_down += 1
    for pile in range(rules.piles):
        for depth in range(size_of(state, pile)):
            state.joins += int(is_joined(state, rules, pile, depth))


@kernel
def shuffle_unseen(state: State, rules: PackedRules, seed: int) -> None:
    unseen = scratch(STATE).cards
    count = 0
    for card in range(52):
        for _ in range(state.unseen[card]):
            unseen[count] = card
            count += 1
    shuffle(unseen, count, seed)

    for index in range(state.starts[rules.piles]):
        if state.cards[index] >= FACE_DOWN:
            count -= 1
            state.cards[index] = unseen[count] + FACE_DOWN
    for index in range(count):
        state.cards[MAX_CARDS - count + index] = unseen[index]
    clear(state.cards[state.starts[rules.piles] : MAX_CARDS - count])  # piles that shrink leave copies behind them


def lay_out(board: Board, places: Places) -> None:
    state, in_piles = board.state[0], [card for pile in places.tableau for card in pile]
    state["cards"][: len(in_piles)] = in_piles
    state["cards"][MAX_CARDS - len(places.stock) :] = places.stock[::-1]
    state["stock_size"] = len(places.stock)
    state["starts"][1 : len(places.tableau) + 1] = np.cumsum([len(pile) for pile in places.tableau])
    state["cells"] = NO_CARD
    state["cells"][: len(places.cells)] = [NO_CARD if card is None else card for card in places.cells]
    state["copies_home"] = [sum(height > card // 4 for height in places.foundations[card % 4]) for card in range(52)]
    state["home"] = sum(map(sum, places.foundations))
    _finish_layout(board.state, board.packed)


@entry
def _finish_layout(states: Array, packed: Array) -> None:
    _count_cards(states[0], packed[0])


def places_of(board: Board) -> Places:
    state, rules = board.state[0], board.rules
    cards, starts, home = (state[name].tolist() for name in ("cards", "starts", "copies_home"))
    return Places(
        tableau=[cards[starts[pile] : starts[pile + 1]] for pile in range(len(rules.piles))],
        reserve=[],
        stock=cards[MAX_CARDS - state["stock_size"] :][::-1],
        waste=[],
        foundations=[
            [sum(count > copy for count in home[suit::4]) for copy in range(copies)]
            for suit, copies in enumerate(rules._copies)
        ],
        redeals=0,
        cells=[None if card == NO_CARD else card for card in state["cells"][: rules.cells].tolist()],
    )


def empty_piles(board: Board) -> list[int]:
    return np.flatnonzero(np.diff(board.state["starts"][0, : len(board.rules.piles) + 1]) == 0).tolist()
