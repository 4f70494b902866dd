"""The deal format of the Solvitaire solver, which lonelybot writes too."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.cards import RANKS, SUITS, parse_card
from solitaire_env._core.rules import Rules
from solitaire_env._game.board_text import slots_in
from solitaire_env._game.unknown import UNKNOWN
from solitaire_env._plumbing.errors import SolitaireError, brief, check_keys
from solitaire_env._plumbing.files import blame

SOLVITAIRE_PILES = "tableau piles"
_PLACES = ("stock", "waste", "reserve", "cells")


def from_solvitaire(deal: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
    """The same position in our format, for `read_board` to check."""
    if rules.layout:
        return _in_slots(deal, rules)
    check_keys("the Solvitaire deal", deal, (SOLVITAIRE_PILES, *_PLACES, "foundations", "foundation"))
    if "foundations" in deal and "foundation" in deal:
        raise SolitaireError("the Solvitaire deal has both foundations and foundation: give one")
    piles, hides = deal[SOLVITAIRE_PILES], "D" in "".join(rules.piles)
    position = {place: _cards(deal.get(place, [])) for place in _PLACES}
    position["reserve"] = _reserve(position["reserve"], rules)
    position["tableau"] = [_cards(pile, hides) for pile in piles] if isinstance(piles, list) else piles
    if isinstance(position["cells"], list):
        position["cells"] = [*map(_cell, position["cells"]), *[None] * (rules.cells - len(position["cells"]))]
    tableau = position["tableau"] if isinstance(piles, list) else []
    lists = [cards for cards in (*tableau, *(position[place] for place in _PLACES)) if isinstance(cards, list)]
    missing = rules.cards - sum(card is not None for cards in lists for card in cards)
    aces = [f"A{suit}" for suit, copies in zip(SUITS, rules._copies, strict=True) for _ in range(copies)]
    home = _home_cards(deal.get("foundations", deal.get("foundation", aces if rules.start_home == "aces" else [])))
    base = home[0] // 4 if home and rules.start_home == "first-card" else 0  # which only its first card tells
    position |= {"base": RANKS[base]} if home and rules.start_home == "first-card" else {}
    if base and len(home) != missing:
        raise SolitaireError(f"in {rules.title}, Solvitaire's foundations must list every card, each from its bottom")
    return position | {"foundations": _heights([(card - 4 * base) % 52 for card in home], rules, missing)}


def _in_slots(deal: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
    """Its piles are the layout's columns, and its hole is the waste's top card."""
    check_keys("the Solvitaire deal", deal, (SOLVITAIRE_PILES, "stock", "hole"), required=["hole"])
    piles, hides = deal[SOLVITAIRE_PILES], "D" in "".join(rules.layout)
    columns = [_cards(pile, hides) for pile in piles] if isinstance(piles, list) else [piles]
    if not all(isinstance(column, list) for column in columns):
        raise SolitaireError(f"{SOLVITAIRE_PILES} must be a list of lists of cards, not {brief(piles)}")
    waste = _cards(deal["hole"] if isinstance(deal["hole"], list) else [deal["hole"]])
    return {"slots": slots_in(columns, rules), "stock": _cards(deal.get("stock", [])), "waste": waste}


def _cards(cards: Any, lower_case_hides: bool = False) -> Any:
    """Whatever is no list of cards is left for `read_board` to complain of."""

    def named(card: str) -> str:
        if card.strip() == "##":  # how Solvitaire prints any face-down card
            return UNKNOWN
        lettered = re.sub(r"^1[123]?(?=\D)", lambda rank: RANKS[int(rank[0]) - 1], card.strip())
        return f"#{lettered}" if lower_case_hides and lettered[-1:].islower() else lettered

    if not isinstance(cards, list):
        return [] if cards == "" else cards
    return [named(card) if isinstance(card, str) else card for card in cards]


def _cell(cell: Any) -> Any:
    """Solvitaire reads a cell as a card, but writes it as a pile."""
    return (_cards(cell)[0] if isinstance(cell, list) and len(cell) == 1 else cell) or None


def _reserve(reserve: Any, rules: Rules) -> Any:
    """Solvitaire reads a reserve as cards, but writes it as a list of piles. It marks none of them face down."""
    if isinstance(reserve, list) and rules.reserve_is == "open":
        return [*map(_cell, reserve), *[None] * (rules.reserve - len(reserve))]
    cards = _stacked(reserve)
    if isinstance(cards, list) and rules.reserve_is == "hidden":
        return [f"#{card}" for card in cards[:-1]] + cards[-1:]
    return cards


def _stacked(reserve: Any) -> Any:
    if not isinstance(reserve, list) or not any(pile == "" or isinstance(pile, list) for pile in reserve):
        return reserve
    if len(reserve) > 1:
        raise SolitaireError(f"the reserve is spread over {len(reserve)} piles, but this game has one stacked pile")
    return _cards(reserve[0])


def _home_cards(given: Any) -> list[int]:
    given = _cards(given)
    if not isinstance(given, list):
        raise SolitaireError(
            f"Solvitaire's foundations must be a list of cards, or of lists of them, not {brief(given)}"
        )
    listed = [card for part in given for card in (_cards(part) if isinstance(part, list) else [part]) if card != ""]
    with blame("foundations"):
        return list(map(parse_card, listed))


def _heights(cards: list[int], rules: Rules, missing: int) -> dict[str, list[int]]:
    """Foundations list every card or only the top ones. The number of cards that are nowhere else tells which."""
    copies, decks = Counter(cards), rules._copies
    is_every_card = all(count <= (copies[card - 4] if card >= 4 else decks[card]) for card, count in copies.items())
    tops = [[card // 4 + 1 for card in cards if card % 4 == suit] for suit in range(4)]
    are_tops = all(len(heights) <= most for heights, most in zip(tops, decks, strict=True))
    if are_tops and (not is_every_card or sum(map(sum, tops)) == missing):
        return {suit: tops[n] + [0] * (decks[n] - len(tops[n])) for n, suit in enumerate(SUITS)}
    if not is_every_card:
        raise SolitaireError("Solvitaire's foundations must list every card that is home, or only each top card")
    return {
        suit: [sum(copies[card] > deck for card in range(n, 52, 4)) for deck in range(decks[n])]
        for n, suit in enumerate(SUITS)
    }
