"""How kernels are declared: three decorators, and records described by annotated classes."""

import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numba.extending
import numpy as np
from numba.core import types
from numba.core.registry import CPUDispatcher

from solitaire_env._engine.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

Array = np.ndarray[Any, Any]
# Every integer is signed, since Numba turns a mix of signed and unsigned into a float.
Flag = Annotated[bool, np.bool_]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Float32 = Annotated[float, np.float32]

# Kernels never allocate, so they need no reference counting.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile a copy for each width of integer, and for each constant, that a caller passes.
        plain = [types.unliteral(arg) for arg in args]
        return super().get_call_template([types.int64 if isinstance(t, types.Integer) else t for t in plain], kws)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call. It has no Python wrapper, which halves compile time."""
    dispatcher = _Dispatcher(function, locals={}, targetoptions={**_OPTIONS, "no_cpython_wrapper": True})
    dispatcher._compile_for_args = _refuse_call
    return typing.cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = _Dispatcher(function, locals={}, targetoptions={**_OPTIONS, "nogil": True})
    dispatcher._cache = KernelCache(function)
    return typing.cast(Function, dispatcher)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation in LLVM's terms. Kernels call it without the first argument."""
    return numba.extending.intrinsic(definition)


def _refuse_call(*args: Any) -> None:
    raise TypeError("a @kernel cannot be called from Python: declare it with @entry")


def record_dtype(record: type) -> np.dtype[Any]:
    """The dtype for a class whose fields are `Annotated[python type, dtype, *shape]`.

    Kernels get records of this dtype and are annotated with the class, so that mypy checks their field names.
    """
    hints = typing.get_type_hints(record, include_extras=True)
    fields = [(name, hint.__metadata__[0], hint.__metadata__[1:]) for name, hint in hints.items()]
    return np.dtype(fields, align=True)
