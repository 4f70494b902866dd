"""One writer at a time for a run's or a report's folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from solitaire_env import SolitaireError


def check_unclaimed(folder: Path, kind: str) -> None:
    """Refuse to start a run or a report among somebody's other files."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise SolitaireError(f"{folder} exists and is not a {kind}: choose a new or empty folder")


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and hold it. The system frees the lock when its process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise SolitaireError(
            f"{folder} is in use by a run or evaluation that is still going: wait for it, or choose another --out"
        ) from None
    try:
        for draft in folder.glob(".*.part"):  # left by a kill in mid-write
            draft.unlink()
        yield
    finally:
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
