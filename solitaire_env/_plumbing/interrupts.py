"""Ctrl-C during a kernel."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def kernel_interrupts() -> Iterator[None]:
    """Raise Ctrl-C as itself: when it arrives during a kernel, Numba may wrap it in a SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
