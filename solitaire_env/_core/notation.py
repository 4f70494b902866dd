"""Moves as text: `draw`, `redeal`, `w>f`, `r>t0`, `t3>t5x4`, `f5H>t2`, `t3>c0`, `s27>w`, `s21+d`."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from solitaire_env._core.cards import CARD_NAMES, parse_card
from solitaire_env._core.moves import PAIR
from solitaire_env._core.places import FOUNDATION, KIND_OF, KINDS, STOCK, WASTE, Place, symbol_of
from solitaire_env._plumbing.errors import SolitaireError

_MOVE = re.compile(r"([wrd]|[tcs][0-9]{1,3}|f[^>]{2,4})>(f|w|[tcs][0-9]{1,3})(?:x([0-9]{1,3}))?")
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


def parse_move(text: object, title: str, places: Sequence[Place]) -> Step | None:
    """None for text that is no move. One that names a place that the game lacks raises `SolitaireError`."""
    plain = "".join(text.lower().split()) if isinstance(text, str) else ""
    for step, word in TURNS.items():
        if plain == word:
            return step
    pair, match = _PAIR.fullmatch(plain), _MOVE.fullmatch(plain)
    if (pair or plain.startswith("d")) and not any(place.pairs for place in places):
        return None

    def place_for(word: str) -> int:
        alike = [place.number for place in places if KIND_OF[place.number].letter == word[0]]
        kind = next(kind for kind in KINDS if kind.letter == word[0])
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
