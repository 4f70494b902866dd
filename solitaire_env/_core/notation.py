"""Moves as text: `draw`, `redeal`, `w>f`, `r>t0`, `t3>t5x4`, `f5H>t2`, `t3>c0`."""

import functools
import re
from typing import NamedTuple

from solitaire_env._core.cards import CARD_NAMES, parse_card
from solitaire_env._core.moves import CELL, FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CELLS
from solitaire_env._plumbing.errors import SolitaireError, brief

_PLACE_LETTERS = {WASTE: "w", RESERVE: "r", FOUNDATION: "f"} | {CELL + cell: f"c{cell}" for cell in range(MAX_CELLS)}
_LETTER_PLACES = {letter: place for place, letter in _PLACE_LETTERS.items()}
_MOVE = re.compile(r"(w|r|[tc][0-9]{1,3}|f[^>]{2,4})>(f|[tc][0-9]{1,3})(?:x([0-9]{1,3}))?")


def notation_of(rules: Rules) -> str:
    if rules._family == "talon":
        return (
            "Moves are written draw, redeal, w>f (waste to foundation), w>t3 (waste to pile 3; piles count from 0), "
            "r>f, r>t0 (from the reserve), t3>f, t3>t5, t3>t5x4 (four cards) and f5H>t2 (a take-back)."
        )
    home = "t3>fx13 (a whole run home)" if rules.home == "runs" else "t3>f (to a foundation)"
    cells = ["t3>c0 (to cell 0)", "c0>t3", *["c0>f"] * (rules.home == "cards")] * bool(rules.cells)
    moves = [*["draw"] * (rules.draw == "row"), "t3>t5 (pile 3 to pile 5; piles count from 0)", "t3>t5x4 (four cards)"]
    return f"Moves are written {', '.join([*moves, *cells])} and {home}."


class Step(NamedTuple):
    """A move as it is written, whether or not it is legal."""

    source: int
    target: int
    cards: int = 1
    taken_back: int | None = None

    def __str__(self) -> str:
        if STOCK in (self.source, self.target):
            return "draw" if self.source == STOCK else "redeal"
        source, target = (_PLACE_LETTERS.get(place, f"t{place}") for place in (self.source, self.target))
        card = "" if self.taken_back is None else CARD_NAMES[self.taken_back]
        return f"{source}{card}>{target}" + (f"x{self.cards}" if self.cards > 1 else "")


def parse_move(text: object, rules: Rules) -> Step:
    plain = "".join(text.lower().split()) if isinstance(text, str) else ""
    if plain in ("draw", "redeal"):
        return Step(STOCK, WASTE) if plain == "draw" else Step(WASTE, STOCK)
    match = _MOVE.fullmatch(plain)
    if not match:
        raise SolitaireError(f"{brief(text)} is not a move. {notation_of(rules)}")

    def place(word: str) -> int:
        if word[0] not in "tc":
            return _LETTER_PLACES[word[0]]
        kind, first, count = ("pile", 0, len(rules.piles)) if word[0] == "t" else ("cell", CELL, rules.cells)
        if int(word[1:]) >= count:
            known = f"the {kind}s are 0 to {count - 1}" if count else f"{rules.title} has no cells"
            raise SolitaireError(f"cannot play {plain}: there is no {kind} {word[1:]}; {known}")
        return first + int(word[1:])

    source, target, cards = match.groups()
    if cards is not None and int(cards) == 0:
        raise SolitaireError(f"cannot play {plain}: a move takes at least one card")
    return Step(place(source), place(target), int(cards or 1), parse_card(source[1:]) if source[0] == "f" else None)


@functools.cache
def step_of(written: int) -> Step:
    """A move that its family has put `as_written`."""
    source, target, last = written.to_bytes(3, "little")
    return Step(source, target, taken_back=last) if source == FOUNDATION else Step(source, target, last)


@functools.cache
def text_of(written: int) -> str:
    return str(step_of(written))
