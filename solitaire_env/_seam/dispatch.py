"""How a name of the seam reaches the family: by the rules or the board that comes first among its arguments, or in a
kernel, by the type of the state."""

import functools
import typing
from typing import Any

from solitaire_env._core.families import load_family
from solitaire_env._jit.declare import Function, kernel
from solitaire_env._jit.hooks import hook


def _forwarded(declaration: Function, *default: Function) -> Function:
    @functools.cache
    def supplied_by(family: str) -> Any:
        return getattr(load_family(family), declaration.__name__, *default)

    @functools.wraps(declaration)
    def call(first: Any, *others: Any) -> Any:
        return supplied_by(getattr(first, "rules", first).family)(first, *others)

    return typing.cast(Function, call)


def required(declaration: Function) -> Function:
    """A Python function that every family defines."""
    return _forwarded(declaration)


def optional(default: Function) -> Function:
    """A Python function that a family may define, in place of this one."""
    return _forwarded(default, default)


def required_kernel(declaration: Function) -> Function:
    return hook(declaration)


def optional_kernel(default: Function) -> Function:
    return hook(default, kernel(default))
