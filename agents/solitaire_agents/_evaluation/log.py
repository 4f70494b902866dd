"""A report's folder, whose log has a line for each sample: a game, a conversation or an answer to a puzzle.

settings.json    what is being played; a different evaluation is refused the folder
games.jsonl      the log, which for puzzles is answers.jsonl. Lines are appended as they come, and put in order later
mistakes.jsonl   a line for each lost game that the solver won
handovers.jsonl  a line for each game, with the hint's games from several points of it
transcripts/     a file for each of a text agent's games
counted-runs/    the runs that the benchmark trained
summary.json     the figures, also shown by report.html, table.csv, table.md, table.tex and figures/
"""

import collections
import contextlib
import hashlib
import itertools
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents._evaluation.starts import Numbering, Start
from solitaire_agents._locks import check_unclaimed, sole_writer
from solitaire_agents._stored import schemas
from solitaire_agents._stored.migrations import PUZZLE_SETTINGS, migrated_report
from solitaire_agents._stored.schemas import LINE_FORMAT, checked
from solitaire_env import SolitaireError
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.files import (
    PathLike,
    drop_unfinished_line,
    read_json,
    read_json_lines,
    write_atomically,
    write_json,
)

SETTINGS, SUMMARY = "settings.json", "summary.json"
GAMES, ANSWERS, MISTAKES, HANDOVERS = "games.jsonl", "answers.jsonl", "mistakes.jsonl", "handovers.jsonl"
TRANSCRIPTS, COUNTED_RUNS = "transcripts", "counted-runs"
_SCHEMAS: dict[str, type] = {GAMES: schemas.PlayedGame, ANSWERS: schemas.Answer, MISTAKES: schemas.Mistake}
_SCHEMAS[HANDOVERS] = schemas.Handover
_SUMMED = ("illegal", "simulator_steps", "calls", "cut_off", "input_tokens", "output_tokens")
_COUNTED = ("home", "ending", "verdict", "stopped_by")
_MISSING, _LOST, _WON = range(3)

Record = dict[str, Any]  # a line, as one of `_SCHEMAS` describes it
Group = tuple[str, str]  # a game and an agent. In a report on puzzles, an agent's answers are one group, with no game


class PuzzleNumber(NamedTuple):
    game: str
    kind: str
    level: int
    number: int

    def __str__(self) -> str:
        return f"{self.game}'s {self.kind} puzzle {self.number} of level {self.level}"


def is_on_puzzles(report: Mapping[str, Any]) -> bool:
    """From its settings or its summary."""
    return "kinds" in report


def puzzle_numbers(settings: Mapping[str, Any]) -> list[PuzzleNumber]:
    asked = (settings["games"], settings["kinds"], settings["levels"], range(settings["count"]))
    return list(itertools.starmap(PuzzleNumber, itertools.product(*asked)))


def labels_in(settings: Mapping[str, Any]) -> dict[Group, Any]:
    """Each agent's labels, in the order of play."""
    games = {"": settings} if is_on_puzzles(settings) else settings["games"]
    return {(game, name): labels for game in games for name, labels in games[game]["agents"].items()}


def group_of(record: Record) -> Group:
    return "" if "kind" in record else record["game"], record["agent"]


def sample_of(record: Record) -> Any:
    """Its `PuzzleNumber` or its `Start`."""
    return PuzzleNumber(*map(record.__getitem__, PuzzleNumber._fields)) if "kind" in record else Start.of_record(record)


def name_of(record: Record) -> str:
    what = "answer to" if "kind" in record else f"game of {record['game']},"
    return f"{record['agent']}'s {what} {sample_of(record)}"


def same_play(one: Record, other: Record) -> bool:
    return one | {"seconds": 0} == other | {"seconds": 0}


def file_name_for(*names: str) -> str:
    """Users' names may hold anything, and may differ only in what a file's name cannot."""
    digest = hashlib.sha256(ascii(names).encode()).hexdigest()[:8]
    return f"{re.sub('[^A-Za-z0-9-]', '_', '-'.join(names))[:60]}-{digest}"


def line_of(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def read_records(path: Path, schema: type) -> Iterator[Record]:
    for where, record in read_json_lines(path):
        checked(schema, record, where, LINE_FORMAT)
        if not ("deal" in record or "number" in record or {"start", "index"} <= record.keys()):
            raise SolitaireError(f"{where} is damaged: it has no deal, and no start with an index")
        yield record


def read_settings(folder: Path) -> Any:
    """None if it has none."""
    for path in filter(Path.exists, (folder / SETTINGS, folder / PUZZLE_SETTINGS)):
        stored = migrated_report(read_json(path), path)
        if not is_on_puzzles(stored) and ("deals" in stored) == ("positions" in stored):
            raise SolitaireError(f"{path} is damaged: it must have either deals or positions")
        return checked(schemas.PuzzleSettings if is_on_puzzles(stored) else schemas.Settings, stored, path)
    return None


def read_summary(folder: PathLike) -> Any:
    if not (path := Path(folder, SUMMARY)).exists():
        raise SolitaireError(f"{folder} is not a finished report: it has no {SUMMARY}")
    return checked(schemas.SummaryFile, migrated_report(read_json(path), path), path)


@contextlib.contextmanager
def held(folder: Path, *, for_puzzles: bool = False) -> Iterator[Any]:
    """Keep other writers out. Yields the settings of the evaluation that is already here, or None."""
    if not any((folder / name).exists() for name in (SETTINGS, PUZZLE_SETTINGS, COUNTED_RUNS)):
        check_unclaimed(folder, "report")
    with sole_writer(folder):
        for name in _SCHEMAS:
            drop_unfinished_line(folder / name)
        earlier = read_settings(folder)
        if earlier is not None and is_on_puzzles(earlier) != for_puzzles:
            raise SolitaireError(f"{folder} is a report on {'whole games' if for_puzzles else 'puzzles'}")
        yield earlier


class Tally:
    """The sums of one group's samples, and two bytes for each."""

    def __init__(self) -> None:
        self._outcomes = bytearray()  # by place in the order of play
        self._homes = bytearray()
        self.sums = collections.Counter[str]()
        self.counts = collections.Counter[tuple[str, Any]]()  # by key and value

    def has(self, place: int) -> bool:
        return place < len(self._outcomes) and self._outcomes[place] != _MISSING

    def lacks(self, place: int) -> bool:
        return not self.has(place)

    def add(self, place: int, record: Record) -> None:
        is_won = record.get("won", record.get("score")) == 1
        for column, value in ((self._outcomes, _WON if is_won else _LOST), (self._homes, record.get("home", 0))):
            column.extend(bytes(max(0, place + 1 - len(column))))
            column[place] = value
        self.counts.update((key, record[key]) for key in _COUNTED if key in record)
        self.sums.update({key: record[key] for key in _SUMMED if key in record})
        self.sums.update(played=1, won=is_won, moves=len(record["moves"]))
        self.sums["microseconds"] += round(record.get("seconds", 0) * 1e6)
        self.sums["calls_with_tokens"] += record.get("calls", 0) if "input_tokens" in record else 0

    @property
    def won(self) -> Array:
        return np.array(self._outcomes) == _WON

    @property
    def homes(self) -> Array:
        return np.array(self._homes, int)


class Log:
    """Which of a report's samples are there, and their tallies. It starts empty, until it is told to `load`."""

    def __init__(self, folder: PathLike, settings: Any) -> None:
        self.folder, self.settings = Path(folder), settings
        self.file, self.noun = (ANSWERS, "answers") if is_on_puzzles(settings) else (GAMES, "games")
        self._samples: Any = puzzle_numbers(settings) if is_on_puzzles(settings) else Numbering(settings)
        self._puzzle_places = {number: n for n, number in enumerate(self._samples if is_on_puzzles(settings) else ())}
        self.size = len(self._samples)  # of each group
        self.tallies = {group: Tally() for group in labels_in(settings)}
        self._first_places = {group: index * self.size for index, group in enumerate(self.tallies)}
        self._repeat: Record | None = None  # the first sample that was there twice
        self._is_in_order, self._latest = True, -1

    @classmethod
    def finished(cls, folder: PathLike, *, of_games: bool = False) -> "Log":
        read_summary(folder)
        if (settings := read_settings(Path(folder))) is None:
            raise SolitaireError(f"{folder} is not a finished report: it has no {SETTINGS}")
        if of_games and is_on_puzzles(settings):
            raise SolitaireError(f"{folder} is a report on puzzles, and this needs one on whole games")
        return cls(folder, settings)

    @property
    def count(self) -> int:
        return sum(tally.sums["played"] for tally in self.tallies.values())

    def load(self) -> "Log":
        for record in self.records():
            self._add(record)
        return self

    def records(self, file: str | None = None, group: Group | None = None) -> Iterator[Record]:
        """The lines of the log or of another file, or those of one group."""
        if (path := self.folder / (file or self.file)).exists():
            yield from (one for one in read_records(path, _SCHEMAS[path.name]) if group in (None, group_of(one)))

    def place_of(self, record: Record) -> int:
        """A sample's place among all the report's, which go group by group."""
        first, sample = self._first_places.get(group_of(record)), sample_of(record)
        place = self._puzzle_places.get(sample) if self._puzzle_places else self._samples.place_of(sample.number)
        if first is None or place is None or ("start" in record) != ("positions" in self.settings):
            raise SolitaireError(f"{self.folder}: {name_of(record)} is not part of this evaluation")
        return first + place

    def holds(self, record: Record) -> bool:
        place = self.place_of(record) % self.size
        return self.tallies[group_of(record)].has(place)

    def _add(self, record: Record) -> None:
        place = self.place_of(record)
        self._is_in_order &= place > self._latest
        self._latest, tally = place, self.tallies[group_of(record)]
        if tally.has(place % self.size):
            self._repeat = self._repeat or record
        else:
            tally.add(place % self.size, record)

    def begin(self, *, afresh: bool = False) -> None:
        """Record what is about to be played. Any summary goes, so that it never outlasts the samples it came from."""
        for name in (SUMMARY, *(_SCHEMAS if afresh else ())):
            (self.folder / name).unlink(missing_ok=True)
        if afresh:
            shutil.rmtree(self.folder / TRANSCRIPTS, ignore_errors=True)
        write_json(self.folder / SETTINGS, self.settings)
        (self.folder / PUZZLE_SETTINGS).unlink(missing_ok=True)

    def append(self, records: list[Record], file: str | None = None) -> None:
        with (self.folder / (file or self.file)).open("ab") as stream:
            stream.writelines(map(line_of, records))
        for record in records if file is None else ():
            self._add(record)

    def put_in_order(self) -> None:
        if not self._is_in_order:
            self.write_in_order(self.file, self.records())
            self._is_in_order, self._repeat, self._latest = True, None, len(self.tallies) * self.size

    def write_in_order(self, file: str, records: Iterable[Record]) -> None:
        """Replace a file by these records, sorted, and without repeats. They wait on disk, to keep memory small."""
        with tempfile.TemporaryFile() as waiting:
            offsets = []
            for record in records:
                offsets.append((self.place_of(record), waiting.tell()))
                waiting.write(line_of(record))

            def line_at(offset: int) -> bytes:
                waiting.seek(offset)
                return waiting.readline()

            def lines() -> Iterator[bytes]:
                for _, group in itertools.groupby(sorted(offsets), lambda placed: placed[0]):
                    first, *repeats = (line_at(offset) for _, offset in group)
                    if not all(same_play(json.loads(first), json.loads(repeat)) for repeat in repeats):
                        name = name_of(json.loads(first))
                        raise SolitaireError(f"{file} holds two different versions of {name}: choose another --out")
                    yield first

            write_atomically(self.folder / file, lines())

    def thrown_away(self) -> list[int]:
        """The places of the lost games that the solver won, if the report looks for mistakes."""
        return [
            self._first_places[game, agent] + place
            for (game, agent), tally in (self.tallies.items() if self.settings.get("mistakes") else ())
            for place in np.flatnonzero(self.tallies.get((game, "solver"), tally).won & ~tally.won).tolist()
        ]

    def check_games(self) -> None:
        """Refuse a report that lacks any sample or mistake, or has one twice."""
        for (game, agent), tally in self.tallies.items():
            if tally.sums["played"] < self.size:
                sample = next(sample for place, sample in enumerate(self._samples) if tally.lacks(place))
                what = f"game {sample} of {game}" if game else f"answer to {sample}"
                raise SolitaireError(f"{self.folder}: {agent}'s {what} is missing from {self.file}")
        if self._repeat:
            raise SolitaireError(f"{self.folder}: {name_of(self._repeat)} is in {self.file} twice")
        if sorted(map(self.place_of, self.records(MISTAKES))) != self.thrown_away():
            raise SolitaireError(f"{self.folder}: {MISTAKES} lacks one line for each lost game that the solver won")

    def check_whole(self) -> None:
        self.check_games()
        if "handover" in self.settings and sorted(map(self.place_of, self.records(HANDOVERS))) != [*range(self.count)]:
            raise SolitaireError(f"{self.folder}: {HANDOVERS} lacks one line for each game")
