"""Transcripts on disk. While a game is under way, each reply is appended to a journal, from which it can go on."""

import contextlib
import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from solitaire_agents._evaluation.conversations import Transcript
from solitaire_agents._evaluation.log import TRANSCRIPTS, reading_report
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._stored.migrations import TRANSCRIPT_FORMAT, upgraded_transcript
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_format
from solitaire_env._plumbing.files import drop_unfinished_line, write_atomically, write_json

_JOURNAL = ".unfinished.jsonl"


def folder_for(game: str, agent: str) -> str:
    """Within the report."""
    return f"{TRANSCRIPTS}/{file_name_for(game, agent)}"


def file_name_for(*names: str) -> str:
    """Users' names may hold anything, and may differ only in what a file's name cannot."""
    digest = hashlib.sha256(ascii(names).encode()).hexdigest()[:8]
    return f"{re.sub('[^A-Za-z0-9-]', '_', '-'.join(names))[:60]}-{digest}"


def transcript_name(game: str, agent: str, start: Start) -> str:
    return f"{folder_for(game, agent)}/{start.number}.json"


def read_transcript(path: Path, game: str, agent: str, start: Start) -> Transcript:
    """From a finished game's file, or a journal."""
    with reading_report(path):
        text = path.read_bytes()
        first, *additions = map(json.loads, text.splitlines() if path.name.endswith(_JOURNAL) else [text])
        check_format("the transcript", first, TRANSCRIPT_FORMAT)
        stored = upgraded_transcript(first)
        if (stored["game"], stored["agent"], Start.of_record(stored)) != (game, agent, start):
            raise SolitaireError("it is the transcript of another game")
        transcript = Transcript(stored["messages"], stored["replies"], stored.get("gave_up"))
        for addition in additions:
            transcript.add(**addition)
        if len(transcript.messages) // 2 != transcript.counts()["calls"]:
            raise SolitaireError("it does not have a message for each reply")
        return transcript


class _Journalled(Transcript):
    file: TextIO

    def add(self, messages: list[dict[str, str]], replies: list[dict[str, Any]]) -> None:
        super().add(messages, replies)
        print(json.dumps({"messages": messages, "replies": replies}), file=self.file, flush=True)


@contextlib.contextmanager
def kept_transcript(report: Path, game: str, agent: str, start: Start) -> Iterator[Transcript]:
    """A game's transcript with whatever was said before. It gets its own file once the block ends without an error."""
    path = report / transcript_name(game, agent, start)
    journal = path.with_suffix(_JOURNAL)
    path.parent.mkdir(parents=True, exist_ok=True)
    drop_unfinished_line(journal)
    earlier = [read_transcript(each, game, agent, start) for each in (path, journal) if each.exists()]
    transcript = _Journalled(**vars(earlier[0])) if earlier else _Journalled()

    def whole() -> Record:
        named = {"format": TRANSCRIPT_FORMAT, "game": game, "agent": agent, **start.keys()}
        return named | dataclasses.asdict(transcript)

    # A new file, since a thread of an interrupted evaluation may yet add a late reply to the old one.
    write_atomically(journal, json.dumps(whole()) + "\n")
    with journal.open("a", encoding="utf-8") as transcript.file:
        yield transcript
    write_json(path, whole())
    journal.unlink(missing_ok=True)
