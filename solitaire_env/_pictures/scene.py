"""Where each card lies in a picture of the table, and so what a point on it means. No drawing happens here.

The stock, and the fanned waste or the cells, run along the top, the reserve and piles beneath, and the foundations down
the right.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from solitaire_env._core.cards import CARD_NAMES, RANKS
from solitaire_env._core.family import family_of
from solitaire_env._core.moves import CELL, FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._core.notation import parse_move
from solitaire_env._core.rules import Rules
from solitaire_env._game.position import Position, write_position
from solitaire_env._seam.board import Board

# In card widths.
CARD_HEIGHT = 1.38
_GAP = 0.14
_INDEX_STRIP = 0.29  # the edge of a card that shows its rank and suit
_FACE_DOWN_STRIP = 0.11
_BACK_ROW = 0.52  # the top of a card, down to the suit beneath its rank
_CAPTION = 0.34
_MOST_SQUEEZED = 0.9
_FEWEST_COLUMNS = 7  # so that the waste has room to fan out

Point = tuple[int, int]


class Spot(NamedTuple):
    """A card's place: a pile's number, or one of the other places of `_core/moves.py`."""

    place: int
    cards: int = 1  # this card and those on it; 0 for the bare place
    foundation: int = 0


class Placed(NamedTuple):
    spot: Spot
    corner: Point
    face: Literal["up", "down", "peeked", "vacant"]
    card: str = ""  # on a vacant place, the letter that it shows


@dataclasses.dataclass(frozen=True)
class Scene:
    card_size: Point
    items: list[Placed]  # in drawing order
    captions: list[tuple[Point, str]]

    def spot_at(self, point: Point) -> Spot | None:
        return next((item.spot for item in reversed(self.items) if self._overlap(item.corner, point, (1, 1))), None)

    def spots_under(self, corner: Point) -> list[Spot]:
        """What a card dropped here lies over, the most covered first."""
        covered = sorted(
            ((self._overlap(item.corner, corner, self.card_size), item.spot) for item in self.items), reverse=True
        )
        return [spot for area, spot in covered if area]

    def carried_by(self, spot: Spot) -> list[Placed]:
        """A card with those on it, or a bare place."""
        here = [item for item in self.items if (item.spot.place, item.spot.foundation) == (spot.place, spot.foundation)]
        return here[-max(spot.cards, 1) :]

    def _overlap(self, corner: Point, other: Point, other_size: Point) -> int:
        width, height = (
            max(
                0,
                min(corner[axis] + self.card_size[axis], other[axis] + other_size[axis])
                - max(corner[axis], other[axis]),
            )
            for axis in (0, 1)
        )
        return width * height


def foundation_tops(position: Position) -> list[str]:
    """Each foundation's top card or "", suit by suit."""
    return [
        RANKS[height - 1] + suit if height else ""
        for suit, heights in position["foundations"].items()
        for height in heights
    ]


def beneath_on_foundation(card: str) -> str:
    return "" if card[0] == "A" else CARD_NAMES[CARD_NAMES.index(card) - 4]


def foundation_for(tops: Sequence[str], card: str, suits: int) -> int:
    """The foundation that a card goes to. An Ace takes a vacant one in its suit's row if it can."""
    beneath = beneath_on_foundation(card)
    own_row = CARD_NAMES.index(card) % 4 * (len(tops) // 4) * (suits == 4)
    return min(
        (index for index, top in enumerate(tops) if top == beneath), key=lambda index: (index - own_row) % len(tops)
    )


def spots_of(board: Board, move: str, tops: Sequence[str] | None = None) -> tuple[Spot, Spot]:
    """Where a legal move's cards come from and go to."""
    step, position = parse_move(move, board.rules), write_position(board)
    tops = tops or foundation_tops(position)
    if STOCK in (step.source, step.target):
        return Spot(STOCK), Spot(STOCK)
    source = Spot(step.source, step.cards, 0 if step.taken_back is None else tops.index(CARD_NAMES[step.taken_back]))
    if step.target != FOUNDATION:
        return source, Spot(step.target)
    return source, Spot(FOUNDATION, 1, foundation_for(tops, cards_at(position, step.source)[-1], board.rules.suits))


def cards_at(position: Position, place: int) -> list[str]:
    if place >= CELL:
        return list(filter(None, [position["cells"][place - CELL]]))
    named = {WASTE: "waste", RESERVE: "reserve", STOCK: "stock"}
    return position[named[place]] if place in named else position["tableau"][place]


def _top_of_piles(shown: Sequence[int], peek: bool) -> float:
    has_fan = WASTE in shown or (STOCK in shown and peek)
    return _CAPTION + (_CAPTION + CARD_HEIGHT) * bool(shown) + _BACK_ROW * has_fan


def _extent(rules: Rules) -> tuple[float, float]:
    """The table's width and height in card widths, with room for the longest pile that play can make."""
    has_reserve = RESERVE in family_of(rules).side_places(rules)
    top_row = rules.cells + 1.5 * (rules.draw == "row")
    columns = max(len(rules.piles) + 1.2 * has_reserve, top_row, _FEWEST_COLUMNS) + 0.2 + rules.decks
    longest = max(_FACE_DOWN_STRIP * pile.count("D") + _INDEX_STRIP * (pile.count("U") + 11) for pile in rules.piles)
    longest = min(max(longest, _INDEX_STRIP * (rules.reserve - 1), 12 * _INDEX_STRIP), 6)
    return columns * (1 + _GAP) + _GAP, 2 * (_CAPTION + CARD_HEIGHT) + _BACK_ROW + longest + _GAP


def natural_size(rules: Rules, card_width: int) -> Point:
    """A size that suits the game, in multiples of 16, which video encoders ask for."""
    width, height = (-int(-side * card_width // 16) * 16 for side in _extent(rules))
    return width, height


def arrange(board: Board, size: Point, *, peek: bool = False, tops: Sequence[str] | None = None) -> Scene:
    """Lay out a position in an area. `tops` orders the foundations. Unless `peek`, no unseen card is in the scene."""
    rules, position = board.rules, write_position(board)
    shown, (natural_width, natural_height) = board.family.side_places(rules), _extent(rules)
    y = _top_of_piles(shown, peek)
    # Where a pile would close up too far to read, all the cards get smaller instead.
    longest = max(sum(_strips(pile, peek)) for pile in position["tableau"])
    needed_height = max(natural_height, y + _MOST_SQUEEZED * longest + CARD_HEIGHT + _GAP)
    unit = max(8.0, min(size[0] / natural_width, size[1] / needed_height))
    width, height = size[0] / unit, size[1] / unit
    scene = Scene((int(unit), int(unit * CARD_HEIGHT)), [], [])

    def at(x: float, y: float) -> Point:
        return round(x * unit), round(y * unit)

    def fan(place: int, x: float, y: float, room: float, *, across: bool = False) -> None:
        cards = cards_at(position, place)
        scene.items.append(Placed(Spot(place, 0), at(x, y), "vacant", "K" * (place < WASTE and rules.empty == "king")))
        strips = _strips(cards, peek)
        offsets = _in_rows(strips, room) if across else [(0.0, down) for down in _offsets(strips, room)]
        for index, (card, (right, down)) in enumerate(zip(cards, offsets, strict=False)):
            corner, spot = at(x + right, y + down), Spot(place, len(cards) - index)
            if card[0] == "#" or place == STOCK:
                scene.items.append(Placed(spot, corner, "peeked", card[-2:]) if peek else Placed(spot, corner, "down"))
            else:
                scene.items.append(Placed(spot, corner, "up", card))

    foundations_x = width - rules.decks * (1 + _GAP)
    right = foundations_x - 0.2 * (1 + _GAP) - _GAP - 1  # the last place where a card fits before the foundations
    for index, top in enumerate(tops or foundation_tops(position)):
        corner = at(
            foundations_x + index % rules.decks * (1 + _GAP), _CAPTION + index // rules.decks * (CARD_HEIGHT + _GAP)
        )
        scene.items.append(Placed(Spot(FOUNDATION, 0, index), corner, "vacant", "A" * (rules.home == "cards")))
        if top:
            scene.items.append(Placed(Spot(FOUNDATION, 1, index), corner, "up", top))
    scene.captions.append((at(foundations_x, _CAPTION), f"Home {board.home}/{rules.cards}"))

    cells_x = right - (rules.cells - 1) * (1 + _GAP) if STOCK in shown else _GAP
    for cell in range(rules.cells):
        fan(CELL + cell, cells_x + cell * (1 + _GAP), _CAPTION, 0)
        scene.captions.append((at(cells_x + cell * (1 + _GAP), _CAPTION), f"c{cell}"))
    waste_x = right / 2 + 1 if peek else 1 + 3 * _GAP
    if STOCK in shown:
        if peek:
            next_x = waste_x if WASTE in shown else cells_x
            fan(STOCK, _GAP, _CAPTION, max(0.0, next_x - 1 - 3 * _GAP), across=True)
        else:
            scene.items.append(Placed(Spot(STOCK, 1), at(_GAP, _CAPTION), "down" if position["stock"] else "vacant"))
        scene.captions.append((at(_GAP, _CAPTION), f"Stock {len(position['stock'])}" + ", peeking" * peek))
    if WASTE in shown:
        fan(WASTE, waste_x, _CAPTION, right - waste_x, across=True)
        passes_left = "no limit" if rules.passes == "unlimited" else rules.passes - 1 - position["redeals_used"]
        caption = f"Waste {len(position['waste'])}      Passes left after this: {passes_left}"
        scene.captions.append((at(waste_x, _CAPTION), caption))

    room = height - y - CARD_HEIGHT - _GAP
    left = _GAP + 1.2 * (1 + _GAP) * (RESERVE in shown)
    if RESERVE in shown:
        fan(RESERVE, _GAP, y, room)
        scene.captions.append((at(_GAP, y), "Reserve"))
    pitch = min(1.6, (right - left) / max(1, len(rules.piles) - 1))
    for pile in range(len(rules.piles)):
        fan(pile, left + pile * pitch, y, room)
        scene.captions.append((at(left + pile * pitch, y), f"t{pile}"))
    return scene


def _strips(cards: list[str], peek: bool) -> list[float]:
    """How much shows of each card that is covered."""
    return [_FACE_DOWN_STRIP if card[0] == "#" and not peek else _INDEX_STRIP for card in cards[:-1]]


def _offsets(strips: list[float], room: float) -> list[float]:
    """Each card's distance from the first. Where room is short they close up."""
    squeeze = room / sum(strips) if sum(strips) > room else 1
    return list(itertools.accumulate((strip * squeeze for strip in strips), initial=0.0))


def _in_rows(strips: list[float], room: float) -> list[tuple[float, float]]:
    """Offsets to the right and down. The cards that one row has no room for peer over it from behind."""
    behind = max(0, len(strips) - int(room / _INDEX_STRIP))
    back_row = [(right, 0.0) for right in _offsets(strips[: max(0, behind - 1)], room)[:behind]]
    return back_row + [(right, _BACK_ROW * bool(behind)) for right in _offsets(strips[behind:], room)]
