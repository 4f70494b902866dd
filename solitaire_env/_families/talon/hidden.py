"""The cards that an observation shows only when it peeks."""

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.observations import Hidden
from solitaire_env._core.state import NO_PILE
from solitaire_env._families.talon.state import PackedRules, State, buried_card, stock_size
from solitaire_env._jit.declare import kernel


@kernel
def list_hidden(state: State, rules: PackedRules, hidden: Hidden) -> int:
    """What peeking adds: the stock, then each pile's buried cards, top first."""
    count = stock_size(state)
    for depth in range(count):
        hidden.cards[depth], hidden.piles[depth] = state.cards[state.waste_size + depth], NO_PILE
    for pile in range(rules.piles):
        for depth in range(state.buried[pile]):
            hidden.cards[count], hidden.piles[count] = buried_card(state, pile, depth) % FACE_DOWN, pile
            count += 1
    return count
