"""What `tuned.py` adds to Numba's compiler."""

from collections.abc import Callable
from typing import Any

import numba.extending
from numba.core import cgutils, compiler_machinery, ir, types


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
