"""The deal format of the Solvitaire solver, where a lower-case suit means face down."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from solitaire_env._core.cards import SUITS, parse_card
from solitaire_env._plumbing.errors import SolitaireError, brief, check_keys
from solitaire_env._plumbing.files import blame

SOLVITAIRE_PILES = "tableau piles"


def from_solvitaire(deal: Mapping[str, Any], decks: Sequence[int]) -> dict[str, Any]:
    """The same position in our format, for `read_position` to check. `decks` counts the copies of each suit."""
    check_keys("the Solvitaire deal", deal, (SOLVITAIRE_PILES, "stock", "waste", "reserve", "foundations"))
    piles = deal[SOLVITAIRE_PILES]
    return {
        "tableau": [_marked(pile) for pile in piles] if isinstance(piles, list) else piles,
        "stock": deal.get("stock", []),
        "waste": _marked(deal.get("waste", [])),
        "reserve": _marked(deal.get("reserve", [])),
        "foundations": _heights(deal.get("foundations", []), decks),
    }


def _marked(cards: Any) -> Any:
    if not isinstance(cards, list):
        return cards
    return [f"#{card}" if isinstance(card, str) and card.strip()[-1:].islower() else card for card in cards]


def _heights(cards: Any, decks: Sequence[int]) -> dict[str, list[int]]:
    if not isinstance(cards, list):
        raise SolitaireError(f"Solvitaire's foundations list every card that is home, not {brief(cards)}")
    with blame("foundations"):
        copies = Counter(map(parse_card, cards))
    if any(count > (copies[card - 4] if card >= 4 else decks[card]) for card, count in copies.items()):
        raise SolitaireError("Solvitaire's foundations must list every card that is home, from the Aces up")
    return {
        suit: [sum(copies[card] > deck for card in range(index, 52, 4)) for deck in range(decks[index])]
        for index, suit in enumerate(SUITS)
    }
