"""Optional dependencies."""

import contextlib
from collections.abc import Iterator


class MissingExtraError(ImportError):
    """A feature needs an extra that is not installed. The message says how to add it."""


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, from the {extra!r} extra: run pip install '.[{extra}]' in solitaire-env's folder"
        ) from None
