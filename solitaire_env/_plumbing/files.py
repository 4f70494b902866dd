"""Reading the text files that people write, and writing files atomically."""

import contextlib
import io
import itertools
import json
import os
import re
import time
import tomllib
import uuid
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import platformdirs

from solitaire_env._plumbing.errors import SolitaireError, brief

PathLike = str | os.PathLike[str]
MAX_CHARACTERS = 1 << 22  # in a file that people write, or in one line of such JSON Lines
MAX_NESTING = 20
_RETRY_SECONDS = (0.05, 0.1, 0.25, 0.5, 1)

_BRACKET_OR_QUOTED = re.compile(r"""[\[\]{}]|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*""")
_FENCE = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+)[\w \t\r-]*+$\n?", re.MULTILINE)
WHOLE_DEAL = re.compile(r"[0-9]{100,}|(?i:\s*+(?:(?:10|[A1-9TJQK])[CDHS]|\?\?)){52}")  # on one line, in digits or cards
_LONG_DOTTED_KEY = re.compile(rf"^(?:[^.=#\n]*+\.){{{MAX_NESTING}}}", re.MULTILINE)


@contextlib.contextmanager
def _open_text(path: PathLike) -> Iterator[TextIO]:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, and with any line ends."""
    try:
        with Path(path).open("rb") as file:
            yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))
    except OSError as error:
        raise SolitaireError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise SolitaireError(f"{path} is not text in UTF-8 or UTF-16: save it again as UTF-8") from None


def checked_text(text: str, where: object) -> str:
    """Text within the limits. Web pages and word processors put in no-break spaces, which become plain ones."""
    if len(text) > MAX_CHARACTERS:
        raise SolitaireError(f"{where} is longer than the limit of {MAX_CHARACTERS:,} characters")
    if text.count("[") + text.count("{") > MAX_NESTING:
        depth = 0
        for token in _BRACKET_OR_QUOTED.finditer(text):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth > MAX_NESTING:
                raise SolitaireError(f"{where} is nested deeper than the limit of {MAX_NESTING} levels")
    return text.replace("\u00a0", " ")


def read_toml(path: PathLike) -> dict[str, Any]:
    with _open_text(path) as file:
        text = checked_text(file.read(MAX_CHARACTERS + 1), path)
    if _LONG_DOTTED_KEY.search(text):
        raise SolitaireError(f"{path} is nested deeper than the limit of {MAX_NESTING} levels")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SolitaireError(f"{path} is not valid TOML: {error}") from None


def read_json(path: PathLike) -> Any:
    """For the files that we write, which may be of any length."""
    with _open_text(path) as file:
        return parse_json(file.read(), path)


def read_json_lines(path: PathLike) -> Iterator[tuple[str, Any]]:
    """Each line's place, for messages, and its value. Blank lines are skipped, and any line may be of any length."""
    with _open_text(path) as file:
        for number, line in enumerate(file, start=1):
            if text := line.lstrip("\ufeff").strip():
                yield f"{path}, line {number}", parse_json(text, f"{path}, line {number}")


def read_entries(path: PathLike) -> Iterator[tuple[str, Any]]:
    """The places and values in a file of positions: each line of JSON or whole deal, or else its JSON or its text."""
    with _open_text(path) as file:
        yield from _entries(file, path)


def _entries(file: TextIO, path: PathLike) -> Iterator[tuple[str, Any]]:
    lines = _lines(file, path)
    where, first = next(lines, ("", ""))
    if WHOLE_DEAL.fullmatch(first):
        yield from itertools.chain([(where, first)], lines)
    elif first.startswith("{") and _is_whole(first):
        yield from ((place, parse_json(text, place)) for place, text in itertools.chain([(where, first)], lines))
    elif first:
        text = checked_text(f"{first}\n{file.read(MAX_CHARACTERS + 1)}", path)
        text = "\n" * (int(where.rpartition(" ")[2]) - 1) + text  # so that messages count lines as an editor does
        if first[0] in "{[":
            yield str(path), parse_json(text, path)
        elif (inside := unfenced(text, path)) != text:
            yield from _entries(io.StringIO(inside), f"{path}, inside its fence")
        else:
            yield str(path), text


def unfenced(text: str, where: object) -> str:
    """What a Markdown code fence holds, as when text is copied from a chat. Text with no fence is left as it is."""
    before, *parts = _FENCE.split(text)
    if not parts:
        return text
    if len(parts) != 2 or before.strip() or parts[1].strip():
        raise SolitaireError(
            f"{where} has a Markdown code fence, so it must be one closed block with nothing around it"
        )
    return parts[0]


def _is_whole(line: str) -> bool:
    return sum((token[0] in "[{") - (token[0] in "]}") for token in _BRACKET_OR_QUOTED.finditer(line)) == 0


def _lines(file: TextIO, path: PathLike) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_CHARACTERS + 1), ""), start=1):
        where = f"{path}, line {number}"
        # Files that were joined end to end keep their byte-order marks.
        if text := checked_text(line, where).lstrip("\ufeff").strip():
            yield where, text


def parse_json(text: str, where: object) -> Any:
    def table_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table = dict(pairs)
        if len(table) < len(pairs):
            repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise ValueError(f"the key {brief(repeated)} is given twice")
        return table

    try:
        return json.loads(text, object_pairs_hook=table_of)
    except (ValueError, RecursionError) as error:
        raise SolitaireError(f"{where} is not valid JSON: {error}") from None


@contextlib.contextmanager
def blame(where: object) -> Iterator[None]:
    """Put a file or a place in it before the message of any error about its contents."""
    try:
        yield
    except SolitaireError as error:
        raise SolitaireError(f"{where}: {error}") from None


def as_text(name: str) -> str:
    """A name with any bytes that weren't UTF-8 written as escapes, so that it can be stored and shown."""
    return name.encode(errors="backslashreplace").decode()


def cache_folder() -> Path:
    return Path(os.environ.get("SOLITAIRE_CACHE_DIR") or platformdirs.user_cache_dir("solitaire-env"))


def write_atomically(path: PathLike, content: bytes | str | Iterable[bytes]) -> None:
    """Replace a file so that a crash or a full disk leaves either the old one or the new one."""
    content = as_text(content).encode() if isinstance(content, str) else content
    with _draft_for(Path(path)) as draft:
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        for pause in _RETRY_SECONDS:
            with contextlib.suppress(PermissionError):  # Windows refuses while another program has the old one open
                draft.replace(path)
                return
            time.sleep(pause)
        draft.replace(path)


def check_writable(path: PathLike) -> None:
    """Refuse a path that `write_atomically` would, before the work that is to go there."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise SolitaireError(f"cannot write {path}: it is a folder")
    with _draft_for(Path(path)) as draft:
        draft.touch()


@contextlib.contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    draft = path.parent / f".{path.name}.{uuid.uuid4().hex}.part"
    try:
        yield draft
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_json(path: PathLike, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2) + "\n")


def drop_unfinished_line(path: Path) -> None:
    """Cut off what a kill left of a JSON Lines file's last line. A whole line that only lacks its end gets one."""
    if not path.exists():
        return
    with path.open("rb+") as file:
        if json.detect_encoding(file.peek(4)[:4]) not in ("utf-8", "utf-8-sig"):
            return
        last = b"".join(deque(file, maxlen=1))
        if last and not last.endswith(b"\n"):
            try:
                json.loads(last)
            except (ValueError, RecursionError):
                file.truncate(file.tell() - len(last))
            else:
                file.write(b"\n")
