"""The keys of generated rules. A number names the same game in every release, so no draw here may ever change."""

import itertools
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

Option = TypeVar("Option")
Keys = dict[str, Any]

_BUILDS = {"alternate-colours": 2, "any-suit": 2, "same-suit": 1}
_EMPTIES = {"anything": 2, "king": 1}
_FEWEST_IN_STOCK = 8  # of a game with a waste
_MOST_TO_PAIR = 28  # slots. Each pair of them is an action, and a batch is padded to its game with most actions


class _Dice:
    """Python promises that a seed gives the same `random()` in every version, and promises that of no other draw."""

    def __init__(self, number: int) -> None:
        self._fraction = random.Random(number).random

    def chance(self, probability: float) -> bool:
        return self._fraction() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self._fraction() * (high - low + 1))

    def pick(self, weights: Mapping[Option, int]) -> Option:
        tickets = [option for option, weight in weights.items() for _ in range(weight)]
        return tickets[self.between(0, len(tickets) - 1)]


def generated_keys(number: int) -> Keys:
    dice = _Dice(number)
    draw_game = dice.pick({_talon_game: 1, _piles_game: 1, _slots_game: 1})
    decks = dice.pick({1: 2, 2: 1})
    while (keys := draw_game(dice, decks)) is None:
        continue
    return {"name": f"generated-{number}", "title": f"Generated game {number}", "decks": decks, **keys}


# Each of these three gives None if what it drew does not fit together.


def _talon_game(dice: _Dice, decks: int) -> Keys | None:
    count = dice.between(4, 10) if decks == 1 else dice.between(5, 13)
    piles = _faced(dice, _heights(dice, count, dice.between(count, min(6 * count, 36 * decks))))
    reserve = dice.between(4, 8 + 6 * decks) if dice.chance(0.35) else 0
    keys = {
        "piles": piles,
        "reserve": reserve,
        "build": dice.pick(_BUILDS),
        "moves": dice.pick({"runs": 3, "one-card": 1}),
        "empty": dice.pick(_EMPTIES),
        "draw": dice.pick({1: 4, 2: 1, 3: 2}),
        "passes": dice.pick({1: 3, 2: 2, 3: 1, "unlimited": 2}),
        "takebacks": dice.chance(0.5),
    }
    return keys if 52 * decks - sum(map(len, piles)) - reserve >= _FEWEST_IN_STOCK else None


def _piles_game(dice: _Dice, decks: int) -> Keys | None:
    """Drawn apart, these keys seldom make a game that can be won. So the later ones lean on the earlier."""
    count, home = dice.between(5, 10) if decks == 1 else dice.between(7, 12), dice.pick({"cards": 3, "runs": 2})
    if home == "runs":
        moves = dice.pick({"same-suit-runs": 4, "groups": 2, "runs": 1, "supermoves": 1})
        suits, build = dice.pick({4: 1, 2: 1, 1: 1}), dice.pick({"any-suit": 4, "alternate-colours": 1, "same-suit": 1})
    else:
        moves = dice.pick({"supermoves": 3, "groups": 3, "runs": 1, "one-card": 1, "same-suit-runs": 1})
        suits, build = dice.pick({4: 8, 2: 1, 1: 1}), dice.pick(_BUILDS)
    cells = dice.between(1, 6) if dice.chance(0.2 if home == "runs" or moves == "groups" else 0.7) else 0
    cells_dealt = dice.between(1, cells) if cells and dice.chance(0.25) else 0
    stock = count * dice.between(1, 1 + 2 * decks) if dice.chance(0.75 if home == "runs" else 0.3) else 0
    dealt = 52 * decks - cells_dealt - stock
    is_talon_game = not (cells or stock) and (suits, home) == (4, "cards") and moves in ("runs", "one-card")
    if dealt < count or is_talon_game:
        return None
    return {
        "piles": _faced(dice, _heights(dice, count, dealt)),
        "cells": cells,
        "cells_dealt": cells_dealt,
        "suits": suits,
        "build": "any-suit" if suits == 1 else build,
        "moves": moves,
        "empty": dice.pick({"anything": 1, "king": 2} if moves == "groups" else {"anything": 3, "king": 1}),
        "home": home,
        "draw": "row" if stock else 1,
    }


def _slots_game(dice: _Dice, decks: int) -> Keys | None:
    rows = _columns(dice) if dice.chance(0.35) else _peaks(dice)
    keys: Keys = {"layout": _drawn(dice, rows), "remove": dice.pick({"sequence": 1, "pairs": 2})}
    slots = sum(map(len, rows))
    if keys["remove"] == "pairs":
        keys |= {"passes": dice.between(1, 3), "clear": dice.pick({"layout": 3, "all": 1})}
        return keys if 18 <= slots <= _MOST_TO_PAIR else None
    keys["wrap"] = dice.chance(0.6)
    if not keys["wrap"] and dice.chance(0.25):  # where ranks wrap, one first card is as good as another
        keys["first_card"] = "A23456789TJQK"[dice.between(0, 12)] + "S"
    return keys if 20 * decks <= slots <= 32 + 19 * decks else None


def _heights(dice: _Dice, count: int, cards: int) -> list[int]:
    """Share out the cards, with at least one for each pile, as nearly as can be to a shape."""
    shapes = {
        "level": [1] * count,
        "stairs": [1 + pile for pile in range(count)],
        "tent": [1 + min(pile, count - 1 - pile) for pile in range(count)],
        "ragged": [dice.between(1, 4) for _ in range(count)],
    }
    shape, heights = shapes[dice.pick({"level": 3, "stairs": 2, "tent": 1, "ragged": 2})], [1] * count
    for _ in range(cards - count):
        heights[min(range(count), key=lambda pile: (heights[pile] + 1) / shape[pile])] += 1
    return heights


def _faced(dice: _Dice, heights: Iterable[int]) -> list[str]:
    """Piles whose cards are face up or down, all by one rule."""
    facing, shown = dice.pick({"all": 3, "top": 3, "few": 1, "alternate": 1}), dice.between(2, 5)

    def is_up(depth: int) -> bool:
        return {"all": True, "top": depth == 0, "few": depth < shown, "alternate": depth % 2 == 0}[facing]

    return ["".join("U" if is_up(depth) else "D" for depth in reversed(range(height))) for height in heights]


def _columns(dice: _Dice) -> list[set[int]]:
    """For each row of a layout, the columns of its slots."""
    count = dice.between(4, 17)
    heights = _heights(dice, count, dice.between(2 * count, 5 * count))
    return [{2 * place for place, height in enumerate(heights) if height > row} for row in range(max(heights))]


def _peaks(dice: _Dice) -> list[set[int]]:
    """Copies, side by side, of one shape whose rows are centred and differ in width by one slot."""
    height, first = dice.between(3, 7), dice.between(1, 4)
    shapes = {
        "pyramid": [first + row for row in range(height)],
        "funnel": [first + row for row in reversed(range(height))],
        "diamond": [first + min(row, height // 2 * 2 - row) for row in range(height)],
        "wall": [2 * first + 1 + row % 2 for row in range(height)],
    }
    widths = shapes[dice.pick({"pyramid": 3, "funnel": 1, "diamond": 1, "wall": 1})]
    copies, widest = dice.between(1, 4), max(widths)
    spacing = 2 * (widest - dice.between(0, 1))  # so neighbours may share a slot of their widest row
    return [
        {copy * spacing + widest - width + 2 * place for copy, place in itertools.product(range(copies), range(width))}
        for width in widths
    ]


def _drawn(dice: _Dice, rows: Sequence[set[int]]) -> list[str]:
    """As a rules file has it. Only a covered slot can be face down."""
    facing = dice.pick({"all": 3, "open": 2, "alternate": 1})

    def sign(row: int, column: int) -> str:
        is_covered = any({column - 1, column, column + 1} & below for below in rows[row + 1 : row + 2])
        is_down = is_covered and {"all": False, "open": True, "alternate": row % 2 == 0}[facing]
        return " " if column not in rows[row] else "D" if is_down else "U"

    return ["".join(sign(row, column) for column in range(max(columns) + 1)) for row, columns in enumerate(rows)]
