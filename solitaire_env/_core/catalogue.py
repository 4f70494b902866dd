"""The named games, each of which is a rules file, and finding one by what a person types."""

import difflib
import functools
import re
from pathlib import Path

from solitaire_env._plumbing.errors import plain_name
from solitaire_env._plumbing.files import read_toml

_FOLDER = Path(__file__).parent.parent / "games"
GAMES = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))  # those that have weights of their own
CATALOGUE = tuple(sorted((*GAMES, *(path.stem for path in (_FOLDER / "catalogue").glob("*.toml")))))


def file_of(name: str) -> Path:
    return _FOLDER / ("" if name in GAMES else "catalogue") / f"{name}.toml"


@functools.cache
def titles_of(name: str) -> list[str]:
    """Its own comes first."""
    keys = read_toml(file_of(name))
    return [keys["title"], *keys.get("also_called", [])]


def _letters(text: str) -> str:
    return re.sub("[.'\u2019()]", "", plain_name(text))


@functools.cache
def _names_by_spelling(*, with_titles: bool) -> dict[str, str]:
    """The titles are read only when needed, since that takes every file."""
    return {_letters(text): name for name in CATALOGUE for text in (name, *(titles_of(name) if with_titles else ()))}


def game_called(text: str) -> str | None:
    """The name of the game that has this name or title, whatever its case, spaces and punctuation."""
    letters = _letters(text)
    return _names_by_spelling(with_titles=False).get(letters) or _names_by_spelling(with_titles=True).get(letters)


def games_like(text: str) -> list[str]:
    """Those with a name or a title that holds this text, or failing that resembles it. The likeliest come first."""
    names, letters = _names_by_spelling(with_titles=True), _letters(text[:100])
    holding = sorted((one for one in names if letters in one), key=lambda one: (not one.startswith(letters), len(one)))
    return list(dict.fromkeys(names[one] for one in holding or difflib.get_close_matches(letters, names, n=5)))


def suggest_games(text: str) -> str:
    """The end of a message about an unknown game."""
    nearest = " or ".join(map(repr, games_like(text)[:3] if text.strip() else ()))
    return f"{nearest and f'Did you mean {nearest}? '}solitaire_env.CATALOGUE lists all {len(CATALOGUE)} names."
