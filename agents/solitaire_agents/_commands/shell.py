"""What the commands share: reading flags, showing progress, and ending with a message rather than a traceback."""

import contextlib
import errno
import functools
import io
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import tyro
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from solitaire_agents._ray import LOCAL_RAY
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import MissingExtraError, kernel_interrupts

Flags = TypeVar("Flags")


def command(run: Callable[[list[str]], None]) -> Callable[..., None]:
    """Make an entry point of a function that takes the arguments."""

    @functools.wraps(run)
    def main(arguments: Sequence[str] | None = None) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a user's game or folder may have a name that it can't encode
            sys.stdout.reconfigure(errors="backslashreplace")
        usual_handler = signal.signal(signal.SIGTERM, _interrupt)
        try:
            with kernel_interrupts(), warnings.catch_warnings():
                warnings.showwarning = _show_warning
                run(list(sys.argv[1:] if arguments is None else arguments))
                sys.stdout.flush()
        except (SolitaireError, MissingExtraError, OSError, MemoryError) as error:
            if _is_closed_pipe(error):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            else:
                print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            sys.exit(1)
        except KeyboardInterrupt as stop:
            print("stopped", *getattr(stop, "__notes__", ()), sep="\n", file=sys.stderr)
            sys.exit(128 + (stop.args[0] if stop.args else signal.SIGINT))
        finally:
            signal.signal(signal.SIGTERM, usual_handler)

    return main


def _is_closed_pipe(error: Exception) -> bool:
    """As when the output is piped into `head`. Windows calls it an invalid argument, and names no file."""
    as_on_windows = str(OSError(errno.EINVAL, os.strerror(errno.EINVAL)))
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and str(error) == as_on_windows)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _interrupt(number: int, frame: Any) -> None:
    raise KeyboardInterrupt(number)


def read_flags(flags: Callable[..., Flags], arguments: list[str], **options: Any) -> Flags:
    """Read arguments into a dataclass. `--ray` without an address means a local Ray."""
    completed = []
    for argument, following in zip(arguments, [*arguments[1:], "--"], strict=False):
        completed += [argument, LOCAL_RAY] if argument == "--ray" and following.startswith("--") else [argument]
    return tyro.cli(flags, args=completed, config=(tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone), **options)


def refuse_flags(arguments: Sequence[str], names: Sequence[str], reason: str) -> None:
    for argument in arguments:
        if argument.startswith("--") and argument[2:].partition("=")[0].replace("-", "_") in names:
            raise SolitaireError(f"{reason}, so leave out {argument.partition('=')[0]}")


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
