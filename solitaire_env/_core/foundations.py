"""The foundations one by one. Elsewhere they count as a single place, which holds every card that is home."""

from collections import Counter
from collections.abc import Sequence

from solitaire_env._core.cards import CARD_NAMES, RANKS, SUITS
from solitaire_env._core.places import FOUNDATION, Stacks
from solitaire_env._core.rules import Rules


def foundation_heights(rules: Rules, stacks: Stacks) -> list[list[int]]:
    """For each suit, the height of each of its foundations, highest first."""
    home = Counter(stacks[FOUNDATION])
    return [
        [sum(home[card] > copy for card in range(suit, 52, 4)) for copy in range(copies)]
        for suit, copies in enumerate(rules._copies)
    ]


def foundation_tops(rules: Rules, stacks: Stacks, base: int) -> list[str]:
    """Each foundation's top card or "", suit by suit. `base` is the rank that starts them, from 0 for an Ace."""
    by_suit = zip(SUITS, foundation_heights(rules, stacks), strict=True)
    return [RANKS[(base + height - 1) % 13] + suit if height else "" for suit, heights in by_suit for height in heights]


def beneath_on_foundation(card: str, base: int) -> str:
    return "" if card[0] == RANKS[base] else CARD_NAMES[CARD_NAMES.index(card) - 4]


def foundation_for(tops: Sequence[str], card: str, suits: int, base: int) -> int:
    """The foundation that a card goes to. The first of its suit takes a vacant one in that suit's row if it can."""
    own_row = CARD_NAMES.index(card) % 4 * (len(tops) // 4) if suits == 4 else 0
    ready = (index for index, top in enumerate(tops) if top == beneath_on_foundation(card, base))
    return min(ready, key=lambda index: (index - own_row) % len(tops))
