"""The rules of a game, as its TOML file gives them."""

import dataclasses
import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from solitaire_env._core.state import MAX_DECKS, MAX_PILES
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
        moves: Whether a run moves as one, or one card moves at a time.
        empty: What an empty pile takes.
        draw: Cards turned by a draw, from 1 to 13.
        passes: Times through the stock, from 1 to 99, or "unlimited".
        takebacks: Whether a foundation's top card may go back to a pile.

    Raises:
        SolitaireError: For a value out of range, or a layout that needs more cards than there are.
    """

    name: str = dataclasses.field(default="custom", compare=False)
    title: str = dataclasses.field(default="", compare=False)
    decks: int
    piles: tuple[str, ...]
    reserve: int = 0
    build: Literal["alternate-colours", "any-suit", "same-suit"]
    moves: Literal["runs", "one-card"]
    empty: Literal["king", "anything"]
    draw: int = 1
    passes: int | Literal["unlimited"] = 1
    takebacks: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.name)
        settle(self, "name", _check_label)
        settle(self, "title", _check_label)
        object.__setattr__(self, "piles", _checked_piles(self.piles))
        settle(self, "decks", check_integer, 1, MAX_DECKS)
        settle(self, "reserve", check_integer, 0, self.cards)
        settle(self, "build", check_choice, ("alternate-colours", "any-suit", "same-suit"))
        settle(self, "moves", check_choice, ("runs", "one-card"))
        settle(self, "empty", check_choice, ("king", "anything"))
        settle(self, "draw", check_integer, 1, MAX_DRAW)
        settle(self, "passes", _check_passes)
        settle(self, "takebacks", check_flag)
        if self.stock < 0:
            raise SolitaireError(
                f"the piles and reserve need {self.cards - self.stock} cards, "
                f"but decks = {self.decks} gives only {self.cards}"
            )

    @property
    def cards(self) -> int:
        """How many cards there are in all."""
        return 52 * self.decks

    @property
    def stock(self) -> int:
        """How many cards a deal leaves in the stock."""
        return self.cards - self.reserve - sum(map(len, self.piles))

    @property
    def built_in(self) -> str | None:
        """The name of the built-in game that plays by these rules, or None."""
        return next((name for name in GAMES if _built_in(name) == self), None)

    @property
    def _family(self) -> str:
        """The folder in `_families/` that plays these rules."""
        return "talon"

    def to_dict(self) -> dict[str, Any]:
        """The rules as their file holds them. `load_rules` reads this back."""
        return {"format": RULES_FORMAT, **dataclasses.asdict(self), "piles": list(self.piles)}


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


def _check_passes(what: str, passes: Any) -> int | str:
    if isinstance(passes, str) and plain_name(passes) == "unlimited":
        return "unlimited"
    return check_integer(f'{what}, unless "unlimited",', passes, 1, MAX_PASSES)


def _checked_piles(piles: Any) -> tuple[str, ...]:
    if not isinstance(piles, list | tuple) or not 1 <= len(piles) <= MAX_PILES:
        raise SolitaireError(f'piles must list 1 to {MAX_PILES} piles, such as ["U", "DU"], not {brief(piles)}')
    for index, pile in enumerate(piles):
        if not isinstance(pile, str) or not set(pile.strip().upper()) <= set("DU"):
            raise SolitaireError(f"pile {index} must be a string of D (face down) and U (face up), not {brief(pile)}")
        if pile.strip().upper().endswith("D"):
            raise SolitaireError(f"pile {index}, {brief(pile)}, must end in U: a pile's top card is face up")
    return tuple(pile.strip().upper() for pile in piles)
