"""The board text of PySolFC and fc-solve: a line for each pile, bottom first, with `<3D>` for a face-down card.

They have no lines for a waste, reserve, base, redeals, slots or removed cards. Ours are written only if needed.
black-hole-solver writes Golf's and Black Hole's columns as piles, and the waste's top card as `Foundations:`.
Other solvers of slots write a whole pack, in the order of dealing.
"""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.cards import RANKS, SUITS, parse_card, parse_rank
from solitaire_env._core.rules import Rules
from solitaire_env._game.unknown import UNKNOWN
from solitaire_env._plumbing.errors import SolitaireError, brief
from solitaire_env._plumbing.files import blame

_CARD = r"(?:10|[A1-9TJQK])[CDHS\u2660-\u2667]|\?\?"


def count_columns(rules: Rules) -> int:
    """How many a layout has if it is plain columns, as Golf's is, and otherwise 0."""
    rows = {row.replace("D", "U").rstrip() for row in rules.layout}
    return len(rows.pop().split()) if len(rows) == 1 else 0


def slots_in(columns: list[list[Any]], rules: Rules) -> list[Any]:
    """In reading order, from columns that each have their open card last."""
    width, depth = count_columns(rules), len(rules.layout)
    if not width:
        for card in itertools.chain.from_iterable(columns):  # it is more likely a whole pack with a card mistyped
            if (name := str(card).removeprefix("#")) != UNKNOWN:
                parse_card(name)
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


_LABELS = {
    **dict.fromkeys(("talon", "stock"), "stock"),
    **dict.fromkeys(("foundations", "foundation", "founds", "found", "decks", "deck"), "foundations"),
    **dict.fromkeys(("freecells", "freecell", "fc"), "cells"),
    **{"waste": "waste", "reserve": "reserve", "redeals": "redeals_used", "slots": "slots", "removed": "removed"},
    "base": "base",
}
_CELL_WIDTH = 4  # fc-solve leaves a free cell blank


def from_board_text(text: str, rules: Rules) -> dict[str, Any]:
    """The same position in our format, for `read_board` to check."""
    position: dict[str, Any] = {}
    piles: list[list[str] | None] = []  # None for a blank line
    for number, line in enumerate(text.splitlines(), start=1):
        label, colon, rest = line.partition(":")
        label, rest = (label.strip().lower(), rest) if colon else ("", line)
        with blame(f"line {number}"):
            if not label:
                piles.append([_card(word) for word in rest.split()] if line.strip() else None)
                continue
            if label not in _LABELS:
                raise SolitaireError(f"{brief(line.strip())} is no line of board text, such as a pile or Talon:")
            for place, content in _read_line(_LABELS[label], rest, rules).items():
                if place in position:
                    raise SolitaireError(
                        f"{(label if place == _LABELS[label] else place).capitalize()}: is given twice"
                    )
                position[place] = content
            if all(pile is None for pile in piles):
                piles.clear()  # blank lines above a heading are no piles
    if "foundations" in position and "base" in position:  # its line gave each top card's rank, and not its height
        base = parse_rank(position["base"], "Base:")
        for heights in position["foundations"].values():
            heights[:] = [rank and (rank - 1 - base) % 13 + 1 for rank in heights]
    if not rules.layout:
        return position | {"tableau": _tableau(piles, rules)}
    if any(piles) or (piles and "slots" not in position):
        if "slots" in position:
            raise SolitaireError("the board has both columns and a line that starts Slots:, so give only one")
        position["slots"] = slots_in(_tableau(piles, rules), rules)
        if rules.remove == "sequence" and "waste" not in position:
            raise SolitaireError("the board lacks the card to play on: give it on a line such as Foundations: AS")
    return position


def _tableau(lines: list[list[str] | None], rules: Rules) -> list[list[str]]:
    """Blank lines are empty piles where the board lacks piles without them, and mere spacing otherwise."""
    count, written = len(rules.piles) or count_columns(rules), [line for line in lines if line is not None]
    if len(written) >= count or (len(lines) < count and None not in lines[: len(written)]):
        return written
    # Editors add and remove blank lines at the end, so a wrong number is forgiven, unless spacing might explain it.
    is_double_spaced = len(written) > 1 and all(None in neighbours for neighbours in itertools.pairwise(lines))
    may_be_spaced = lines[0] is None or is_double_spaced or any(line is not None for line in lines[count:])
    if written and len(lines) != count and may_be_spaced:
        raise SolitaireError(
            f"{rules.title} has {count} piles, and this has {len(written)} and {len(lines) - len(written)} blank "
            "lines, so it is unclear which piles are empty. Write each empty pile as a line with only a colon"
        )
    return [line or [] for line in lines[:count]] + [[] for _ in range(len(lines), count)]


def _card(word: str) -> str:
    name = f"#{word[1:-1]}" if word.startswith("<") and word.endswith(">") else word
    return re.sub(r"^(#?)1(?=\D)", r"\1A", name)


def _read_line(place: str, text: str, rules: Rules) -> dict[str, Any]:
    if place == "foundations" and rules.remove == "sequence":
        return {"waste": [] if text.strip() == "-" else _cards(text)}
    if place == "foundations":
        return {place: _heights(text.split(), rules)}
    if place == "cells":
        return {place: _cells(text, rules.cells)}
    if place == "slots" or (place == "reserve" and rules.reserve_is != "stacked"):
        return {place: [None if word == "-" else _card(word) for word in text.split()]}
    if place == "base":
        return {place: text.strip()}
    if place == "redeals_used":
        return {place: int(text) if re.fullmatch(r"\s*[0-9]{1,10}\s*", text) else text.strip()}
    return _talon(text) if place == "stock" else {place: _cards(text)}


def _cards(text: str) -> list[str]:
    return [_card(word).removeprefix("#") for word in text.split()]


def _talon(text: str) -> dict[str, list[str]]:
    """Top cards come first. ShootMe's solvers write the waste, and then the stock between arrows."""
    if "=" not in text:
        return {"stock": _cards(text)[::-1]}
    found = re.fullmatch(r"([^=]*)==>([^=]*)<==\s*", text)
    if not found:
        raise SolitaireError("a talon with arrows must be the waste, then ==>, the stock and <==")
    waste, stock = (_cards(part)[::-1] for part in found.groups())
    return {"stock": stock, "waste": waste} if waste else {"stock": stock}


def _heights(words: list[str], rules: Rules) -> dict[str, list[int]]:
    heights: dict[str, list[int]] = {suit: [] for suit in SUITS}
    for word in words:
        found = re.fullmatch(r"([CDHS])-(10|[A0-9TJQK])", word.upper())
        if not found:
            raise SolitaireError(f"{brief(word)} is not a foundation, such as H-5 or C-0")
        heights[found[1]] += [] if found[2] == "0" else [parse_card(_card(found[2] + found[1])) // 4 + 1]
    return {
        suit: heights[suit] + [0] * (copies - len(heights[suit]))
        for suit, copies in zip(SUITS, rules._copies, strict=True)
    }


def _cells(text: str, count: int) -> list[str | None]:
    words = list(re.finditer(r"\S+", text))
    cells = [None if word[0] in ("-", "*") else _card(word[0]) for word in words]
    if None not in cells and all(word.end() % _CELL_WIDTH == 0 and word.end() <= count * _CELL_WIDTH for word in words):
        by_place = {word.end() // _CELL_WIDTH - 1: _card(word[0]) for word in words}
        return [by_place.get(cell) for cell in range(count)]
    while len(cells) > count and cells[-1] is None:
        cells.pop()
    return cells + [None] * (count - len(cells))


def to_board_text(position: Mapping[str, Any]) -> str:
    def word_for(card: str | None) -> str:
        return "-" if card is None else f"<{card.lstrip('#')}>" if card[0] in "#?" else card

    heights, base = position.get("foundations", {}), RANKS.index(position.get("base", "A"))
    homes = [f"{suit}-{f'0{RANKS[base:]}{RANKS}'[height]}" for suit in "HCDS" for height in heights.get(suit, [])]
    rows = {"Talon": position["stock"][::-1], "Waste": position["waste"]}
    rows |= {"Reserve": [*map(word_for, position.get("reserve", []))], "Base": [*position.get("base", "")]}
    rows["Redeals"] = [str(position["redeals_used"])] if position["redeals_used"] else []
    rows |= {"Foundations": homes, "Removed": position.get("removed")}
    rows |= {
        label: [*map(word_for, position.get(key, []))] for label, key in (("Freecells", "cells"), ("Slots", "slots"))
    }
    lines = [f"{label}: {' '.join(words)}" for label, words in rows.items() if words]
    piles = (" ".join([":", *map(word_for, pile)]) for pile in position.get("tableau", []))
    return "\n".join([*lines, *piles]) + "\n"
