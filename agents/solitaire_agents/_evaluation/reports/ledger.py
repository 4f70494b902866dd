"""Which of a report's games are there, and their tallies, at a byte for each game."""

import collections
import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from solitaire_agents._evaluation.log import GAMES, MISTAKES, ReportFolder
from solitaire_agents._evaluation.play.records import SOLVER, Record, name_of
from solitaire_agents._evaluation.starts import Numbering, Start
from solitaire_agents._policies.messages import total_tokens
from solitaire_env import SolitaireError

_MISSING, _LOST, _WON = range(3)


@dataclasses.dataclass
class Tally:
    """One agent's games of one kind."""

    outcomes: bytearray = dataclasses.field(default_factory=bytearray)  # by place in the order of play
    homes: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    words: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)  # endings and verdicts
    played: int = 0
    moves: int = 0
    illegal: int = 0
    microseconds: int = 0
    simulator_steps: int = 0
    calls: int = 0
    cut_off: int = 0
    tokens: dict[str, int] = dataclasses.field(default_factory=dict)  # empty, unless every call's were counted

    def has(self, place: int) -> bool:
        return place < len(self.outcomes) and self.outcomes[place] != _MISSING

    def lacks(self, place: int) -> bool:
        return not self.has(place)

    def add(self, place: int, record: Record) -> None:
        self.outcomes.extend(bytes(max(0, place + 1 - len(self.outcomes))))
        self.outcomes[place] = _WON if record["won"] else _LOST
        self.played += 1
        self.homes[record["home"]] += 1
        self.words[record["ending"]] += 1
        self.words[f"verdict {record.get('verdict')}"] += 1
        self.moves += len(record["moves"])
        self.illegal += record["illegal"]
        self.microseconds += round(record["seconds"] * 1e6)
        self.simulator_steps += record.get("simulator_steps", 0)
        if record.get("calls"):
            self.tokens = total_tokens([self.tokens, record] if self.calls else [record])
            self.calls += record["calls"]
            self.cut_off += record.get("cut_off", 0)
        self.words[f"stopped by {record.get('stopped_by')}"] += 1

    @property
    def won(self) -> np.ndarray[Any, Any]:
        return np.array(self.outcomes) == _WON


class Ledger:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.numbering = Numbering(settings)
        pairs = [(game, agent) for game, described in settings["games"].items() for agent in described["agents"]]
        self.tallies = {pair: Tally() for pair in pairs}
        self._first_places = {pair: index * self.numbering.count for index, pair in enumerate(pairs)}
        self._finds_mistakes = settings["mistakes"]
        self.repeat: Record | None = None  # the first game that was there twice
        self.in_order = True
        self._latest = -1

    @classmethod
    def of(cls, folder: ReportFolder, settings: Mapping[str, Any]) -> Self:
        ledger = cls(settings)
        for record in folder.records(GAMES):
            ledger.add(record)
        return ledger

    def place_of(self, record: Record) -> int:
        """A game's place among all the report's, which go game by game, then agent by agent."""
        first = self._first_places.get((record["game"], record["agent"]))
        place = self.numbering.place_of(Start.of_record(record).number)
        if first is None or place is None:
            raise SolitaireError(f"{name_of(record)} is not part of this evaluation")
        return first + place

    def holds(self, record: Record) -> bool:
        return self.tallies[record["game"], record["agent"]].has(self.place_of(record) % self.numbering.count)

    def add(self, record: Record) -> None:
        place = self.place_of(record)
        self.in_order &= place > self._latest
        self._latest = place
        tally = self.tallies[record["game"], record["agent"]]
        if tally.has(place % self.numbering.count):
            self.repeat = self.repeat or record
        else:
            tally.add(place % self.numbering.count, record)

    def put_in_order(self, folder: ReportFolder) -> None:
        if not self.in_order:
            folder.write_in_order(GAMES, folder.records(GAMES), self.place_of)
            self.in_order, self.repeat, self._latest = True, None, len(self.tallies) * self.numbering.count

    def thrown_away(self) -> set[int]:
        """The places of the lost games that the solver won, if the report looks for mistakes."""
        return {
            self._first_places[game, agent] + place
            for (game, agent), tally in self.tallies.items()
            if self._finds_mistakes
            for place in np.flatnonzero(self.tallies[game, SOLVER].won & ~tally.won).tolist()
        }

    def check_whole(self, folder: ReportFolder) -> None:
        """Refuse a report that lacks any game or mistake, or has one twice."""
        for (game, agent), tally in self.tallies.items():
            if tally.played < self.numbering.count:
                place = next(filter(tally.lacks, itertools.count()))
                number = next(itertools.islice(self.numbering, place, None))
                raise SolitaireError(f"{agent}'s game {number} of {game} is missing from {GAMES}")
        if self.repeat:
            raise SolitaireError(f"{name_of(self.repeat)} is in {GAMES} twice")
        if sorted(map(self.place_of, folder.records(MISTAKES))) != sorted(self.thrown_away()):
            raise SolitaireError(f"{MISTAKES} does not have one line for each lost game that the solver won")
