"""What the families with a tableau and foundations share: their keys, their places, and which card builds on which."""

import functools
import itertools
from collections import Counter

from solitaire_env._core.places import CELL, FOUNDATION, OPEN, RESERVE, STOCK, Place, Stacks
from solitaire_env._core.rules import SUITS_ON, Rules
from solitaire_env._plumbing.errors import SolitaireError, check_keys

_RESERVE_WIDTH = 1.2  # in columns
_OPEN_WIDTH, _OPEN_HEIGHT = 0.54, 1.8  # of each card of an open reserve, in columns and in card widths


def check_tableau_rules(rules: Rules) -> None:
    check_keys("the rules", dict.fromkeys(rules._keys_set()), None, required=("piles", "build", "moves", "empty"))
    if rules.cells_dealt > rules.cells:
        raise SolitaireError(f"cells_dealt = {rules.cells_dealt} is more than cells = {rules.cells}")
    if rules.stock < 0:
        raise SolitaireError(
            f"the {'foundations, ' * bool(rules.start_home)}piles, cells and reserve need {rules.cards - rules.stock} "
            f"cards, but decks = {rules.decks} gives only {rules.cards}"
        )


def goal(rules: Rules) -> int:
    return rules.cards


def tableau_places(rules: Rules) -> list[Place]:
    """Any cells, the foundations, any reserve, and the piles."""
    cells = [Place(CELL + cell, "U" if cell < rules.cells_dealt else "") for cell in range(rules.cells)]
    at_home = "U" * {None: 0, "aces": 4 * rules.decks, "first-card": 1}[rules.start_home]
    foundations = Place(FOUNDATION, at_home, mark="A" if rules.home == "cards" else "")
    reserve, column, row = [], 0.0, 0.0  # and where the first pile lies
    if rules.reserve_is == "open":
        across = int(max(len(rules.piles) - 1, 6) / _OPEN_WIDTH) + 1
        for card in range(rules.reserve):
            reserve.append(Place(OPEN + card, "U", card % across * _OPEN_WIDTH, card // across * _OPEN_HEIGHT, None))
        row = -(-rules.reserve // across) * _OPEN_HEIGHT
    elif rules.reserve:
        covered = "D" if rules.reserve_is == "hidden" else "U"
        reserve, column = [Place(RESERVE, covered * (rules.reserve - 1) + "U", column=0)], _RESERVE_WIDTH
    mark = "K" if rules.empty == "king" else ""
    piles = [Place(pile, dealt, column + pile, row, mark) for pile, dealt in enumerate(rules.piles)]
    return [*cells, foundations, *reserve, *piles]


def builds_on(rules: Rules, card: int, host: int) -> bool:
    """Of two face-up cards."""
    rank = (card // 4 + 1) % 13 if rules.wrap else card // 4 + 1
    return rank == host // 4 and bool(SUITS_ON[str(rules.build)][host % 4] >> card % 4 & 1)


@functools.lru_cache(maxsize=32)
def _disorder_of(rules: Rules) -> tuple[set[tuple[int, int]], Counter[int]]:
    """The pairs of face-up cards that are out of order, lower first, and how many may be dealt at each height."""
    pairs = {(beneath, card) for beneath in range(52) for card in range(52) if not builds_on(rules, card, beneath)}
    return pairs, Counter(height for pile in rules.piles for height, beneath in enumerate(pile[:-1]) if beneath == "U")


def doubt_position(rules: Rules, stacks: Stacks) -> str:
    """A card is out of order if it lies on a face-up card that it does not build on.

    No move puts a card there, so the deal or a drawn row did. Unless groups move, it is still at the height where it
    was dealt. Piles are not told apart, since other programs reorder them.
    """
    out_of_order, dealt = _disorder_of(rules)
    piles = (itertools.pairwise(stacks[pile]) for pile in range(len(rules.piles)))
    found = Counter([height for pairs in piles for height, pair in enumerate(pairs) if pair in out_of_order])
    unexplained = found.total() - dealt.total() if rules.moves == "groups" else (found - dealt).total()
    drawn = max(rules.stock - len(stacks[STOCK]), 0) if rules.draw == "row" else 0
    if unexplained <= drawn:
        return ""
    # The words are the same for every position, so that Python shows them once for a loop over thousands.
    return (
        f"the position has more face-up cards out of order than play could leave in {rules.title}. Check that it "
        "is of this game, that it lists piles (not rows) from bottom to top, and that face-down cards are marked"
    )
