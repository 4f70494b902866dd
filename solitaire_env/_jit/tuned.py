"""Compiling by way of Numba's internals, which is quicker, gives faster code and can be cached safely.

Numba would optimise each kernel and make machine code of it, and then do both again inside each of its callers. Here a
kernel goes only as far as LLVM's IR, and an entry is optimised once, with all that it calls. So `pyproject.toml`
allows only the versions of Numba that this has been tested with.
"""

import functools
import gc
import inspect
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numba.extending
from numba.core import (
    cgutils,
    codegen,
    compiler,
    compiler_lock,
    compiler_machinery,
    ir,
    typed_passes,
    types,
    untyped_passes,
)
from numba.core.registry import CPUDispatcher, cpu_target

from solitaire_env._jit.cache import KernelCache


def _extreme(comparison: str) -> Callable[..., Any]:
    def definition(typing_context: Any, *args: Any) -> Any:
        is_float = any(isinstance(arg, types.Float) for arg in args)
        result = typing_context.unify_types(*map(types.unliteral, args)) if is_float else types.int64

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = builder.fcmp_ordered if is_float else builder.icmp_signed
            given = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], strict=True)
            best, *others = (context.cast(builder, value, kind, result) for value, kind in given)
            for other in others:
                best = builder.select(compare(comparison, other, best), other, best)
            return best

        return result(types.StarArgTuple.from_types(args)), generate

    return numba.extending.intrinsic(definition)


_EXTREMES = {"min": _extreme("<"), "max": _extreme(">")}


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class PlainExtremes(compiler_machinery.FunctionPass):
    """Numba compiles a whole function for each mix of types that `min` and `max` are given. Ours take numbers only."""

    _name = "solitaire_plain_extremes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.Assign):
                if isinstance(statement.value, ir.Global) and statement.value.name in _EXTREMES:
                    statement.value.value = _EXTREMES[statement.value.name]
        return True


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class UnsignedIndices(compiler_machinery.FunctionPass):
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


# Kernels never allocate, so they need no reference counting.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# For closures and whole-array expressions, which kernels do without.
_NEEDLESS_PASSES = ("InlineClosureLikes", "NopythonRewrites")


class _Library(codegen.JITCodeLibrary):
    _linking_libraries: list[Any]
    vectorises = False

    def _optimise(self) -> None:
        """Most loops here are so short that unrolling or vectorising them costs more than it saves."""
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.loop_unrolling = tuning.loop_interleaving = self.vectorises
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        if self.vectorises:
            self._optimise()
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module


class _EntryLibrary(_Library):
    def finalize(self) -> None:
        self._exported = {function.name for function in self._final_module.functions if not function.is_declaration}
        needed = list(dict.fromkeys(self._linking_libraries))
        for library in needed:  # which grows
            if isinstance(library, _KernelLibrary):
                needed += [callee for callee in dict.fromkeys(library._linking_libraries) if callee not in needed]
        # Numba's own libraries go last, since only what is already called is taken from them.
        self._linking_libraries = sorted(needed, key=lambda library: not isinstance(library, _KernelLibrary))
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = llvm.Linkage.internal
        self._optimise()


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        library = _KernelLibrary if self.state.flags.no_compile else _EntryLibrary
        self.state.library = library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        self.state.library.vectorises = vars(self.state.func_id.func).get("vectorised", False)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [step for step in passes.passes if step[0].__name__ not in _NEEDLESS_PASSES]
        passes.add_pass_after(PlainExtremes, untyped_passes.IRProcessing)
        passes.add_pass_after(UnsignedIndices, typed_passes.PreLowerStripPhis)
        passes.finalize()
        return [passes]


class Entry(CPUDispatcher):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, locals={}, targetoptions={**_OPTIONS, "nogil": True}, pipeline_class=_Compiler)
        self._cache = KernelCache(function)

    @compiler_lock.global_compiler_lock
    def compile(self, signature: Any) -> Any:
        # People set NUMBA_DISABLE_JIT to debug their own code, but our kernels cannot run as Python.
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        collecting = gc.isenabled()
        gc.disable()  # Numba makes millions of objects, and few of them are garbage
        try:
            return super().compile(signature)
        finally:
            if collecting:
                gc.enable()
            numba.config.DISABLE_JIT = disabled
            self._cache.release()


def _general_type(given: Any) -> Any:
    """Numba would compile a copy for each width of integer, each constant and each size of field that is passed."""
    if isinstance(given, types.NestedArray):
        return types.Array(given.dtype, given.ndim, given.layout)
    return types.int64 if isinstance(given, types.Integer) else types.unliteral(given)


def kernel(function: Callable[..., Any]) -> Any:
    @functools.cache
    def compile_for(args: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        cpu_target.options.parse_as_flags(flags, {**_OPTIONS, "no_cpython_wrapper": True})
        flags.no_compile = True
        contexts = (cpu_target.typing_context, cpu_target.target_context)
        return compiler.compile_extra(*contexts, function, args, None, flags, {}, pipeline_class=_Compiler)

    def call(typing_context: Any, *args: Any) -> Any:
        compiled = compile_for(tuple(map(_general_type, args)))

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([compiled.library])
            return context.call_internal(builder, compiled.fndesc, compiled.signature, values)

        # A field is passed just as any array is, but Numba cannot cast one to the other.
        taken = zip(args, compiled.signature.args, strict=True)
        return compiled.signature.replace(args=[a if isinstance(a, types.Array) else b for a, b in taken]), generate

    code = function.__code__
    names = ("typing_context", *code.co_varnames[: code.co_argcount])
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__name__ = call.__qualname__ = function.__name__
    return numba.extending.intrinsic(call)
