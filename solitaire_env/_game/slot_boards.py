"""Games of slots as their own solvers write them: as columns, or as a whole pack in the order of dealing."""

import re
from typing import Any

from solitaire_env._core.rules import Rules
from solitaire_env._game.unknown import UNKNOWN
from solitaire_env._plumbing.errors import SolitaireError

_CARD = r"(?:10|[A1-9TJQK])[CDHS\u2660-\u2667]|\?\?"


def count_columns(rules: Rules) -> int:
    """How many a layout has if it is plain columns, as Golf's is, and otherwise 0."""
    rows = {row.replace("D", "U").rstrip() for row in rules.layout}
    return len(rows.pop().split()) if len(rows) == 1 else 0


def slots_in(columns: list[list[Any]], rules: Rules) -> list[Any]:
    """In reading order, from columns that each have their open card last."""
    width, depth = count_columns(rules), len(rules.layout)
    if not width:
        raise SolitaireError(
            f"{rules.title} has no columns: list its cards in reading order on a line that starts Slots:"
        )
    if len(columns) != width:
        raise SolitaireError(f"the position has {len(columns)} columns, but {rules.title} has {width}")
    for number, column in enumerate(columns):
        if len(column) > depth:
            raise SolitaireError(f"column {number} has {len(column)} cards, but those of {rules.title} hold {depth}")
    return [column[row] if row < len(column) else None for row in range(depth) for column in columns]


def is_pack(text: str, rules: Rules) -> bool:
    """Whether it is only cards, for a layout that cannot be written as columns."""
    return bool(rules.layout and not count_columns(rules) and re.fullmatch(rf"(?i)(?:\s*+(?:{_CARD}))++\s*", text))


def from_pack(text: str, rules: Rules) -> dict[str, Any]:
    """As mchung94's solvers take a deal: the slots, any card that starts the waste, and the stock as it is drawn."""
    cards = [re.sub(r"^1(?=\D)", "A", card) for card in re.findall(_CARD, text, re.IGNORECASE)]
    if len(cards) != rules.cards:
        raise SolitaireError(
            f"a deal of {rules.title} has {rules.cards} cards, and this has {len(cards)}. "
            "For a game that has begun, use lines that start Slots:, Talon: and Waste:"
        )
    faces = "".join(rules.layout).replace(" ", "")
    slots = ["#" * (face == "D" and card != UNKNOWN) + card for face, card in zip(faces, cards, strict=False)]
    first_of_stock = rules.cards - rules.stock
    return {"slots": slots, "waste": cards[len(slots) : first_of_stock], "stock": cards[first_of_stock:][::-1]}
