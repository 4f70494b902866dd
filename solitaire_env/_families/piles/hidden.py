"""The cards that an observation shows only when it peeks."""

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.observations import Hidden
from solitaire_env._core.state import NO_PILE
from solitaire_env._families.piles.state import PackedRules, State, card_at, size_of, stock_card
from solitaire_env._jit.declare import kernel


@kernel
def list_hidden(state: State, rules: PackedRules, hidden: Hidden) -> int:
    """The stock, then each pile's face-down cards, top first."""
    count = state.stock_size
    for depth in range(count):
        hidden.cards[depth], hidden.piles[depth] = stock_card(state, depth), NO_PILE
    for pile in range(rules.piles):
        for depth in range(size_of(state, pile)):
            if card_at(state, pile, depth) >= FACE_DOWN:
                hidden.cards[count], hidden.piles[count] = card_at(state, pile, depth) - FACE_DOWN, pile
                count += 1
    return count
