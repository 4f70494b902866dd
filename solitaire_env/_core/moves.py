"""Moves as integers, as the actions that environments offer for them, and as text such as `t3>t5x4` or `s21+d`."""

import functools
import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from solitaire_env._core.cards import CARD_NAMES, parse_card
from solitaire_env._core.places import (
    FOUNDATION,
    KIND_OF,
    KINDS,
    MAX_PILES,
    OPEN,
    PLACES,
    STOCK,
    WASTE,
    Place,
    symbol_of,
)
from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError

# A move has a byte each for its source and its target. The two bytes above those are the family's, to say which cards.
DRAW = STOCK | WASTE << 8
REDEAL = WASTE | STOCK << 8
PAIR = 255  # in place of a count of cards: the top cards of the source and the target are removed together
NO_MOVE = -1
MAX_MOVES = 4608  # above the most that any position has, of single and progress moves together


class ActionNumbers(Protocol):
    first: Annotated[Array, np.int16, PLACES, OPEN]  # the first action for each source and target


class MoveList(Protocol):
    moves: Annotated[Array, np.int64, MAX_MOVES]


ACTION_NUMBERS, MOVE_LIST = record_dtype(ActionNumbers), record_dtype(MoveList)


@kernel
def make_move(source: int, target: int, cards: int) -> int:
    return source | target << 8 | cards << 16


@kernel
def source_of(move: int) -> int:
    return move & 0xFF


@kernel
def target_of(move: int) -> int:
    return move >> 8 & 0xFF


@kernel
def is_pile(place: int) -> bool:
    return place < MAX_PILES


@kernel
def is_pair(move: int) -> bool:
    return move >> 16 == PAIR


@kernel
def turns_stock(move: int) -> bool:
    return move == DRAW or move == REDEAL


@kernel
def make_offer(action: int, move: int) -> int:
    """An offer is a legal action with the move that it now stands for. Offers sort by action."""
    return action << 32 | move


@kernel
def action_of(offer: int) -> int:
    return offer >> 32


@kernel
def move_of(offer: int) -> int:
    return offer & 0xFFFF_FFFF


@kernel
def offer_all(listed: Array, offers: Array) -> int:
    """For when every move would be a repeat, and so none is held back."""
    for index in range(len(listed)):
        offers[index] = listed[index]
    return len(listed)


def ends_of(move: int) -> tuple[int, int]:
    """A move's source and target, for Python."""
    return move & 0xFF, move >> 8 & 0xFF


def relabelled(move: int, labels: dict[int, int]) -> int:
    """The same move, with some piles known by other numbers."""
    source, target = (labels.get(place, place) for place in ends_of(move))
    return move & ~0xFFFF | target << 8 | source


_MOVE = re.compile(r"([wrd]|[tcsr][0-9]{1,3}|f[^>]{2,4})>(f|w|[tcs][0-9]{1,3})(?:x([0-9]{1,3}))?")
_PAIR = re.compile(r"([wd]|s[0-9]{1,3})\+([wd]|s[0-9]{1,3})")


class Step(NamedTuple):
    """A move as it is written, whether or not it is legal."""

    source: int
    target: int
    cards: int = 1
    taken_back: int | None = None
    is_pair: bool = False  # which is written with slots first, in order, then the stock, then the waste

    def __str__(self) -> str:
        if self in TURNS:
            return TURNS[self]
        if self.is_pair:
            return f"{symbol_of(self.source)}+{symbol_of(self.target)}"
        card = "" if self.taken_back is None else CARD_NAMES[self.taken_back]
        count = f"x{self.cards}" if self.cards > 1 else ""
        return f"{symbol_of(self.source)}{card}>{symbol_of(self.target)}{count}"


TURNS = {Step(STOCK, WASTE): "draw", Step(WASTE, STOCK): "redeal"}


def parse_move(text: str, title: str, places: Sequence[Place]) -> Step | None:
    """None for text that is no move. One that names a place that the game lacks raises `SolitaireError`."""
    plain = "".join(text.lower().split())
    for step, word in TURNS.items():
        if plain == word:
            return step
    pair, match = _PAIR.fullmatch(plain), _MOVE.fullmatch(plain)
    if (pair or plain.startswith("d")) and not any(place.pairs for place in places):
        return None

    def place_for(word: str) -> int:
        alike = [place.number for place in places if KIND_OF[place.number].letter == word[0]]
        kind = KIND_OF[alike[0]] if alike else next(kind for kind in KINDS if kind.letter == word[0])
        if alike and kind.key == "reserve" and kind.is_numbered != (word != "r"):
            written = "name each card of the reserve, as in r0" if kind.is_numbered else "the reserve is written r"
            raise SolitaireError(f"cannot play {plain}: in {title}, {written}")
        index = int(word[1:]) if kind.is_numbered else 0
        if index < len(alike):
            return alike[index]
        known = f"there is no {kind.word} {index}; the {kind.word}s are 0 to {len(alike) - 1}"
        raise SolitaireError(f"cannot play {plain}: {known if alike else f'{title} has no {kind.key}'}")

    if pair:
        return pair_of(place_for(pair[1]), place_for(pair[2]))
    if not match:
        return None
    source, target, cards = match.groups()
    if cards is not None and int(cards) == 0:
        raise SolitaireError(f"cannot play {plain}: a move takes at least one card")
    taken_back = parse_card(source[1:]) if source[0] == "f" else None
    return Step(place_for(source), place_for(target), int(cards or 1), taken_back)


def pair_of(one: int, other: int) -> Step:
    source, target = sorted((one, other), key=lambda place: (place == WASTE, place == STOCK, place))
    return Step(source, target, is_pair=True)


@functools.cache
def step_of(written: int) -> Step:
    """A move that its family has put `as_written`."""
    source, target, last = written.to_bytes(3, "little")
    if last == PAIR:
        return pair_of(source, target)
    return Step(source, target, taken_back=last) if source == FOUNDATION else Step(source, target, last or 1)


@functools.cache
def text_of(written: int) -> str:
    return str(step_of(written))
