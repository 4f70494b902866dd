"""The folder of a report on puzzles.

puzzles.json     the settings; a different evaluation is refused the folder
answers.jsonl    a line for each agent and puzzle, which for a text agent has the prompt and the reply
summary.json     the figures, also shown by report.html, table.csv, table.md and table.tex
"""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.log import (
    CSV,
    LATEX,
    MARKDOWN,
    PAGE,
    PUZZLE_SETTINGS,
    SUMMARY,
    line_of,
    reading_report,
)
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.puzzles.answers import ANSWER_FORMAT, Number
from solitaire_agents._locks import check_unclaimed, sole_writer
from solitaire_agents._stored.migrations import PUZZLE_REPORT_FORMAT, upgraded_puzzles
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_format, check_keys
from solitaire_env._plumbing.files import PathLike, drop_unfinished_line, read_json, write_atomically, write_json

ANSWERS = "answers.jsonl"

Answers = dict[tuple[str, Number], Record]  # by agent and puzzle


class PuzzleFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def exists(self) -> bool:
        return (self.path / PUZZLE_SETTINGS).exists()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep other writers out."""
        if not self.exists():
            check_unclaimed(self.path, "report on puzzles")
        with sole_writer(self.path):
            drop_unfinished_line(self.path / ANSWERS)
            yield

    def begin(self, settings: Mapping[str, Any], kept: Iterable[Record]) -> None:
        """Earlier figures go, so that none outlasts the answers that it came from."""
        for name in (SUMMARY, CSV, MARKDOWN, LATEX, PAGE):
            with contextlib.suppress(OSError):
                (self.path / name).unlink()
        if self.exists():  # first, so that no kill leaves another evaluation's answers under these settings
            self.write_answers(kept)
        write_json(self.path / PUZZLE_SETTINGS, settings)

    def read(self, name: str) -> dict[str, Any]:
        if not (self.path / name).exists():
            raise SolitaireError(f"{self.path} is not a finished report: it has no {name}")
        stored = read_json(self.path / name)
        check_keys(str(self.path / name), stored, None, required=["format"])
        check_format(str(self.path / name), stored, PUZZLE_REPORT_FORMAT)
        with reading_report(self.path):
            return upgraded_puzzles(stored)

    def answers(self) -> Answers:
        answers: Answers = {}
        lines = (self.path / ANSWERS).read_bytes().splitlines() if (self.path / ANSWERS).exists() else []
        for number, line in enumerate(lines, start=1):
            with reading_report(f"{self.path / ANSWERS}, line {number}"):
                if line.strip():
                    answer = json.loads(line)
                    check_keys("the line", answer, None, required=["agent", *Number._fields, "score", "moves"])
                    check_format("the line", answer, ANSWER_FORMAT)
                    if answers.setdefault((answer["agent"], Number.of(answer)), answer) is not answer:
                        raise SolitaireError(f"{answer['agent']} has already answered {Number.of(answer)}")
        return answers

    def append(self, answer: Record) -> None:
        with (self.path / ANSWERS).open("ab") as file:
            file.write(line_of(answer))

    def write_answers(self, answers: Iterable[Record]) -> None:
        write_atomically(self.path / ANSWERS, map(line_of, answers))
