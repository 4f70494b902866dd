"""How kernels are declared: a few decorators, and records described by annotated classes."""

import functools
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numba.extending
import numpy as np

from solitaire_env._plumbing.errors import SolitaireError, warn

Function = TypeVar("Function", bound=Callable[..., Any])

# Every integer is signed, since Numba turns a mix of signed and unsigned into a float.
Flag = Annotated[bool, np.bool_]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]

_OLDEST_NUMBA, _NEWEST_NUMBA = (0, 61), (0, 68)  # that `tuned.py` is tested with


def _plainly(function: Callable[..., Any]) -> Any:
    """Numba's public way. Its own cache would go stale when a callee changes, so there is none."""
    if numba.config.DISABLE_JIT:
        raise SolitaireError("solitaire-env's kernels cannot run as Python: unset NUMBA_DISABLE_JIT")
    return numba.njit(function, nogil=True, error_model="numpy")


def _choose_compilers() -> tuple[Callable[..., Any], Callable[..., Any]]:
    try:
        from solitaire_env._jit import tuned

        if not _OLDEST_NUMBA <= numba.version_info.short <= _NEWEST_NUMBA:
            tuned.check()
    except Exception as error:
        warn(
            f"Numba {numba.__version__} differs from the versions that solitaire-env is tuned for "
            f"({type(error).__name__}), so each process compiles its kernels anew. Results are the same. "
            f"For quicker starts, install numba=={'.'.join(map(str, _NEWEST_NUMBA))}.*"
        )
        return _plainly, _plainly
    return tuned.kernel, tuned.entry


_compile_kernel, _compile_entry = _choose_compilers()


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return typing.cast(Function, _compile_kernel(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    return typing.cast(Function, _compile_entry(function))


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
