"""The solver agent's games, kept in the user's cache so that each deal and budget is solved once for all reports."""

import contextlib
import functools
import hashlib
import json
from collections.abc import Callable
from pathlib import Path

import solitaire_env
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.starts import Start
from solitaire_env import Rules
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.files import cache_folder, write_atomically


def remembered(rules: Rules, start: Start, positions: int, play: Callable[[], Record]) -> tuple[Record, bool]:
    """The game, and whether it came from the cache."""
    meter.refuse_help("the solver")
    question = json.dumps([_solver_digest(), rules.to_dict(), start.keys(), positions])
    path = cache_folder() / "solver" / f"{hashlib.sha256(question.encode()).hexdigest()[:32]}.json"
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_bytes()), True
    record = play()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(record))
    return record, False


@functools.cache
def _solver_digest() -> str:
    """Any change to the code or the shipped nets may change what the solver finds."""
    package = Path(solitaire_env.__file__).parent
    files = sorted([*package.rglob("*.py"), *package.rglob("*.safetensors"), Path(__file__).with_name("games.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
