"""Laying out a position: from a deal number, from given cards, or anew for the cards not yet seen."""

import numpy as np

from solitaire_env._core.cards import Places
from solitaire_env._core.state import FACE_DOWN, NO_PILE
from solitaire_env._families.talon.cardsets import CLUBS
from solitaire_env._families.talon.moves import gather_run
from solitaire_env._families.talon.state import STATE, PackedRules, State, buried_card
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear, clear_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle by deal number. The cards go to the stock (first drawn first), the reserve, then pile after pile."""
    clear_record(state)
    total = rules.cards
    for index in range(total):
        state.cards[index] = index % 52
    shuffle(state.cards, total, deal)

    in_tableau = 0
    for pile in range(rules.piles):
        state.buried[pile] = rules.pile_size[pile]
        in_tableau += rules.pile_size[pile]
    for index in range(in_tableau):
        if rules.dealt_face_down[index]:
            state.cards[total - in_tableau + index] += FACE_DOWN
    state.reserve_size = rules.reserve
    state.talon_size = total - in_tableau - rules.reserve
    finish_layout(state, rules)


@kernel
def finish_layout(state: State, rules: PackedRules) -> None:
    """Derive the rest of a cleared state from `cards` and the sizes, with every tableau card counted as buried."""
    state.turning = NO_PILE
    state.reserve_start = state.talon_size
    if state.redeals == 0:
        for index in range(state.waste_size, state.talon_size):
            state.unseen[state.cards[index]] += 1
    start = state.reserve_start + state.reserve_size
    for pile in range(rules.piles):
        state.buried_start[pile] = start
        start += state.buried[pile]
        for depth in range(state.buried[pile]):
            card = buried_card(state, pile, depth)
            if card >= FACE_DOWN:
                state.unseen[card - FACE_DOWN] += 1
                state.buried_face_down[pile] += 1
                state.face_down += 1
        gather_run(state, rules, pile)


@kernel
def shuffle_unseen(state: State, rules: PackedRules, seed: int) -> None:
    unseen = scratch(STATE).cards
    count = 0
    for card in range(52):
        for _ in range(state.unseen[card]):
            unseen[count] = card
            count += 1
    shuffle(unseen, count, seed)

    for pile in range(rules.piles):
        for index in range(state.buried_start[pile], state.buried_start[pile] + state.buried[pile]):
            if state.cards[index] >= FACE_DOWN:
                count -= 1
                state.cards[index] = unseen[count] + FACE_DOWN
    for index in range(count):
        state.cards[state.waste_size + index] = unseen[index]
    clear(state.cards[state.talon_size : state.reserve_start])  # a talon that shrinks leaves copies of its last card


def lay_out(board: Board, places: Places) -> None:
    in_play = places.waste + places.stock[::-1] + places.reserve + [card for pile in places.tableau for card in pile]
    state = board.state[0]
    state["cards"][: len(in_play)] = in_play
    state["buried"][: len(places.tableau)] = [len(pile) for pile in places.tableau]
    state["foundation"][: board.rules.decks] = [
        sum((CLUBS & (1 << 4 * height) - 1) << suit for suit, height in enumerate(heights))
        for heights in zip(*places.foundations, strict=True)
    ]
    state["home"] = board.rules.cards - len(in_play)
    state["talon_size"] = len(places.waste) + len(places.stock)
    state["waste_size"] = len(places.waste)
    state["reserve_size"] = len(places.reserve)
    state["redeals"] = places.redeals
    _finish_layout(board.state, board.packed)


@entry
def _finish_layout(states: Array, packed: Array) -> None:
    finish_layout(states[0], packed[0])


def places_of(board: Board) -> Places:
    state, rules = board.state[0], board.rules
    cards = state["cards"].tolist()
    piles = zip(*(state[name][: len(rules.piles)].tolist() for name in ("buried_start", "buried", "run")), strict=True)
    layers = state["foundation"][: rules.decks].tolist()
    return Places(
        tableau=[cards[start : start + size] + _in_order(run) for start, size, run in piles],
        reserve=cards[state["reserve_start"] :][: state["reserve_size"]],
        stock=cards[state["waste_size"] : state["talon_size"]][::-1],
        waste=cards[: state["waste_size"]],
        foundations=[[(layer >> suit & CLUBS).bit_count() for layer in layers] for suit in range(4)],
        redeals=int(state["redeals"]),
    )


def empty_piles(board: Board) -> list[int]:
    return np.flatnonzero(board.state["run"][0, : len(board.rules.piles)] == 0).tolist()


def _in_order(run: int) -> list[int]:
    """A run's cards, base first."""
    cards = []
    while run:
        cards.append(run.bit_length() - 1)
        run ^= 1 << cards[-1]
    return cards
