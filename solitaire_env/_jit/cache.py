"""A disk cache for compiled kernels.

Numba's own goes stale when a callee in another file changes, ignores the bounds-check flag, fails where no folder is
writable, and never recovers from a cut-off file. This one names each file by everything that shapes its machine code,
checks it on loading, and treats every failure as a miss.
"""

import contextlib
import functools
import hashlib
import multiprocessing
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import compiler, serialize
from numba.core.runtime import rtsys

from solitaire_env._plumbing.files import cache_folder, write_atomically

_PACKAGE = Path(__file__).parent.parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PATIENCE_SECONDS = 120


class KernelCache:
    """Stands in for a Numba dispatcher's own cache. After a miss, other processes wait until `release`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._path = Path()
        self._turn = contextlib.ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._path = self._path_for(signature, context)
        payload = self._stored()
        if payload is None:
            topic = vars(self._function).get("compiles", ("the rules", 3))
            if multiprocessing.parent_process() is None:
                _announce(*topic)
            self._wait_for_turn()
            if (payload := self._stored()) is None:
                _announce(*topic)
                return None
        rtsys.initialize(context)  # all that loading needs of `context.refresh()`, which takes far longer
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            write_atomically(self._path, hashlib.sha256(payload).digest() + payload)

    def release(self) -> None:
        self._turn.close()

    def _stored(self) -> bytes | None:
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return payload if hashlib.sha256(payload).digest() == checksum else None

    def _wait_for_turn(self) -> None:
        """Where there is no lock to be had, or its holder hangs, each process compiles for itself."""
        import filelock

        with contextlib.suppress(OSError, NotImplementedError):  # the first includes a timeout
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._turn.enter_context(filelock.FileLock(self._path.with_suffix(".lock"), timeout=_PATIENCE_SECONDS))

    def _path_for(self, signature: Any, context: Any) -> Path:
        # The agents, tests and benchmarks have kernels of their own, which may call those in the files beside them.
        sources = _digest_of(_PACKAGE, "**/*.py") + _digest_of(Path(self._function.__code__.co_filename).parent, "*.py")
        build = (signature, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK, numba.__version__, sys.version)
        digest = hashlib.sha256(sources + repr(build).encode()).hexdigest()[:24]
        return cache_folder() / f"{self._function.__name__}-{digest}.kernel"


@functools.cache
def _digest_of(folder: Path, pattern: str) -> bytes:
    """Of every source, since even one without a kernel can choose which kernel another calls, or set a constant."""
    digests = (hashlib.sha256(path.read_bytes()).digest() for path in sorted(folder.glob(pattern)))
    return hashlib.sha256(b"".join(digests)).digest()


@functools.cache
def _announce(what: str, seconds: int) -> None:
    print(f"solitaire-env: compiling {what} for this machine, once (about {seconds} s).", file=sys.stderr)
