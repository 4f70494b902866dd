"""Where each card lies in a picture of the table, and so what a point on it means. No drawing happens here.

The stock, and the fanned waste or the cells, run along the top, and the cards that are home down the right. The other
places lie between, wherever their family puts them.
"""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from solitaire_env._core.cards import CARD_NAMES, FACE_DOWN, RANKS, name_card
from solitaire_env._core.foundations import foundation_for, foundation_tops
from solitaire_env._core.moves import TURNS, Step
from solitaire_env._core.places import (
    FOUNDATION,
    HOMES,
    KIND_OF,
    MAX_PILES,
    OPEN,
    REMOVED,
    STOCK,
    WASTE,
    Place,
    name_of,
)
from solitaire_env._core.rules import Rules
from solitaire_env._seam.board import Board
from solitaire_env._seam.required import list_places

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
    """A card's place: its number, as in `_core/places.py`."""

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


def spots_of(board: Board, step: Step, tops: Sequence[str] | None = None) -> tuple[Spot, Spot]:
    """Where a legal move's cards come from and go to."""
    stacks = board.stacks(peek=False)
    tops = tops or foundation_tops(board.rules, stacks, board.base)
    if step in TURNS:
        return Spot(STOCK), Spot(STOCK)
    source = Spot(step.source, step.cards, 0 if step.taken_back is None else tops.index(CARD_NAMES[step.taken_back]))
    if step.target != FOUNDATION:
        return source, Spot(step.target)
    card = CARD_NAMES[stacks[step.source][-1]]
    return source, Spot(FOUNDATION, 1, foundation_for(tops, card, board.rules.suits, board.base))


class _Plan(NamedTuple):
    """What a game's places ask of the table. Sizes are in card widths."""

    edge: dict[int, Place]  # by number
    middle: list[Place]
    cells: list[int]
    home_columns: int
    width: float
    height: float  # with room for the longest pile that play can make


@functools.lru_cache(maxsize=32)
def _plan(rules: Rules) -> _Plan:
    edge = {place.number: place for place in list_places(rules) if place.column is None}
    middle = [place for place in list_places(rules) if place.column is not None]
    cells = [number for number in edge if KIND_OF[number].holds_one_card]
    home_columns = rules.decks if FOUNDATION in edge else 1
    columns = max(_last_column(middle) + 1, len(cells) + 1.5 * (STOCK in edge) + 4 * (WASTE in edge), _FEWEST_COLUMNS)

    def reach(place: Place) -> float:
        growth = 11 if place.number < MAX_PILES else -1
        return place.row + _FACE_DOWN_STRIP * place.dealt.count("D") + _INDEX_STRIP * (place.dealt.count("U") + growth)

    longest = min(max(*map(reach, middle), 12 * _INDEX_STRIP), 6 + (middle[-1].row if rules.piles else 0))
    height = 2 * (_CAPTION + CARD_HEIGHT) + _BACK_ROW + longest + _GAP
    return _Plan(edge, middle, cells, home_columns, (columns + 0.2 + home_columns) * (1 + _GAP) + _GAP, height)


def _last_column(places: list[Place]) -> float:
    return max(place.column or 0 for place in places)


def natural_size(rules: Rules, card_width: int) -> Point:
    """A size that suits the game, in multiples of 16, which video encoders ask for."""
    width, height = (-int(-side * card_width // 16) * 16 for side in (_plan(rules).width, _plan(rules).height))
    return width, height


def arrange(board: Board, size: Point, *, peek: bool = False, tops: Sequence[str] | None = None) -> Scene:
    """Lay out a position in an area. `tops` orders the foundations. Unless `peek`, no unseen card is in the scene."""
    rules, stacks, plan = board.rules, board.stacks(peek=peek), _plan(board.rules)
    top = _CAPTION + (_CAPTION + CARD_HEIGHT if plan.edge.keys() - HOMES else 0)
    top += _BACK_ROW if WASTE in plan.edge or (STOCK in plan.edge and peek) else 0
    # Where a pile would close up too far to read, all the cards get smaller instead.
    longest = max(place.row + _MOST_SQUEEZED * sum(_strips(stacks[place.number], peek)) for place in plan.middle)
    unit = max(8.0, min(size[0] / plan.width, size[1] / max(plan.height, top + longest + CARD_HEIGHT + _GAP)))
    scene = Scene((int(unit), int(unit * CARD_HEIGHT)), [], [])

    def at(x: float, y: float) -> Point:
        return round(x * unit), round(y * unit)

    def shown(mark: str) -> str:
        """A place is marked with a rank as if Aces were the base."""
        return mark and RANKS[(RANKS.index(mark) + board.base) % 13].replace("T", "10")

    def fan(place: Place, x: float, y: float, room: float, caption: str, *, across: bool = False) -> None:
        """With no room, only the top card shows."""
        cards = stacks[place.number] if room else stacks[place.number][-1:]
        if place.mark is not None:
            scene.items.append(Placed(Spot(place.number, 0), at(x, y), "vacant", shown(place.mark)))
        if place.mark is not None or (cards and place.number >= OPEN):
            scene.captions.append((at(x, y), caption))
        strips = _strips(cards, peek)
        offsets = _in_rows(strips, room) if across else [(0.0, down) for down in _offsets(strips, room)]
        for index, (card, (right, down)) in enumerate(zip(cards, offsets, strict=False)):
            corner, spot = at(x + right, y + down), Spot(place.number, len(cards) - index)
            if card < FACE_DOWN or peek:
                scene.items.append(Placed(spot, corner, "up" if card < FACE_DOWN else "peeked", name_card(card, "")))
            else:
                scene.items.append(Placed(spot, corner, "down"))

    home_x, home_caption = size[0] / unit - plan.home_columns * (1 + _GAP), f"Home {board.home}/{rules.goal}"
    right = home_x - 0.2 * (1 + _GAP) - _GAP - 1  # the last place where a card fits before those
    if FOUNDATION in plan.edge:
        for index, card in enumerate(tops or foundation_tops(rules, stacks, board.base)):
            row, column = divmod(index, plan.home_columns)
            corner = at(home_x + column * (1 + _GAP), _CAPTION + row * (CARD_HEIGHT + _GAP))
            mark = shown(plan.edge[FOUNDATION].mark or "")
            scene.items.append(Placed(Spot(FOUNDATION, 0, index), corner, "vacant", mark))
            if card:
                scene.items.append(Placed(Spot(FOUNDATION, 1, index), corner, "up", card))
    if REMOVED in plan.edge:
        fan(plan.edge[REMOVED], home_x, _CAPTION, 0, "")
    scene.captions.append((at(home_x, _CAPTION), home_caption))

    cells_x = right - (len(plan.cells) - 1) * (1 + _GAP) if STOCK in plan.edge else _GAP
    for index, cell in enumerate(plan.cells):
        fan(plan.edge[cell], cells_x + index * (1 + _GAP), _CAPTION, 0, name_of(cell))
    waste_end = cells_x - 1 - 2 * _GAP if plan.cells else right
    waste_x = waste_end / 2 + 1 if peek else 1 + 3 * _GAP
    if STOCK in plan.edge:
        room = max(0.0, (waste_x if WASTE in plan.edge else cells_x) - 1 - 3 * _GAP) if peek else 0
        caption = f"Stock {len(stacks[STOCK])}{', peeking' if peek else ''}"
        fan(plan.edge[STOCK], _GAP, _CAPTION, room, caption, across=True)
    if WASTE in plan.edge:
        passes_left = "no limit" if rules.passes == "unlimited" else rules.passes - 1 - board.redeals
        caption = f"Waste {len(stacks[WASTE])}      Passes left after this: {passes_left}"
        fan(plan.edge[WASTE], waste_x, _CAPTION, waste_end - waste_x, caption, across=True)

    pitch, left = min(1.6, (right - _GAP) / max(1, _last_column(plan.middle))), _GAP
    if rules.layout:  # slots overlap, so they keep together, in the middle
        pitch = min(pitch, 1 + _GAP)
        left = (right + _GAP - pitch * _last_column(plan.middle)) / 2
    for place in plan.middle:
        y, name = top + place.row, name_of(place.number)
        caption = name if KIND_OF[place.number].is_numbered else name.capitalize()
        fan(place, left + (place.column or 0) * pitch, y, max(0.01, size[1] / unit - y - CARD_HEIGHT - _GAP), caption)
    return scene


def _strips(cards: list[int], peek: bool) -> list[float]:
    """How much shows of each card that is covered."""
    return [_FACE_DOWN_STRIP if card >= FACE_DOWN and not peek else _INDEX_STRIP for card in cards[:-1]]


def _offsets(strips: list[float], room: float) -> list[float]:
    """Each card's distance from the first. Where room is short they close up."""
    squeeze = room / sum(strips) if sum(strips) > room else 1
    return list(itertools.accumulate((strip * squeeze for strip in strips), initial=0.0))


def _in_rows(strips: list[float], room: float) -> list[tuple[float, float]]:
    """Offsets to the right and down. The cards that one row has no room for peer over it from behind."""
    behind = max(0, len(strips) - int(room / _INDEX_STRIP))
    back_row = [(right, 0.0) for right in _offsets(strips[: max(0, behind - 1)], room)[:behind]]
    return back_row + [(right, _BACK_ROW if behind else 0.0) for right in _offsets(strips[behind:], room)]
