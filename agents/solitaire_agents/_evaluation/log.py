"""A report's folder. Games are appended as they come, and put in the order of play before they are summed up.

settings.json    what is being played; a different evaluation is refused the folder
games.jsonl      a line for each game, and mistakes.jsonl for each lost game that the solver won
transcripts/     a file for each of a text agent's games
counted-runs/    a file for each run that the benchmark trained
summary.json     the figures, also shown by report.html, table.csv, table.md, table.tex and figures/
"""

import contextlib
import itertools
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.play.records import Record, name_of, read_records, same_play
from solitaire_agents._locks import check_unclaimed, sole_writer
from solitaire_agents._stored.migrations import REPORT_FORMAT, upgraded_settings, upgraded_summary
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_format, check_keys
from solitaire_env._plumbing.files import (
    PathLike,
    blame,
    drop_unfinished_line,
    read_json,
    write_atomically,
    write_json,
)

SETTINGS, SUMMARY, GAMES, MISTAKES = "settings.json", "summary.json", "games.jsonl", "mistakes.jsonl"
CSV, MARKDOWN, LATEX, PAGE, FIGURES = "table.csv", "table.md", "table.tex", "report.html", "figures"
PUZZLE_SETTINGS = "puzzles.json"  # which marks a report of that other kind
TRANSCRIPTS, COUNTED_RUNS = "transcripts", "counted-runs"
FIGURE_NAMES, FIGURE_KINDS = ("scores", "profiles", "win-rates", "curves"), ("svg", "pdf")


class ReportFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    @contextlib.contextmanager
    def held(self) -> Iterator[dict[str, Any] | None]:
        """Keep other writers out. Yields the settings of the evaluation that is already here, if one is."""
        if not (self.path / SETTINGS).exists() and not (self.path / COUNTED_RUNS).is_dir():
            check_unclaimed(self.path, "report on whole games" if (self.path / PUZZLE_SETTINGS).exists() else "report")
        with sole_writer(self.path):
            for name in (GAMES, MISTAKES):
                drop_unfinished_line(self.path / name)
            yield self.read(SETTINGS) if (self.path / SETTINGS).exists() else None

    def begin(self, settings: Mapping[str, Any], *, afresh: bool = False) -> None:
        """Record what is about to be played. Earlier figures go, so that none outlasts the games that it came from."""
        for name in (SUMMARY, *((GAMES, MISTAKES) if afresh else ())):
            (self.path / name).unlink(missing_ok=True)
        if afresh:
            shutil.rmtree(self.path / TRANSCRIPTS, ignore_errors=True)
        drawn = [f"{FIGURES}/{figure}.{kind}" for figure in FIGURE_NAMES for kind in FIGURE_KINDS]
        for name in (CSV, MARKDOWN, LATEX, PAGE, *drawn):
            with contextlib.suppress(OSError):
                (self.path / name).unlink()
        write_json(self.path / SETTINGS, settings)

    def read(self, name: str) -> dict[str, Any]:
        """`settings.json` or `summary.json`, in the newest format."""
        stored = self._stored(name)
        with reading_report(self.path):
            return upgraded_summary(stored) if name == SUMMARY else upgraded_settings(stored)

    def _stored(self, name: str) -> dict[str, Any]:
        if (self.path / PUZZLE_SETTINGS).exists():
            raise SolitaireError(f"{self.path} is a report on puzzles, and this needs one on whole games")
        if not (self.path / name).exists():
            raise SolitaireError(f"{self.path} is not a finished report: it has no {name}")
        stored = read_json(self.path / name)
        check_keys(str(self.path / name), stored, None, required=["format"])
        check_format(str(self.path / name), stored, REPORT_FORMAT)
        return stored

    def records(self, name: str, game: str | None = None, agent: str | None = None) -> Iterator[Record]:
        """The lines of `games.jsonl` or `mistakes.jsonl`, or those of one game and agent."""
        if (self.path / name).exists():
            for record in read_records(self.path / name):
                if game in (None, record["game"]) and agent in (None, record["agent"]):
                    yield record

    def append(self, name: str, records: Iterable[Record]) -> None:
        with (self.path / name).open("ab") as file:
            file.writelines(map(line_of, records))

    def copy_transcripts_from(self, other: "ReportFolder") -> None:
        for path in other.path.glob(f"{TRANSCRIPTS}/*/*.json"):
            copy = self.path / path.relative_to(other.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(copy, path.read_bytes())

    def write_in_order(self, name: str, records: Iterable[Record], place_of: Callable[[Record], int]) -> None:
        """Replace a file by these records, sorted, and without repeats. They wait on disk, to keep memory small."""
        with tempfile.TemporaryFile() as waiting:
            offsets = []
            for record in records:
                offsets.append((place_of(record), waiting.tell()))
                waiting.write(line_of(record))

            def line_at(offset: int) -> bytes:
                waiting.seek(offset)
                return waiting.readline()

            def lines() -> Iterator[bytes]:
                for _, group in itertools.groupby(sorted(offsets), lambda placed: placed[0]):
                    first, *repeats = (line_at(offset) for _, offset in group)
                    if not all(same_play(json.loads(first), json.loads(repeat)) for repeat in repeats):
                        raise SolitaireError(
                            f"{name} holds two different versions of {name_of(json.loads(first))}: choose another --out"
                        )
                    yield first

            write_atomically(self.path / name, lines())


def line_of(record: Record) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


@contextlib.contextmanager
def reading_report(path: PathLike) -> Iterator[None]:
    """Name the report in any complaint about it, and make one of whatever a missing or wrong value raises."""
    try:
        with blame(path):
            yield
    except SolitaireError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise SolitaireError(f"{path}: the report is damaged ({type(error).__name__}: {error})") from None
