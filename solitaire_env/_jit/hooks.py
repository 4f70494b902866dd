"""Kernels that are written once, and compiled for each of several implementations of what they call.

A hook is a declared function with no body. A call to it compiles to a direct call of the kernel of the same name that
was provided for its first argument's record type, so it costs nothing at run time.
"""

import typing
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types

from solitaire_env._jit.declare import Function, intrinsic

_DECLARED: list[str] = []
_PROVIDED: dict[Any, dict[str, Any]] = {}  # by record type and name


def hook(declaration: Function) -> Function:
    name = declaration.__name__

    def call(typing_context: Any, *args: Any) -> Any:
        callee = typing_context.resolve_value_type(_PROVIDED[args[0]][name])
        inner = callee.get_call_type(typing_context, args, {})

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], inner.args, strict=True)
            return context.get_function(callee, inner)(builder, [context.cast(builder, *each) for each in given])

        return inner.return_type(types.StarArgTuple.from_types(args)), generate

    call.__name__ = call.__qualname__ = name
    _DECLARED.append(name)
    return typing.cast(Function, intrinsic(call))


def provide(record: np.dtype[Any], kernels: Any) -> None:
    """Have hooks that are given this record call the attributes of `kernels`, which must have them all."""
    _PROVIDED[numba.from_dtype(record)] = {name: getattr(kernels, name) for name in _DECLARED}
