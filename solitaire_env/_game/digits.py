"""The Klondike deals of ShootMe's solvers: three digits for each card, in the order of dealing."""

from typing import Any

from solitaire_env._core.cards import RANKS, SUITS
from solitaire_env._core.rules import Rules
from solitaire_env._plumbing.errors import SolitaireError

_PILES = 7


def from_digits(digits: str, rules: Rules) -> dict[str, Any]:
    """The same position in our format, for `read_board` to check."""
    if len(digits) != 3 * 52:
        raise SolitaireError(f"a deal in ShootMe's format has 156 digits, and this has {len(digits):,}")
    if [len(pile) for pile in rules.piles] != [*range(1, _PILES + 1)] or rules.stock != 24:
        raise SolitaireError(f"ShootMe's digits are a deal of Klondike, which does not fit {rules.title}")
    cards = []
    for start in range(0, len(digits), 3):
        rank, suit = int(digits[start : start + 2]), int(digits[start + 2])
        if not (1 <= rank <= 13 and 1 <= suit <= 4):
            raise SolitaireError(
                f"card {start // 3}, {digits[start : start + 3]}, must be a rank from 01 to 13 and a suit from 1 to 4"
            )
        cards.append(RANKS[rank - 1] + SUITS[suit - 1])
    tableau: list[list[str]] = [[] for _ in range(_PILES)]
    for row in range(_PILES):
        for pile in range(row, _PILES):
            tableau[pile].append(("#" if rules.piles[pile][row] == "D" else "") + cards.pop(0))
    return {"tableau": tableau, "stock": cards[::-1]}
