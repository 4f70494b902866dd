"""The meter of a counted training run. It counts steps, and refuses help, in this process and in those that it starts.

Each thread keeps its count in a file of its own, which it overwrites in place.
"""

import contextlib
import os
import shutil
import tempfile
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._plumbing.files import as_text

# What a run may be kept to: the generated games for training and validation, and the deals for those.
LISTS_ONLY, SPLITS_ONLY = "lists-only", "splits-only"
MAY_BE_HELPED = "may-be-helped"  # help is then only noted
_VARIABLE = "SOLITAIRE_METER"
_BUDGET, _REFUSAL, _PEEKED, _HELPED = "budget", "refusal", "peeked", "helped"
_STEPS_BETWEEN_SUMS = 1024  # in a thread. The files are summed once more at the end, so no step over the budget passes
_OWN_NAME = uuid.uuid4().hex  # the same for every run, so that a pool of processes which outlives one is still counted

folder = os.environ.get(_VARIABLE)  # None, unless a run is being counted
_exempt = threading.local()


def steps_so_far() -> int:
    return sum(int.from_bytes(path.read_bytes()) for path in Path(f"{folder}").glob("steps-*"))


@contextlib.contextmanager
def counting(budget: int, *limits: str) -> Iterator[None]:
    """A refusal is raised again at the end, even if it was caught."""
    global folder
    if folder is not None:
        raise SolitaireError("a counted run cannot start inside another")
    path = Path(tempfile.gettempdir(), f"solitaire-meter-{_OWN_NAME}-{os.getpid()}")
    path.mkdir(mode=0o700)
    try:
        (path / _BUDGET).write_text(str(budget))
        for limit in limits:
            (path / limit).touch()
        folder = os.environ[_VARIABLE] = str(path)
        try:
            yield
            _check_budget()
        except Exception:
            _raise_any_refusal(path)  # which is the cause, whatever another process or a library made of it
            raise
        _raise_any_refusal(path)
    finally:
        folder = None
        os.environ.pop(_VARIABLE, None)
        shutil.rmtree(path, ignore_errors=True)


def _raise_any_refusal(path: Path) -> None:
    if (path / _REFUSAL).exists():
        raise SolitaireError((path / _REFUSAL).read_text(encoding="utf-8")) from None


@contextlib.contextmanager
def uncounted(is_free: bool = True) -> Iterator[None]:
    """For this thread's work on validation games, which the benchmark leaves free."""
    before = is_validating()
    _exempt.now = before or is_free
    try:
        yield
    finally:
        _exempt.now = before


def is_validating() -> bool:
    return getattr(_exempt, "now", False)


def has_limit(limit: str) -> bool:
    return Path(f"{folder}/{limit}").exists()


def count_steps(steps: int) -> None:
    if folder is None or is_validating():
        return
    with contextlib.suppress(FileNotFoundError):  # this process has outlived the run
        path = f"{folder}/steps-{os.getpid()}-{threading.get_ident()}"
        with open(path, "r+b", 0, opener=lambda name, flags: os.open(name, flags | os.O_CREAT)) as file:
            before = int.from_bytes(file.read(8))
            file.seek(0)
            file.write((before + int(steps)).to_bytes(8))
        if before == 0 or before % _STEPS_BETWEEN_SUMS + steps >= _STEPS_BETWEEN_SUMS:
            _check_budget()


def _check_budget() -> None:
    if steps_so_far() > (budget := int(Path(f"{folder}/{_BUDGET}").read_text())):
        refuse(f"it went over its budget of {budget:,} steps, and was stopped")


def note_peek() -> None:
    """Call this before showing unseen cards. Training may look at them, but a report then says so."""
    _note(_PEEKED)


def _note(what: str) -> None:
    if folder is not None and not is_validating():
        with contextlib.suppress(FileNotFoundError):
            Path(f"{folder}/{what}").touch()


def noted() -> dict[str, bool]:
    """Whether the run has `peeked` or been `helped`, with a key only where it has."""
    return {what: True for what in (_PEEKED, _HELPED) if Path(f"{folder}/{what}").exists()}


def refuse_help(what: str, *, is_counted: bool = False) -> None:
    """Call this before using something that a run from scratch may not. If its cost `is_counted`, it is no help."""
    if folder is None:
        return
    if not has_limit(MAY_BE_HELPED):
        refuse(f"it used {what}, and a counted run must learn from scratch")
    elif not is_counted:
        _note(_HELPED)


def refuse(reason: str) -> None:
    try:
        with contextlib.suppress(FileExistsError), Path(f"{folder}/{_REFUSAL}").open("x", encoding="utf-8") as file:
            file.write(as_text(reason))
    except FileNotFoundError:  # this process has outlived the run
        return
    raise SolitaireError(f"the benchmark refuses this run: {reason}")
