"""The board text of PySolFC and fc-solve: a line for each pile, bottom first, with `<3D>` for a face-down card.

They have no waste, reserve or redeals, so the lines for those are our own, and are written only where needed.
"""

import re
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.cards import RANKS, SUITS, parse_card
from solitaire_env._core.rules import Rules
from solitaire_env._plumbing.errors import SolitaireError, brief
from solitaire_env._plumbing.files import blame

_LABELS = {
    **dict.fromkeys(("talon", "stock"), "stock"),
    **dict.fromkeys(("foundations", "founds", "decks"), "foundations"),
    **dict.fromkeys(("freecells", "fc"), "cells"),
    **{"waste": "waste", "reserve": "reserve", "redeals": "redeals_used"},
}
_CELL_WIDTH = 4  # fc-solve leaves a free cell blank


def from_board_text(text: str, rules: Rules) -> dict[str, Any]:
    """The same position in our format, for `lay_out` to check."""
    position: dict[str, Any] = {"tableau": []}
    for number, line in enumerate(text.splitlines(), start=1):
        label, colon, rest = line.partition(":")
        label, rest = (label.strip().lower(), rest) if colon else ("", line)
        with blame(f"line {number}"):
            if not label:
                position["tableau"] += [[_card(word) for word in rest.split()]] * bool(line.strip())
            elif label not in _LABELS:
                raise SolitaireError(f"{brief(line.strip())} is no line of board text, such as a pile or Talon:")
            elif _LABELS[label] in position:
                raise SolitaireError(f"{label.capitalize()}: is given twice")
            else:
                position[_LABELS[label]] = _read_line(_LABELS[label], rest, rules)
    return position


def _card(word: str) -> str:
    return f"#{word[1:-1]}" if word.startswith("<") and word.endswith(">") else word


def _read_line(place: str, text: str, rules: Rules) -> Any:
    if place == "foundations":
        return _heights(text.split(), rules)
    if place == "cells":
        return _cells(text, rules.cells)
    if place == "redeals_used":
        return int(text) if re.fullmatch(r"\s*[0-9]{1,10}\s*", text) else text.strip()
    cards = [_card(word).removeprefix("#") for word in text.split()]
    return cards[::-1] if place == "stock" else cards  # a talon lists first the card that is drawn first


def _heights(words: list[str], rules: Rules) -> dict[str, list[int]]:
    heights: dict[str, list[int]] = {suit: [] for suit in SUITS}
    for word in words:
        found = re.fullmatch(r"([CDHS])-(0|10|[A2-9TJQK])", word.upper())
        if not found:
            raise SolitaireError(f"{brief(word)} is not a foundation, such as H-5 or C-0")
        heights[found[1]] += [] if found[2] == "0" else [parse_card(found[2] + found[1]) // 4 + 1]
    return {
        suit: heights[suit] + [0] * (copies - len(heights[suit]))
        for suit, copies in zip(SUITS, rules._copies, strict=True)
    }


def _cells(text: str, count: int) -> list[str | None]:
    words = list(re.finditer(r"\S+", text))
    cells = [None if word[0] == "-" else word[0] for word in words]
    if None not in cells and all(word.end() % _CELL_WIDTH == 0 and word.end() <= count * _CELL_WIDTH for word in words):
        by_place = {word.end() // _CELL_WIDTH - 1: word[0] for word in words}
        return [by_place.get(cell) for cell in range(count)]
    while len(cells) > count and cells[-1] is None:
        cells.pop()
    return cells + [None] * (count - len(cells))


def to_board_text(position: Mapping[str, Any]) -> str:
    def pile(cards: list[str]) -> str:
        return " ".join([":", *(f"<{card.lstrip('#')}>" if card[0] in "#?" else card for card in cards)])

    homes = (f"{suit}-{('0' + RANKS)[height]}" for suit in "HCDS" for height in position["foundations"][suit])
    rows = {"Talon": position["stock"][::-1], "Waste": position["waste"], "Reserve": position["reserve"]}
    rows["Redeals"] = [str(position["redeals_used"])] * bool(position["redeals_used"])
    rows |= {"Foundations": [*homes], "Freecells": [card or "-" for card in position.get("cells", [])]}
    lines = [f"{label}: {' '.join(words)}" for label, words in rows.items() if words]
    return "\n".join([*lines, *map(pile, position["tableau"])]) + "\n"
