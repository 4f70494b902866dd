"""Optional, for the fair hint: how to judge a position, by rules of thumb or by a value net, and where a turn stops."""

import itertools
import math
from collections.abc import Iterable, Iterator

from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.dispatch import optional, optional_kernel

_TURN_WIDTH = 512
STAGE_ROWS = 32  # the first rows of every net's table of embeddings


@optional_kernel
def partial_credit(state: AnyState, rules: AnyRules) -> float:
    """How near a game that ends here came to a win, from 0 to 1."""
    return state.home / rules.goal


@optional_kernel
def rules_of_thumb(state: AnyState, rules: AnyRules) -> float:
    """How good a position is, for rules that have no net: within about 5 of zero, and higher is better."""
    return 4 * partial_credit(state, rules)


@optional_kernel
def has_advanced(state: AnyState, rules: AnyRules, earlier: AnyState) -> bool:
    """Whether a fair turn may stop here with nothing revealed. Such turns must not go on for ever."""
    return state.home > earlier.home


@optional_kernel
def draws_are_free(state: AnyState, rules: AnyRules) -> bool:
    """Whether a fair player can lose nothing by drawing before all else."""
    return False


@optional_kernel
def line_up_turning(state: AnyState, rules: AnyRules) -> None:
    """Reorder the face-down cards, so that they turn up in the same order whichever piles are dug into.

    This is for guesses at the unseen cards, where one order is as likely as another. Lines of play that then meet the
    same cards have much the same luck, and so are easier to compare.
    """


@optional
def split_budget(rules: Rules, positions: int) -> tuple[int, int]:
    """The hint's budget, as the width of a turn's search, and the budget for looking past its reveal, or 0.

    Where turns are short, nearly all is best spent on looking past them.
    """
    return (positions, 0) if positions <= _TURN_WIDTH else (max(_TURN_WIDTH, positions // 32), positions)


# A family that can have value nets defines at least the next two.


@optional
def count_features(rules: Rules) -> int:
    """The rows in its nets' table of embeddings, or 0 if it has no features, and so no nets."""
    return 0


@optional_kernel
def list_features(state: AnyState, rules: AnyRules, rows: Array) -> int:
    """The rows that describe a position, at most MAX_FEATURES. The first is below STAGE_ROWS, and tells the stage.

    The second comes after those, and tells how much room is left, or how many cards. A reranker tells it to each card.
    """
    return 0


@optional_kernel
def drawing_offset(state: AnyState, rules: AnyRules) -> int:
    """What to add to the first row for the value if a draw must come next; 0 if the net knows only that value."""
    return 0


@optional
def first_weights(rules: Rules) -> Array | None:
    """A weight for each feature, whose sum an untrained net starts from, or None to start from noise alone."""
    return None


def first_rows(attributes: Iterable[Iterable[int]]) -> Iterator[int]:
    """Where each kind of feature starts in the table, and then its size, from how many values its attributes have."""
    return itertools.accumulate(map(math.prod, attributes), initial=0)
