"""Reading the text files that people write, and writing files atomically."""

import codecs
import json
import os
import tomllib
import uuid
from pathlib import Path
from typing import Any

from solitaire_env._errors import SolitaireError

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 1 << 20


def read_text(path: PathLike) -> str:
    """A small text file, in UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise SolitaireError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > MAX_TEXT_BYTES:
        raise SolitaireError(f"{path} is larger than the limit of {MAX_TEXT_BYTES:,} bytes")
    encoding = "utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        raise SolitaireError(f"{path} is not UTF-8 or UTF-16 text (byte {error.start})") from None


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SolitaireError(f"{path} is not valid TOML: {error}") from None


def read_json(path: PathLike) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SolitaireError(f"{path} is not valid JSON: {error}") from None


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace a file so that a crash or a full disk leaves either the old one or the new one."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: PathLike, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2) + "\n")
