"""How kernels are declared: three decorators, and records described by annotated classes."""

import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numba.extending
import numpy as np
from numba.core import compiler, compiler_machinery, ir, typed_passes, types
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


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):
    """Kernels never count from an array's end. Saying so saves a test an access, and lets bounds checks catch -1."""

    _name = "solitaire_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if indexes and signature is not None and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                if isinstance(index, types.Integer):
                    index = types.uintp
                elif isinstance(index, types.BaseTuple) and all(isinstance(axis, types.Integer) for axis in index):
                    index = types.UniTuple(types.uintp, len(index))
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, index, *value))
        return True


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NopythonRewrites)
        passes.finalize()
        return [passes]


class _Dispatcher(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, locals={}, targetoptions={**_OPTIONS, **options}, pipeline_class=_Compiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile a copy for each width of integer, and for each constant, that a caller passes.
        plain = [types.unliteral(arg) for arg in args]
        return super().get_call_template([types.int64 if isinstance(t, types.Integer) else t for t in plain], kws)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call. It has no Python wrapper, which halves compile time."""
    dispatcher = _Dispatcher(function, no_cpython_wrapper=True)
    dispatcher._compile_for_args = _refuse_call
    return typing.cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = _Dispatcher(function, nogil=True)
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
