"""The meter of a counted training run. It counts steps, and refuses help, in this process and in those that it starts.

Each step appends a byte to one file. Appends from different processes never overlap, so the file's size is the count.
"""

import contextlib
import os
import shutil
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from solitaire_env._plumbing.errors import SolitaireError

_VARIABLE = "SOLITAIRE_METER"
_STEPS, _REFUSAL, _LISTS_ONLY = "steps", "refusal", "lists-only"
_DIGITS = 20  # the file of steps begins with the budget
_OWN_NAME = uuid.uuid4().hex  # the same for every run, so that a pool of processes which outlives one is still counted

folder = os.environ.get(_VARIABLE)  # None, unless a run is being counted
_exempt = threading.local()


@contextlib.contextmanager
def counting(budget: int, *, lists_only: bool = False) -> Iterator[Callable[[], int]]:
    """Yields a function that gives the steps so far. A refusal is raised again at the end, even if it was caught.

    `lists_only` keeps the run to the lists of generated games that are for training and validation.
    """
    global folder
    if folder is not None:
        raise SolitaireError("a counted run cannot start inside another")
    path = Path(tempfile.gettempdir(), f"solitaire-meter-{_OWN_NAME}-{os.getpid()}")
    path.mkdir(mode=0o700)
    try:
        (path / _STEPS).write_text(f"{budget:0{_DIGITS}}")
        if lists_only:
            (path / _LISTS_ONLY).touch()
        folder = os.environ[_VARIABLE] = str(path)
        try:
            yield lambda: (path / _STEPS).stat().st_size - _DIGITS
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
        raise SolitaireError((path / _REFUSAL).read_text().partition("\n")[0]) from None


@contextlib.contextmanager
def uncounted() -> Iterator[None]:
    """For this thread's steps in validation games, which the benchmark leaves free."""
    before, _exempt.now = is_validating(), True
    try:
        yield
    finally:
        _exempt.now = before


def is_validating() -> bool:
    return getattr(_exempt, "now", False)


def keeps_to_lists() -> bool:
    return Path(f"{folder}/{_LISTS_ONLY}").exists()


def count_steps(steps: int) -> None:
    if folder is None or is_validating():
        return
    with contextlib.suppress(FileNotFoundError):  # this process has outlived the run
        file = os.open(f"{folder}/{_STEPS}", os.O_RDWR | os.O_APPEND)
        try:
            budget = int(os.read(file, _DIGITS))
            os.write(file, bytes(min(steps, budget + 1)))
            is_over = os.fstat(file).st_size - _DIGITS > budget
        finally:
            os.close(file)
        if is_over:
            refuse(f"it went over its budget of {budget:,} steps, and was stopped")


def refuse_help(what: str) -> None:
    """Call this before using something that a run from scratch may not."""
    if folder is not None:
        refuse(f"it used {what}, and a counted run must learn from scratch")


def refuse(reason: str) -> None:
    try:
        with Path(f"{folder}/{_REFUSAL}").open("a") as file:
            file.write(f"{reason}\n")
    except FileNotFoundError:  # this process has outlived the run
        return
    raise SolitaireError(f"the benchmark refuses this run: {reason}")
