"""Telling a position that was typed wrongly, or is of another game, by cards that play could not have left."""

import itertools
from collections import Counter

from solitaire_env._core.cards import Places
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import FACE_DOWN, SUITS_ON
from solitaire_env._plumbing.errors import warn


def warn_of_disorder(rules: Rules, places: Places) -> None:
    """A card is out of order if it lies on a face-up card that it does not build on.

    No move puts a card there, so the deal or a drawn row did. Unless groups move, it is still at the height where it
    was dealt. Piles are not told apart, since other programs reorder them.
    """
    found = [
        height
        for pile in places.tableau
        for height, (beneath, card) in enumerate(itertools.pairwise(pile))
        if max(beneath, card) < FACE_DOWN and not _builds_on(rules, card, beneath)
    ]
    dealt = [height for pile in rules.piles for height, beneath in enumerate(pile[:-1]) if beneath == "U"]
    unexplained = len(found) - len(dealt) if rules.moves == "groups" else (Counter(found) - Counter(dealt)).total()
    drawn = max(rules.stock - len(places.stock), 0) if rules.draw == "row" else 0
    if unexplained > drawn:
        # The words are the same for every position, so that Python shows them once for a loop over thousands.
        warn(
            f"the position has more face-up cards out of order than play could leave in {rules.title}. Check that it "
            "is of this game, that it lists piles (not rows) from bottom to top, and that face-down cards are marked"
        )


def _builds_on(rules: Rules, card: int, host: int) -> bool:
    return card // 4 + 1 == host // 4 and bool(SUITS_ON[rules.build][host % 4] >> card % 4 & 1)
