"""Laying out a position: from a deal number, from given cards, or anew for the cards not yet seen."""

from solitaire_env._families.talon.moves import gather_run
from solitaire_env._families.talon.state import FACE_DOWN, NO_PILE, STATE, PackedRules, State, buried_card
from solitaire_env._jit.declare import Array, kernel
from solitaire_env._jit.hashing import random_below, scramble
from solitaire_env._jit.intrinsics import clear_record, scratch


@kernel
def _shuffle(cards: Array, count: int, seed: int) -> None:
    stream = scramble(seed)
    for last in range(count - 1, 0, -1):
        other = random_below(stream, last, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle by deal number. The cards go to the stock (first drawn first), the reserve, then pile after pile."""
    clear_record(state)
    total = 52 * rules.decks
    for index in range(total):
        state.cards[index] = index % 52
    _shuffle(state.cards, total, deal)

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
    """Put the unseen cards in a random order that depends on the seed alone, not on where they lay."""
    unseen = scratch(STATE).cards
    count = 0
    for card in range(52):
        for _ in range(state.unseen[card]):
            unseen[count] = card
            count += 1
    _shuffle(unseen, count, seed)

    for pile in range(rules.piles):
        for index in range(state.buried_start[pile], state.buried_start[pile] + state.buried[pile]):
            if state.cards[index] >= FACE_DOWN:
                count -= 1
                state.cards[index] = unseen[count] + FACE_DOWN
    for index in range(count):
        state.cards[state.waste_size + index] = unseen[index]
