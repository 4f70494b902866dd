"""Ways to play a move that every family gets from its hooks."""

from solitaire_env._core.family import shift_cards, spell_progress, turn_up
from solitaire_env._core.state import SPELLING, AnyRules, AnyState
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch


@kernel
def play_move(state: AnyState, rules: AnyRules, move: int) -> None:
    shift_cards(state, rules, move)
    turn_up(state, rules)


@kernel
def shift_progress(state: AnyState, rules: AnyRules, move: int) -> None:
    """Play a progress move, leaving any face-down card that it uncovers for `turn_up`."""
    spell_progress(state, rules, move, scratch(SPELLING))


@kernel
def play_progress(state: AnyState, rules: AnyRules, move: int) -> None:
    shift_progress(state, rules, move)
    turn_up(state, rules)
