"""Where an evaluation's games begin: ranges of deals, or the positions of a file."""

import bisect
import itertools
import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from solitaire_env import TRAINING_DEALS, VALIDATION_DEALS, Game, Rules, SolitaireError, microsoft_deal
from solitaire_env._for_agents import SPLITS
from solitaire_env._plumbing.errors import (
    AlreadyRead,
    brief,
    check_choice,
    check_integer,
    check_keys,
    check_length,
    warn,
)
from solitaire_env._plumbing.files import WHOLE_DEAL, blame, read_entries

_POSITION_TEXT = re.compile(rf"\n|^\s*{{|^(?:{WHOLE_DEAL.pattern})")  # board text, JSON or a deal, and so not a path

Spans = Sequence[Sequence[int]]  # of consecutive numbers, each as its first and one past its last


class Start(NamedTuple):
    """Where a game begins: a deal, or the position at an index of a positions file."""

    number: int
    position: Mapping[str, Any] | None = None

    def __str__(self) -> str:
        return f"{'deal' if self.position is None else 'position'} {self.number}"

    def game(self, rules: Rules) -> Game:
        return Game(rules, self.number) if self.position is None else Game.from_position(rules, self.position)

    def reset_options(self) -> dict[str, Any]:
        return {"deal": self.number} if self.position is None else {"position": self.position}

    def has_unknown_cards(self) -> bool:
        return "??" in json.dumps(self.position)

    def keys(self) -> dict[str, Any]:
        """How a line of `games.jsonl` names it."""
        return {"deal": self.number} if self.position is None else {"start": self.position, "index": self.number}

    @classmethod
    def of_record(cls, record: Mapping[str, Any]) -> "Start":
        if "deal" in record:
            return cls(record["deal"])
        position = record["start"]
        return cls(record["index"], AlreadyRead(position) if isinstance(position, Mapping) else position)


def replayed(start: Game, moves: Iterable[str]) -> Game:
    game = start.copy()
    for move in moves:
        game.play(move)
    return game


def microsoft_start(rules: Rules, number: int) -> Start:
    """One of Microsoft's deals, as a position with that number for its index."""
    position = microsoft_deal(number)
    with blame(f"Microsoft's deals do not fit {rules.name}"):
        if rules.piles != tuple("U" * len(pile) for pile in position["tableau"]):
            raise SolitaireError("they are four piles of seven cards and four of six, all face up")
        return Start(number, Game.from_position(rules, position).position())


class Numbering:
    """Gives each deal or position of a report its place in the order of play."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._spans: Spans = settings.get("deals") or [[0, settings["positions"]["count"]]]
        *firsts, self._count = itertools.accumulate((stop - start for start, stop in self._spans), initial=0)
        self._sorted = sorted((start, stop, first) for (start, stop), first in zip(self._spans, firsts, strict=True))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        return itertools.chain.from_iterable(itertools.starmap(range, self._spans))

    def place_of(self, number: int) -> int | None:
        start, stop, first = self._sorted[bisect.bisect(self._sorted, (number + 1,)) - 1]
        return first + number - start if start <= number < stop else None


def deal_range(deals: int | str | range, split: str) -> range:
    """The deal numbers for `N` or `A:B`, which count from the start of a split."""
    split = check_choice("split", split, SPLITS)
    numbers = SPLITS[split]
    text = f"{deals.start}:{deals.stop}" if isinstance(deals, range) and deals.step == 1 else str(deals)
    match = re.fullmatch(r"(?:([0-9]{1,19}):)?([0-9]{1,19})", re.sub(r"[\s_]", "", text))
    if not match or int(match[1] or 0) >= int(match[2]):
        raise SolitaireError(f"deals must be a count above 0, or A:B with A below B, not {brief(deals)}")
    start, stop = int(match[1] or 0), int(match[2])
    counting = f"deals counts from the start of the {split} split"
    advice = "To name deals by their own numbers, use deal_numbers (--deal-numbers)."
    if numbers.start + stop > numbers.stop:
        size = numbers.stop - numbers.start
        raise SolitaireError(f"{counting}, which has only {size:,} deals, so {text} is beyond it. {advice}")
    chosen = numbers[start:stop]
    if start >= VALIDATION_DEALS.start:  # so large a start was probably meant as a deal number
        warn(f"{counting}, so {text} plays deals {chosen.start:,} to {chosen.stop - 1:,}. {advice}")
    return chosen


def spans_of(deal_numbers: Any) -> list[list[int]]:
    """Check deal numbers, and keep their order."""
    if isinstance(deal_numbers, str | bytes | Mapping) or not isinstance(deal_numbers, Iterable):
        raise SolitaireError(f"deal_numbers must list deal numbers, such as [7, 8], not {brief(deal_numbers)}")
    listed = check_length("deal_numbers", deal_numbers)
    deals = (check_integer("a deal number", deal, 0, TRAINING_DEALS[-1]) for deal in listed)
    spans = _joined([deal, deal + 1] for deal in deals)
    if not spans:
        raise SolitaireError("deal_numbers must list at least one deal")
    in_order(spans, "deal_numbers must name each deal once")
    return spans


def in_order(spans: Spans, complaint: str = "the deals overlap") -> list[list[int]]:
    ordered = sorted(map(list, spans))
    for (_, stop), (start, _) in itertools.pairwise(ordered):
        if start < stop:
            raise SolitaireError(f"{complaint}: deal {start} is there twice")
    return _joined(ordered)


def _joined(spans: Iterable[list[int]]) -> list[list[int]]:
    joined: list[list[int]] = []
    for start, stop in spans:
        if joined and start == joined[-1][1]:
            joined[-1][1] = stop
        else:
            joined.append([start, stop])
    return joined


def split_of(spans: Spans) -> str:
    """The split that holds all these deals, or "mixed"."""
    first, last = min(start for start, _ in spans), max(stop for _, stop in spans) - 1
    return next((name for name, deals in SPLITS.items() if first in deals and last in deals), "mixed")


def given_starts(positions: Any, rules: Rules) -> Iterator[Start]:
    """From a position, a `Game` or a file, or any iterable of those."""
    is_one = isinstance(positions, str | bytes | Mapping) or not isinstance(positions, Iterable)
    named = [("positions", positions)] if is_one else ((f"positions[{n}]", one) for n, one in enumerate(positions))
    return starts_of((entry for where, one in named for entry in _entries_of(where, one, rules)), rules)


def _entries_of(where: str, given: Any, rules: Rules) -> Iterable[tuple[str, Any]]:
    if isinstance(given, Game):
        if given.rules != rules:
            raise SolitaireError(f"{where} is a game of {given.rules.name}, whose rules are not those of {rules.name}")
        return [(where, given.position())]
    is_text = isinstance(given, str) and _POSITION_TEXT.search(given) and not os.path.exists(given)  # noqa: PTH110
    if is_text or isinstance(given, Mapping):
        return [(where, given)]
    if isinstance(given, str | os.PathLike):
        return read_entries(given)
    raise SolitaireError(f"{where} is not a position, a Game or a file: {brief(given)}. For deals, use deal_numbers.")


def starts_of(entries: Iterable[tuple[str, Any]], rules: Rules, *, may_be_unknown: bool = False) -> Iterator[Start]:
    may_warn = True
    for index, (where, entry) in enumerate(entries):
        with blame(where), warnings.catch_warnings(record=True, action="always", category=UserWarning) as doubts:
            if isinstance(entry, Mapping) and not any(str(key).startswith(("tableau", "slots")) for key in entry):
                check_keys("the line", entry, None, required=["start"])
            start = Start(index, AlreadyRead(Game.from_position(rules, entry).position()))
            if start.has_unknown_cards() and not may_be_unknown:
                raise SolitaireError("agents can play only where every card is known, and this position has ??")
        if doubts and may_warn:
            warn(f"{where}: {doubts[0].message}. Only a file's first such position is named")
            may_warn = False
        yield start
