"""Moves that a search makes without branching: safe cards go home."""

from solitaire_env._core.moves import NO_MOVE, make_move
from solitaire_env._core.places import FOUNDATION, RESERVE, WASTE
from solitaire_env._families.talon.cardsets import holds, lowest, only_lowest
from solitaire_env._families.talon.progress import draws_fold, from_talon
from solitaire_env._families.talon.state import PackedRules, State, reserve_card, waste_card
from solitaire_env._families.talon.survey import safe_cards
from solitaire_env._jit.declare import kernel


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    """A move that loses no win, or NO_MOVE. Top cards suffice, since all that lies on a safe card is safe."""
    safe = safe_cards(state, rules)
    for pile in range(rules.piles):
        if only_lowest(state.run[pile]) & safe:
            return make_move(pile, FOUNDATION, lowest(state.run[pile]))
    if state.reserve_size > 0 and holds(safe, reserve_card(state, 0)):
        return make_move(RESERVE, FOUNDATION, reserve_card(state, 0))
    if rules.draw > 1:  # a card that leaves the waste changes which others come to its top
        return NO_MOVE
    if state.waste_size > 0 and holds(safe, waste_card(state, 0)):
        return from_talon(make_move(WASTE, FOUNDATION, waste_card(state, 0)), state.waste_size)
    if draws_fold(state, rules):
        for ahead in range(state.talon_size):
            index = state.waste_size + ahead
            index -= state.talon_size if index >= state.talon_size else 0
            if holds(safe, state.cards[index]):
                return from_talon(make_move(WASTE, FOUNDATION, state.cards[index]), index + 1)
    return NO_MOVE
