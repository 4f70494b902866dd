"""What every family supplies: all that it takes to play. `tests/support/aces_up.py` is a family with no more than this.

Besides the functions here, its module has:

- `STATE`, the dtype of a position, with the fields of `AnyState`;
- `check_rules(rules)`, which raises `SolitaireError` for keys that it lacks, or that do not go together;
- `goal(rules)`, how many cards must go home for a win.

It is registered with `register_family`, along with `claims(rules)`, which tells its rules by their keys.
"""
# mypy: disable-error-code="empty-body"

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from solitaire_env._core.families import load_family
from solitaire_env._core.places import Place, Stacks
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.dispatch import required, required_kernel


def state_dtype(rules: Rules) -> np.dtype[Any]:
    return load_family(rules.family).STATE


@functools.lru_cache(maxsize=256)
@required
def pack_rules(rules: Rules) -> Array:
    """The rules for kernels: a one-record array, with the fields of `AnyRules`."""


@functools.lru_cache(maxsize=256)
@required
def list_places(rules: Rules) -> Sequence[Place]:
    """Every place where a card can lie, with what is dealt there and where it is on the table."""


@required
def lay_out(rules: Rules, stacks: Stacks, states: Array) -> None:
    """Fill in `states[0]` from a position that holds the whole pack. It starts as zeros, apart from `redeals`.

    The stock's cards are given without FACE_DOWN. A position that these rules cannot have raises `SolitaireError`.
    """


@required
def describe_rules(rules: Rules) -> str:
    """The rules, for a person who has never played."""


@required_kernel
def deal_cards(state: AnyState, rules: AnyRules, deal: int) -> None:
    """Lay out a deal, overwriting the whole state."""


@required_kernel
def list_cards(state: AnyState, rules: AnyRules, peek: bool, table: Array) -> None:
    """Write where every card lies, by way of `card_table.py`. Positions, text and pictures are all read from this."""


@required_kernel
def list_moves(state: AnyState, rules: AnyRules, moves: Array, every: bool) -> int:
    """The legal moves, of which a won game has none.

    Unless `every`, it may leave out those that merely double another, such as a move to a second empty pile.
    """


@required_kernel
def shift_cards(state: AnyState, rules: AnyRules, move: int) -> None:
    """Play a legal move. If it uncovers an unseen card, leave that unseen and set `turning`.

    A fair search stops there, and so can judge the move without seeing the card.
    """


@required_kernel
def turn_up(state: AnyState, rules: AnyRules) -> None:
    """Show whatever the last move uncovered, and clear `turning`."""


@required_kernel
def shuffle_unseen(state: AnyState, rules: AnyRules, seed: int) -> None:
    """Put the unseen cards in an order that depends on the seed alone, leaving no trace of where they lay."""
