"""The rules of a game, as its TOML file gives them."""

import dataclasses
import functools
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from solitaire_env._core.state import MAX_CELLS, MAX_DECKS, MAX_PILES
from solitaire_env._plumbing.errors import (
    SolitaireError,
    brief,
    check_choice,
    check_flag,
    check_format,
    check_integer,
    check_keys,
    did_you_mean,
    plain_name,
    settle,
    warn,
)
from solitaire_env._plumbing.files import PathLike, as_text, blame, read_toml

RULES_FORMAT = 1
MAX_DRAW = 13
MAX_PASSES = 99

# With their defaults, which are not written out, so that the other games' rules are stored as they always were.
_LATER_KEYS = {"cells": 0, "cells_dealt": 0, "suits": 4, "home": "cards"}
# Controls, line breaks, halves of characters, and marks that would turn the text after a name around.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_GAMES_FOLDER = Path(__file__).parent.parent / "games"
GAMES = tuple(sorted(path.stem for path in _GAMES_FOLDER.glob("*.toml")))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """One game, with the keys of its rules file. Two `Rules` are equal when they play the same, whatever their names.

    Attributes:
        name: For reports.
        title: For people; by default the name.
        decks: How many packs of 52, from 1 to 4.
        piles: Each of 1 to 16 piles as it is dealt, bottom to top: D is a face-down card and U a face-up one.
        reserve: How many cards are dealt to the reserve.
        build: The suits in which piles build down.
        moves: What moves together: "one-card", "runs", "same-suit-runs", "supermoves" (runs that single moves
            could carry), or "groups" (any face-up card, with all that lies on it).
        empty: What an empty pile takes.
        draw: Cards turned onto the waste by a draw, from 1 to 13, or "row" for one on each pile.
        passes: Times through the stock, from 1 to 99, or "unlimited".
        takebacks: Whether a foundation's top card may go back to a pile.
        cells: How many cells there are, from 0 to 8. Each holds any one card.
        cells_dealt: How many of them the deal fills.
        suits: 4; or 2 for a pack of hearts and spades, or 1 for one of spades, of the same size.
        home: Whether single "cards" go home, or only whole "runs" from King to Ace.

    Raises:
        SolitaireError: For a value out of range, keys that do not go together, or a layout that needs more cards
            than there are.
    """

    name: str = dataclasses.field(default="custom", compare=False)
    title: str = dataclasses.field(default="", compare=False)
    decks: int
    piles: tuple[str, ...]
    reserve: int = 0
    build: Literal["alternate-colours", "any-suit", "same-suit"]
    moves: Literal["runs", "one-card", "supermoves", "same-suit-runs", "groups"]
    empty: Literal["king", "anything"]
    draw: int | Literal["row"] = 1
    passes: int | Literal["unlimited"] = 1
    takebacks: bool = False
    cells: int = 0
    cells_dealt: int = 0
    suits: Literal[4, 2, 1] = 4
    home: Literal["cards", "runs"] = "cards"

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.name)
        settle(self, "name", _check_label)
        settle(self, "title", _check_label)
        object.__setattr__(self, "piles", _checked_piles(self.piles))
        settle(self, "decks", check_integer, 1, MAX_DECKS)
        settle(self, "reserve", check_integer, 0, self.cards)
        settle(self, "build", check_choice, ("alternate-colours", "any-suit", "same-suit"))
        settle(self, "moves", check_choice, ("runs", "one-card", "supermoves", "same-suit-runs", "groups"))
        settle(self, "empty", check_choice, ("king", "anything"))
        settle(self, "draw", _check_count_or_word, MAX_DRAW, "row")
        settle(self, "passes", _check_count_or_word, MAX_PASSES, "unlimited")
        settle(self, "takebacks", check_flag)
        settle(self, "cells", check_integer, 0, MAX_CELLS)
        settle(self, "cells_dealt", check_integer, 0, MAX_CELLS)
        settle(self, "suits", check_integer, 1, 4)
        settle(self, "home", check_choice, ("cards", "runs"))
        if self.suits == 3:
            raise SolitaireError("suits must be 4, 2 or 1, not 3")
        if self.cells_dealt > self.cells:
            raise SolitaireError(f"cells_dealt = {self.cells_dealt} is more than cells = {self.cells}")
        if self.stock < 0:
            raise SolitaireError(
                f"the piles, cells and reserve need {self.cards - self.stock} cards, "
                f"but decks = {self.decks} gives only {self.cards}"
            )
        if self._keys_without_waste:
            self._check_without_waste(self._keys_without_waste[0])

    def _check_without_waste(self, key: str) -> None:
        asked = f"{key} = {json.dumps(getattr(self, key))}"
        for other, allowed in (("reserve", [0]), ("passes", [1]), ("takebacks", [False]), ("draw", [1, "row"])):
            if getattr(self, other) not in allowed:
                raise SolitaireError(
                    f"{asked} cannot go with {other} = {json.dumps(getattr(self, other))}: "
                    "such a game has no waste, reserve, redeal or take-back"
                )
        if self.stock and self.draw != "row":
            raise SolitaireError(f'{asked} leaves no waste, so the {self.stock} cards left over need draw = "row"')

    @property
    def cards(self) -> int:
        """How many cards there are in all."""
        return 52 * self.decks

    @property
    def stock(self) -> int:
        """How many cards a deal leaves in the stock."""
        return self.cards - self.reserve - self.cells_dealt - sum(map(len, self.piles))

    @property
    def built_in(self) -> str | None:
        """The name of the built-in game that plays by these rules, or None."""
        return next((name for name in GAMES if _built_in(name) == self), None)

    @property
    def _copies(self) -> tuple[int, ...]:
        """How many of each suit the pack holds, and so how many foundations that suit has."""
        return tuple(self.decks * 4 // self.suits * (suit >= 4 - self.suits) for suit in range(4))

    @property
    def _keys_without_waste(self) -> list[str]:
        """The keys whose values make this a game on ordered piles."""
        asked = {key: getattr(self, key) != default for key, default in _LATER_KEYS.items()}
        asked |= {"moves": self.moves not in ("runs", "one-card"), "draw": self.draw == "row"}
        return [key for key in asked if asked[key]]

    @functools.cached_property
    def _family(self) -> str:
        """The folder in `_families/` that plays these rules."""
        return "piles" if self._keys_without_waste else "talon"

    def to_dict(self) -> dict[str, Any]:
        """The rules as their file holds them. `load_rules` reads this back."""
        table = dict(item for item in dataclasses.asdict(self).items() if item not in _LATER_KEYS.items())
        return {"format": RULES_FORMAT, **table, "piles": list(self.piles)}


RulesSource = Rules | PathLike | Mapping[str, Any]


def load_rules(source: RulesSource) -> Rules:
    """The rules for a game's name, the path of a rules file, or a table with that file's keys.

    Args:
        source: Any of those, or `Rules`, which are returned as they are. A `Path` is never taken for a name.

    Raises:
        SolitaireError: For an unknown name, or a file or table that is not valid.
    """
    if isinstance(source, Rules):
        return source
    if isinstance(source, Mapping):
        return _from_table(source)
    if not isinstance(source, str | os.PathLike):
        raise SolitaireError(f"a game is a name or the path of a rules file, not {brief(source)}")
    if isinstance(source, str):
        for name in GAMES:
            if plain_name(name) == plain_name(source):
                if os.path.isfile(source):  # noqa: PTH113
                    warn(f"{source!r} means the built-in game here. For the file of that name, write ./{source}")
                return _built_in(name)
        if not source.lower().endswith(".toml") and not os.path.isfile(source):  # noqa: PTH113 (never raises)
            raise SolitaireError(
                f"unknown game {brief(source)}. {did_you_mean(source, GAMES)} Or give the path of a rules file."
            )
    return _from_file(Path(source))


@functools.cache
def _built_in(name: str) -> Rules:
    return _from_file(_GAMES_FOLDER / f"{name}.toml")


def _from_file(path: Path) -> Rules:
    table = read_toml(path)
    with blame(path):
        return _from_table({"name": as_text(path.stem), **table})


def _from_table(table: Mapping[str, Any]) -> Rules:
    fields = dataclasses.fields(Rules)
    required = [field.name for field in fields if field.default is dataclasses.MISSING]
    check_keys("the rules", table, ["format", *(field.name for field in fields)], required)
    check_format("the rules file", table, RULES_FORMAT)
    return Rules(**{key: value for key, value in table.items() if key != "format"})


def _check_label(what: str, text: Any) -> str:
    if not isinstance(text, str) or _UNSHOWABLE.search(text) or not 0 < len(text.strip()) <= 100:
        raise SolitaireError(f"{what} must be one line of 1 to 100 characters, not {brief(text)}")
    return str(text)


def _check_count_or_word(what: str, value: Any, most: int, word: str) -> int | str:
    if isinstance(value, str) and plain_name(value) == word:
        return word
    return check_integer(f'{what}, unless "{word}",', value, 1, most)


def _checked_piles(piles: Any) -> tuple[str, ...]:
    if not isinstance(piles, list | tuple) or not 1 <= len(piles) <= MAX_PILES:
        raise SolitaireError(f'piles must list 1 to {MAX_PILES} piles, such as ["U", "DU"], not {brief(piles)}')
    for index, pile in enumerate(piles):
        if not isinstance(pile, str) or not set(pile.strip().upper()) <= set("DU"):
            raise SolitaireError(f"pile {index} must be a string of D (face down) and U (face up), not {brief(pile)}")
        if pile.strip().upper().endswith("D"):
            raise SolitaireError(f"pile {index}, {brief(pile)}, must end in U: a pile's top card is face up")
    return tuple(pile.strip().upper() for pile in piles)
