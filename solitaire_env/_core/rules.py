"""The rules of a game, as its TOML file gives them."""

import dataclasses
import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from solitaire_env._core.cards import CARD_NAMES, parse_card
from solitaire_env._core.catalogue import GAMES, file_of, game_called, suggest_games
from solitaire_env._core.families import family_for, load_family
from solitaire_env._core.generator import generated_keys
from solitaire_env._core.places import MAX_CELLS, MAX_PILES, MAX_SLOTS
from solitaire_env._core.state import MAX_DECKS
from solitaire_env._plumbing.errors import (
    SolitaireError,
    brief,
    check_choice,
    check_flag,
    check_format,
    check_integer,
    check_keys,
    plain_name,
    settle,
    warn,
)
from solitaire_env._plumbing.files import PathLike, as_text, blame, read_toml

RULES_FORMAT = 1
MAX_DRAW = 13
MAX_PASSES = 99
# For each of clubs, diamonds, hearts and spades, a bit for each suit that builds on it, and so that it builds on.
SUITS_ON = {
    "alternate-colours": (0b0110, 0b1001, 0b1001, 0b0110),
    "any-suit": (0b1111, 0b1111, 0b1111, 0b1111),
    "same-suit": (0b0001, 0b0010, 0b0100, 0b1000),
    "same-colour": (0b1001, 0b0110, 0b0110, 0b1001),
    "other-suit": (0b1110, 0b1101, 0b1011, 0b0111),
}

# The tokens observation numbers each key's values in this order.
CHOICES = {
    "build": ("alternate-colours", "any-suit", "same-suit", "same-colour", "other-suit"),
    "moves": ("runs", "one-card", "supermoves", "same-suit-runs", "groups"),
    "empty": ("king", "anything", "nothing"),
    "home": ("cards", "runs"),
    "remove": ("sequence", "pairs"),
    "clear": ("layout", "all"),
    "start_home": ("aces", "first-card"),
    "reserve_is": ("stacked", "hidden", "open"),
}
REFILLS = ("reserve", "waste", "stock")
# Controls, line breaks, halves of characters, and marks that would turn the text after a name around.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NOTES = ("format", "also_called")  # keys of a file that are no rules
_GENERATED_NAME = re.compile("generated-(0|[1-9][0-9]{0,18})")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """One game, with the keys of its rules file. Two `Rules` are equal when they play the same, whatever their names.

    Attributes:
        name: For reports.
        title: For people; by default the name.
        decks: How many packs of 52, from 1 to 4.
        piles: Each of 1 to 20 piles as it is dealt, bottom to top: D is a face-down card and U a face-up one.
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
        layout: In place of `piles`, rows of overlapping slots: U is a face-up card, D a face-down one.
        remove: How cards leave the slots: in "sequence" onto the waste, or in "pairs" that add up to 13.
        wrap: Whether a King builds on an Ace, or in a sequence, whether the two are neighbours.
        first_card: The card that starts the waste of a sequence game, such as "AS"; by default, one from the deal.
        clear: Whether a game of pairs is won when the "layout" is empty, or when "all" the cards are removed.
        start_home: Whether the deal sends home the "aces", or a "first-card" whose rank starts every foundation.
        refill: Any of "reserve", "waste" and "stock". A pile that a move empties gets the top card of the first of
            these that has one.
        reserve_is: "stacked" face up, "hidden" but for its top card, or "open", so that any of its cards plays.
        draw_over_empty: Whether a row may be drawn while a pile is empty.
        kings_under: Whether the deal moves each pile's Kings to its bottom.

    Raises:
        SolitaireError: For a value out of range, a key that is missing, keys that do not go together, or a layout
            that needs more cards than there are.
    """

    name: str = dataclasses.field(default="custom", compare=False)
    title: str = dataclasses.field(default="", compare=False)
    decks: int
    piles: tuple[str, ...] = ()
    reserve: int = 0
    build: Literal["alternate-colours", "any-suit", "same-suit", "same-colour", "other-suit"] | None = None
    moves: Literal["runs", "one-card", "supermoves", "same-suit-runs", "groups"] | None = None
    empty: Literal["king", "anything", "nothing"] | None = None
    draw: int | Literal["row"] = 1
    passes: int | Literal["unlimited"] = 1
    takebacks: bool = False
    cells: int = 0
    cells_dealt: int = 0
    suits: Literal[4, 2, 1] = 4
    home: Literal["cards", "runs"] = "cards"
    layout: tuple[str, ...] = ()
    remove: Literal["sequence", "pairs"] | None = None
    wrap: bool = False
    first_card: str | None = None
    clear: Literal["layout", "all"] = "layout"
    start_home: Literal["aces", "first-card"] | None = None
    refill: tuple[Literal["reserve", "waste", "stock"], ...] = ()
    reserve_is: Literal["stacked", "hidden", "open"] = "stacked"
    draw_over_empty: bool = False
    kings_under: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.name)
        settle(self, "name", _check_label)
        settle(self, "title", _check_label)
        settle(self, "piles", _checked_piles)
        settle(self, "decks", check_integer, 1, MAX_DECKS)
        settle(self, "reserve", check_integer, 0, self.cards)
        for key, choices in CHOICES.items():
            if getattr(self, key) is not None or key in ("home", "clear", "reserve_is"):
                settle(self, key, check_choice, choices)
        settle(self, "draw", _check_count_or_word, MAX_DRAW, "row")
        settle(self, "passes", _check_count_or_word, MAX_PASSES, "unlimited")
        for key in ("takebacks", "wrap", "draw_over_empty", "kings_under"):
            settle(self, key, check_flag)
        settle(self, "cells", check_integer, 0, MAX_CELLS)
        settle(self, "cells_dealt", check_integer, 0, MAX_CELLS)
        settle(self, "suits", check_integer, 1, 4)
        if self.suits == 3:
            raise SolitaireError("suits must be 4, 2 or 1, not 3")
        settle(self, "layout", _checked_layout)
        settle(self, "refill", _checked_refill)
        if self.first_card is not None:
            with blame("first_card"):
                object.__setattr__(self, "first_card", CARD_NAMES[parse_card(self.first_card)])
        load_family(self.family).check_rules(self)

    def __hash__(self) -> int:
        """Of only the keys that most often differ, since rules are looked up in caches many times for each game."""
        return hash((self.decks, self.piles, self.layout, self.build, self.cells, self.draw, self.passes))

    @functools.cached_property
    def family(self) -> str:
        """The kind of game: "talon" builds on piles from a waste, "piles" has no waste, and "slots" clears a layout.

        A game that builds, with any key or mix of keys that the first two lack, is "general".
        """
        return family_for(self)

    @functools.cached_property
    def goal(self) -> int:
        """How many cards must go home for a win."""
        return load_family(self.family).goal(self)

    @property
    def cards(self) -> int:
        """How many cards there are in all."""
        return 52 * self.decks

    @functools.cached_property
    def stock(self) -> int:
        """How many cards a deal leaves in the stock."""
        return self.cards - sum(len(place.dealt) for place in load_family(self.family).list_places(self))

    @functools.cached_property
    def built_in(self) -> str | None:
        """The name of the one of `GAMES` that plays by these rules, or None."""
        likeliest_first = sorted(GAMES, key=lambda name: name != self.name)  # since each loads its family
        return next((name for name in likeliest_first if _named(name) == self), None)

    @property
    def _copies(self) -> tuple[int, ...]:
        """How many of each suit the pack holds, and so how many foundations that suit has."""
        return tuple(self.decks * 4 // self.suits * (suit >= 4 - self.suits) for suit in range(4))

    def _keys_set(self) -> list[str]:
        """The keys that differ from their defaults."""
        return [field.name for field in dataclasses.fields(self) if getattr(self, field.name) != field.default]

    def to_dict(self) -> dict[str, Any]:
        """The rules as their file holds them. `load_rules` reads this back."""
        written = {"name", *self._keys_set()}
        values = {key: value for key, value in dataclasses.asdict(self).items() if key in written}
        return {"format": RULES_FORMAT} | {
            key: [*each] if isinstance(each, tuple) else each for key, each in values.items()
        }


RulesSource = Rules | PathLike | Mapping[str, Any]


def load_rules(source: RulesSource) -> Rules:
    """The rules for a game's name, the path of a rules file, or a dict with that file's keys.

    Args:
        source: Any of those, or `Rules`, which are returned as they are. A `Path` is never taken for a name. Any title
            of a game in `CATALOGUE` will do for its name, and "generated-17" stands for `generate_rules(17)`.

    Raises:
        SolitaireError: For an unknown name, or a file or dict that is not valid.
    """
    if isinstance(source, Rules):
        return source
    if isinstance(source, Mapping):
        return _from_keys(source)
    if not isinstance(source, str | os.PathLike):
        raise SolitaireError(f"a game is a name or the path of a rules file, not {brief(source)}")
    if isinstance(source, str) and not source.lower().endswith(".toml"):
        is_file = os.path.isfile(source)  # noqa: PTH113 (never raises)
        if not is_file and (generated := _GENERATED_NAME.fullmatch(source)):
            return generate_rules(int(generated[1]))
        if name := game_called(source):
            if is_file:
                warn(f"{source!r} means the built-in game here. For the file of that name, write ./{source}")
            return _named(name)
        if not is_file:
            advice = f"{suggest_games(source)} Or give the path of a rules file."
            raise SolitaireError(f"unknown game {brief(source)}. {advice}")
    return _from_file(Path(source))


def listed_name(rules: Rules) -> str | None:
    """Their name in `GAMES`, or in the rest of the catalogue if they have that game's name as well as its rules."""
    name = rules.built_in or game_called(rules.name)
    return name if name and _named(name) == rules else None


def generate_rules(number: int) -> Rules:
    """Rules of any family, drawn at random. They are always valid, but many can seldom be won: see `rule_set`.

    Args:
        number: From 0 to 2**63 - 1. It names the same game in every release.

    Raises:
        SolitaireError: For a number out of range.
    """
    return Rules(**generated_keys(check_integer("a generated game's number", number, 0, 2**63 - 1)))


@functools.cache
def _named(name: str) -> Rules:
    return _from_file(file_of(name))


def _from_file(path: Path) -> Rules:
    keys = read_toml(path)
    with blame(path):
        return _from_keys({"name": as_text(path.stem), **keys})


def _from_keys(keys: Mapping[str, Any]) -> Rules:
    check_keys("the rules", keys, [*_NOTES, *(field.name for field in dataclasses.fields(Rules))], ["decks"])
    check_format("the rules file", keys, RULES_FORMAT)
    return Rules(**{key: value for key, value in keys.items() if key not in _NOTES})


def _check_label(what: str, text: Any) -> str:
    if not isinstance(text, str) or _UNSHOWABLE.search(text) or not 0 < len(text.strip()) <= 100:
        raise SolitaireError(f"{what} must be one line of 1 to 100 characters, not {brief(text)}")
    return str(text)


def _check_count_or_word(what: str, value: Any, most: int, word: str) -> int | str:
    if isinstance(value, str) and plain_name(value) == word:
        return word
    return check_integer(f'{what}, unless "{word}",', value, 1, most)


def _checked_piles(what: str, piles: Any) -> tuple[str, ...]:
    if isinstance(piles, tuple) and not piles:
        return ()
    if not isinstance(piles, list | tuple) or not 1 <= len(piles) <= MAX_PILES:
        raise SolitaireError(f'{what} must list 1 to {MAX_PILES} piles, such as ["U", "DU"], not {brief(piles)}')
    for index, pile in enumerate(piles):
        if not isinstance(pile, str) or not set(pile.strip().upper()) <= set("DU"):
            raise SolitaireError(f"pile {index} must be a string of D (face down) and U (face up), not {brief(pile)}")
        if pile.strip().upper().endswith("D"):
            raise SolitaireError(f"pile {index}, {brief(pile)}, must end in U: a pile's top card is face up")
    return tuple(pile.strip().upper() for pile in piles)


def _checked_refill(what: str, sources: Any) -> tuple[str, ...]:
    if not isinstance(sources, list | tuple):
        raise SolitaireError(f'{what} must be a list, such as ["waste", "stock"], not {brief(sources)}')
    checked = tuple(check_choice(f"each of {what}", source, REFILLS) for source in sources)
    if len(set(checked)) < len(checked):
        raise SolitaireError(f"{what} must name each place once, and {brief(sources)} does not")
    return checked


def _checked_layout(what: str, rows: Any) -> tuple[str, ...]:
    if not isinstance(rows, list | tuple) or len(rows) > MAX_SLOTS:
        raise SolitaireError(f'{what} must list up to {MAX_SLOTS} rows, such as [" D", "U U"], not {brief(rows)}')
    for index, row in enumerate(rows):
        if not isinstance(row, str) or not set(row) <= set("DUdu ") or len(row) > 4 * MAX_SLOTS:
            raise SolitaireError(
                f"row {index} of the {what} must be up to {4 * MAX_SLOTS} of D (face down), U (face up) and spaces, "
                f"not {brief(row)}"
            )
    return tuple(row.rstrip().upper() for row in rows)
