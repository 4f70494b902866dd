"""Kernels that are written once, and compiled for each of several implementations of what they call.

A call to a hook compiles to a direct call of the kernel of the same name that was provided for its first argument's
type, which is a record or a named tuple. So it costs nothing at run time.
"""

import typing
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types

from solitaire_env._jit.declare import Function, intrinsic

_PROVIDERS: dict[Any, Any] = {}  # by a record's type, or a named tuple's class


def hook(declaration: Function, default: Any = None) -> Function:
    """`default` is the kernel to call where none was provided."""
    name = declaration.__name__

    def call(typing_context: Any, *args: Any) -> Any:
        provider = _PROVIDERS[getattr(args[0], "instance_class", args[0])]
        chosen = getattr(provider, name) if default is None or hasattr(provider, name) else default
        callee = typing_context.resolve_value_type(chosen)
        inner = callee.get_call_type(typing_context, args, {})

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], inner.args, strict=True)
            return context.get_function(callee, inner)(builder, [context.cast(builder, *each) for each in given])

        return inner.return_type(types.StarArgTuple.from_types(args)), generate

    call.__name__ = call.__qualname__ = name
    return typing.cast(Function, intrinsic(call))


def provide(kind: np.dtype[Any] | type, kernels: Any) -> None:
    """Have hooks that are given this kind of record or named tuple call the attributes of `kernels`."""
    if _PROVIDERS.setdefault(kind if isinstance(kind, type) else numba.from_dtype(kind), kernels) is not kernels:
        raise TypeError(f"{kernels} needs a record of its own, since hooks are told apart by its fields")
