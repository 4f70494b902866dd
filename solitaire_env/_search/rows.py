"""Arithmetic on whole rows of a record's float32 tables, in vector registers.

Each lane adds in program order, so results are the same on every CPU.
"""

from typing import Any

from llvmlite import ir
from numba.core import types

from solitaire_env._engine.jit import intrinsic


def _row_pointer(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), array_type.shape[-1])
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


@intrinsic
def add_row(typing_context: Any, target: Any, target_row: Any, source: Any, source_row: Any, scale: Any) -> Any:
    """`target[target_row] += scale * source[source_row]`. A one-dimensional field counts as row 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into = _row_pointer(context, builder, target, args[0], args[1])
        added = builder.load(_row_pointer(context, builder, source, args[2], args[3]), align=4)
        first_lane = ir.Constant(ir.IntType(32), 0)
        scales = builder.insert_element(ir.Constant(added.type, ir.Undefined), args[4], first_lane)
        scales = builder.shuffle_vector(
            scales, scales, ir.Constant(ir.VectorType(ir.IntType(32), added.type.count), None)
        )
        builder.store(builder.fadd(builder.load(into, align=4), builder.fmul(scales, added)), into, align=4)
        return context.get_dummy_value()

    if target.shape[-1] != source.shape[-1]:
        return None
    return types.none(target, types.int64, source, types.int64, types.float32), generate
