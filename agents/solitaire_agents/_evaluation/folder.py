"""A report's folder. Games are appended as they come, in a fixed order, so a run resumes by counting lines.

settings.json    what is being played; a different evaluation is refused the folder
games.jsonl      a line for each game, and mistakes.jsonl for each game thrown away
summary.json     the figures, also shown by report.html, table.csv and table.md
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from solitaire_env import SolitaireError
from solitaire_env._errors import brief, check_format, check_keys
from solitaire_env._files import PathLike, blame, read_json, read_json_lines, write_json

REPORT_FORMAT = 1
GAMES, MISTAKES = "games.jsonl", "mistakes.jsonl"

Record = dict[str, Any]


class ReportFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def claim(self, settings: Mapping[str, Any]) -> None:
        """Start an evaluation here, or get ready to go on with the same one."""
        if (self.path / "settings.json").exists():
            if difference := first_difference(self.read("settings.json"), settings):
                raise SolitaireError(f"{self.path} holds another evaluation ({difference}): choose another --out")
            for name in (GAMES, MISTAKES):
                _drop_unfinished_line(self.path / name)
        elif self.path.exists() and (not self.path.is_dir() or any(self.path.glob("[!.]*"))):
            raise SolitaireError(f"{self.path} exists and is not a report: choose a new or empty folder")
        else:
            self.path.mkdir(parents=True, exist_ok=True)
            write_json(self.path / "settings.json", settings)

    def read(self, name: str) -> dict[str, Any]:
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
        with (self.path / name).open("a", encoding="utf-8", newline="\n") as file:
            for record in records:
                file.write(json.dumps(record, separators=(",", ":")) + "\n")


def read_records(path: PathLike) -> Iterator[Record]:
    for where, record in read_json_lines(path):
        with blame(where):
            start_keys = ["start", "index"] if isinstance(record, dict) and "start" in record else ["deal"]
            check_keys("the line", record, None, required=["game", "agent", *start_keys, "moves"])
            check_format("the line", record, REPORT_FORMAT)
            if not isinstance(record["moves"], list):
                raise SolitaireError(f"moves must be a list, not {brief(record['moves'])}")
        yield record


def first_difference(stored: Any, wanted: Any, place: str = "") -> str | None:
    """Where two JSON values first differ, in words. Other libraries' versions may differ."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        keys = ["solitaire-env"] if place.endswith("versions.") else list({**stored, **wanted})
        differences = (first_difference(stored.get(key), wanted.get(key), f"{place}{key}.") for key in keys)
    elif isinstance(stored, list) and isinstance(wanted, list) and len(stored) == len(wanted):
        differences = (
            first_difference(*pair, f"{place}{i}.") for i, pair in enumerate(zip(stored, wanted, strict=True))
        )
    else:
        # Another CPU's maths library may round the last digit of an interval otherwise.
        close = isinstance(stored, float) and isinstance(wanted, float) and abs(stored - wanted) <= 1e-9 * abs(wanted)
        return None if close or stored == wanted else f"{place.rstrip('.')} is {brief(stored)}, not {brief(wanted)}"
    return next(filter(None, differences), None)


def _drop_unfinished_line(path: Path) -> None:
    if path.exists():
        with path.open("rb+") as file:
            whole = sum(len(line) for line in file if line.endswith(b"\n"))
            if whole < file.seek(0, os.SEEK_END):
                file.truncate(whole)
