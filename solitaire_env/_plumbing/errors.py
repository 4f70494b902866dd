"""What can go wrong: bad input and the checks for it, warnings, a missing extra, and Ctrl-C during a kernel.

A check returns the value as a plain Python one, and callers keep that: NumPy's small integers overflow.
"""

import contextlib
import difflib
import itertools
import numbers
import re
import reprlib
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

MOST_LISTED = 10**7  # games, deals or puzzles at once. More would not fit in memory


class SolitaireError(ValueError):
    """Bad input: a name, option, move, action, position or file. The message names the cause."""


class AlreadyRead(dict[str, Any]):
    """A position that we only pass on, so that any warning about it was given when it was first read."""


def warn(message: str) -> None:
    """A UserWarning that points at the line of the user's own code that led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("solitaire_env", "solitaire_agents")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def brief(value: object) -> str:
    """A value as a message quotes it, cut short if it is huge."""
    quoter = reprlib.Repr()
    quoter.maxstring = quoter.maxother = 80
    try:
        return quoter.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "a huge number"


def did_you_mean(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, and all of them."""
    known = list(known)
    nearest = difflib.get_close_matches(word[:100].lower(), known, n=1) if isinstance(word, str) else []
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(known)}."


def plain_name(name: str) -> str:
    """A name without the case, spaces, dashes and American spelling in which people's versions of it differ."""
    return re.sub(r"[\s_-]", "", name.lower()).replace("color", "colour")


def check_choice(what: str, value: Any, choices: Collection[str]) -> str:
    """The choice that this value spells."""
    for choice in choices if isinstance(value, str) else ():
        if plain_name(choice) == plain_name(value):
            return choice
    raise SolitaireError(f"{what} cannot be {brief(value)}. {did_you_mean(value, choices)}")


def check_flag(what: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SolitaireError(f"{what} must be true or false, not {brief(value)}")
    return bool(value)


def check_integer(what: str, value: Any, low: int, high: int | None = None) -> int:
    whole = type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))
    if not whole or value < low or (high is not None and value > high):
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise SolitaireError(f"{what} must be a whole number {span}, not {brief(value)}")
    return int(value)


def check_number(what: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or not low <= value <= high:  # type: ignore[operator]
        raise SolitaireError(f"{what} must be a number from {low:g} to {high:g}, not {brief(value)}")
    return float(value)


def check_length(what: str, items: Iterable[Any], most: int = MOST_LISTED) -> list[Any]:
    """The items as a list. A range that is too long is refused without being listed."""
    is_huge = isinstance(items, range) and items[most:]
    if is_huge or len(listed := list(itertools.islice(items, most + 1))) > most:
        raise SolitaireError(f"{what} may list up to {most:,}, and {brief(items)} has more")
    return listed


def settle(record: Any, name: str, check: Callable[..., Any], *limits: Any, prefix: str = "") -> None:
    """Check a field of a frozen dataclass, and keep what the check returns."""
    object.__setattr__(record, name, check(prefix + name, getattr(record, name), *limits))


def check_keys(what: str, table: Any, known: Collection[str] | None, required: Iterable[str] = ()) -> None:
    """`known` is None where any other key is allowed."""
    if not isinstance(table, Mapping):
        raise SolitaireError(f"{what} must be a table of keys and values, not {brief(table)}")
    for key in table:
        if known is not None and key not in known:
            raise SolitaireError(f"unknown key {brief(key)} in {what}. {did_you_mean(key, known)}")
    for key in required:
        if key not in table:
            raise SolitaireError(f"the key {key!r} is missing from {what}")


def check_format(what: str, table: Mapping[str, Any], newest: int) -> None:
    """Refuse a format version from a later release. A table without one is read as the newest."""
    version = check_integer(f"the format of {what}", table.get("format", newest), 1)
    if version > newest:
        raise SolitaireError(f"{what} has format {version}, but this release reads up to {newest}: upgrade it")


class MissingExtraError(ImportError):
    """A feature needs an extra that is not installed. The message says how to add it."""


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, from the {extra!r} extra: run pip install '.[{extra}]' in solitaire-env's folder"
        ) from None


@contextlib.contextmanager
def kernel_interrupts() -> Iterator[None]:
    """Raise Ctrl-C as itself: when it arrives during a kernel, Numba may wrap it in a SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
