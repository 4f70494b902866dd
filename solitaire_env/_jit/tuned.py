"""Compiling by way of Numba's internals, which is quicker, gives faster code and can be cached safely.

`jit.py` does without this module wherever it fails to import or to pass `check`.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import compiler, compiler_lock, compiler_machinery, ir, typed_passes, types
from numba.core.registry import CPUDispatcher

from solitaire_env._jit.cache import KernelCache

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

    @compiler_lock.global_compiler_lock
    def compile(self, signature: Any) -> Any:
        # People set NUMBA_DISABLE_JIT to debug their own code, but our kernels cannot run as Python.
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            return super().compile(signature)
        finally:
            numba.config.DISABLE_JIT = disabled


def kernel(function: Callable[..., Any]) -> Any:
    dispatcher = _Dispatcher(function, no_cpython_wrapper=True)  # which halves compile time
    dispatcher._compile_for_args = _refuse_call
    return dispatcher


def entry(function: Callable[..., Any]) -> Any:
    dispatcher = _Dispatcher(function, nogil=True)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def _refuse_call(*args: Any) -> None:
    raise TypeError("a @kernel cannot be called from Python: declare it with @entry")


def check() -> None:
    """Compile a small kernel, load it again from the cache, and raise if anything about that has changed."""

    @kernel
    def pick(values: Any, index: int) -> int:
        return values[index]

    def probe(values: Any, picked: Any) -> None:
        picked[0, 1] = pick(values, values[0])

    for _ in range(2):
        picked = np.zeros((1, 2), np.int64)
        entry(probe)(np.array([1, 7], np.int8), picked)
        if picked.tolist() != [[0, 7]]:
            raise RuntimeError("a compiled kernel gave a wrong result")
