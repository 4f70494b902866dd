"""How kernels are declared: a few decorators, and records described by annotated classes."""

import functools
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numba.extending
import numpy as np

from solitaire_env._jit import tuned

Function = TypeVar("Function", bound=Callable[..., Any])

# Every integer is signed, since Numba turns a mix of signed and unsigned into a float.
Flag = Annotated[bool, np.bool_]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return typing.cast(Function, tuned.kernel(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    return typing.cast(Function, tuned.Entry(function))


def vectorised(function: Function) -> Function:
    """Under `@kernel` or `@entry`: its own loops are long and plain enough to unroll and vectorise."""
    vars(function)["vectorised"] = True
    return function


def compiles(what: str, seconds: int) -> Callable[[Function], Function]:
    """Under `@entry`: what users are told is compiling, and about how long all the entries of that name take."""

    def label(function: Function) -> Function:
        vars(function)["compiles"] = (what, seconds)
        return function

    return label


def named(*options: str) -> Callable[[Function], Function]:
    """Tell apart, for the cache, the copies of a kernel that are compiled for different options."""

    def rename(function: Function) -> Function:
        function.__name__ = function.__qualname__ = "_".join([function.__name__, *options])
        return function

    return rename


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation in LLVM's terms. Kernels call it without the first argument."""
    return numba.extending.intrinsic(definition)


@functools.cache
def record_dtype(record: type, **parts: Any) -> np.dtype[Any]:
    """The dtype for a class whose fields are `Annotated[python type, dtype, *shape]`.

    Kernels get records of this dtype and are annotated with the class, so that mypy checks their field names. A dtype
    or a length that is a string stands for the one of `parts` with that name.
    """
    fields = []
    for name, hint in typing.get_type_hints(record, include_extras=True).items():
        dtype, *shape = (parts[item] if isinstance(item, str) else item for item in hint.__metadata__)
        fields.append((name, dtype, tuple(shape)))
    return np.dtype(fields, align=True)
