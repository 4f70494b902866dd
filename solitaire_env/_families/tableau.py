"""What the families with a tableau and foundations share: their common keys, their places, and their words."""

import itertools
from collections import Counter

from solitaire_env._core.cards import CARD_NAMES, FACE_DOWN
from solitaire_env._core.places import FOUNDATION, RESERVE, STOCK, Place, Stacks
from solitaire_env._core.rules import SUITS_ON, Rules
from solitaire_env._plumbing.errors import SolitaireError, check_keys

BUILD_WORDS = {"alternate-colours": "in alternate colours", "any-suit": "in any suit", "same-suit": "in the same suit"}
EMPTY_WORDS = {
    "king": "An empty pile takes only a King, with any cards that move with it.",
    "anything": "An empty pile takes anything that can move.",
}
_RESERVE_WIDTH = 1.2  # in columns


def check_tableau_rules(rules: Rules) -> None:
    check_keys("the rules", dict.fromkeys(rules._keys_set()), None, required=("piles", "build", "moves", "empty"))
    if rules.stock < 0:
        raise SolitaireError(
            f"the piles, cells and reserve need {rules.cards - rules.stock} cards, "
            f"but decks = {rules.decks} gives only {rules.cards}"
        )


def goal(rules: Rules) -> int:
    return rules.cards


def tableau_places(rules: Rules) -> list[Place]:
    """The foundations, any reserve, and the piles."""
    reserve = [Place(RESERVE, "U" * rules.reserve, column=0)] if rules.reserve else []
    first, mark = _RESERVE_WIDTH if reserve else 0, "K" if rules.empty == "king" else ""
    piles = [Place(pile, dealt, column=first + pile, mark=mark) for pile, dealt in enumerate(rules.piles)]
    return [Place(FOUNDATION, mark="A" if rules.home == "cards" else ""), *reserve, *piles]


def why_not_built(rules: Rules, card: int, pile: list[int]) -> str:
    """Why a pile does not take a card, or "" if it does."""
    name = CARD_NAMES[card]
    if not pile:
        return f"an empty pile takes only a King, not {name}" if rules.empty == "king" and card // 4 != 12 else ""
    builds = card // 4 + 1 == pile[-1] // 4 and SUITS_ON[str(rules.build)][pile[-1] % 4] >> card % 4 & 1
    how = BUILD_WORDS[str(rules.build)]
    return "" if builds else f"{name} does not build on {CARD_NAMES[pile[-1]]}: piles build down {how}"


def doubt_position(rules: Rules, stacks: Stacks) -> str:
    """A card is out of order if it lies on a face-up card that it does not build on.

    No move puts a card there, so the deal or a drawn row did. Unless groups move, it is still at the height where it
    was dealt. Piles are not told apart, since other programs reorder them.
    """
    found = [
        height
        for pile in range(len(rules.piles))
        for height, (beneath, card) in enumerate(itertools.pairwise(stacks[pile]))
        if max(beneath, card) < FACE_DOWN and why_not_built(rules, card, [beneath])
    ]
    dealt = [height for pile in rules.piles for height, beneath in enumerate(pile[:-1]) if beneath == "U"]
    unexplained = len(found) - len(dealt) if rules.moves == "groups" else (Counter(found) - Counter(dealt)).total()
    drawn = max(rules.stock - len(stacks[STOCK]), 0) if rules.draw == "row" else 0
    if unexplained <= drawn:
        return ""
    # The words are the same for every position, so that Python shows them once for a loop over thousands.
    return (
        f"the position has more face-up cards out of order than play could leave in {rules.title}. Check that it "
        "is of this game, that it lists piles (not rows) from bottom to top, and that face-down cards are marked"
    )
