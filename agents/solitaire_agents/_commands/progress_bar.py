"""A progress bar on stderr, or plain occasional lines where there is no terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 15

ShowProgress = Callable[[float, str], None]


@contextlib.contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """Yields a function that takes the share done and a few words."""
    if not sys.stderr.isatty():
        yield _plain_lines()
        return
    columns = (
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda done, words: bar.update(task, completed=done, description=words)


def _plain_lines() -> ShowProgress:
    last_shown = time.monotonic()

    def show(done: float, words: str) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown >= _SECONDS_BETWEEN_LINES:
            last_shown = time.monotonic()
            print(f"{done:4.0%}  {words}", file=sys.stderr, flush=True)

    return show
